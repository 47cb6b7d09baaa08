"""The levels of the families that are small and have few things."""

from enum import IntEnum
from typing import Any

from fpga_gym_hardware.envs.minigrid.building import (
    any_colour,
    anywhere,
    between,
    fill,
    place_agent,
    place_agent_unblocked,
    put,
    put_agent,
    put_goal,
)
from fpga_gym_hardware.envs.minigrid.things import STEPS, Colour, Kind, Status, Task

Family = IntEnum(
    "Family", "EMPTY DIST_SHIFT DOOR_KEY LAVA_GAP CROSSING UNLOCK RED_BLUE_DOORS", start=0
)
Errand = IntEnum("Errand", "UNLOCK PICKUP BLOCKED_PICKUP", start=0)

SIDE = 16
MOST_CROSSINGS = 5
ROOM = 6  # of the Unlock families, with its walls


def generate(level: Any, options: Any, random: Any) -> None:
    fill(level, Kind.EMPTY, 1, 1, options.width - 2, options.height - 2)
    put_goal(level, options.width - 2, options.height - 2)
    families = empty, dist_shift, door_key, lava_gap, crossing, unlock, red_blue_doors
    families[options.family](level, options, random)
    if options.family in (Family.EMPTY, Family.DIST_SHIFT):
        start(level, options, random)


def start(level: Any, options: Any, random: Any) -> None:
    """For the families that take `agent_start_pos`. They all see through walls."""
    level.sees_through_walls = True
    if options.starts_anywhere:
        place_agent(level, random, (1, 1, options.width, options.height))
    else:
        put_agent(level, options.x, options.y)
        level.direction = options.direction


def empty(level: Any, options: Any, random: Any) -> None:
    """It has only the goal."""


def dist_shift(level: Any, options: Any, random: Any) -> None:
    put_goal(level, options.width - 2, 1)
    fill(level, Kind.LAVA, 3, 1, options.width - 6)
    fill(level, Kind.LAVA, 3, options.strip, options.width - 6)


def door_key(level: Any, options: Any, random: Any) -> None:
    split, height = between(random, 2, options.width - 2), options.height
    fill(level, Kind.WALL, split, 0, 1, height)
    place_agent(level, random, (1, 1, split - 1, height))
    key = anywhere(level, random, (1, 1, split - 1, height), (level.x, level.y))
    put(level, 1, Kind.KEY, Colour.YELLOW, *key)
    put(level, 2, Kind.DOOR, Colour.YELLOW, split, between(random, 1, height - 2), Status.LOCKED)


def lava_gap(level: Any, options: Any, random: Any) -> None:
    x, gap = between(random, 2, options.width - 2), between(random, 1, options.height - 1)
    fill(level, obstacle(options), x, 1, 1, options.height - 2)
    fill(level, Kind.EMPTY, x, gap)


def crossing(level: Any, options: Any, random: Any) -> None:
    """Rivers lie on even columns and rows. A random staircase of gaps leads through them all."""
    size = options.width
    free = sum(1 << i | 1 << 16 + i for i in range(1, SIDE // 2) if 2 * i < size - 2)
    rivers = 0
    for count in range(MOST_CROSSINGS):
        rivers |= (count < options.crossings) << random.pick(free & ~rivers)
    columns, rows = [
        sum((rivers >> first + i & 1) << 2 * i for i in range(1, SIDE // 2)) for first in (0, 16)
    ]
    inside = (1 << min(max(size - 1, 1), SIDE)) - 2
    barrier = [(inside if columns >> x & 1 else rows) * (0 < x < size - 1) for x in range(SIDE)]
    left = top = 0
    for _ in range(MOST_CROSSINGS):
        right, bottom = (
            first_of(columns | 1 << max(size - 1, 0)),
            first_of(rows | 1 << max(size - 1, 0)),
        )
        goes_across = random.below(columns.bit_count() + rows.bit_count()) < columns.bit_count()
        gap = between(random, (top if goes_across else left) + 1, bottom if goes_across else right)
        x, y = (right, gap) if goes_across else (gap, bottom)
        barrier = [column & ~((i == x) << y % SIDE) for i, column in enumerate(barrier)]
        if goes_across:
            left, columns = right, columns & columns - 1
        else:
            top, rows = bottom, rows & rows - 1
    floor, lava = level.terrain
    for x in range(SIDE):
        floor[x] &= ~(0 if options.has_lava else barrier[x])
        lava[x] = barrier[x] if options.has_lava else 0


def unlock(level: Any, options: Any, random: Any) -> None:
    wall, inner = ROOM - 1, ROOM - 2
    door, colour = between(random, 1, wall), any_colour(random)
    fill(level, Kind.WALL, wall, 0, 1, ROOM)
    put(level, 0, Kind.DOOR, colour, wall, door, Status.LOCKED)
    level.task = Task.OPEN
    if options.errand != Errand.UNLOCK:
        # MiniGrid keeps things away from where its agent stands before it is placed.
        x, y = wall + ROOM // 2, ROOM // 2
        box = anywhere(
            level, random, (ROOM, 1, inner, inner), (x, y), *[(x + i, y + j) for i, j in STEPS]
        )
        put(level, 1, Kind.DOOR, colour, wall, door, Status.LOCKED)
        put(level, 0, Kind.BOX, any_colour(random), *box)
        level.task = Task.FETCH
    if options.errand == Errand.BLOCKED_PICKUP:
        put(level, 2, Kind.BALL, any_colour(random), wall - 1, door)
    put(level, 3, Kind.KEY, colour, *anywhere(level, random, (1, 1, inner, inner)))
    place_agent_unblocked(level, random, (1, 1, inner, inner))


def red_blue_doors(level: Any, options: Any, random: Any) -> None:
    size = options.height
    left, right = size // 2, size // 2 + size - 1
    for number, colour, x in ((0, Colour.BLUE, right), (1, Colour.RED, left)):
        fill(level, Kind.WALL, x, 0, 1, size)
        put(level, number, Kind.DOOR, colour, x, between(random, 1, size - 1), Status.CLOSED)
    put_agent(level, between(random, left + 1, right), between(random, 1, size - 1))
    level.direction, level.task = random.below(len(STEPS)), Task.OPEN_IN_ORDER


def obstacle(options: Any) -> int:
    return Kind.LAVA if options.has_lava else Kind.WALL


def first_of(bits: int) -> int:
    return ((bits & -bits) - 1).bit_count()
