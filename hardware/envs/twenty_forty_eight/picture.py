"""Draws a board of 2048."""

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs.shapes import digits

TILE, GAP = 88, 8  # in pixels
FRAME, EMPTY, DARK, LIGHT = (44, 52, 68), (66, 76, 96), (44, 52, 68), (255, 255, 255)
# A tile's colour lies between those of the nearest exponents here.
SHADES = {1: (236, 240, 232), 3: (150, 214, 190), 5: (44, 150, 176), 8: (112, 84, 196)}
SHADES |= {11: (226, 72, 104), 14: (226, 140, 24), 17: (16, 16, 20)}


def picture(board: NDArray[np.int64]) -> NDArray[np.uint8]:
    pitch = TILE + GAP
    image = np.full((len(board) * pitch + GAP, len(board) * pitch + GAP, 3), FRAME, np.uint8)
    for (row, column), exponent in np.ndenumerate(board):
        top, left = GAP + row * pitch, GAP + column * pitch
        image[top : top + TILE, left : left + TILE] = _tile(int(exponent)) if exponent else EMPTY
    return image


def _tile(exponent: int) -> NDArray[np.uint8]:
    shade = [np.interp(exponent, list(SHADES), part) for part in zip(*SHADES.values(), strict=True)]
    tile = np.full((TILE, TILE, 3), shade, np.uint8)
    ink = digits(2**exponent, min((TILE - GAP) // digits(2**exponent).shape[1], 7))
    top, left = ((TILE - length) // 2 for length in ink.shape)
    tile[top:, left:][np.nonzero(ink)] = DARK if exponent < 5 else LIGHT
    return tile
