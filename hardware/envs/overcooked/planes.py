"""JaxMARL's 26 numbers for each thing that a cook may see in a cell."""

import functools
import itertools
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Design, Stamp, UInt, View
from fpga_gym_hardware.envs.overcooked.rules import (
    COOKS,
    EMPTY,
    FACINGS,
    FULL,
    HURRY,
    HURRY_IN_TILE,
    MOST_POTS,
    PLAYERS,
    POTS,
    READY,
    SEATS,
    Item,
    Tile,
)

Table = NDArray[np.uint8]

DEPTH, ONIONS = 26, EMPTY - FULL


class Plane(IntEnum):
    """The first is the viewer's, and the next the other cook's. Those left out are for tomatoes."""

    COOK = 0
    FACING = 2
    POT = 10
    COUNTER = 11
    ONION_PILE = 12
    PLATE_PILE = 14
    WINDOW = 15
    ONIONS_IN_POT = 16
    ONIONS_IN_SOUP = 18
    TICKS_LEFT = 20
    SOUP = 21
    PLATE = 22
    ONION = 23
    HURRY = 25


def highs() -> Table:
    """The most that each plane holds, by which a learner scales it."""
    return np.asarray(np.vstack([_tiles(), _pots(), _cooks(0), _cooks(1)]).max(axis=0).clip(1))


@functools.cache
def view(design: Design, height: int, width: int) -> View:
    cells, tiles, pots = height * width, _tiles(), _pots()
    pairs = np.hstack([np.tile(tiles, (len(tiles), 1)), tiles.repeat(len(tiles), axis=0)])
    kitchen = [Stamp(pairs, code) for code in range(cells // 2)]
    stamps = [
        *kitchen,
        *[Stamp(tiles[np.arange(len(pairs)) % len(tiles)], cells // 2)] * (cells % 2),
    ]
    stamps *= PLAYERS
    own, other = _cooks(0), _cooks(1)
    for seat in range(PLAYERS):
        looks = {POTS + 2 * pot: pots for pot in range(MOST_POTS)}
        looks |= {COOKS + 2 * cook: own if cook == seat else other for cook in range(PLAYERS)}
        stamps += [Stamp(table, at + 1, (SEATS + seat, at)) for at, table in looks.items()]
    return View.stamped(
        design, {"obs": stamps}, obs=UInt(8, np.uint8)[PLAYERS, height, width, DEPTH]
    )


def _tiles() -> Table:
    """A pot has no row, since its own stamp covers its cell."""
    table = np.zeros((HURRY_IN_TILE, DEPTH), np.uint8)
    for tile in set(Tile) - {Tile.FLOOR, Tile.POT}:
        table[tile, Plane[tile.name]] = 1
    table[Tile.SOUP, Plane.ONIONS_IN_SOUP] = ONIONS
    return _then_hurried(table)


def _pots() -> Table:
    table = np.zeros((HURRY, DEPTH), np.uint8)
    for status, row in enumerate(table[: EMPTY + 1]):
        row[[Plane.POT, Plane.SOUP]] = 1, status == READY
        if status >= FULL:
            row[Plane.ONIONS_IN_POT] = EMPTY - status
        else:
            row[[Plane.ONIONS_IN_SOUP, Plane.TICKS_LEFT]] = ONIONS, status
    return _then_hurried(table)


def _cooks(is_other: int) -> Table:
    table, tiles = np.zeros((HURRY, DEPTH), np.uint8), _tiles()
    for (facing, held), row in zip(itertools.product(range(FACINGS), Item), table, strict=False):
        row[:] = tiles[held] if held else 0
        row[[Plane.COOK + is_other, Plane.FACING + is_other * FACINGS + facing]] = 1
    return _then_hurried(table)


def _then_hurried(table: Table) -> Table:
    return np.vstack([table, table | (np.arange(DEPTH) == Plane.HURRY)])
