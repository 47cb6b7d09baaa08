"""An env's options, and what its class offers in `attributes`, as attributes of a library's env."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Batch,
    BatchOwner,
    CallOrderError,
    Error,
    InvalidValueError,
    PerLane,
    StateAttribute,
    checks,
    moved,
)

__all__ = ["Attributes", "RefusedAttributeError", "read_only", "shaped"]


class RefusedAttributeError(Error, AttributeError):
    """The env has no such attribute, or it cannot be used in that way."""


class Attributes(BatchOwner):
    """An assignment to one of them takes effect or raises. Other names are the user's own.

    The env is a single lane, unless a subclass overrides `_from_lanes` and `_to_lanes`.
    """

    _set_state_resumes = True  # planners set a state again after a step that ended the episode

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def __getattr__(self, name: str) -> Any:
        if self._offers(name):
            return self._get(name)
        # A torch module has such a method too. For any other class, this raises the usual error.
        return getattr(super(), "__getattr__", super().__getattribute__)(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if self._offers(name):
            self._set(name, value)
        else:
            super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(moved.upgraded(state))

    @property
    def render_mode(self) -> str | None:
        return self._batch.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._batch.set_render_mode(mode)

    def _offered(self) -> dict[str, Any]:
        return self._batch.configuration.options | self._batch.core.attributes()

    def _each(self, name: str, lanes: Sequence[int]) -> list[Any]:
        """Those lanes' values of what is offered, and is no state."""
        configuration = self._batch.configuration
        if name in configuration.per_lane:
            return list(configuration.per_lane[name].values[lanes].tolist())
        if not configuration.per_lane or name in configuration.options:
            return [read_only(self._offered()[name])] * len(lanes)
        return [read_only(configuration.lane(lane).core.attributes()[name]) for lane in lanes]

    def _offers(self, name: str) -> bool:
        """Where the library's class has a member of that name, that comes first."""
        if name.startswith("_") or hasattr(type(self), name) or not hasattr(self, "_batch"):
            return False
        return name in self._offered()

    def _require(self, kind: str, name: str, known: list[str]) -> None:
        if name not in known:
            raise RefusedAttributeError(
                f"{self._batch.env_id} has no {kind} {name!r}.{checks.hint(name, known)} "
                f"It has: {', '.join(known)}."
            )

    def _get(self, name: str) -> Any:
        value = self._offered()[name]
        if isinstance(value, StateAttribute):
            return read_only(self._from_lanes(self._read(name, value)))
        if isinstance(value, PerLane):
            return self._from_lanes(value.values.T)
        if self._batch.configuration.per_lane and not callable(value):
            # It may follow from an option, as CartPole's total_mass does.
            first, *others = self._each(name, range(self._batch.num_envs))
            if not all(other is first or np.array_equal(other, first) for other in others):
                raise RefusedAttributeError(f"{name} differs from lane to lane: use get_attr")
            return first
        return read_only(value)

    def _set(self, name: str, value: Any) -> None:
        options, attribute = self._batch.configuration.options, self._offered()[name]
        if name in options:
            self.configure(**{name: value})
        elif isinstance(attribute, StateAttribute) and attribute.write:
            given = self._to_lanes(name, value, attribute.shape)
            self._write(name, attribute.write(given))
        elif not (isinstance(attribute, float) and _is_near(value, self._get(name))):
            raise RefusedAttributeError(
                f"{name} cannot be changed in {self._batch.env_id}. "
                f"Its options are: {', '.join(options)}."
            )

    def _read(self, name: str, attribute: StateAttribute) -> NDArray[Any]:
        if attribute.read is None:
            raise RefusedAttributeError(f"{name} can be set but not read: see snapshot().state")
        if not self._batch.running:
            raise RefusedAttributeError(f"there is no {name} until the env is reset")
        state = self._batch.snapshot().state
        return np.asarray(attribute.read({key: rows.T for key, rows in state.items()}))

    def _write(self, name: str, fields: Any) -> None:
        if not self._batch.running:
            raise CallOrderError(f"call reset before you set {name}: a reset would replace it")
        saved = self._batch.snapshot()
        saved.state.update({key: np.transpose(columns) for key, columns in fields.items()})
        if self._set_state_resumes:
            saved.lanes["ended"][:] = False
        try:
            self._batch.restore(saved)
        except InvalidValueError as error:
            raise InvalidValueError(f"{name} cannot take that value: {error}") from None

    def _from_lanes(self, values: NDArray[Any]) -> Any:
        return values[..., 0] if values.ndim > 1 else values.item()

    def _to_lanes(self, name: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        return shaped(name, value, shape)[..., np.newaxis]


def _is_near(value: Any, number: float) -> bool:
    """Scripts keep Gymnasium's derived constants in step by hand, where ours follow unasked."""
    return isinstance(value, numbers.Real) and math.isclose(value, number)


def shaped(name: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """`value` as an array of `shape`, whose first length may be -1 for any."""
    if shape[:1] == (-1,):
        shape = (len(value) if hasattr(value, "__len__") else 1, *shape[1:])
    return checks.array(name, value, shape)


def read_only(value: Any) -> Any:
    """An edit in place would not reach the env, so an array refuses it."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value
