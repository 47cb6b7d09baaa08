"""What generators build a level with. An area is its left column, top row, width and height."""

from typing import Any

from fpga_gym_hardware.envs.minigrid.things import STEPS, Colour, Kind, Status, Task, Where

Area = tuple[int, int, int, int]


def clear(level: Any) -> None:
    """Leaves nothing but wall."""
    level.terrain = [[0] * len(layer) for layer in level.terrain]
    level.x, level.y, level.direction = 1, 1, 0
    level.task, level.sees_through_walls = Task.REACH, False
    for thing in level.things:
        thing.where = Where.NOWHERE
        thing.kind = thing.colour = thing.status = thing.x = thing.y = 0


def fill(level: Any, kind: int, x: int, y: int, width: int = 1, height: int = 1) -> None:
    """With EMPTY, WALL or LAVA."""
    covered = columns(level, (x, y, width, height))
    for layer, is_set in zip(level.terrain, (kind != Kind.WALL, kind == Kind.LAVA), strict=False):
        for i, rows in enumerate(covered):
            layer[i] = layer[i] | rows if is_set else layer[i] & ~rows


def put(
    level: Any, number: int, kind: int, colour: int, x: int, y: int, status: int = Status.OPEN
) -> None:
    """Makes that one of the level's things. Only a door has a `status`."""
    thing, last = level.things[number], len(level.terrain[0]) - 1
    thing.where, thing.kind, thing.colour, thing.status = Where.GRID, kind, colour, status
    thing.x, thing.y = min(max(x, 0), last), min(max(y, 0), last)


def put_goal(level: Any, x: int, y: int) -> None:
    put(level, 0, Kind.GOAL, Colour.GREEN, x, y)


def put_agent(level: Any, x: int, y: int) -> None:
    last = len(level.terrain[0]) - 1
    level.x, level.y = min(max(x, 0), last), min(max(y, 0), last)


def anywhere(level: Any, random: Any, area: Area, *taken: tuple[int, int]) -> tuple[int, int]:
    """An empty cell, each as likely as another, but for those `taken`."""
    cells = _empty(level, area)
    for x, y in taken:
        cells &= ~_cell(level, x, y)
    x, y = divmod(random.pick(cells), _stride(level))
    return x, y


def place_agent(level: Any, random: Any, area: Area) -> None:
    put_agent(level, *anywhere(level, random, area))
    level.direction = random.below(len(STEPS))


def place_agent_unblocked(level: Any, random: Any, area: Area) -> None:
    """So that it faces no thing. Each such place and direction is as likely as another."""
    stride, things = _stride(level), _occupied(level)
    facing = (things >> stride, things >> 1, things << stride, things << 1)
    choices = [_empty(level, area) & ~cells for cells in facing]
    counts = [cells.bit_count() for cells in choices]
    drawn = random.below(sum(counts))
    level.direction = sum(drawn >= sum(counts[:some]) for some in range(1, len(STEPS)))
    put_agent(level, *divmod(random.pick(choices[level.direction]), stride))


def any_colour(random: Any) -> int:
    return int(random.below(len(Colour)))


def between(random: Any, low: int, high: int) -> int:
    """From `low` up to, but without, `high`."""
    return int(low + random.below(max(high - low, 1)))


def columns(level: Any, area: Area) -> list[int]:
    """Its bits in each column."""
    (x, y, width, height), side = area, len(level.terrain[0])
    rows = _below(y + height, side) & ~_below(y, side)
    return [rows if x <= i < x + width else 0 for i in range(side)]


def _below(row: int, side: int) -> int:
    return (1 << min(max(row, 0), side)) - 1


def _stride(level: Any) -> int:
    """The bits of each column, in an integer that stands for a set of cells."""
    return 16 if len(level.terrain[0]) <= 16 else 32


def _cell(level: Any, x: int, y: int) -> int:
    stride = _stride(level)
    return sum(
        (1 << y % stride if x == i else 0) << i * stride for i in range(len(level.terrain[0]))
    )


def _occupied(level: Any) -> int:
    cells = 0
    for thing in level.things:
        cells |= _cell(level, thing.x if thing.where == Where.GRID else -1, thing.y)
    return cells


def _empty(level: Any, area: Area) -> int:
    floor, *others = level.terrain
    cells = [
        rows & floor[x] & ~sum(it[x] for it in others)
        for x, rows in enumerate(columns(level, area))
    ]
    return sum(rows << x * _stride(level) for x, rows in enumerate(cells)) & ~_occupied(level)
