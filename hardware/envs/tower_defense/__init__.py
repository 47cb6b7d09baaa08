"""TowerDefense-v0: a strategy game for one player, in a new maze every time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core import (
    Bits,
    Bool,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    Legend,
    Preset,
    Struct,
    Variant,
    View,
    checks,
)
from fpga_gym_hardware.envs.tower_defense import maze, rules, views
from fpga_gym_hardware.envs.tower_defense.picture import picture
from fpga_gym_hardware.envs.tower_defense.rules import MOST_WAVES, NODES, ROAD, TOWERS
from fpga_gym_hardware.rts import CELLS

FRAME_SKIP, MAX_RELOAD = 50, 255

COORDINATE, WAVE, TICKS = Discrete(CELLS), Discrete(MOST_WAVES + 1), Discrete(MAX_RELOAD + 1)
STATE = Struct(
    health=Discrete(rules.HEALTH + 1),
    money=Discrete(rules.MOST_MONEY + 1),
    wave=WAVE,
    waiting=WAVE,  # how many of it have yet to leave the yard
    clock=Discrete(rules.WAVE_GAP),
    attackers=Bits(ROAD),
    built=Discrete(TOWERS + 1),
    # `reach` has the road's cells that are in range, and `pause` the ticks until it can shoot.
    towers=Struct(x=COORDINATE, y=COORDINATE, pause=TICKS, reach=Bits(ROAD))[TOWERS],
    road=COORDINATE[ROAD],
    south=Bool()[NODES, NODES],
    sites=Bits(CELLS, CELLS),  # the walls that have no tower
)
PRESET = Preset(
    "ppo", 0.8, settings={"width": 64, "depth": 1, "envs": 256, "eval_interval": 100_000}
)


@dataclass(frozen=True)
class TowerDefense(EnvCore):
    """Build towers on the walls of a maze, so that the base outlasts every wave of attackers."""

    obs_type: str = "vector"
    waves: int = 14
    reload: int = 100

    variants = (Variant("TowerDefense-v0", keywords={"frame_skip": FRAME_SKIP}, preset=PRESET),)
    design = Design(
        name="tower_defense",
        rules=rules,
        state=STATE,
        options=Struct(waves=WAVE, reload=TICKS),
        action=Discrete(CELLS**2),
        obs=Discrete(rules.TOP + 1, np.uint8)[len(views.HIGHS)],
        info=Struct(action_mask=Bits(CELLS**2)),
        reward=Fixed(22, frac=20),
    )
    has_winner = True
    listed_under = "Strategy games"
    render_fps = 8
    draw = staticmethod(picture)

    def __post_init__(self) -> None:
        checks.choice("obs_type", self.obs_type, ("vector", "planes"))
        checks.integer("waves", self.waves, 1, MOST_WAVES)
        checks.integer("reload", self.reload, 1, MAX_RELOAD)

    def view(self) -> View | None:
        as_planes = self.obs_type == "planes"
        return View.planes(self.design, views.PLANES_SHAPE, views.planes) if as_planes else None

    def observation_space(self) -> spaces.Space[Any]:
        if self.obs_type == "planes":
            return spaces.Box(0, 255, views.PLANES_SHAPE, np.uint8)
        return spaces.Box(0, views.HIGHS, dtype=np.uint8)

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        road, sites = state["road"] == maze.road(state), state["sites"] == maze.sites(state)
        return {
            "road must lead through the maze that south describes": road.all(axis=1),
            "sites must be the maze's walls that have no tower": sites.all(axis=(1, 2)),
        }

    def derived_state(self, state: Mapping[str, Any]) -> dict[str, Any]:
        return {"towers.reach": maze.reach(state)}

    def legend(self) -> Legend:
        cells = [f"x{x} y{y}" for y in range(CELLS) for x in range(CELLS)]
        return Legend(actions=["wait", *cells[1:]], sides=lambda _: ("blue",))
