"""What the envs' legends share."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.tabletop import colours

State = Mapping[str, Any]

BRANCHES = ("certain", "held", "slipped")  # how the last move came about, on slippery ground


def words(members: Iterable[Enum]) -> list[str]:
    return [member.name.lower().replace("_", " ") for member in members]


def with_row_and_column(state: State, width: int) -> dict[str, Any]:
    row, column = divmod(state["position"], width)
    return {**state, "row": row, "column": column}


def by_colour(state: State, first: str, second: str) -> dict[str, Any]:
    """A board game's state. `own` and `other` trade places at every move, and colours do not."""
    rest = {name: value for name, value in state.items() if name not in ("own", "other")}
    return rest | dict(zip((first, second), colours(state), strict=True))


def bits_of(words: Any, count: int) -> NDArray[np.bool_]:
    """With a new last axis, from the lowest bit."""
    return np.asarray(np.asarray(words)[..., None] >> np.arange(count) & 1, bool)


def from_planes(planes: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Numbers, from a plane for each of their bits, the lowest first."""
    return np.tensordot(2 ** np.arange(len(planes)), planes, axes=1)
