"""Checks a batch of actions against the env's space."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.env import EnvCore
from fpga_gym_core.errors import DesignError, InvalidActionError, InvalidValueError

_MOST_NAMES = 12  # in an error


class ActionCheck:
    """`lows` and `highs` bound each element of an action, and `low` to `high` suits them all."""

    def __init__(self, core: EnvCore) -> None:
        space, field = core.action_space(), core.signature.action_field
        self._dtype = core.signature.action_dtype
        self.shape = field.shape
        self.lows, self.highs = np.broadcast_arrays(*_bounds(space, core.action_limit()))
        self.low, self.high = float(self.lows.max()), float(self.highs.min())

        continuous = space.dtype is not None and space.dtype.kind == "f"
        least, most = field.scalar.limits
        fits = continuous or (least <= self.lows.min() and self.highs.max() <= most)
        if space.shape != field.shape or continuous != (self._dtype.kind == "f") or not fits:
            raise DesignError(
                f"{core.design.name}: the action space {space} does not fit the design's action, "
                f"{core.signature.action!r}"
            )
        if core.design.turns:
            _check_moves(core, space)
        self._names = core.legend().actions
        count = field.offsets.size if continuous else len(self._values())
        if len(self._names) not in (0, count):
            raise DesignError(
                f"{core.design.name}: the legend names {len(self._names)} actions, and {space} "
                f"needs {count} names"
            )

    def __call__(
        self, actions: Any, num_lanes: int, ids: NDArray[np.int64] | None = None
    ) -> NDArray[Any]:
        """The actions as a device takes them. `ids` are the lanes' numbers in an error."""
        values = self.as_array(actions, num_lanes)
        good = (values >= self.lows) & (values <= self.highs)
        if self._dtype.kind == "i" and values.dtype.kind == "f":
            good &= values == np.floor(values)
        if np.count_nonzero(good) < good.size:
            try:
                checks.elements("actions", values, good, self._allowed(), lanes=True, ids=ids)
            except InvalidValueError as error:
                raise InvalidActionError(f"{error}{self._named()}") from None
        if values.dtype.itemsize > self._dtype.itemsize:
            with np.errstate(over="ignore"):  # to infinity, which the core clips like the rest
                return values.astype(self._dtype, order="C")
        return np.require(values, self._dtype, ("C", "A", "E"))

    def refuse(self, lane: int, element: int, value: float) -> None:
        """Raises what would have been raised for that element of a lane's action."""
        actions = np.broadcast_to(self.lows, (lane + 1, *self.shape)).astype(np.float64, "C")
        actions.reshape(lane + 1, -1)[lane, element] = value
        is_whole = self._dtype.kind == "i" and value.is_integer() and abs(value) < 2**63
        self(actions.astype(np.int64) if is_whole else actions, lane + 1)

    def as_array(self, actions: Any, num_lanes: int) -> NDArray[Any]:
        """A contiguous array of the right shape, whose values are not yet checked."""
        return np.ascontiguousarray(checks.array("actions", actions, (num_lanes, *self.shape)))

    def _allowed(self) -> str:
        if self._dtype.kind == "i":
            return f"an integer from {self.lows.tolist()} to {self.highs.tolist()}"
        return "a number" if self.high == np.inf else f"a number from {self.low:g} to {self.high:g}"

    def _named(self) -> str:
        names = list(self._names)
        if self._dtype.kind == "i":
            names = [f"{n} {name}" for n, name in zip(self._values(), names, strict=False)]
        if len(names) > _MOST_NAMES:
            names[2:-2] = ["..."]
        return f". The actions are: {', '.join(names)}" if names else ""

    def _values(self) -> range:
        return range(int(self.lows.min()), int(self.highs.max()) + 1)


def _check_moves(core: EnvCore, space: spaces.Space[Any]) -> None:
    if (column := core.signature.mask_column) is None:
        return
    moves = spaces.Discrete(core.signature.columns[column].offsets.size)
    if space != moves:
        raise DesignError(
            f"{core.design.name}: action_mask has {moves.n} flags, so the action space must be "
            f"{moves}, not {space}"
        )


def _bounds(space: spaces.Space[Any], limit: float) -> tuple[Any, Any]:
    match space:
        case spaces.Discrete():
            return space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            return space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            return 0, 1
        case spaces.Box():
            return (-limit, limit) if space.low.dtype.kind == "f" else (space.low, space.high)
    raise DesignError(f"an action space is Discrete, MultiDiscrete, MultiBinary or Box: {space}")
