"""Freeway-v0 and -v1: MinAtar's miniature of the Atari game."""

from dataclasses import dataclass

from fpga_gym_core import Bool, Discrete, Struct
from fpga_gym_hardware.envs.freeway import rules
from fpga_gym_hardware.envs.freeway.picture import picture
from fpga_gym_hardware.envs.minatar.game import ACTION, PLACE, MinAtarGame, design_of, variants_of

CAR = Struct(
    rightward=Bool(),
    slowness=Discrete(rules.SPEEDS),  # 0 moves on every second tick, and 4 on every sixth
    pause=Discrete(rules.SPEEDS + 1),  # ticks to wait before the next move
    x=PLACE,
)
STATE = Struct(
    last_action=ACTION,
    chicken=PLACE,  # its row
    hop_due=Discrete(rules.HOP_GAP + 1),  # ticks to wait before it can move
    time_left=Discrete(rules.EPISODE_TICKS + 1),
    cars=CAR[rules.ROWS],
)
LEARNING = {"envs": 256, "rollout_steps": 64, "decay_steps": 3_000_000, "eval_episodes": 32}


@dataclass(frozen=True)
class Freeway(MinAtarGame):
    """Take a chicken across a busy road, on a 10x10 grid."""

    variants = variants_of("Freeway", goal=64, **LEARNING)
    minimal_actions = rules.ACTIONS
    design = design_of("freeway", rules, STATE)
    draw = staticmethod(picture)
