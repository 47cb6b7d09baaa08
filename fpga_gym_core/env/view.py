"""Shows users a core in another form than the one that crosses the link."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.env.fields import UInt
from fpga_gym_core.env.planes import Drawing, drawn
from fpga_gym_core.env.signature import Columns, Signature
from fpga_gym_core.errors import DesignError


class View(Signature, ABC):
    """It only rearranges, such as a table into planes or two players into one: it has no rules.

    Its layouts describe what users see. Every array has a leading axis of lanes, and those that
    it returns must share no memory with an earlier call's.
    """

    @staticmethod
    def first_player(design: Signature) -> "View":
        """A game with turns as an env for player 0 alone. The rules must make the other moves."""
        if not design.turns:
            raise DesignError("View.first_player is for a design with turns=True")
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
        obs = UInt(8, np.uint8)[(*seen.shape[: source.movers > 1], *shape)]
        same = {name: getattr(source, name) for name in ("action", "info", "players", "turns")}
        return _Planes(obs=obs, source=source, drawing=drawing, **same)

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
        rows, shape = seen.reshape(-1, *seen.shape[1 + (self.movers > 1) :]), self.columns[0].shape
        return drawn(self.drawing, rows, shape[-3:]).reshape(-1, *shape), *infos

    def actions(self, actions: NDArray[Any]) -> NDArray[Any]:
        return self.source.actions(actions) if isinstance(self.source, View) else actions

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        return self.source.reward(reward) if isinstance(self.source, View) else reward
