"""The parts of an observation, and planes made of them."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Canvas
from fpga_gym_hardware.envs.tower_defense import rules
from fpga_gym_hardware.envs.tower_defense.rules import NODES, ROAD, TOP, TOWERS, YARD
from fpga_gym_hardware.rts import CELLS

_LAST = CELLS - 1
_PARTS = (
    [rules.HEALTH // 10, TOP, rules.MOST_WAVES, rules.WAVE_GAP // 10 - 1],
    [_LAST] * ROAD,
    [1] * ROAD,
    [_LAST, _LAST, TOP] * TOWERS,
    [1] * NODES**2,
)
HIGHS = np.concatenate(_PARTS).astype(np.uint8)

PLANES_SHAPE = (9, CELLS, CELLS)
_SCALE = 255 // TOP
# Walls are the cells with two odd coordinates, and the one by which each node does not open.
_OUTSIDE_YARD = np.flatnonzero(np.minimum(*np.indices((NODES, NODES))) < YARD // 2)
_NODE_Y, _NODE_X = 2 * np.array(np.divmod(_OUTSIDE_YARD, NODES))


def parts(vectors: Any) -> list[Any]:
    """The status, the road, the attackers, the towers and the maze."""
    return [vectors[..., a:b] for a, b in pairwise(accumulate(map(len, _PARTS), initial=0))]


def road_cells(road: Any) -> tuple[Any, Any]:
    """Their rows and columns. An edited snapshot can hold a road that leaves the map."""
    return (np.arange(ROAD, dtype=np.int32) - road).clip(0, _LAST), road


def walls(south: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Those of each maze, by y and x."""
    result = np.zeros((len(south), CELLS, CELLS), bool)
    result[:, 1::2, 1::2], result[:, ::2, 1::2], result[:, 1::2, ::2] = True, south, ~south
    result[:, YARD:, YARD:] = False
    return result


def planes(vectors: Any, canvas: Canvas) -> None:
    """They hold nothing but what the vectors do."""
    status, road, attackers, towers, maze = parts(vectors)
    south = 255 * maze[:, _OUTSIDE_YARD]
    canvas.put(0, _NODE_Y + 1, _NODE_X + 1, 255)
    canvas.put(0, _NODE_Y, _NODE_X + 1, south)
    canvas.put(0, _NODE_Y + 1, _NODE_X, 255 - south)
    y, x = road_cells(road)
    canvas.put(1, y, x, 255)
    canvas.add(2, y, x, 255 * attackers)
    x, y, pause = (towers[:, entry::3] for entry in range(3))
    canvas.put(3, y, x, 255 * (x + y > 0))  # towers that have not been built are at (0, 0)
    canvas.add(4, y, x, _SCALE * pause)
    canvas.fill(5, _SCALE * status)
