"""A lane as one of gymnax's states. Its leaves stay bits, and a field is worked out when read."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
from flax import serialization
from gymnax.environments import environment

from fpga_gym_core import InvalidTypeError, checks
from fpga_gym_jax.gymnax.counterparts import their_classes
from fpga_gym_jax.gymnax.translation import Kind, edited, field_of, types_of
from fpga_gym_jax.state import State


class Named:
    """Goes before gymnax's class among the bases of a state."""

    lane: State
    _kind: Kind

    def replace(self, **changes: Any) -> "Named":
        """Values that the env cannot hold are refused or, in a trace, make the next reward NaN."""
        checks.keywords(self._kind.env_id, "field", changes, types_of(self._kind))
        return named(self._kind, edited(self._kind, self.lane, changes))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in types_of(self._kind):
            raise AttributeError(f"this state has no field {name!r}")
        return field_of(self._kind, name, self.lane)

    def __repr__(self) -> str:
        return f"<EnvState of {self._kind.env_id}: {', '.join(types_of(self._kind))}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self._kind, self.lane)


def named(kind: Kind, lane: State) -> Named:
    state: Named = object.__new__(_class_for(kind.env_id))
    vars(state).update(lane=lane, _kind=kind)
    return state


def values_of(state: Any, env_id: str) -> Mapping[str, Any]:
    """Those of a state that was made with gymnax's own class."""
    theirs = their_classes(env_id)
    if not theirs or not isinstance(state, theirs.state):
        raise InvalidTypeError(f"state must be one of {env_id}, not {type(state).__name__}")
    values = {one.name: getattr(state, one.name) for one in dataclasses.fields(state)}
    return {name: value for name, value in values.items() if value is not None}


@functools.cache
def _class_for(env_id: str) -> Any:
    theirs = their_classes(env_id)
    made: Any = type("EnvState", (Named, theirs.state if theirs else environment.EnvState), {})
    jax.tree_util.register_pytree_node(
        made, lambda state: ([state.lane], state._kind), lambda kind, parts: named(kind, *parts)
    )
    serialization.register_serialization_state(
        made,
        lambda state: serialization.to_state_dict(state.lane),
        lambda like, saved: named(like._kind, serialization.from_state_dict(like.lane, saved)),
    )
    return made
