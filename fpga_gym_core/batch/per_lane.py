"""An option whose value differs from lane to lane."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.batch import lane_ids
from fpga_gym_core.errors import InvalidValueError


def per_lane(values: Any, lanes: Any = None) -> PerLane:
    """A numeric option's value in each lane: `length=per_lane([0.4, 0.5, 0.6])`.

    With `lanes`, their numbers or a mask, `configure` changes only those. `values` then has one
    for each of them, or is a single number.
    """
    checks.length("per_lane's values", values)
    given = checks.array("per_lane's values", values).copy()
    if lanes is not None:
        return PerLane(given, checks.array("per_lane's lanes", lanes).copy())
    if not given.ndim or not given.size:
        raise InvalidValueError(f"per_lane takes a value for each lane, not {reprlib.repr(values)}")
    return PerLane(given)


@dataclass(frozen=True, eq=False, repr=False)
class PerLane:
    """What `per_lane` gives. In an env's or a snapshot's options, it has every lane's value."""

    values: NDArray[Any]
    lanes: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return PerLane, (self.values, self.lanes)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, PerLane)
            and np.array_equal(self.values, other.values)
            and np.array_equal(self.lanes, other.lanes)  # type: ignore[arg-type]
        )

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        arrays = [self.values] if self.lanes is None else [self.values, self.lanes]
        return f"per_lane({', '.join(reprlib.repr(array.tolist()) for array in arrays)})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype)

    def over(self, name: str, old: Any, count: int) -> tuple[PerLane, lane_ids.Ids]:
        """All `count` lanes' values, where the others keep the `old`, and which lanes are new."""
        assert self.lanes is not None
        ids = lane_ids.chosen(self.lanes, count)
        if isinstance(old, PerLane):
            kept = old.values
        else:
            one = checks.array(f"{name} in the other lanes", old)
            kept = np.broadcast_to(one, (count, *one.shape))
        if self.values.shape not in ((len(ids), *kept.shape[1:]), kept.shape[1:]):
            raise InvalidValueError(
                f"{name} must have one value, or one for each of the {len(ids)} lanes that are "
                f"named, not the shape {self.values.shape}"
            )
        merged = kept.astype(np.result_type(kept, self.values) if len(ids) else kept.dtype)
        merged[ids] = self.values
        return PerLane(merged), ids


def completed(
    changes: dict[str, Any], present: dict[str, Any], count: int
) -> tuple[dict[str, Any], lane_ids.Ids | None]:
    """The changes with a value for every lane, and the lanes that they name if they all do."""
    whole, named = dict(changes), []
    for name, value in changes.items():
        if isinstance(value, PerLane) and value.lanes is not None:
            whole[name], lanes = value.over(name, present[name], count)
            named.append(lanes)
    if not named or len(named) < len(changes):
        return whole, None
    is_same = all(np.array_equal(lanes, named[0]) for lanes in named[1:])
    return whole, named[0] if is_same else np.concatenate(named)


def options_of(options: dict[str, Any], lanes: Any) -> dict[str, Any]:
    """Those of a batch that has only `lanes`, which is a NumPy index."""
    return {
        name: PerLane(value.values[lanes]) if isinstance(value, PerLane) else value
        for name, value in options.items()
    }
