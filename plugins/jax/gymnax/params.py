"""gymnax's params, which are plain numbers, and the options that they stand for."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment

from fpga_gym_core import InvalidTypeError, InvalidValueError, checks
from fpga_gym_core.registry import registry
from fpga_gym_jax.gymnax.counterparts import COUNTERPARTS, their_classes
from fpga_gym_jax.meshes import all_of
from fpga_gym_jax.params import Params, checked_limit, configuration_of

_LIMIT = "max_steps_in_episode"


def defaults_for(env_id: str, ours: Params) -> Any:
    options, limit = configuration_of(ours).options, int(ours.max_steps_in_episode)
    if not their_classes(env_id):
        return environment.EnvParams(limit)
    values = {name: options[own] for name, own in _options(env_id).items()}
    reals = {name: float(values[name]) for name in _ranges(env_id)}
    return _remade(env_id, values | reals | {_LIMIT: limit})


def check(env_id: str, params: Any) -> None:
    """Refuses known values that our env does not take."""
    theirs = their_classes(env_id)
    if not isinstance(params, theirs.params if theirs else environment.EnvParams):
        raise InvalidTypeError(f"params must be those of {env_id}, not {type(params).__name__}")
    values = _known(params)
    if _LIMIT in values:
        checked_limit(np.asarray(values[_LIMIT]))
    for name, (low, high) in _ranges(env_id).items() if theirs else ():
        value = np.float32(checks.array(name, values.get(name, low)))
        good = np.asarray((value >= np.float32(low)) & (value <= np.float32(high)))
        allowed = f"a number from {low:g} to {high:g}"
        checks.elements(name, np.asarray(value), good, allowed, lanes=good.ndim > 0)
    for name, default, agrees in _fixed(env_id, params):
        if not isinstance(agrees, jax.core.Tracer) and not np.all(agrees):
            free = ", ".join([*_options(env_id), _LIMIT])
            raise InvalidValueError(
                f"{name} is fixed at {default} in fpga-gym's {env_id}. These can change: {free}"
            )


def options_for(env_id: str, params: Any, ours: Params) -> tuple[Params, Any]:
    """Inside a trace: `ours` with those values, and whether the params that are fixed are so."""
    options, changes = configuration_of(ours).options, {}
    is_sound = [jnp.all(agrees) for *_, agrees in _fixed(env_id, params)]
    with jax.enable_x64():
        for name, own in _options(env_id).items():
            value, default = getattr(params, name), options[own]
            if name in _ranges(env_id):
                changes[own] = _unrounded(value, default, *_ranges(env_id)[name])
            elif isinstance(value, jax.core.Tracer):  # in gymnax's own class
                is_sound.append(value == default)
            else:
                changes[own] = value
        ours = ours.replace(max_episode_steps=jnp.asarray(params.max_steps_in_episode), **changes)
    return ours, all_of(is_sound)


def _unrounded(value: Any, *exact: float) -> Any:
    """JAX rounds a number to float32 on its way into a trace. For these, that is undone."""
    dtype = np.promote_types(getattr(value, "dtype", float), np.float32)
    found = jnp.asarray(value, np.float64)
    for one in exact:
        found = jnp.where(found == np.float64(dtype.type(one)), one, found)
    return found


@functools.cache
def _options(env_id: str) -> dict[str, str]:
    """Our name for each of their params that is an option."""
    if not (theirs := their_classes(env_id)):
        return {}
    counterpart = COUNTERPARTS[env_id]
    own = {one.name for one in dataclasses.fields(registry().envs[counterpart.env_id][0])}
    names = {name: counterpart.params.get(name, name) for name in vars(theirs.params())}
    return {name: ours for name, ours in names.items() if ours in own}


@functools.cache
def _ranges(env_id: str) -> dict[str, tuple[float, float]]:
    ranges = registry().envs[COUNTERPARTS[env_id].env_id][0].ranges
    return {name: ranges[own] for name, own in _options(env_id).items() if own in ranges}


@functools.cache
def _constants(env_id: str) -> dict[str, Any]:
    if not (theirs := their_classes(env_id)):
        return {}
    with jax.ensure_compile_time_eval():
        defaults = vars(theirs.params())
    free = {*_options(env_id), _LIMIT}
    return {name: np.asarray(value) for name, value in defaults.items() if name not in free}


def _fixed(env_id: str, params: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each param that is no option, its value, and whether it has that or follows the others."""
    for name, default in _constants(env_id).items():
        value, rule = getattr(params, name), COUNTERPARTS[env_id].derived.get(name)
        allowed = [default, rule(params)] if rule else [default]
        is_near = [abs(value - one) <= 1e-6 * abs(one) for one in allowed]
        yield name, default, is_near[0] | is_near[-1]


def _known(params: Any) -> dict[str, Any]:
    return {k: v for k, v in vars(params).items() if not isinstance(v, jax.core.Tracer)}


def _remade(env_id: str, values: dict[str, Any]) -> Any:
    return _class_for(env_id)(**values)


@functools.cache
def _class_for(env_id: str) -> Any:
    """Theirs, but `replace` checks, and an option that cannot be traced is no leaf."""
    theirs: Any = their_classes(env_id)
    flags = _options(env_id).keys() - _ranges(env_id).keys()
    members: dict[str, Any] = {"__annotations__": dict.fromkeys(flags, bool)}
    members |= {name: struct.field(False, default=getattr(theirs.params, name)) for name in flags}
    made: Any = struct.dataclass(type("EnvParams", (theirs.params,), members))

    def replace(params: Any, **changes: Any) -> Any:
        check(env_id, changed := dataclasses.replace(params, **changes))
        return changed

    made.replace, made.__reduce__ = replace, lambda params: (_remade, (env_id, vars(params)))
    return made
