"""Draws the whole map, and beside it the player's view over bars for vital signs and items."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs.craftax.blocks import ABOVE, BESIDE, SIDE, STEPS, Block
from fpga_gym_hardware.envs.craftax.player import FULL
from fpga_gym_hardware.envs.craftax.sight import COLUMNS, REACH_ACROSS, REACH_UP, ROWS
from fpga_gym_hardware.envs.shapes import disc, tiled

Image = NDArray[np.uint8]
Colour = tuple[int, int, int]

SMALL, LARGE = 5, 32  # pixels to a block, in the map and in the view
NIGHT = 0.45  # the view's brightness when it is darkest

PAPER, WHITE, GREEN, GREY = (24, 26, 32), (245, 245, 240), (96, 168, 72), (128, 128, 134)
BROWN, BLACK, RUST, CYAN = (140, 96, 52), (34, 34, 38), (214, 150, 110), (140, 240, 245)
RED, BLUE, YELLOW, LEAF = (220, 56, 56), (60, 120, 210), (240, 208, 72), (28, 100, 44)
# A block's ground, and the colour and radius of a disc on it.
LOOKS = {
    Block.OUTSIDE: (PAPER, PAPER, 0.0),
    Block.GRASS: (GREEN, GREEN, 0.0),
    Block.WATER: (BLUE, BLUE, 0.0),
    Block.STONE: (GREY, GREY, 0.0),
    Block.TREE: (GREEN, LEAF, 0.46),
    Block.WOOD: (BROWN, BROWN, 0.0),
    Block.PATH: ((176, 164, 148), GREY, 0.0),
    Block.COAL: (GREY, BLACK, 0.3),
    Block.IRON: (GREY, RUST, 0.3),
    Block.DIAMOND: (GREY, CYAN, 0.36),
    Block.TABLE: (BROWN, RUST, 0.3),
    Block.FURNACE: (BLACK, YELLOW, 0.25),
    Block.SAND: ((226, 208, 148), GREY, 0.0),
    Block.LAVA: ((236, 96, 28), YELLOW, 0.0),
    Block.PLANT: (GREEN, LEAF, 0.2),
    Block.RIPE_PLANT: (GREEN, RED, 0.22),
}
# The colour and radius of each. The player is yellow, with a dot on the side that it faces.
HERDS = {
    "zombies": ((132, 52, 168), 0.38),
    "cows": ((96, 60, 36), 0.38),
    "skeletons": (WHITE, 0.38),
    "arrows": (WHITE, 0.14),
}
VITALS = {"health": RED, "food": RUST, "drink": BLUE, "energy": YELLOW}
ITEMS = (BROWN, GREY, (70, 70, 76), RUST, CYAN, GREEN, *(BROWN, GREY, RUST) * 2)


def picture(state: Mapping[str, Any]) -> Image:
    image = np.full((SIDE * SMALL, SIDE * SMALL + COLUMNS * LARGE, 3), PAPER, np.uint8)
    image[:, : SIDE * SMALL] = _scene(state, 0, 0, SIDE, SIDE, SMALL)
    top, left = int(state["row"]) - REACH_UP, int(state["column"]) - REACH_ACROSS
    brightness = NIGHT + (1 - NIGHT) * (0 if state["asleep"] else float(state["light"]))
    panel = image[:, SIDE * SMALL :]
    panel[: ROWS * LARGE] = _scene(state, top, left, ROWS, COLUMNS, LARGE) * brightness
    counts = [*(state[name] for name in VITALS), *state["inventory"]]
    for i, (count, colour) in enumerate(zip(counts, [*VITALS.values(), *ITEMS], strict=True)):
        x = 8 + 17 * i + 6 * (i >= len(VITALS))
        for notch in range(FULL):
            y = len(panel) - 16 - 9 * notch
            panel[y : y + 7, x : x + 13] = colour if notch < count else BLACK
    return image


def _scene(
    state: Mapping[str, Any], top: int, left: int, rows: int, columns: int, size: int
) -> Image:
    tiles = np.empty((len(Block), size, size, 3), np.uint8)
    for block, (ground, colour, radius) in LOOKS.items():
        tiles[block] = ground
        tiles[block][disc(size, radius)] = colour
    cells = tiles[state["map"][top + ABOVE :, left + BESIDE :][:rows, :columns]]

    def add(row: int, column: int, colour: Colour, shape: NDArray[np.bool_]) -> None:
        if 0 <= row - top < rows and 0 <= column - left < columns:
            cells[row - top, column - left][shape] = colour

    for herd, (colour, radius) in HERDS.items():
        for i in np.flatnonzero(state[f"{herd}.present"]):
            add(state[f"{herd}.row"][i], state[f"{herd}.column"][i], colour, disc(size, radius))
    down, across = STEPS[state["facing"]]
    add(state["row"], state["column"], YELLOW, disc(size, 0.44))
    add(state["row"], state["column"], BLACK, disc(size, 0.12, (down / 4, across / 4)))
    return tiled(cells)
