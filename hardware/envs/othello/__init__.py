"""Othello-v0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fpga_gym_core import Bits, Bool, Legend, Variant
from fpga_gym_hardware.envs.othello import rules
from fpga_gym_hardware.envs.othello.legend import LEGEND
from fpga_gym_hardware.envs.othello.rules import PASS, SIZE
from fpga_gym_hardware.tabletop import (
    GameForTwo,
    colours,
    design_for_two,
    picture,
    self_play,
    text,
)

FELT, LINE = (30, 128, 78), (14, 72, 44)
PRESET = self_play(0.7, 100, eval_episodes=100)


@dataclass(frozen=True)
class Othello(GameForTwo):
    """Enclose the other player's discs to turn them over, and end with the most."""

    variants = (Variant("Othello-v0", preset=PRESET),)
    design = design_for_two(
        "othello",
        rules,
        actions=PASS + 1,
        obs=Bool()[SIZE, SIZE, 2],
        state={"passed": Bool(), "own": Bits(SIZE, SIZE), "other": Bits(SIZE, SIZE)},
    )

    def legend(self) -> Legend:
        return LEGEND

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        legal = text.legal_actions(state, rules.legal)
        status = text.status(state, passing=PASS if PASS in legal else None)
        return text.board(*colours(state), numbered=legal) + status

    def draw(self, state: Mapping[str, Any]) -> picture.Image:
        black, white = colours(state)
        image = picture.blank(SIZE, SIZE, FELT)
        picture.add_grid(image, LINE, margin=0)
        picture.add_discs(image, black, picture.BLACK)
        picture.add_discs(image, white, picture.WHITE)
        return image
