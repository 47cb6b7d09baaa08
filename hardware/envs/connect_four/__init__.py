"""ConnectFour-v0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fpga_gym_core import Bits, Bool, Legend, Variant
from fpga_gym_hardware.envs.connect_four import rules
from fpga_gym_hardware.envs.connect_four.legend import LEGEND
from fpga_gym_hardware.envs.connect_four.rules import COLUMNS, ROWS
from fpga_gym_hardware.tabletop import (
    GameForTwo,
    colours,
    design_for_two,
    picture,
    self_play,
    text,
)

FRAME, HOLE, RED, YELLOW = (32, 84, 190), (236, 240, 246), (222, 56, 52), (250, 204, 44)
PRESET = self_play(0.7, 1000, eval_interval=1_000_000)


@dataclass(frozen=True)
class ConnectFour(GameForTwo):
    """Drop discs into seven columns, until one player has four in a line."""

    variants = (Variant("ConnectFour-v0", preset=PRESET),)
    design = design_for_two(
        "connect_four",
        rules,
        actions=COLUMNS,
        obs=Bool()[ROWS, COLUMNS, 2],
        state={"own": Bits(ROWS, COLUMNS), "other": Bits(ROWS, COLUMNS)},
    )

    def legend(self) -> Legend:
        return LEGEND

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        legal = text.legal_actions(state, rules.legal)
        numbers = text.table([[column if column in legal else "" for column in range(COLUMNS)]], 3)
        return text.board(*colours(state), numbered=[]) + numbers + text.status(state)

    def draw(self, state: Mapping[str, Any]) -> picture.Image:
        red, yellow = colours(state)
        image = picture.blank(ROWS, COLUMNS, FRAME)
        for cells, colour in ((~(red | yellow), HOLE), (red, RED), (yellow, YELLOW)):
            picture.add_discs(image, cells, colour)
        return image
