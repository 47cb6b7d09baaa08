"""Makes a world from its number, out of four fields of Perlin noise.

All its luck is a hash of that number and a place, so nothing has to be kept between the two passes
over the map. The first finds each field's least and greatest value, which scale it from 0 to 1.
"""

from typing import Any, NamedTuple

from fpga_gym_hardware.envs.craftax.blocks import SIDE, Block, put

START = SIDE // 2  # the player's row and column
CLEARING = 5  # water and mountains sink within this distance of it
TILE = 8  # the map is made in squares, whose cells share their gradients

BITS = 11
ONE = 1 << BITS
FINE = 16  # places within a cell of a lattice are in sixteenths
WORD = 2**32 - 1

LUCK = 2**16
COAL = 0.04
IRON = COAL + (1 - COAL) * 0.03
DIAMOND = IRON + (1 - IRON) * 0.005
TREE = 0.2

Gradients = list[list[tuple[int, int]]]


class Noise(NamedTuple):
    """A lattice with a random gradient at each corner. The sizes of its cells are in blocks."""

    number: int
    height: int
    width: int
    is_transposed: bool = False


WATER, MOUNTAINS, FOREST = Noise(1, 16, 16), Noise(2, 16, 16), Noise(3, 4, 4)
TUNNELS, CROSS_TUNNELS = Noise(4, 8, 2), Noise(4, 2, 8, is_transposed=True)
SCALED = (WATER, MOUNTAINS, FOREST, TUNNELS)


class Scale(NamedTuple):
    low: int
    high: int

    def at(self, level: float) -> int:
        return self.low + self.part(level)

    def part(self, share: float) -> int:
        return ((self.high - self.low) >> BITS + 1) * round(share * 2 * ONE)


