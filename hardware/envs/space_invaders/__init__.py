"""SpaceInvaders-v0 and -v1: MinAtar's miniature of the Atari game."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fpga_gym_core import Bool, Discrete, Legend, Struct, UInt
from fpga_gym_hardware.envs.legends import bits_of
from fpga_gym_hardware.envs.minatar.game import ACTION, PLACE, MinAtarGame, design_of, variants_of
from fpga_gym_hardware.envs.minatar.rules import SIZE
from fpga_gym_hardware.envs.space_invaders import rules
from fpga_gym_hardware.envs.space_invaders.picture import picture

MISSILE = Struct(present=Bool(), y=PLACE, x=PLACE)
# `reload`, and each field named *_due, counts the ticks to wait.
STATE = Struct(
    last_action=ACTION,
    cannon=PLACE,
    level=Discrete(rules.TOP_LEVEL + 1),
    reload=Discrete(rules.SHOT_GAP),
    march_due=Discrete(rules.MARCH_GAP + 1),
    bomb_due=Discrete(rules.BOMB_GAP + 1),
    shots=MISSILE[2],  # newest first
    bomb=MISSILE,  # one has left the grid by the time that the next is due
    rightward=Bool(),
    top=PLACE,
    ranks=UInt(SIZE)[rules.RANKS],
)


@dataclass(frozen=True)
class SpaceInvaders(MinAtarGame):
    """Shoot waves of aliens and dodge their bombs, on a 10x10 grid."""

    variants = variants_of("SpaceInvaders", goal=145)
    minimal_actions = rules.ACTIONS
    design = design_of("space_invaders", rules, STATE)
    draw = staticmethod(picture)

    def legend(self) -> Legend:
        return replace(super().legend(), unpack=_unpacked)


def _unpacked(state: Mapping[str, Any]) -> dict[str, Any]:
    return {**state, "ranks": bits_of(state["ranks"], SIZE)}
