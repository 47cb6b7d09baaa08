"""From an id of gymnax's, of Craftax's or of our own to an env."""

import functools
import inspect
from typing import Any

import gymnax

from fpga_gym_core import InvalidValueError, UnknownNameError
from fpga_gym_jax import env as ours
from fpga_gym_jax.gymnax.counterparts import COUNTERPARTS, their_classes
from fpga_gym_jax.gymnax.env import INSTALLED, Convention, Face, Plain

registered_envs = list(COUNTERPARTS)

_CRAFTAX = "Craftax-Classic-Symbolic-v1"


def make(env_id: str, **keywords: Any) -> tuple[Any, Any]:
    """An env and its params, in the convention of the gymnax that is installed.

    It takes gymnax's id for an env that we both have, or our id for any other that has one player.
    The keywords are gymnax's, and those of `fpga_gym_jax.make`.
    """
    env = _made(env_id, keywords, INSTALLED)
    return env, env.default_params


def make_craftax_env_from_name(name: str, auto_reset: bool) -> Any:
    """As in `craftax.craftax_env`, whose `step` has one `done` under any gymnax."""
    if name.replace("-AutoReset", "") != _CRAFTAX:
        raise UnknownNameError(f"of Craftax's envs, fpga-gym has only {_CRAFTAX}, and not {name!r}")
    return _made(_CRAFTAX, {}, Convention(splits_done=False, resets=auto_reset))


def _made(env_id: str, keywords: dict[str, Any], convention: Convention) -> Any:
    kind = _class_for(env_id if their_classes(env_id) else None)
    env, theirs = _our_env(env_id, keywords), inspect.signature(kind).parameters
    face = kind(**{name: value for name, value in keywords.items() if name in theirs})
    face.attach(env_id, env, convention, (_made, (env_id, keywords, convention)))
    return face


def _our_env(env_id: str, keywords: dict[str, Any]) -> ours.Env:
    if counterpart := COUNTERPARTS.get(env_id):
        if keywords.get("map_name") == "8x8":  # their one id stands for two of ours
            return ours.make("FrozenLake8x8-v1", **keywords)[0]
        return ours.make(counterpart.env_id, **{**counterpart.keywords, **keywords})[0]
    if env_id in gymnax.registered_envs:
        raise UnknownNameError(
            f"gymnax has {env_id}, but fpga-gym does not. Make it with gymnax itself, or take one "
            f"of these: {', '.join(COUNTERPARTS)}."
        )
    defaults = {"image_only": True} if str(env_id).startswith("MiniGrid-") else {}
    env, params = ours.make(env_id, **defaults | keywords)
    if env.core.signature.players > 1:
        raise InvalidValueError(
            f"gymnax's envs have one player. For {env_id}, use fpga_gym_jax.make"
        )
    if params.max_episode_steps < 0:
        raise InvalidValueError(
            f"gymnax's envs have a time limit, and {env_id} has none. Give it max_episode_steps."
        )
    return env


@functools.cache
def _class_for(env_id: str | None) -> Any:
    base = theirs.env if (theirs := their_classes(env_id)) else Plain
    return type(base.__name__, (Face, base), {})
