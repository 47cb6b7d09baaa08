"""What a level is made of. The numbers of kinds, colours and statuses are MiniGrid's.

A level has `terrain`, with a column of bits for each x: one layer for floor and perhaps another for
lava. All else is a few `things`, which hide the terrain under them.
"""

from enum import IntEnum
from typing import Any

Action = IntEnum("Action", "LEFT RIGHT FORWARD PICKUP DROP TOGGLE DONE", start=0)
Kind = IntEnum("Kind", "UNSEEN EMPTY WALL FLOOR DOOR KEY BALL BOX GOAL LAVA AGENT", start=0)
Colour = IntEnum("Colour", "RED GREEN BLUE PURPLE YELLOW GREY", start=0)
Status = IntEnum("Status", "OPEN CLOSED LOCKED", start=0)
Direction = IntEnum("Direction", "RIGHT DOWN LEFT UP", start=0)
Where = IntEnum("Where", "NOWHERE GRID HELD", start=0)

STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Task(IntEnum):
    """What succeeds, besides walking onto a goal."""

    REACH = 0  # nothing else
    OPEN = 1  # to open thing 0
    FETCH = 2  # to pick up thing 0
    OPEN_IN_ORDER = 3  # to open thing 0 while thing 1 is open. It fails otherwise
    MATCH = 4  # to stand beside thing 0. Beside thing 1 it fails, and nothing can be picked up


def is_at(thing: Any, x: int, y: int) -> bool:
    return bool(thing.where == Where.GRID and thing.x == x and thing.y == y)


def terrain_at(level: Any, x: int, y: int) -> int:
    side = len(level.terrain[0])
    if not (0 <= x < side and 0 <= y < side):
        return Kind.WALL
    floor, *lava = [layer[x] >> y & 1 for layer in level.terrain]
    return Kind.WALL if not floor else Kind.LAVA if any(lava) else Kind.EMPTY


def kind_at(level: Any, x: int, y: int) -> int:
    kind = terrain_at(level, x, y)
    for thing in level.things:
        if is_at(thing, x, y):
            kind = thing.kind
    return kind


def ahead(level: Any) -> tuple[int, int]:
    across, down = STEPS[level.direction]
    return level.x + across, level.y + down
