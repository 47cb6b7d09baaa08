"""What follows from the maze and the towers, for a snapshot whose fields may have been edited."""

import functools
from collections.abc import Mapping
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs.tower_defense import rules, views
from fpga_gym_hardware.envs.tower_defense.rules import ROAD, TOWERS
from fpga_gym_hardware.rts import CELLS


def road(state: Mapping[str, Any]) -> NDArray[np.int64]:
    return np.array([rules.road_through(south) for south in state["south"].tolist()])


def sites(state: Mapping[str, Any]) -> NDArray[np.bool_]:
    free, built = views.walls(state["south"]), _is_built(state)
    free[built.nonzero()[0], state["towers.y"][built], state["towers.x"][built]] = False
    return free


def reach(state: Mapping[str, Any]) -> NDArray[np.bool_]:
    cells = state["towers.y"] * CELLS + state["towers.x"]
    sets = _reach_table()[cells[..., None], state["road"][:, None]]
    return np.asarray((sets >> np.arange(ROAD) & 1 == 1) & _is_built(state)[..., None])


def _is_built(state: Mapping[str, Any]) -> NDArray[np.bool_]:
    return np.asarray(np.arange(TOWERS) < state["built"][:, None])


@functools.cache
def _reach_table() -> NDArray[np.int64]:
    """By cell and column: what a tower that the rules build there reaches of a road down it."""
    table, tower = np.zeros((CELLS**2, CELLS), np.int64), SimpleNamespace()
    for cell, x in product(range(CELLS**2), range(CELLS)):
        game = SimpleNamespace(towers=[tower], road=[x] * ROAD, built=0, sites=0, money=rules.COST)
        rules.build(game, cell)
        table[cell, x] = tower.reach
    return table
