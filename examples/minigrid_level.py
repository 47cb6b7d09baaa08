"""A MiniGrid level of one's own. Try: fpga-gym record examples/minigrid_level.py"""

from fpga_gym_core import Variant
from fpga_gym_hardware.envs import minigrid
from fpga_gym_hardware.envs.minigrid import Colour, Kind, Status


def generate(level, options, random):
    minigrid.fill(level, Kind.EMPTY, 1, 1, 7, 7)
    minigrid.fill(level, Kind.LAVA, 4, 1, 1, 7)
    minigrid.put(level, 0, Kind.GOAL, Colour.GREEN, 7, 7)
    minigrid.put(level, 1, Kind.DOOR, Colour.BLUE, 4, 1 + random.below(7), Status.LOCKED)
    minigrid.place_agent(level, random, (1, 1, 3, 7))
    key = minigrid.anywhere(level, random, (1, 1, 3, 7), (level.x, level.y))
    minigrid.put(level, 2, Kind.KEY, Colour.BLUE, *key)


class Bridge(minigrid.MiniGrid):
    variants = (Variant("Bridge-v0", max_episode_steps=300),)
    design = minigrid.design("bridge", generate, side=9, things=3)
