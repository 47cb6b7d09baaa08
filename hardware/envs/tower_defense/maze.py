"""What follows from the maze and the towers, for a snapshot whose fields may have been edited."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs.tower_defense import rules, views
from fpga_gym_hardware.envs.tower_defense.rules import ROAD, TOWERS


def road(state: Mapping[str, Any]) -> NDArray[np.int64]:
    return np.array([rules.road_through(south) for south in state["south"].tolist()])


def sites(state: Mapping[str, Any]) -> NDArray[np.bool_]:
    free, built = views.walls(state["south"]), _is_built(state)
    free[built.nonzero()[0], state["towers.y"][built], state["towers.x"][built]] = False
    return free


def reach(state: Mapping[str, Any]) -> NDArray[np.bool_]:
    x, y = (state[f"towers.{axis}"][..., None] for axis in "xy")
    near = rules.reaches(x, y, np.arange(ROAD), state["road"][:, None])
    return np.asarray(near & _is_built(state)[..., None])


def _is_built(state: Mapping[str, Any]) -> NDArray[np.bool_]:
    return np.asarray(np.arange(TOWERS) < state["built"][:, None])
