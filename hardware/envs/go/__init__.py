"""Go9x9-v0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fpga_gym_core import (
    Bits,
    Bool,
    Fixed,
    InvalidValueError,
    Legend,
    Preset,
    UInt,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.go import chains, rules
from fpga_gym_hardware.envs.go.legend import LEGEND
from fpga_gym_hardware.envs.go.rules import HISTORY, NAME_BITS, PASS, SIZE
from fpga_gym_hardware.tabletop import GameForTwo, colours, design_for_two, picture, text

POINTS = Bits(SIZE, SIZE)
WOOD, LINE = (222, 178, 102), (84, 60, 28)
PRESET = Preset(
    "ppo",
    0.9,
    settings={
        "channels": 0,
        "width": 64,
        "depth": 1,
        "epochs": 1,
        "discount": 1,
        "gae_lambda": 0.95,
        "eval_episodes": 500,
    },
)


@dataclass(frozen=True)
class Go9x9(GameForTwo):
    """Surround more of a 9x9 board than the other player."""

    komi: float = 7.5

    variants = (Variant("Go9x9-v0", preset=PRESET),)
    design = design_for_two(
        "go",
        rules,
        actions=PASS + 1,
        obs=Bool()[SIZE, SIZE, 2 * HISTORY + 1],
        state={
            "passed": Bool(),
            "repeated": Bool(),
            "moves": UInt(8),
            "ko": POINTS,
            "atari": POINTS,
            "names": POINTS[NAME_BITS],
            "own": POINTS[HISTORY],
            "other": POINTS[HISTORY],
        },
        options={"komi": Fixed(9, frac=1)},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if checks.number("komi", self.komi, -SIZE * SIZE, SIZE * SIZE) % 0.5:
            raise InvalidValueError(f"komi must be a multiple of 0.5, not {self.komi}")

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"moves": (0, rules.MAX_MOVES - 1)}

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        smothered = chains.smothered(state["own"][:, 0], state["other"][:, 0])
        breathe = {"every chain of stones must have a liberty": ~smothered.any(axis=(1, 2))}
        return super().state_conditions(state) | breathe

    def derived_state(self, state: Mapping[str, Any]) -> dict[str, Any]:
        stones = state["own"][:, 0], state["other"][:, 0]
        names, atari = chains.names(*stones, state["names"]), chains.in_atari(*stones)
        return super().derived_state(state) | {"names": names, "atari": atari}

    def legend(self) -> Legend:
        return LEGEND

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        black, white = (history[0] for history in colours(state))
        legal = text.legal_actions(state, rules.legal)
        return text.board(black, white, numbered=legal) + text.status(state, passing=PASS)

    def draw(self, state: Mapping[str, Any]) -> picture.Image:
        black, white = (history[0] for history in colours(state))
        stars = np.zeros_like(black)
        stars[2::4, 2::4] = stars[4, 4] = True
        image = picture.blank(SIZE, SIZE, WOOD)
        picture.add_grid(image, LINE, margin=picture.CELL // 2)
        picture.add_discs(image, stars, LINE, radius=4)
        picture.add_discs(image, black | white, picture.BLACK, radius=23)
        picture.add_discs(image, white, picture.WHITE, radius=22)
        return image
