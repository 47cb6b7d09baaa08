"""Connect Four in words."""

from typing import Any

import numpy as np

from fpga_gym_core import Legend
from fpga_gym_hardware.envs.legends import State, by_colour
from fpga_gym_hardware.tabletop import sides

COLUMNS, COLOURS = "abcdefg", ("red", "yellow")


def _reply(before: State | None, action: Any, after: State) -> str:
    dropped = after["other"] & ~before["other"] if before else after["other"]
    return ", ".join(COLUMNS[column] for _, column in np.argwhere(dropped)[::-1])


LEGEND = Legend(
    actions=tuple(COLUMNS),
    board=(1, len(COLUMNS)),
    unpack=lambda state: by_colour(state, *COLOURS),
    sides=sides(*COLOURS),
    reply=_reply,
)
