"""Reads and writes the lanes of a state by gymnax's names, or by ours if it lacks the env."""

import functools
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from fpga_gym_core import EnvCore, InvalidTypeError, InvalidValueError, lane_fields
from fpga_gym_jax import fields
from fpga_gym_jax.command import lane_types
from fpga_gym_jax.gymnax.counterparts import COUNTERPARTS, Counterpart, renaming
from fpga_gym_jax.gymnax.names import Fields
from fpga_gym_jax.meshes import all_of
from fpga_gym_jax.state import State, records_of, state_of

SPOILT = 2**31 - 1
"""The `time` of a lane that was given, inside a trace, values that it cannot hold."""

_CLOCK = {"time": "elapsed", "terminal": "ended"}
_TOLERANCE = 1e-5


class Kind(NamedTuple):
    """Whose state it is."""

    env_id: str  # as `make` was given it
    core: EnvCore

    @property
    def counterpart(self) -> Counterpart:
        own = (one.name for one in self.core.design.state.fields() if one.scalar.bits <= 32)
        names = {name.replace(".", "_"): name for name in own if name not in _CLOCK}
        return COUNTERPARTS.get(self.env_id) or renaming(self.env_id, names)


@functools.cache
def types_of(kind: Kind) -> Any:
    """Each field's shape and dtype."""
    design = kind.core.design
    return jax.eval_shape(partial(_shown, kind), State(lane_types(design, ()), design.name))


@partial(jax.jit, static_argnums=(0, 1))
def field_of(kind: Kind, name: str, lanes: State) -> Any:
    return _for_each(partial(_shown, kind), lanes)[name]


def edited(kind: Kind, lanes: State, changes: Fields) -> State:
    shape, types = np.shape(lanes.words[0]), types_of(kind)
    values = {name: _shaped(name, value, shape, types[name]) for name, value in changes.items()}
    lanes, holds = _edited(kind, lanes, values)
    is_traced = isinstance(lanes.words[0], jax.core.Tracer)
    if wrong := [name for name, flags in holds.items() if not is_traced and not flags.all()]:
        raise InvalidValueError(
            f"{kind.env_id} cannot be in that state: {', '.join(wrong)} would be out of range, or "
            f"would contradict another field"
        )
    if changes.keys() <= _CLOCK.keys() or not _has_conditions(kind.core):
        return lanes
    if is_traced:
        raise InvalidTypeError(
            f"the fields of {kind.env_id} must agree with each other, which a trace cannot check. "
            f"Replace them outside of jit and vmap."
        )
    design, rows = kind.core.design, records_of(lanes)
    rows = lane_fields.to_records(kind.core, *lane_fields.from_records(design, rows), len(rows))
    return state_of(design, rows.reshape(*shape, -1))


def _shown(kind: Kind, lane: State) -> dict[str, Array]:
    design = kind.core.design
    clock = {name: fields.read(design, lane, own) for name, own in _CLOCK.items()}
    own = kind.counterpart.shown(fields.read_own(design, lane))
    return {name: jnp.asarray(value) for name, value in own.items()} | clock


def _for_each(function: Callable[..., Any], lanes: State, *others: Any) -> Any:
    for _ in np.shape(lanes.words[0]):
        function = jax.vmap(function)
    return function(lanes, *others)


def _shaped(name: str, value: Any, lanes: tuple[int, ...], like: Any) -> Array:
    value, shape = jnp.asarray(value), (*lanes, *like.shape)
    if value.shape not in (shape, like.shape, ()):
        raise InvalidValueError(f"{name} must have shape {shape}, not {value.shape}")
    return jnp.broadcast_to(value, shape)


def _has_conditions(core: EnvCore) -> bool:
    hooks = "state_conditions", "derived_state"
    return any(getattr(type(core), name) is not getattr(EnvCore, name) for name in hooks)


@partial(jax.jit, static_argnums=0)
def _edited(kind: Kind, lanes: State, changes: Fields) -> Any:
    return _for_each(partial(_one_edited, kind), lanes, changes)


def _one_edited(kind: Kind, lane: State, changes: Fields) -> tuple[State, Fields]:
    """The new lane, and for each field whether it is sound."""
    design, counterpart, before = kind.core.design, kind.counterpart, _shown(kind, lane)
    after = before | {name: value.astype(before[name].dtype) for name, value in changes.items()}
    old, new = counterpart.taken(before), counterpart.taken(after)
    # What is left alone keeps its bits, which a float32 might round, and its order in a table.
    names = sorted(name for name in new if new[name] is not old[name])
    for _, group in itertools.groupby(names, lambda name: name.split(".")[0]):
        member = list(group)
        differs = ~all_of(jnp.all(old[name] == new[name]) for name in member)
        lane = fields.written(design, lane, {fields.OWN + k: new[k] for k in member}, differs)
    lane = fields.written(design, lane, {own: after[name] for name, own in _CLOCK.items()})
    found, holds = _shown(kind, lane), _within_limits(kind.core, lane, names)
    for name, value in changes.items():
        reads_back = _is_near(found[name], value) | (name in counterpart.loose)
        holds[name] = holds.get(name, True) & reads_back & jnp.isfinite(value).all()
    time = jnp.where(all_of(holds.values()), found["time"], SPOILT)
    return fields.written(design, lane, {"elapsed": time}), holds


def _within_limits(core: EnvCore, lane: State, names: list[str]) -> dict[str, Any]:
    design, holds = core.design, {}
    has_ended = fields.read(design, lane, "ended")
    for name in names:
        value = fields.read(design, lane, fields.OWN + name).astype(float)
        own = fields.fields_of(design)[fields.OWN + name].scalar.limits
        running, ended = (
            (value >= float(low)) & (value <= float(high))
            for low, high in (
                it.get(name, own) for it in (core.state_limits(), core.ended_state_limits())
            )
        )
        holds[name] = jnp.where(has_ended, ended, running).all()
    return holds


def _is_near(found: Array, wanted: Array) -> Array:
    if jnp.issubdtype(found.dtype, np.floating):
        return jnp.allclose(found, wanted, _TOLERANCE, _TOLERANCE)
    return jnp.array_equal(found, wanted)
