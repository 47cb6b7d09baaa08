"""The map, and what it is made of."""

from enum import IntEnum
from typing import Any

SIDE = 64
# The map has a border of this many rows and columns, so that looking about needs few tests.
ABOVE, BESIDE = 3, 16
HEIGHT, WIDTH = SIDE + 2 * ABOVE, SIDE + 2 * BESIDE

Place = tuple[int, int]  # a row and a column
STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0))  # left, right, up and down


class Block(IntEnum):
    """Each is one less than Craftax's, which has an unused 0. So they fit four bits."""

    OUTSIDE = 0  # the border, which nothing ever writes
    GRASS = 1
    WATER = 2
    STONE = 3
    TREE = 4
    WOOD = 5  # unused
    PATH = 6
    COAL = 7
    IRON = 8
    DIAMOND = 9
    TABLE = 10
    FURNACE = 11
    SAND = 12
    LAVA = 13
    PLANT = 14
    RIPE_PLANT = 15


FLOOR = (Block.GRASS, Block.PATH, Block.SAND)
OPEN = (*FLOOR, Block.LAVA)


def is_among(block: int, blocks: tuple[Block, ...]) -> bool:
    """As `in`, but one shift serves for all the comparisons."""
    return sum(1 << each for each in blocks) >> block & 1 == 1


def clamp(number: int, low: int, high: int) -> int:
    return min(max(number, low), high)


def index(row: int, column: int) -> tuple[int, int]:
    """Into the map with its border, which stands for all that lies beyond."""
    return clamp(row + ABOVE, 0, HEIGHT - 1), clamp(column + BESIDE, 0, WIDTH - 1)


def number(row: int, column: int) -> int:
    """A place as one number, which is 0 for none on the map."""
    i, j = index(row, column)
    return i * WIDTH + j


def place_of(number: int) -> Place:
    """The reverse, for one on the map. The remainders only prove that to the compiler."""
    i, j = divmod(number, WIDTH)
    return (i - ABOVE) % SIDE, (j - BESIDE) % SIDE


def block_at(state: Any, row: int, column: int) -> int:
    i, j = index(row, column)
    return int(state.map[i][j])


def put(state: Any, row: int, column: int, block: int) -> None:
    i, j = index(row, column)
    state.map[i][j] = block