def generate(state: Any) -> None:
    seed = scrambled(state.world)
    scales = measure(seed)
    fields = (*SCALED, CROSS_TUNNELS)
    luckiest = 0  # the stone with the highest luck, above its row and column
    for top in range(0, SIDE, TILE):
        for left in range(0, SIDE, TILE):
            corners = [gradients(seed, noise, top, left) for noise in fields]
            for down in range(TILE):
                row = top + down
                values = [
                    along_row(noise, its, row, left)
                    for noise, its in zip(fields, corners, strict=True)
                ]
                word = hashed(seed, 0, row, left)
                for across, levels in enumerate(zip(*values, strict=True)):
                    column, luck = left + across, word >> 16
                    block = terrain(scales, levels, abs(row - START) + abs(column - START), luck)
                    put(state, row, column, block)
                    if block == Block.STONE:
                        luckiest = max(luckiest, (luck * SIDE + row) * SIDE + column)
                    word = word * 0x93D765DD & WORD
    put(state, luckiest // SIDE, luckiest, Block.DIAMOND)  # so that every world has one
    put(state, START, START, Block.GRASS)


def measure(seed: int) -> list[Scale]:
    lows, highs = [0] * len(SCALED), [0] * len(SCALED)  # the noise is 0 at every corner
    for top in range(0, SIDE, TILE):
        for left in range(0, SIDE, TILE):
            corners = [gradients(seed, noise, top, left) for noise in SCALED]
            for down in range(TILE):
                for i, noise in enumerate(SCALED):
                    values = along_row(noise, corners[i], top + down, left)
                    lows[i], highs[i] = min(lows[i], *values), max(highs[i], *values)
    return [Scale(low, high) for low, high in zip(lows, highs, strict=True)]


def terrain(scales: list[Scale], levels: tuple[int, ...], distance: int, luck: int) -> Block:
    wet, high, wooded, hollow = scales
    water, mountain, forest, tunnel, cross_tunnel = levels
    nearness = max(CLEARING - distance, 0)
    water -= nearness * wet.part(1 / CLEARING)
    mountain -= nearness * high.part(1 / CLEARING)

    if mountain > high.at(0.8) and forest > wooded.at(0.7):
        return Block.LAVA
    if mountain > high.at(0.65):
        is_cave = mountain > high.at(0.8) and water > wet.at(0.4)
        if is_cave or max(tunnel, cross_tunnel) > hollow.at(0.8):
            return Block.PATH
        return rock(luck, mountain > high.at(0.75))
    if water > wet.at(0.6):
        return Block.WATER if water > wet.at(0.7) else Block.SAND
    return Block.TREE if forest > wooded.at(0.5) and luck < round(TREE * LUCK) else Block.GRASS


def rock(luck: int, is_deep: bool) -> Block:
    if luck < round(IRON * LUCK):
        return Block.COAL if luck < round(COAL * LUCK) else Block.IRON
    return Block.DIAMOND if is_deep and luck < round(DIAMOND * LUCK) else Block.STONE


def gradients(seed: int, noise: Noise, top: int, left: int) -> Gradients:
    """At the corners of the lattice's cells that a tile overlaps."""
    first_row, first_column = top // noise.height, left // noise.width
    return [
        [
            gradient(seed, noise, first_row + i, first_column + j)
            for j in range(max(TILE // noise.width, 1) + 1)
        ]
        for i in range(max(TILE // noise.height, 1) + 1)
    ]


def gradient(seed: int, noise: Noise, row: int, column: int) -> tuple[int, int]:
    if noise.is_transposed:
        across, down = direction(hashed(seed, noise.number, column, row))
        return down, across
    return direction(hashed(seed, noise.number, row, column))


def direction(word: int) -> tuple[int, int]:
    """A vector of length ONE. Polynomials give the sine and cosine over half a turn."""
    angle = (word >> 31 - BITS) - ONE  # ONE is a right angle
    square = angle * angle >> BITS
    sine = angle * (3217 - (square * (1317 - (square * 148 >> BITS)) >> BITS)) >> BITS
    cosine = ONE - (square * (2507 - (square * 460 >> BITS)) >> BITS)
    return sine, -cosine if word >> 30 - BITS & 1 else cosine


def along_row(noise: Noise, corners: Gradients, row: int, left: int) -> list[int]:
    """The noise in one row of a tile."""
    i, y = row % TILE // noise.height, row % noise.height * (FINE // noise.height)
    weight = fade(y)
    # Where the row crosses each edge of the lattice, the noise has a value and a slope.
    edges = [
        (blend(down * y, next_down * (y - FINE), weight), blend(across, next_across, weight))
        for (down, across), (next_down, next_across) in zip(corners[i], corners[i + 1], strict=True)
    ]
    values, stride = [], FINE // noise.width
    first = left % noise.width * stride if noise.width > TILE else 0
    for j in range(len(edges) - 1):
        (value, slope), (next_value, next_slope) = edges[j], edges[j + 1]
        # This is `blend` of the two edges' lines, but it adds where that would multiply.
        line = value + slope * first
        gap = next_value + next_slope * (first - FINE) - line
        line <<= BITS
        for x in range(0, min(TILE, noise.width) * stride, stride):
            values.append(line + gap * fade(first + x))
            line += slope * stride << BITS
            gap += (next_slope - slope) * stride
    return values


def blend(a: int, b: int, weight: int) -> int:
    return a + ((b - a) * weight >> BITS)


def fade(x: int) -> int:
    """Perlin's 6x^5 - 15x^4 + 10x^3, which goes smoothly from 0 to ONE."""
    return (x * x * x * (x * (6 * x - 15 * FINE) + 10 * FINE**2) + 256) >> 9 & ONE - 1


def hashed(seed: int, number: int, row: int, column: int) -> int:
    return scrambled(seed ^ (number << 14 | row << 7 | column) * 0x9E3779B1 & WORD) | 1


def scrambled(word: int) -> int:
    word = (word ^ word >> 16) * 0x7FEB352D & WORD
    return (word ^ word >> 15) * 0x846CA68B & WORD
