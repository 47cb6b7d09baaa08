"""2048-v0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Bits,
    Bool,
    Design,
    Discrete,
    EnvCore,
    Int,
    Legend,
    Preset,
    Struct,
    Variant,
)
from fpga_gym_hardware.envs.twenty_forty_eight import rules
from fpga_gym_hardware.envs.twenty_forty_eight.picture import picture
from fpga_gym_hardware.envs.twenty_forty_eight.rules import EXPONENTS, SIZE
from fpga_gym_hardware.tabletop import text

MOVES = ("left", "up", "right", "down")
GREATEST = 17  # the greatest exponent that sixteen cells leave room to reach
PRESET = Preset(
    "ppo", 5000, settings={"channels": 0, "width": 64, "epochs": 1, "learning_rate": 0.004}
)


@dataclass(frozen=True)
class TwentyFortyEight(EnvCore):
    """Slide tiles to merge equal ones, until none can move."""

    variants = (Variant("2048-v0", preset=PRESET),)
    design = Design(
        name="twenty_forty_eight",
        rules=rules,
        state=Struct(over=Bool(), board=Discrete(EXPONENTS)[SIZE, SIZE]),
        action=Discrete(len(MOVES)),
        obs=Bits(EXPONENTS)[SIZE, SIZE],
        info=Struct(action_mask=Bool()[len(MOVES)]),
        reward=Int(23),
    )
    listed_under = "Board games"
    render_fps = 4

    @classmethod
    def skips_frames(cls) -> bool:
        return False

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"board": (0, GREATEST)}

    ended_state_limits = state_limits

    def derived_state(self, state: Mapping[str, Any]) -> dict[str, Any]:
        return {"over": np.zeros_like(state["over"])}

    def legend(self) -> Legend:
        tiles = ("·", *(str(2**exponent) for exponent in range(1, GREATEST + 1)))
        return Legend(actions=MOVES, values={"board": tiles})

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        board = state["board"].tolist()
        tiles = text.table([[2**tile if tile else "." for tile in row] for row in board], 7)
        if state["over"]:
            return tiles + text.OVER
        moves = (f"{move} {MOVES[move]}" for move in np.flatnonzero(rules.legal(board)))
        return tiles + ", ".join(moves) + "\n"

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return picture(state["board"])
