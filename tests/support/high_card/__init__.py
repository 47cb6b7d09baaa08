"""The smallest of games for two. The players' spaces differ, so a mix-up of them shows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium import spaces

from fpga_gym_core import Design, EnvCore, Float32, Int, Struct, UInt, Variant

PATH = Path(__file__).parent


@dataclass(frozen=True)
class HighCard(EnvCore):
    stake: int = 1
    motto: str = ""

    variants = (Variant("HighCard-v0"),)
    design = Design(
        name="high_card",
        sources=[PATH / "high_card.c"],
        state=Struct(round=UInt(8), luck=UInt(8), rounds=Struct(shown=UInt(8), won=Int(8))[2, 3]),
        options=Struct(stake=UInt(8)),
        action=UInt(3)[2],
        obs=UInt(8, "u1")[2, 3],
        info=Struct(score=Int(8)[2]),
        reward=Float32(),
        players=2,
    )

    def action_space(self):
        return spaces.MultiDiscrete([3, 4], start=[0, 1])

    def observation_space(self):
        return spaces.Box(0, np.array([[0, 3, 99], [1, 3, 99]]), dtype=np.uint8)

    def draw(self, state):
        """Noise, of a size that no tile divides."""
        rng = np.random.default_rng([state["round"], state["luck"]])
        return rng.integers(0, 256, (21, 37, 3), np.uint8)
