"""Perlin noise in integers, a tile at a time, with gradients that are a hash of their place."""

from typing import NamedTuple

TILE = 8  # blocks along its side
FINE = 16  # places within a cell of a lattice are in sixteenths
BITS = 11
ONE = 1 << BITS  # a gradient's length
WHOLE = 1 << 10  # of a weight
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
    return (start % size + offset if size > TILE else offset % size) * (FINE // size)


def row_of(tile: Tile, down: int) -> list[int]:
    (_, height, width, _), top, left, corners = tile
    y, stride = within(top, down, height), FINE // width
    # Where the row crosses each of the lattice's edges, the noise has a value and a slope.
    edges = [
        (blend(upper[0] * y, lower[0] * (y - FINE), y), blend(upper[1], lower[1], y))
        for upper, lower in zip(corners[down // height], corners[down // height + 1], strict=True)
    ]
    values, first = [], within(left, 0, width)
    for j in range(len(edges) - 1):
        # Between two edges it is a `blend` of their straight lines, which are followed by adding.
        (value, slope), (next_value, next_slope) = edges[j], edges[j + 1]
        line = value + slope * first
        gap = next_value + next_slope * (first - FINE) - line
        for across in range(min(width, TILE)):
            values.append(line + gap * fade(within(left, across, width)) // WHOLE)
            line += slope * stride
            gap += (next_slope - slope) * stride
    return values


def blend(a: int, b: int, x: int) -> int:
    return a + (b - a) * fade(x) // WHOLE


def fade(x: int) -> int:
    """Perlin's 6x^5 - 15x^4 + 10x^3, which goes smoothly from 0 to WHOLE."""
    return (x * x * x * (x * (6 * x - 15 * FINE) + 10 * FINE**2) + WHOLE // 2) // WHOLE % WHOLE


def gradient(seed: int, noise: Noise, row: int, column: int) -> Pair:
    """Down and across."""
    if noise.is_mirrored:
        across, down = direction(hashed(seed, noise.number, column, row))
        return down, across
    return direction(hashed(seed, noise.number, row, column))


def direction(word: int) -> Pair:
    """Polynomials give the sine and cosine over half a turn, and another bit says which half."""
    angle = (word >> 31 - BITS) - ONE  # ONE is a right angle
    square = angle * angle >> BITS
    sine = angle * (3217 - (square * (1317 - (square * 148 >> BITS)) >> BITS)) >> BITS
    cosine = ONE - (square * (2507 - (square * 460 >> BITS)) >> BITS)
    return sine, -cosine if word >> 30 - BITS & 1 else cosine


def hashed(seed: int, number: int, row: int, column: int) -> int:
    return scrambled(seed ^ stirred(number << 20 | row << 10 | column))


def scrambled(word: int) -> int:
    word = stirred(word ^ word >> 16)
    return stirred(word ^ word >> 15)


def stirred(word: int) -> int:
    """A step of a congruential generator. Its high bits are the good ones."""
    return word * 0x915F77F5 + 0x3C6EF35F & WORD
