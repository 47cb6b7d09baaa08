"""Makes a world from its number, out of four fields of noise.

All its luck is a hash of that number and a place, so nothing has to be kept between the two passes
over the map. The first finds each field's least and greatest value, which scale it from 0 to 1.
"""

from typing import Any, NamedTuple

from fpga_gym_hardware.envs.craftax.blocks import SIDE, Block, Place, block_at, clamp, put
from fpga_gym_hardware.envs.craftax.noise import (
    TILE,
    Noise,
    Tile,
    hashed,
    row_of,
    scrambled,
    tile_at,
    times,
)

TILES = SIDE // TILE  # along the side
START = SIDE // 2  # the player's row and column
# Water and mountains sink by a fifth for each step nearer than this. Three steps sink them all.
CLEARING = 5

WATER, MOUNTAINS, FOREST = Noise(1, 16, 16), Noise(2, 16, 16), Noise(3, 4, 4)
TUNNELS, CROSS_TUNNELS = Noise(4, 8, 2), Noise(4, 2, 8, is_mirrored=True)
FIELDS = (WATER, MOUNTAINS, FOREST, TUNNELS)
SPOTS, DIAMONDS = 5, 6  # the numbers of the other hashes

# A block's luck has 15 bits. Each ore takes its share of the stone that the last one left.
LUCK = 2**15
COAL = round(0.04 * LUCK)
IRON = COAL + round(0.03 * (LUCK - COAL))
DIAMOND = IRON + round(0.005 * (LUCK - IRON))
TREE = round(0.2 * LUCK)


class Scale(NamedTuple):
    low: int
    high: int

    def part(self, share: float) -> int:
        return times(self.high - self.low, round(share * 2**16))

    def at(self, level: float) -> int:
        return (self.low + self.high) // 2 + self.part(level - 0.5)


def generate(state: Any) -> None:
    seed = scrambled(state.world)
    scales = measure(seed)
    for number in range(TILES**2):
        fill(state, seed, scales, *corner_of(number))
    put(state, START, START, Block.GRASS)
    # Every world has a diamond, in place of some stone.
    for attempt in range(1000):
        row, column = divmod(hashed(seed, DIAMONDS, 0, attempt) >> 20, SIDE)
        if block_at(state, row, column) == Block.STONE:
            put(state, row, column, Block.DIAMOND)
            break


def corner_of(tile: int) -> Place:
    return tile // TILES * TILE, tile % TILES * TILE


def measure(seed: int) -> list[Scale]:
    lows, highs = [0] * len(FIELDS), [0] * len(FIELDS)  # the noise is 0 at every corner
    for number in range(TILES**2):
        for i, noise in enumerate(FIELDS):
            values = peaks(tile_at(seed, noise, *corner_of(number)))
            lows[i], highs[i] = min(lows[i], *values), max(highs[i], *values)
    return [Scale(low, high) for low, high in zip(lows, highs, strict=True)]


def peaks(tile: Tile) -> list[int]:
    """Noise is weaker on a lattice's lines, so if it has many cells, the extremes lie elsewhere."""
    _, height, width, _ = tile.noise
    rows = [row_of(tile, y) for y in range(TILE) if height > TILE or y % height]
    return [row[x] for row in rows for x in range(TILE) if width > TILE or x % width]


def fill(state: Any, seed: int, scales: list[Scale], top: int, left: int) -> None:
    tiles = [tile_at(seed, noise, top, left) for noise in (*FIELDS, CROSS_TUNNELS)]
    for down in range(TILE):
        row = top + down
        luck = hashed(seed, SPOTS, row, left) >> 17
        for across, levels in enumerate(zip(*[row_of(tile, down) for tile in tiles], strict=True)):
            nearness = clamp(CLEARING - abs(row - START) - abs(left + across - START), 0, 3)
            put(state, row, left + across, terrain(scales, levels, nearness, luck))
            luck = (luck * 3541 + 1) % LUCK  # a multiplier that leaves neighbours unrelated


def terrain(scales: list[Scale], levels: tuple[int, ...], nearness: int, luck: int) -> Block:
    wet, high, wooded, hollow = scales
    water, mountain, forest, tunnel, cross_tunnel = levels
    water -= nearness * wet.part(1 / CLEARING)
    mountain -= nearness * high.part(1 / CLEARING)

    lowland = Block.TREE if forest > wooded.at(0.5) and luck < TREE else Block.GRASS
    if water > wet.at(0.6):
        lowland = Block.WATER if water > wet.at(0.7) else Block.SAND

    highland = Block.DIAMOND if mountain > high.at(0.75) and luck < DIAMOND else Block.STONE
    if luck < IRON:
        highland = Block.COAL if luck < COAL else Block.IRON
    is_deep = mountain > high.at(0.8)
    if max(tunnel, cross_tunnel) > hollow.at(0.8) or (is_deep and water > wet.at(0.4)):
        highland = Block.PATH
    if is_deep and forest > wooded.at(0.7):
        highland = Block.LAVA
    return highland if mountain > high.at(0.65) else lowland
