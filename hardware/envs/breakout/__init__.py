"""Breakout-v0 and -v1: MinAtar's miniature of the Atari game."""

from dataclasses import dataclass

from fpga_gym_core import Bool, Struct
from fpga_gym_hardware.envs.breakout import rules
from fpga_gym_hardware.envs.breakout.picture import picture
from fpga_gym_hardware.envs.minatar.game import ACTION, PLACE, MinAtarGame, design_of, variants_of
from fpga_gym_hardware.envs.minatar.rules import SIZE

CELL = Struct(y=PLACE, x=PLACE)
STATE = Struct(
    last_action=ACTION,
    paddle=PLACE,
    ball=CELL,
    trail=CELL,  # where the ball was before
    rightward=Bool(),
    downward=Bool(),
    met_brick=Bool(),  # on the last tick
    bricks=Bool()[rules.WALL_ROWS, SIZE],
)


@dataclass(frozen=True)
class Breakout(MinAtarGame):
    """Keep a ball in play and break bricks, on a 10x10 grid."""

    variants = variants_of("Breakout", goal=50, decay_steps=4_000_000, eval_episodes=500)
    minimal_actions = rules.ACTIONS
    design = design_of("breakout", rules, STATE)
    draw = staticmethod(picture)
