"""Seaquest-v0 and -v1: MinAtar's miniature of the Atari game."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fpga_gym_core import Bool, Design, Fixed, Int, Legend, Struct, UInt
from fpga_gym_hardware.envs.minatar.game import MinAtarGame, variants_of
from fpga_gym_hardware.envs.seaquest.crowd import KINDS, unpacked
from fpga_gym_hardware.envs.seaquest.picture import picture

PARTS = ("crowd_pkg", "pkg", "reset", "divers", "enemies", "tick", "observe")

POSE = Struct(rightward=Bool(), at=Struct(y=UInt(4), x=UInt(4)))
SET = UInt(32)  # a bit for each slot of the crowd
NUMBERS = SET[4]  # a set for each bit of a number
STATE = Struct(
    last_action=UInt(3),
    player=POSE,
    oxygen=UInt(8),
    level=UInt(5),
    reload=UInt(3),
    enemy_due=UInt(5),
    diver_due=UInt(5),
    shots=Struct(present=Bool(), pose=POSE)[2],
    divers=Struct(present=Bool(), pause=UInt(3), pose=POSE)[2],
    aboard=Int(32),
    enemies=Struct(
        fish=SET,
        subs=SET,
        torpedoes=SET,
        rightward=SET,
        y=NUMBERS,
        x=NUMBERS,
        torpedo_x=NUMBERS,
        pause=NUMBERS,
        reload=NUMBERS,
    ),
)


@dataclass(frozen=True)
class Seaquest(MinAtarGame):
    """Rescue divers and shoot enemies from a submarine, on a 10x10 grid."""

    variants = variants_of("Seaquest", goal=54)
    design = Design(
        name="seaquest",
        sources=[Path(__file__).with_name(f"seaquest_{part}.sv") for part in PARTS],
        state=STATE,
        options=Struct(difficulty_ramping=Bool(), sticky_action_prob=Fixed(32, frac=30)),
        action=UInt(3),
        obs=Bool()[10, 10, 10],
        reward=Int(5),
        tick_random_bits=64,
    )
    draw = staticmethod(picture)

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {
            "last_action": (0, 5),
            "player.at.x": (0, 9),
            "player.at.y": (0, 8),
            "oxygen": (0, 200),
            "level": (0, 19),
            "aboard": (-np.inf, 6),
        }

    ended_state_limits = state_limits

    def legend(self) -> Legend:
        legend = super().legend()
        return replace(legend, unpack=unpacked, values={**legend.values, "enemies.kind": KINDS})
