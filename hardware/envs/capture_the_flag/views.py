"""The parts of an observation, and planes made of them."""

from typing import Any

import numpy as np

from fpga_gym_core import Canvas
from fpga_gym_hardware.envs.capture_the_flag.rules import CAPTURES, TEAM, Duty
from fpga_gym_hardware.rts import CELL, CELLS, EDGE

MOST_HEALTH = 200
HIGHS = np.array(
    [1, 1, 1, EDGE, EDGE, CAPTURES, CAPTURES]
    + [EDGE, EDGE, MOST_HEALTH, max(Duty)] * TEAM
    + [EDGE, EDGE, MOST_HEALTH] * TEAM,
    np.uint8,
)
HOLDER, FLAG, SCORES = slice(0, 3), slice(3, 5), slice(5, 7)
OURS, FOES = slice(7, 7 + 4 * TEAM), slice(7 + 4 * TEAM, None)

PLANES_SHAPE = (10, CELLS, CELLS)
# Scales at which a whole team in one cell still fits a byte.
_PER_ATHLETE, _HEALTH_PER_LEVEL, _PER_CAPTURE = 50, 4, 50


def planes(vectors: Any, canvas: Canvas) -> None:
    """They hold nothing but what the vectors do."""
    for plane, team, entries in (0, OURS, 4), (2, FOES, 3):
        x, y, health = (vectors[:, team][:, entry::entries] for entry in range(3))
        row, column = y // CELL, x // CELL
        canvas.add(plane, row, column, _PER_ATHLETE * (health > 0))
        canvas.add(plane + 1, row, column, (health + 3) // _HEALTH_PER_LEVEL)
    flag = vectors[:, FLAG] // CELL
    canvas.put(4, flag[:, 1:], flag[:, :1], 255)
    canvas.fill(5, 255 * vectors[:, HOLDER])
    canvas.fill(8, _PER_CAPTURE * vectors[:, SCORES])
