"""Draws the kitchen, all of which both cooks see."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs import shapes
from fpga_gym_hardware.envs.overcooked.rules import EMPTY, FULL, READY, Item, Tile

Image = NDArray[np.uint8]

CELL = 64  # pixels
FLOOR, COUNTER, EDGE, STEEL = (226, 214, 190), (150, 108, 72), (124, 88, 58), (52, 54, 62)
ONION, PLATE, SOUP, WINDOW = (244, 196, 56), (250, 250, 250), (214, 112, 36), (96, 176, 204)
APRONS = ((56, 104, 208), (48, 156, 92))
FACINGS = ((-1, 0), (1, 0), (0, 1), (0, -1))
HEAP = ((-0.16, 0), (0.13, -0.17), (0.13, 0.17))


def picture(state: Mapping[str, Any], height: int, width: int) -> Image:
    tiles = np.array([_tile(tile) for tile in state["cells"][: height * width].tolist()])
    for place, status in zip(state["pots.place"], state["pots.status"], strict=True):
        if place < len(tiles):
            _fill_pot(tiles[place], status)
    cooks = (state[f"cooks.{name}"] for name in ("place", "facing", "held"))
    for apron, place, facing, held in zip(APRONS, *cooks, strict=True):
        tile, ahead = tiles[min(place, len(tiles) - 1)], np.multiply(FACINGS[facing], 0.28)
        tile[shapes.disc(CELL, 0.32)] = apron
        tile[shapes.disc(CELL, 0.1, tuple(ahead))] = STEEL
        _add(tile, held, tuple(ahead))
    return shapes.tiled(tiles.reshape(height, width, CELL, CELL, 3))


def _tile(kind: int) -> Image:
    tile = np.full((CELL, CELL, 3), FLOOR if kind == Tile.FLOOR else EDGE, np.uint8)
    if kind != Tile.FLOOR:
        tile[shapes.box(CELL, 0.94, 0.94)] = COUNTER
    if kind == Tile.WINDOW:
        tile[shapes.box(CELL, 0.7, 0.7) & ~shapes.box(CELL, 0.7, 0.06)] = WINDOW
    if kind == Tile.POT:
        tile[shapes.disc(CELL, 0.38) | shapes.box(CELL, 0.14, 0.92)] = STEEL
    for shift in HEAP * (kind in (Tile.ONION_PILE, Tile.PLATE_PILE)):
        _add(tile, Item.ONION if kind == Tile.ONION_PILE else Item.PLATE, shift)
    if kind < len(Item):
        _add(tile, kind)
    return tile


def _add(tile: Image, item: int, shift: shapes.Shift = (0, 0)) -> None:
    if item:
        radius, colour = (0.13, ONION) if item == Item.ONION else (0.18, PLATE)
        tile[shapes.disc(CELL, radius + 0.02, shift)] = STEEL
        tile[shapes.disc(CELL, radius, shift)] = colour
    if item == Item.SOUP:
        tile[shapes.disc(CELL, 0.12, shift)] = SOUP


def _fill_pot(tile: Image, status: int) -> None:
    """Its onions, or soup with the ticks that it still needs."""
    if status >= FULL:
        for shift in HEAP[: EMPTY - status]:
            _add(tile, Item.ONION, shift)
        return
    tile[shapes.disc(CELL, 0.31)] = SOUP
    if status != READY:
        ink = shapes.digits(status, 4)
        top, left = ((CELL - length) // 2 for length in ink.shape)
        tile[top:, left:][np.nonzero(ink)] = PLATE
