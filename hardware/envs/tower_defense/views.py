"""The parts of an observation, and planes made of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Columns, View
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


def parts(vectors: NDArray[np.uint8]) -> list[NDArray[np.uint8]]:
    """The status, the road, the attackers, the towers and the maze."""
    return np.split(vectors, np.cumsum([len(part) for part in _PARTS[:-1]]), axis=-1)


def road_cells(road: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Their rows and columns. An edited snapshot can hold a road that leaves the map."""
    return np.clip(np.arange(ROAD) - road, 0, _LAST), road.astype(np.intp)


def walls(south: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Those of each maze, by y and x."""
    result = np.zeros((len(south), CELLS, CELLS), bool)
    result[:, 1::2, 1::2], result[:, ::2, 1::2], result[:, 1::2, ::2] = True, south, ~south
    result[:, YARD:, YARD:] = False
    return result


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanesView(View):
    def show(self, columns: Columns) -> Columns:
        vectors, masks = columns
        return planes(vectors), masks


def planes(vectors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Feature planes from a batch of observations. They hold nothing else."""
    status, road, attackers, towers, maze = parts(vectors)
    result = np.zeros((len(vectors), *PLANES_SHAPE), np.uint8)
    games, south = np.arange(len(vectors))[:, None], maze.reshape(-1, NODES, NODES)

    result[:, 0] = walls(south == 1) * np.uint8(255)
    result[games, 1, *road_cells(road)] = 255
    result[games, 2, *road_cells(road)] = 255 * attackers
    x, y, pause = towers.reshape(-1, TOWERS, 3).transpose(2, 0, 1)
    result[games, 3, y, x] = 255
    result[games, 4, y, x] = _SCALE * pause
    result[:, 3, 0, 0] = 0  # where the towers are that have not been built
    result[:, 5:] = _SCALE * status[..., None, None]
    return result
