"""Masks for pictures. In a square of `size` pixels, lengths are shares of its side."""

import numpy as np
from numpy.typing import NDArray

Shape = NDArray[np.bool_]
Shift = tuple[float, float]  # from the middle: down, and across

# For each digit, five rows of three dots, as an octal digit for each row.
_DIGITS = ["75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717"]


def offsets(size: int, shift: Shift = (0, 0)) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    y, x = (np.indices((size, size)) + 0.5) / size - 0.5
    return y - shift[0], x - shift[1]


def disc(size: int, radius: float, shift: Shift = (0, 0)) -> Shape:
    return np.asarray(np.hypot(*offsets(size, shift)) < radius)


def box(size: int, height: float, width: float, shift: Shift = (0, 0)) -> Shape:
    y, x = offsets(size, shift)
    return np.asarray((abs(y) < height / 2) & (abs(x) < width / 2))


def digits(number: int, zoom: int = 1) -> Shape:
    glyphs = [_DIGITS[int(digit)] for digit in str(number)]
    rows = ["0".join(f"{int(glyph[row]):03b}" for glyph in glyphs) for row in range(5)]
    dots = np.array([[dot == "1" for dot in row] for row in rows])
    return dots.repeat(zoom, axis=0).repeat(zoom, axis=1)


def tiled(tiles: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """One picture, from a tile for each row and column."""
    rows, columns, height, width, _ = tiles.shape
    return tiles.swapaxes(1, 2).reshape(rows * height, columns * width, 3)
