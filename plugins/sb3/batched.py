"""The batched env, made from the single envs that SB3's `make_vec_env` would step one by one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from numbers import Real
from typing import Any

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from stable_baselines3.common.monitor import Monitor

from fpga_gym_core import NO_LIMIT, BatchOwner, InvalidValueError, per_lane
from fpga_gym_kit.libraries import one_player_batch
from fpga_gym_sb3.monitor import Log
from fpga_gym_sb3.vec_env import VecEnv

Env = gymnasium.Env[Any, Any]

_BUILT_IN = (Monitor, OrderEnforcing, PassiveEnvChecker, TimeLimit)  # a batch does their work


class BatchedVecEnv(VecEnv):
    """A `vec_env_cls` for `make_vec_env`. Its `vec_env_kwargs` are those of `fpga_gym.make_vec`.

    Each env is made, read and closed, so that whatever a batch would leave out is refused.
    """

    def __init__(self, env_fns: Sequence[Callable[[], Env]], **keywords: Any) -> None:
        if not env_fns:
            raise InvalidValueError("env_fns must make at least one env")
        with closing(env_fns[0]()) as first:
            recipe, logs = _recipe(first), _logs(first)
        recipes = [recipe]
        for make in env_fns[1:]:
            with closing(make()) as env:
                recipes.append(_recipe(env))
                logs += _logs(env)
        recipe = _merged(recipes)
        if len(logs) not in (0, len(env_fns)):
            raise InvalidValueError("either every env or none must have a Monitor with a file")
        env_id = recipe.pop("env_id")
        super().__init__(one_player_batch("sb3", env_id, len(env_fns), **recipe | keywords), logs)
        if first.action_space == self.action_space:
            self.action_space = first.action_space  # which make_vec_env has seeded


def _merged(recipes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One for the batch, in which numbers that differ between the envs are a `per_lane`."""
    first, differing = recipes[0], set()
    for lane, other in enumerate(recipes):
        unlike = {name for name in {*first, *other} if first.get(name) != other.get(name)}
        if not all(isinstance(one.get(name), Real) for name in unlike for one in (first, other)):
            raise InvalidValueError(
                f"env {lane} is {other}, but env 0 is {first}: a batch's envs are alike, but for "
                f"numeric options"
            )
        differing |= unlike
    return first | {name: per_lane([one[name] for one in recipes]) for name in differing}


def _recipe(env: Env) -> dict[str, Any]:
    """The id and the keywords of our env that plays the same."""
    inner, spec = env.unwrapped, env.unwrapped.spec
    for wrapper in _wrappers(env):
        _require_built_in(wrapper)
    if spec is not None and isinstance(inner, BatchOwner):
        recipe = spec.kwargs | inner.snapshot().options
    elif spec is not None and type(inner).__module__.startswith("gymnasium.envs."):
        _require_unchanged(inner, gymnasium.make(spec).unwrapped)
        recipe = {"env_id": spec.id} | spec.kwargs
    else:
        raise InvalidValueError(
            f"{inner} cannot be batched: make it from an id in fpga_gym.list_envs()"
        )
    steps = [w._max_episode_steps for w in _wrappers(env) if isinstance(w, TimeLimit)]
    limits = [count * recipe.get("frame_skip", 1) for count in steps]
    limits.append(recipe.get("max_episode_steps", NO_LIMIT))
    return recipe | {"max_episode_steps": min(set(limits) - {NO_LIMIT}, default=NO_LIMIT)}


def _wrappers(env: Env) -> Iterator[Env]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def _require_built_in(wrapper: Env) -> None:
    if not isinstance(wrapper, _BUILT_IN):
        raise InvalidValueError(
            f"{type(wrapper).__name__} wraps a single env, so a batch would leave it out. "
            f"Put a VecEnvWrapper around the batch instead."
        )
    if isinstance(wrapper, Monitor) and (wrapper.info_keywords or wrapper.reset_keywords):
        raise InvalidValueError(
            "a batch logs no info_keywords or reset_keywords. Put a VecMonitor around it instead."
        )


def _require_unchanged(env: Env, fresh: Env) -> None:
    """Gymnasium's envs keep their constants in attributes, which their spec knows nothing of."""
    for name, value in vars(fresh).items():
        if isinstance(value, int | float | str) and getattr(env, name) != value:
            raise InvalidValueError(
                f"{name} was changed after {env} was made, and a batch would leave that out. "
                f"Make the env from its FPGA/ id, or set it on the batch."
            )


def _logs(env: Env) -> list[Log]:
    return [
        Log(wrapper.results_writer.file_handler.name, wrapper.t_start)
        for wrapper in _wrappers(env)
        if isinstance(wrapper, Monitor) and wrapper.results_writer
    ]
