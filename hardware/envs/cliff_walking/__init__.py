"""CliffWalking-v0, CliffWalking-v1 and CliffWalkingSlippery-v1."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Bool,
    Design,
    Discrete,
    EnvCore,
    Float64,
    Int,
    Legend,
    Preset,
    StateAttribute,
    Struct,
    UInt,
    Variant,
)
from fpga_gym_hardware.envs.reference import constants_of, draw_as, text_as
from fpga_gym_hardware.envs.transitions import Transitions

ROWS, COLUMNS = 4, 12
REFERENCE = "toy_text:CliffWalkingEnv"
THIRDS = (0, 2**31, 2**32 - 1)  # a draw for each way to slip
PRESET = Preset("q-table", -15, settings={"eval_episodes": 2})
SLIPPERY_PRESET = Preset("q-table", -80, settings={"learning_rate": 0.01})


@dataclass(frozen=True)
class CliffWalking(EnvCore):
    """Walk along a cliff without falling off."""

    is_slippery: bool = False

    variants = (
        Variant("CliffWalking-v0", preset=PRESET),
        Variant("CliffWalking-v1", preset=PRESET),
        Variant("CliffWalkingSlippery-v1", keywords={"is_slippery": True}, preset=SLIPPERY_PRESET),
    )
    design = Design(
        name="cliff_walking",
        sources=(Path(__file__).with_name("cliff_walking.sv"),),
        state=Struct(heading=UInt(2), by_chance=Bool(), row=UInt(2), column=UInt(4)),
        options=Struct(is_slippery=Bool()),
        action=Discrete(4),
        obs=Discrete(ROWS * COLUMNS),
        info=Struct(prob=Float64()),
        reward=Int(8),
        tick_random_bits=32,
    )
    listed_under = "Toy text"
    render_fps = 4

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"column": (0, COLUMNS - 1)}

    ended_state_limits = state_limits

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions(self, _fields, [THIRDS] * 4)

    def attributes(self) -> dict[str, Any]:
        s = StateAttribute(_position, _fields)
        return constants_of(REFERENCE, self) | {"s": s, "P": self.transitions}

    def legend(self) -> Legend:
        moves = ("up", "right", "down", "left")
        return Legend(actions=moves, values={"heading": moves})

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        return text_as(REFERENCE, s=_position(state))

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return draw_as(REFERENCE, s=_position(state), lastaction=state["heading"])


def _position(state: Mapping[str, Any]) -> Any:
    return state["row"] * COLUMNS + state["column"]


def _fields(position: NDArray[Any]) -> dict[str, Any]:
    return {"row": position // COLUMNS, "column": position % COLUMNS}
