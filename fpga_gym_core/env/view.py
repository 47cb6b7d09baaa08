"""Shows users a core in another form than the one that crosses the link."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.env.fields import Field, UInt
from fpga_gym_core.env.planes import Drawing, drawn
from fpga_gym_core.env.signature import Columns, Signature
from fpga_gym_core.env.stamps import Stamp, Stamping
from fpga_gym_core.errors import DesignError


class View(Signature, ABC):
    """It only rearranges, such as a table into planes or two players into one: it has no rules.

    Its layouts describe what users see. Every array has a leading axis of lanes, and those that
    it returns must share no memory with an earlier call's.
    """

    @staticmethod
    def first_player(design: Signature) -> "View":
        """A game with turns as an env for player 0 alone. The rules must make the other moves."""
        if not design.turns or design.everyone_observes:
            raise DesignError("View.first_player is for turns=True, where only the mover observes")
        return _FirstPlayer(action=design.action, obs=design.obs, info=design.info)

    @staticmethod
    def planes(source: Signature, shape: tuple[int, int, int], drawing: Drawing) -> "View":
        """A design or a selection, with planes of bytes for each player's one array of integers."""
        is_selection = not isinstance(source, View) or source.is_selection
        seen, *others = source.obs.fields()
        if others or not is_selection or seen.scalar.is_float or seen.scalar.bits > 16:
            raise DesignError(
                "View.planes is for a design or a selection whose obs is one array of integers, "
                "of up to 16 bits"
            )
        obs = UInt(8, np.uint8)[(*seen.shape[: source.observers > 1], *shape)]
        keywords: dict[str, Any] = _as_keywords(source) | {"obs": obs}
        return _Planes(**keywords, source=source, drawing=drawing)

    @staticmethod
    def stamped(
        design: Signature, origins: Mapping[str, str | Sequence[Stamp]], **changes: Any
    ) -> "View":
        """A design with those changes to its `obs`, `info` and so on. It keeps the first players.

        `origins` gives a column, such as "obs", its stamps or the name of one of the design's. Any
        other keeps its name. A column of the design's may be cut short.
        """
        shown = replace(Signature(**_as_keywords(design)), **changes)
        checks.keywords("the view", "column", origins, [column.name for column in shown.columns])
        if shown.action_field.shape != design.action_field.shape or shown.players > design.players:
            raise DesignError("View.stamped can neither reshape the action nor add players")
        found = (_origin(design, it, origins.get(it.name, it.name)) for it in shown.columns)
        return _Stamped(**_as_keywords(shown), made_from=tuple(found), given=len(design.columns))

    @property
    def origins(self) -> Sequence[int | Stamping]:
        """In a `compiled_form`: which of the design's columns each begins, or how it is stamped."""
        return range(len(self.columns))

    @property
    def stampings(self) -> tuple[Stamping, ...]:
        return tuple(origin for origin in self.origins if isinstance(origin, Stamping))

    @property
    def compiled_form(self) -> tuple[Signature, Drawing | None] | None:
        """For a device that shows it in place of the host: a selection, and what is drawn of it."""
        return (self, None) if self.is_selection else None

    @property
    def is_selection(self) -> bool:
        """Whether it only keeps the design's first players, whose rules ignore the others' actions.

        A device can then run a policy without it.
        """
        return False

    @abstractmethod
    def show(self, columns: Columns) -> Columns:
        """An array for each field of this view's `obs` and `info`, from those of the design's."""

    def actions(self, actions: NDArray[Any]) -> NDArray[Any]:
        """The design's actions, from the user's."""
        return actions

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        """The user's rewards, from the design's."""
        return reward


class _FirstPlayer(View):
    @property
    def is_selection(self) -> bool:
        return True

    def show(self, columns: Columns) -> Columns:
        return columns

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        return reward[:, 0].copy()


@dataclass(frozen=True, eq=False, kw_only=True)
class _Planes(View):
    source: Signature
    drawing: Drawing

    @property
    def compiled_form(self) -> tuple[Signature, Drawing]:
        return self.source, self.drawing

    def show(self, columns: Columns) -> Columns:
        seen, *infos = self.source.show(columns) if isinstance(self.source, View) else columns
        rows, shape = (
            seen.reshape(-1, *seen.shape[1 + (self.observers > 1) :]),
            self.columns[0].shape,
        )
        return drawn(self.drawing, rows, shape[-3:]).reshape(-1, *shape), *infos

    def actions(self, actions: NDArray[Any]) -> NDArray[Any]:
        return self.source.actions(actions) if isinstance(self.source, View) else actions

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        return self.source.reward(reward) if isinstance(self.source, View) else reward


@dataclass(frozen=True, eq=False, kw_only=True)
class _Stamped(View):
    made_from: tuple[int | Stamping, ...]
    given: int  # columns of the design. A device may add the stamped ones after them

    @property
    def origins(self) -> Sequence[int | Stamping]:
        return self.made_from

    @property
    def compiled_form(self) -> tuple[Signature, None]:
        return self, None

    @property
    def is_selection(self) -> bool:
        return self.made_from == tuple(range(len(self.made_from)))

    def show(self, columns: Columns) -> Columns:
        ready = iter(columns[self.given :] or (it.stamped(columns[0]) for it in self.stampings))
        return tuple(
            _beginning(columns[origin], column.shape) if isinstance(origin, int) else next(ready)
            for origin, column in zip(self.made_from, self.columns, strict=True)
        )

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        return _beginning(reward, self.reward_shape)


def _as_keywords(signature: Signature) -> dict[str, Any]:
    return {field.name: getattr(signature, field.name) for field in fields(Signature)}


def _origin(design: Signature, column: Field, given: str | Sequence[Stamp]) -> int | Stamping:
    if not isinstance(given, str):
        return Stamping.of(given, design.columns[0], column)
    index = design.column_named(given)
    if index is None or not _begins(column, design.columns[index]):
        raise DesignError(
            f"the view's {column.name} is not the beginning of a column {given} of the design, in "
            f"its dtype and its shape. Give it stamps."
        )
    return index


def _begins(part: Field, whole: Field) -> bool:
    fits = part.shape[1:] == whole.shape[1:] and part.shape[:1] <= whole.shape[:1]
    return fits and (len(part.shape), part.dtype) == (len(whole.shape), whole.dtype)


def _beginning(rows: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """A copy if it is not all, or the rest would be within reach through `base`."""
    if rows.shape[1:] == shape:
        return rows
    return (rows[:, : shape[0]] if shape else rows[:, 0]).copy()
