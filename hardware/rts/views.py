"""A core for two sides always plays and observes for both. This is the form that users get."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Columns, Layout, View
from fpga_gym_hardware.rts import SIDES


def for_each(players: int, one: Layout) -> Layout:
    return one if players == 1 else one[players]


class PlayersView(View):
    """Player 0 alone, or both."""

    @property
    def is_selection(self) -> bool:
        return True

    def show(self, columns: Columns) -> Columns:
        return tuple(map(self._ours, columns))

    def actions(self, actions: NDArray[Any]) -> NDArray[Any]:
        return actions if self.players == SIDES else np.repeat(actions[:, None], SIDES, axis=1)

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        return self._ours(reward)

    def _ours(self, both: NDArray[Any]) -> NDArray[Any]:
        # A copy, or the opponent's observation would be within reach through `base`.
        return both if self.players == SIDES else both[:, 0].copy()
