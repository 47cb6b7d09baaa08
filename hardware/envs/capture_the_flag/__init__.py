"""CaptureTheFlag-v0: a strategy game for one player against a script, or for two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    MAX_FRAME_SKIP,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    InvalidValueError,
    Legend,
    Preset,
    Struct,
    UInt,
    Variant,
    View,
    checks,
)
from fpga_gym_hardware.envs.capture_the_flag import rules, views
from fpga_gym_hardware.envs.capture_the_flag.legend import legend_against
from fpga_gym_hardware.envs.capture_the_flag.picture import picture
from fpga_gym_hardware.envs.capture_the_flag.rules import TEAM, Action, Duty
from fpga_gym_hardware.rts import SIDES
from fpga_gym_hardware.rts.views import PlayersView, for_each

FRAME_SKIP, MAX_HANDICAP = 50, 5

ACTION, BYTE, LENGTH = Discrete(len(Action)), UInt(8, np.uint8), Discrete(rules.WIDTH + 1)
HOLDER = Discrete(rules.LOOSE + 1)
ATHLETE = Struct(
    x=LENGTH,
    y=LENGTH,
    health=Discrete(views.MOST_HEALTH + 1),
    duty=Discrete(len(Duty)),
    target=Discrete(TEAM),  # the foe that it fights
    pause=Discrete(rules.REVIVAL + 1),  # ticks until it can strike, or until it revives
)
STATE = Struct(
    athletes=ATHLETE[SIDES, TEAM],
    # `assailant` is the foe that last hurt the carrier.
    flag=Struct(x=LENGTH, y=LENGTH, holder=HOLDER, assailant=Discrete(TEAM + 1)),
    scores=Discrete(rules.CAPTURES + 1)[SIDES],
    # Who had the flag at the opponent's last decision, and how many ticks ago that was.
    script=Struct(holder=HOLDER, age=Discrete(MAX_FRAME_SKIP)),
)
PRESET = Preset("ppo", 0.9, settings={"width": 64, "envs": 256, "eval_interval": 50_000})


@dataclass(frozen=True)
class CaptureTheFlag(EnvCore):
    """Lead five athletes to carry a flag home five times, before the other team does."""

    players: int = 1
    obs_type: str = "vector"
    handicap: int = 0
    opponent_frame_skip: int = 100

    variants = (
        Variant(
            "CaptureTheFlag-v0",
            max_episode_steps=30_000,
            keywords={"frame_skip": FRAME_SKIP},
            preset=PRESET,
        ),
    )
    design = Design(
        name="capture_the_flag",
        rules=rules,
        state=STATE,
        options=Struct(
            players=UInt(2),
            handicap=Discrete(MAX_HANDICAP + 1),
            opponent_frame_skip=Discrete(MAX_FRAME_SKIP + 1),
        ),
        action=ACTION[SIDES],
        obs=BYTE[SIDES, len(views.HIGHS)],
        reward=Fixed(22, frac=20),
        players=SIDES,
    )
    has_winner = True
    listed_under = "Strategy games"
    render_fps = 8

    def __post_init__(self) -> None:
        checks.integer("players", self.players, 1, SIDES)
        checks.choice("obs_type", self.obs_type, ("vector", "planes"))
        checks.integer("handicap", self.handicap, 0, MAX_HANDICAP)
        checks.integer("opponent_frame_skip", self.opponent_frame_skip, 1, MAX_FRAME_SKIP)
        if self.players > 1 and self.opponent_frame_skip != CaptureTheFlag.opponent_frame_skip:
            raise InvalidValueError(
                "opponent_frame_skip is for players=1: with two, both decide at every step"
            )

    def view(self) -> View:
        vectors = PlayersView(
            action=for_each(self.players, ACTION),
            obs=for_each(self.players, BYTE[len(views.HIGHS)]),
            players=self.players,
        )
        as_planes = self.obs_type == "planes"
        return View.planes(vectors, views.PLANES_SHAPE, views.planes) if as_planes else vectors

    def observation_space(self) -> spaces.Space[Any]:
        shape = self.signature.columns[0].shape
        highs = 255 if self.obs_type == "planes" else views.HIGHS
        return spaces.Box(0, np.full(shape, highs, np.uint8), shape, np.uint8)

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        carries = state["athletes.duty"] >= Duty.HOLD
        agree = carries.sum(axis=2) == (state["flag.holder"][:, None] == np.arange(SIDES))
        x, y = (state[f"athletes.{axis}"] == state[f"flag.{axis}"][:, None, None] for axis in "xy")
        return {
            "flag.holder must be the side of the one athlete who has the flag": agree.all(axis=1),
            "the flag must be where its carrier is": (x & y | ~carries).all(axis=(1, 2)),
        }

    def hidden_state(self) -> Sequence[str]:
        return ("athletes", "flag.assailant")

    def legend(self) -> Legend:
        return legend_against("red (script)" if self.players == 1 else "red")

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return picture(state, [rules.HEALTH * rules.strength(self, side) for side in rules.SIDES])
