"""MiniRTS-v0: a real-time strategy game for one player against a script, or for two."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core import (
    MAX_FRAME_SKIP,
    Bool,
    Design,
    Discrete,
    EnvCore,
    Int,
    InvalidValueError,
    Legend,
    Preset,
    Struct,
    Variant,
    View,
    checks,
)
from fpga_gym_hardware import rts
from fpga_gym_hardware.envs.mini_rts import layout
from fpga_gym_hardware.envs.mini_rts.layout import Action, Duty, Kind
from fpga_gym_hardware.envs.mini_rts.legend import legend_against
from fpga_gym_hardware.envs.mini_rts.picture import picture
from fpga_gym_hardware.envs.mini_rts.views import PLANES_SHAPE, planes
from fpga_gym_hardware.rts.views import PlayersView, for_each

PARTS = ("pkg", "orders", "unit", "economy", "side", "tick", "reset", "observe")
FRAME_SKIP = 50
MAX_START = 60_000
ACTION = Discrete(len(Action))
PRESET = Preset(
    "ppo",
    0.75,
    settings={
        "envs": 256,
        "minibatch": 512,
        "standardise": 1,
        "entropy_bonus": 0.03,
        "learning_rate": 0.001,
        "discount": 0.995,
        "decay_steps": 5_000_000,
        "eval_interval": 500_000,
        "eval_episodes": 1000,
    },
    options={"opponent": "mixed"},
)


@dataclass(frozen=True)
class MiniRTS(EnvCore):
    """Gather, build and fight on a 20x20 map, under fog, until one base falls."""

    players: int = 1
    obs_type: str = "units"
    opponent: str = "simple"
    opponent_frame_skip: int | None = None  # 50 for a script; for player 1, every step
    opening_script: str = "simple"
    earliest_start: int = 0
    latest_start: int = 0

    variants = (
        Variant(
            "MiniRTS-v0",
            max_episode_steps=30_000,
            keywords={"frame_skip": FRAME_SKIP},
            preset=PRESET,
        ),
    )
    design = Design(
        name="mini_rts",
        sources=[*rts.SOURCES, *(Path(__file__).with_name(f"mini_rts_{p}.sv") for p in PARTS)],
        state=layout.STATE,
        options=layout.OPTIONS,
        action=ACTION[rts.SIDES],
        obs=layout.ENTRY[rts.SIDES, *layout.TABLE_SHAPE],
        info=Struct(opening=Bool()[rts.SIDES]),
        reward=Int(2),
        players=rts.SIDES,
        reset_random_bits=128,
    )
    has_winner = True
    listed_under = "Strategy games"
    render_fps = 8
    draw = staticmethod(picture)

    def __post_init__(self) -> None:
        checks.integer("players", self.players, 1, rts.SIDES)
        checks.choice("obs_type", self.obs_type, ("units", "planes"))
        checks.choice("opponent", self.opponent, (*layout.SCRIPTS, layout.MIXED))
        if self.players > 1 and self.opponent != MiniRTS.opponent:
            raise InvalidValueError("opponent is for players=1: with two, your actions play both")
        checks.choice("opening_script", self.opening_script, layout.SCRIPTS)
        if self.opponent_frame_skip is not None:
            checks.integer("opponent_frame_skip", self.opponent_frame_skip, 1, MAX_FRAME_SKIP)
        checks.integer("latest_start", self.latest_start, 0, MAX_START)
        checks.integer("earliest_start", self.earliest_start, 0, self.latest_start)

    def view(self) -> View:
        tables = PlayersView(
            action=for_each(self.players, ACTION),
            obs=for_each(self.players, layout.ENTRY[layout.TABLE_SHAPE]),
            info=Struct(opening=for_each(self.players, Bool())),
            players=self.players,
        )
        return View.planes(tables, PLANES_SHAPE, planes) if self.obs_type == "planes" else tables

    def observation_space(self) -> spaces.Space[Any]:
        shape = self.signature.columns[0].shape
        if self.obs_type == "planes":
            return spaces.Box(0, 255, shape, np.uint8)
        highs = [max(Kind), rts.EDGE, rts.EDGE, layout.ENTRY.limits[1], max(Duty)]
        return spaces.Box(0, np.full(shape, highs, np.int16), shape, np.int16)

    def option_values(self) -> dict[str, Any]:
        scripted = self.players == 1
        return {
            "mixed": self.opponent == layout.MIXED,
            "opponent": layout.SCRIPTS.get(self.opponent, 0) if scripted else layout.PLAYER,
            "opening_script": layout.SCRIPTS[self.opening_script],
            "opponent_frame_skip": self.opponent_frame_skip or (FRAME_SKIP if scripted else 1),
            "earliest_start": self.earliest_start,
            "latest_start": self.latest_start,
        }

    def state_limits(self) -> dict[str, tuple[float, float]]:
        places = (f"sides.{place}.{axis}" for place in ("resource", "units.at") for axis in "xy")
        kinds = {"sides.units.kind": (0, max(Kind))}
        troops = dict.fromkeys(("sides.training", "sides.orders.troop"), (0, Kind.RANGED))
        return {**dict.fromkeys(places, (0, rts.EDGE)), **kinds, **troops}

    ended_state_limits = state_limits

    def hidden_state(self) -> Sequence[str]:
        return ("sides", "opening")

    def legend(self) -> Legend:
        return legend_against(f"red ({self.opponent} script)" if self.players == 1 else "red")
