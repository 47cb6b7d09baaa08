"""What the agent sees: 7x7 cells ahead of it, or with `surveys` the whole level."""

from typing import Any

from fpga_gym_hardware.envs.minigrid.things import Colour, Direction, Kind, Status, Where

VIEW = 7
MIDDLE, NEAREST = VIEW // 2, VIEW - 1  # the agent's own cell
BYTES = VIEW * VIEW * 3

ROW, LAYER = (
    (1 << VIEW) - 1,
    8,
)  # a row of the view has a bit for each cell, in a byte for each layer


def look(kind: int, colour: int = 0, status: int = 0) -> int:
    """A cell's three numbers as one."""
    return kind | status << 4 | colour << 8


def numbers(look: int) -> tuple[int, int, int]:
    return look & 15, look >> 8, look >> 4 & 3


EMPTY, WALL, LAVA = look(Kind.EMPTY), look(Kind.WALL, Colour.GREY), look(Kind.LAVA, Colour.RED)


def observe(state: Any, options: Any) -> dict[str, Any]:
    cells = [cell for column in in_sight(state, is_dark=options.surveys) for cell in column]
    flat = [number for cell in cells for number in numbers(cell)]
    # One of the two is all zeros. Their sum, two bytes at a time, costs less than a choice.
    pairs = zip(pairs_of(flat), pairs_of(survey(state)), strict=False)
    for n, (seen, surveyed) in enumerate(pairs):
        both = seen + (surveyed & -options.surveys)
        flat[2 * n : 2 * n + 2] = both & 255, both >> 8 & 255
    image = [[flat[3 * (VIEW * i + j) :][:3] for j in range(VIEW)] for i in range(VIEW)]
    return {"image": image, "direction": state.direction}


def pairs_of(values: list[int]) -> list[int]:
    return [low | high << 8 for low, high in zip(values[::2], [*values[1::2], 0], strict=False)]


def in_sight(state: Any, is_dark: bool = False) -> list[list[int]]:
    """The look of each cell, column by column from the agent's left, and from far to near."""
    terrain, spots = terrain_in_view(state), [spot_of(it, state) for it in state.things]
    covered, shut = [0] * VIEW, [0] * VIEW
    for thing, (bit, j) in zip(state.things, spots, strict=True):
        covered = [row | (bit if n == j else 0) for n, row in enumerate(covered)]
        shut = [row | (bit if n == j and thing.status else 0) for n, row in enumerate(shut)]
    clear = [(a | b) & ~c & ROW for a, b, c in zip(terrain, covered, shut, strict=True)]
    lit = spread([ROW] * VIEW if state.sees_through_walls else clear, (not is_dark) << MIDDLE)

    bare = [a & ~b for a, b in zip(lit, covered, strict=True)]
    cells = [[ground(terrain[j], bare[j], i) for j in range(VIEW)] for i in range(VIEW)]
    held = 0
    for thing, (bit, j) in zip(state.things, spots, strict=True):
        own = look(thing.kind, thing.colour, thing.status)
        held |= own & -(thing.where == Where.HELD)
        for i, column in enumerate(cells):
            shown = own & -(bit & lit[j] == 1 << i)
            column[:] = [cell | shown & -(n == j) for n, cell in enumerate(column)]
    cells[MIDDLE][NEAREST] = 0 if is_dark else held or EMPTY
    return cells


def spot_of(thing: Any, state: Any) -> tuple[int, int]:
    """Its bit in a row of the view, or 0 if it has none, and that row."""
    x, y = thing.x - state.x, thing.y - state.y
    right, ahead = ((y, x), (-x, y), (-y, -x), (x, -y))[state.direction]
    i, j = MIDDLE + right, NEAREST - ahead
    is_in_view = thing.where == Where.GRID and 0 <= i < VIEW and 0 <= j < VIEW
    return 1 << i if is_in_view else 0, min(max(j, 0), NEAREST)


def ground(terrain: int, shown: int, i: int) -> int:
    floor, wall, lava = terrain & shown, ~terrain & shown, terrain & shown & terrain >> LAYER
    return (
        (floor >> i & 1) * EMPTY | (lava >> i & 1) * (LAVA - EMPTY) | (WALL if wall >> i & 1 else 0)
    )


def terrain_in_view(state: Any) -> list[int]:
    """Its rows, from far to near."""
    direction, layers = state.direction, range(len(state.terrain))
    left = state.x - (0, MIDDLE, NEAREST, MIDDLE)[direction]
    top = state.y - (MIDDLE, 0, MIDDLE, NEAREST)[direction]
    windows = [window(layer, left, top) for layer in state.terrain]
    rows = [sum(windows[n][a] << LAYER * n for n in layers) for a in range(VIEW)]
    cell = sum(1 << LAYER * n for n in layers)
    if direction in (Direction.DOWN, Direction.UP):
        rows = [sum((rows[a] >> b & cell) << a for a in range(VIEW)) for b in range(VIEW)]
    if direction in (Direction.DOWN, Direction.LEFT):
        rows = [sum((row >> b & cell) << NEAREST - b for b in range(VIEW)) for row in rows]
    return rows[::-1] if direction in (Direction.RIGHT, Direction.DOWN) else rows


def window(columns: list[int], left: int, top: int) -> list[int]:
    """Seven bits of seven columns. Whatever lies outside the grid is zeros."""
    side, start = len(columns), left + NEAREST
    columns = [0] * NEAREST + [column % (1 << side) for column in columns]
    # All seven are chosen at once, by one bit of their start at a time.
    for bit in reversed(range(len(columns).bit_length())):
        moved = columns[1 << bit :] + [0] * (1 << bit)
        pairs = zip(columns, moved, strict=True)
        columns = [new if start >> bit & 1 else old for old, new in pairs]
    return [column << NEAREST >> top + NEAREST & ROW for column in columns[:VIEW]]


def spread(clear: list[int], lit: int) -> list[int]:
    """As in MiniGrid, sight goes sideways along each row, and from its clear cells to the next."""
    rows: list[int] = []
    for row in reversed(clear):
        passes = lit & row
        passes |= row & ~(row + passes)  # a carry runs up through clear cells
        passes |= row & passes >> 1
        passes |= row & row >> 1 & passes >> 2
        passes |= row & row >> 1 & row >> 2 & passes >> 3
        beyond = (passes | passes << 1 | passes >> 1) & ROW
        rows.insert(0, lit | beyond)
        lit = beyond
    return rows


def survey(state: Any) -> list[int]:
    """The level in bytes: the terrain, and then x, y and a code for the agent and each thing.

    They take the image's place, so the full grid needs no design of its own.
    """
    side, layers = len(state.terrain[0]), len(state.terrain)
    each, found = 8 // layers, []
    for x in range(side):
        for y in starts_in_column(side, layers):
            parts = [layer[x] >> y & (1 << each) - 1 for layer in state.terrain]
            found.append(sum(part << each * n for n, part in enumerate(parts)))
    found += [state.x, state.y, state.direction]
    for thing in state.things:
        code = (thing.kind * len(Colour) + thing.colour) * len(Status) + thing.status
        found += [thing.x if thing.where == Where.GRID else 255, thing.y, code]
    return found


def starts_in_column(side: int, layers: int) -> list[int]:
    """The first cell of each of its bytes. In this order, neighbours share their shifts."""
    return [*range(0, side, 8), *(range(4, side, 8) if layers > 1 else ())]
