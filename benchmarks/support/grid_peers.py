"""NAVIX, XLand-MiniGrid and JaxMARL, as batches that make no more resets than they must.

Under `vmap`, their own autoreset makes a new episode for every env in every step.
"""

import contextlib
import io
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from support.rollouts import among, scanned

# An id of each family, and its name in XLand-MiniGrid and in NAVIX.
MINIGRID = {
    "Empty-8x8": ("Empty-8x8", "Empty-8x8"),
    "DoorKey-8x8": ("DoorKey-8x8", "DoorKey-Random-8x8"),
    "FourRooms": ("FourRooms", "FourRooms"),
    "LavaGapS7": (None, "LavaGapS7"),
    "LavaCrossingS9N1": (None, None),
    "SimpleCrossingS9N1": (None, "SimpleCrossingS9N1"),
    "DistShift1": (None, "DistShift1"),
    "Dynamic-Obstacles-8x8": (None, "Dynamic-Obstacles-8x8"),
    "Unlock": ("Unlock", None),
    "UnlockPickup": ("UnlockPickUp", None),
    "BlockedUnlockPickup": ("BlockedUnlockPickUp", None),
    "RedBlueDoors-8x8": (None, None),
    "MemoryS7": ("MemoryS8", None),
    "KeyCorridorS3R3": (None, "KeyCorridorS3R3"),
    "MultiRoom-N6": (None, None),
}
# And the keywords for JaxMARL's observations.
IDS = {f"MiniGrid-{name}-v0": {} for name in MINIGRID}
IDS |= {"Overcooked-v0": {}, "Hanabi-v0": {"everyone_observes": True}}
IN_JAX = [it for it in IDS if any(MINIGRID.get(it[len("MiniGrid-") : -len("-v0")], [True]))]

os.environ["WANDB_ERROR_REPORTING"] = "false"  # NAVIX imports wandb, which would report errors


class Peer(NamedTuple):
    """One env's functions. Its state has all that a learner would be given."""

    reset: Callable[[Any], Any]
    step: Callable[[Any, Any, Any], Any]  # (key, state, action) to the state
    results: Callable[[Any], Any]  # the observation, the reward and whether it is done
    choose: Callable[[Any, Any], Any]  # (key, state) to an action


def peers_of(env_id):
    if not env_id.startswith("MiniGrid-"):
        return {"JaxMARL": _jaxmarl(env_id)}
    names = MINIGRID[env_id.removeprefix("MiniGrid-").removesuffix("-v0")]
    makers = {"XLand-MiniGrid": _xland, "NAVIX": _navix}.items()
    return {peer: make(name) for (peer, make), name in zip(makers, names, strict=True) if name}


def _any_of(count):
    return lambda key, _: jax.random.randint(key, (), 0, count)


def _xland(name):
    import xminigrid

    env, params = xminigrid.make(f"MiniGrid-{name}", view_size=7)
    return Peer(
        lambda key: env.reset(params, key),
        lambda _, now, action: env.step(params, now, action),
        lambda now: (now.observation, now.reward, now.last()),
        _any_of(env.num_actions(params)),
    )


def _navix(name):
    import navix

    env = navix.make(f"Navix-{name}-v0", observation_fn=navix.observations.symbolic_first_person)
    return Peer(
        lambda key: _without_sprites(env.reset(key)),
        lambda _, now, action: env._step(now, action),
        lambda now: (now.observation, now.reward, now.is_done()),
        _any_of(len(env.action_set)),
    )


def _without_sprites(now):
    """Each of NAVIX's states carries a picture of the room, which only pixels need."""
    cache = jax.tree.map(lambda _: jnp.zeros(()), now.state.cache)
    return now.replace(state=now.state.replace(cache=cache))


def _jaxmarl(env_id):
    with contextlib.redirect_stdout(io.StringIO()):
        import jaxmarl

    env = jaxmarl.make(env_id.removesuffix("-v0").lower())
    has_masks = hasattr(env, "get_legal_moves")

    def shown(obs, state, reward=0.0, done=False):
        masks = env.get_legal_moves(state) if has_masks else None
        return state, ((obs, masks), jnp.float32(reward), jnp.asarray(done))

    def step(key, now, action):
        obs, state, rewards, dones, _ = env.step_env(
            key, now[0], dict(zip(env.agents, action, strict=True))
        )
        return shown(obs, state, rewards[env.agents[0]], dones["__all__"])

    def choose(key, now):
        if has_masks:
            return jnp.stack([among(key, mask) for mask in now[1][0][1].values()])
        return jax.random.randint(key, (env.num_agents,), 0, env.num_actions)

    return Peer(lambda key: shown(*env.reset(key)), step, lambda now: now[1], choose)


def timers(peer, num_envs, endings, steps, unrollings=(1,)):
    """Of one step of the batch: called from Python, and inside `lax.scan`.

    `endings` is the mean number of episodes that end in a step. It has room to reset half as many
    again.
    """
    reset, advance, results, choose = map(jax.vmap, peer)
    room = min(int(1.5 * endings) + 1, num_envs)
    keys = jax.random.split(jax.random.PRNGKey(0), (1 + steps, 2, num_envs))
    start = jax.jit(reset)(keys[0, 0])
    settled = jax.eval_shape(lambda now: advance(keys[0, 0], now, choose(keys[0, 1], now)), start)
    start = jax.tree.map(lambda value, model: value.astype(model.dtype), start, settled)

    def step(key, state, action):
        state = advance(key, state, action)
        _, reward, done = results(state)
        ended = jnp.flatnonzero(done, size=room, fill_value=num_envs)
        state = jax.tree.map(
            lambda old, new: old.at[ended].set(new.astype(old.dtype)), state, reset(key[:room])
        )
        return state, (results(state)[0], reward, done)

    stepped, choose, state, actions = jax.jit(step), jax.jit(choose), start, []
    for stepping, choosing in keys[1:]:
        actions.append(choose(choosing, state))
        state, _ = stepped(stepping, state, actions[-1])
    moves = [*zip(keys[1:, 0], actions, strict=True)]

    def from_python(repeats):
        began = time.perf_counter()
        for _ in range(repeats):
            state = start
            for key, action in moves:
                state, shown = stepped(key, state, action)
            jax.block_until_ready(shown)
        return (time.perf_counter() - began) / repeats / steps

    inputs = start, (keys[1:, 0], jnp.stack(actions))
    scans = [scanned(step, inputs, unroll, time.perf_counter).timer for unroll in unrollings]
    from_python(1)  # since `scanned` clears what was compiled
    return [from_python, *(lambda repeats, timer=timer: timer(repeats) / steps for timer in scans)]
