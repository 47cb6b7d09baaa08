"""Other implementations of an env, each as a function that takes one step of a whole batch."""

import contextlib
import importlib
import importlib.util
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import cycle
from typing import Any

import gymnasium
from numpy.typing import NDArray

Step = Callable[[], object]
Actions = Sequence[NDArray[Any]]

# It makes one Python env for each lane, and steps no faster for having more.
MAX_SYNC_ENVS = 4096

_ENVPOOL_IDS = {"Taxi-v4": "Taxi-v3"}
_GYMNAX_IDS = {"FrozenLake-v1": "FrozenLake-misc", "Seaquest-v0": "Seaquest-MinAtar"}


def stepper(envs: Any, actions: Actions) -> Step:
    """Steps anything with a `step` method through the actions, round and round."""
    step, upcoming = envs.step, cycle(actions).__next__
    return lambda: step(upcoming())


def open_peers(
    env_id: str, actions: Actions, stack: contextlib.ExitStack, names: Collection[str]
) -> Iterator[tuple[str, Step]]:
    """Those of `names` that are installed and have this env. `stack` closes them."""
    for name, (module, open_peer) in PEERS.items():
        if name in names and importlib.util.find_spec(module):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of versions that are out of date, and the like
                step = open_peer(env_id.removeprefix("MinAtar/"), actions, stack)
            if step:
                yield name, step


def _started(envs: Any, actions: Actions, stack: contextlib.ExitStack) -> Step:
    stack.callback(envs.close)
    envs.reset()
    return stepper(envs, actions)


def _sync(env_id: str, actions: Actions, stack: contextlib.ExitStack) -> Step | None:
    if env_id not in gymnasium.registry or len(actions[0]) > MAX_SYNC_ENVS:
        return None
    return _started(gymnasium.make_vec(env_id, len(actions[0]), "sync"), actions, stack)


def _numpy(env_id: str, actions: Actions, stack: contextlib.ExitStack) -> Step | None:
    if env_id not in gymnasium.registry or not gymnasium.spec(env_id).vector_entry_point:
        return None
    envs = gymnasium.make_vec(env_id, len(actions[0]), "vector_entry_point")
    return _started(envs, actions, stack)


def _minatar(env_id: str, actions: Actions, stack: contextlib.ExitStack) -> Step | None:
    if env_id != "Seaquest-v0":
        return None
    if f"MinAtar/{env_id}" not in gymnasium.registry:
        importlib.import_module("minatar.gym").register_envs()
    return _sync(f"MinAtar/{env_id}", actions, stack)


def _envpool(env_id: str, actions: Actions, stack: contextlib.ExitStack) -> Step | None:
    envpool, env_id = importlib.import_module("envpool"), _ENVPOOL_IDS.get(env_id, env_id)
    if env_id not in envpool.list_all_envs():
        return None
    envs = envpool.make_gymnasium(env_id, num_envs=len(actions[0]))
    return _started(envs, [batch.astype(envs.action_space.dtype) for batch in actions], stack)


def _gymnax(env_id: str, actions: Actions, stack: contextlib.ExitStack) -> Step | None:
    """One jitted call for each step, with the actions already in JAX's arrays."""
    gymnax, jax = importlib.import_module("gymnax"), importlib.import_module("jax")
    env_id, count = _GYMNAX_IDS.get(env_id, env_id), len(actions[0])
    if env_id not in gymnax.registered_envs:
        return None
    env, parameters = gymnax.make(env_id)

    def advance(key: Any, state: Any, action: Any) -> Any:
        keys = jax.random.split(key, count + 1)
        obs, state, *rest = jax.vmap(env.step, (0, 0, 0, None))(keys[1:], state, action, parameters)
        return keys[0], state, obs, rest

    key = jax.random.key(0)
    _, state = jax.vmap(env.reset, (0, None))(jax.random.split(key, count), parameters)
    jitted, upcoming = jax.jit(advance), cycle(map(jax.numpy.asarray, actions))

    def step() -> object:
        nonlocal key, state
        key, state, obs, _ = jitted(key, state, next(upcoming))
        return obs.block_until_ready()

    step()  # the state's types settle in the first step, and the second compiles again
    return step


PEERS = {
    "gymnasium-numpy": ("gymnasium", _numpy),
    "gymnasium-sync": ("gymnasium", _sync),
    "envpool": ("envpool", _envpool),
    "gymnax": ("gymnax", _gymnax),
    "minatar": ("minatar", _minatar),
}
