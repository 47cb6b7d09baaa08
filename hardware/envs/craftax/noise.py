"""Perlin noise, a tile at a time, with gradients that are a hash of their place.

Its numbers are integers of 16 bits, since a processor takes twice as many of those at once.
"""

from typing import NamedTuple

TILE = 8  # blocks along its side
FINE = 16  # places within a cell of a lattice are in sixteenths
ONE = 2**14  # a gradient's length
WORD = 2**32 - 1

Pair = tuple[int, int]


class Noise(NamedTuple):
    """A lattice with a random gradient at each corner. The sizes of its cells are in blocks."""

    number: int
    height: int
    width: int
    is_mirrored: bool = False  # in the diagonal


class Tile(NamedTuple):
    noise: Noise
    top: int
    left: int
    corners: list[list[Pair]]  # the gradients of the lattice's cells that it overlaps


def tile_at(seed: int, noise: Noise, top: int, left: int) -> Tile:
    rows, columns = lines(top, noise.height), lines(left, noise.width)
    return Tile(noise, top, left, [[gradient(seed, noise, i, j) for j in columns] for i in rows])


def lines(start: int, size: int) -> list[int]:
    return [start // size + i for i in range(max(TILE // size, 1) + 1)]


def within(start: int, offset: int, size: int) -> int:
    """On one axis, where a tile's block is in its cell of the lattice."""
    return (start % size + offset if size > TILE else offset % size) * (FINE // size) % FINE


def weights(x: float) -> tuple[int, ...]:
    """Of the value and the slope at each end of a line, for a point on it. They are halved."""
    fade = x**3 * (x * (6 * x - 15) + 10)
    return tuple(round(w * (2**15 - 1)) for w in (1 - fade, x * (1 - fade), fade, (x - 1) * fade))


WEIGHTS = [weights(x / FINE) for x in range(FINE)]


def between(start: Pair, end: Pair, x: int) -> int:
    a, b, c, d = WEIGHTS[x]
    return times(start[0], a) + times(start[1], b) + times(end[0], c) + times(end[1], d)


def times(a: int, b: int) -> int:
    return a * b >> 16


def row_of(tile: Tile, down: int) -> list[int]:
    (_, height, width, _), top, left, corners = tile
    y = within(top, down, height)
    # Where the row crosses each of the lattice's edges, the noise has a value and a slope.
    edges = [
        (between((0, upper[0]), (0, lower[0]), y), between((upper[1], 0), (lower[1], 0), y))
        for upper, lower in zip(corners[down // height], corners[down // height + 1], strict=True)
    ]
    return [
        between(edges[across // width], edges[across // width + 1], within(left, across, width))
        for across in range(TILE)
    ]


def gradient(seed: int, noise: Noise, row: int, column: int) -> Pair:
    """Down and across."""
    if noise.is_mirrored:
        across, down = direction(hashed(seed, noise.number, column, row))
        return down, across
    return direction(hashed(seed, noise.number, row, column))


def direction(word: int) -> Pair:
    """Polynomials give the sine and cosine over half a turn, and another bit says which half."""
    angle = (word >> 16) - 2**15  # up to a right angle either way
    square = times(angle, angle)
    sine = 2 * times(angle, 25731 - 2 * times(square, 21049 - times(square, 9420)))
    cosine = ONE - 4 * times(square, 20060 - times(square, 14720))
    return sine, -cosine if word >> 15 & 1 else cosine


def hashed(seed: int, number: int, row: int, column: int) -> int:
    return scrambled(seed ^ stirred(number << 20 | row << 10 | column))


def scrambled(word: int) -> int:
    word = stirred(word ^ word >> 16)
    return stirred(word ^ word >> 15)


def stirred(word: int) -> int:
    """A step of a congruential generator. Its high bits are the good ones."""
    return word * 0x915F77F5 + 0x3C6EF35F & WORD
