"""The levels of the families that are wide and have few things."""

from enum import IntEnum
from typing import Any

from fpga_gym_hardware.envs.minigrid.building import (
    anywhere,
    between,
    fill,
    place_agent,
    put,
    put_agent,
    put_goal,
)
from fpga_gym_hardware.envs.minigrid.things import Colour, Kind, Task

Family = IntEnum("Family", "FOUR_ROOMS MEMORY", start=0)

SIDE = 19


def generate(level: Any, options: Any, random: Any) -> None:
    fill(level, Kind.EMPTY, 1, 1, options.width - 2, options.height - 2)
    (four_rooms, memory)[options.family](level, options, random)


def four_rooms(level: Any, options: Any, random: Any) -> None:
    middle, last = SIDE // 2, SIDE - 1
    fill(level, Kind.WALL, middle, 0, 1, SIDE)
    fill(level, Kind.WALL, 0, middle, SIDE, 1)
    for low, high in ((1, middle), (middle + 1, last)):
        fill(level, Kind.EMPTY, middle, between(random, low, high))
        fill(level, Kind.EMPTY, between(random, low, high), middle)
    put_goal(level, *anywhere(level, random, (1, 1, last - 1, last - 1)))
    place_agent(level, random, (1, 1, last - 1, last - 1))


def memory(level: Any, options: Any, random: Any) -> None:
    size, middle = options.width, options.width // 2
    end = between(random, 4, size - 2) if options.random_length else size - 3
    fill(level, Kind.WALL, 1, middle - 2, 4, 5)
    fill(level, Kind.WALL, 5, middle - 1, end - 5, 3)
    fill(level, Kind.WALL, end, 0, 3, size)
    fill(level, Kind.EMPTY, 1, middle - 1, 3, 3)
    fill(level, Kind.EMPTY, 1, middle, end, 1)
    fill(level, Kind.EMPTY, end + 1, 1, 1, size - 2)
    put_agent(level, between(random, 1, end + 1), middle)
    cue, other = (Kind.KEY, Kind.BALL) if random.chance(0.5) else (Kind.BALL, Kind.KEY)
    side = 2 if random.chance(0.5) else -2
    put(level, 0, cue, Colour.GREEN, end + 1, middle + side)
    put(level, 1, other, Colour.GREEN, end + 1, middle - side)
    put(level, 2, cue, Colour.GREEN, 1, middle - 1)
    level.task = Task.MATCH
