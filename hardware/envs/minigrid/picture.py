"""Draws the level with the cells in sight lit up, and beside it the agent's own view."""

import functools
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs import shapes
from fpga_gym_hardware.envs.minigrid import sight
from fpga_gym_hardware.envs.minigrid.sight import MIDDLE, NEAREST, VIEW
from fpga_gym_hardware.envs.minigrid.things import STEPS, Direction, Kind, Status, Where, terrain_at

Image = NDArray[np.uint8]

CELL = 32  # pixels
PAPER, GROUND, LINE, AGENT = (16, 17, 22), (58, 62, 74), (44, 47, 58), (255, 255, 255)
COLOURS = [
    (228, 64, 64),
    (64, 200, 96),
    (72, 120, 240),
    (160, 92, 220),
    (244, 212, 64),
    (140, 144, 152),
]
LAVA, SHADE = (244, 124, 32), 0.55  # the second is the brightness out of sight


def picture(state: Mapping[str, Any], width: int, height: int) -> Image:
    level = _for_the_rules(state)
    seen = np.array(sight.in_sight(level))
    shape = max(height, VIEW), width + 1 + VIEW
    tiles = np.full((*shape, CELL, CELL, 3), PAPER, np.uint8)
    tiles[:height, :width] = _level(level, width, height, seen != Kind.UNSEEN)
    own = tiles[:VIEW, -VIEW:]
    own[:] = [[_tile(look) for look in row] for row in seen.T.tolist()]
    own[NEAREST, MIDDLE][_arrow(Direction.UP) & (own[NEAREST, MIDDLE] == GROUND).all(axis=-1)] = (
        AGENT
    )
    return shapes.tiled(tiles)


def _for_the_rules(state: Mapping[str, Any]) -> Any:
    parts = {name.removeprefix("things."): it.tolist() for name, it in state.items() if "." in name}
    things = [
        SimpleNamespace(**dict(zip(parts, it, strict=True)))
        for it in zip(*parts.values(), strict=True)
    ]
    terrain = state["terrain"] @ (1 << np.arange(state["terrain"].shape[-1]))
    others = {name: it.tolist() for name, it in state.items() if not np.ndim(it)}
    return SimpleNamespace(**others, things=things, terrain=terrain.tolist())


def _level(level: Any, width: int, height: int, is_seen: NDArray[np.bool_]) -> Image:
    plain = {Kind.EMPTY: sight.EMPTY, Kind.WALL: sight.WALL, Kind.LAVA: sight.LAVA}
    cells = {
        (x, y): plain[Kind(terrain_at(level, x, y))] for y in range(height) for x in range(width)
    }
    for it in level.things:
        if it.where == Where.GRID:
            cells[it.x, it.y] = sight.look(it.kind, it.colour, it.status)
    across, down = STEPS[level.direction]
    lit = {
        (
            level.x + across * (NEAREST - j) - down * (i - MIDDLE),
            level.y + down * (NEAREST - j) + across * (i - MIDDLE),
        )
        for i, j in np.argwhere(is_seen).tolist()
    }
    tiles = np.array(
        [[_tile(cells[x, y], (x, y) in lit) for x in range(width)] for y in range(height)]
    )
    if level.x < width and level.y < height:
        tiles[level.y, level.x][_arrow(level.direction)] = AGENT
    return tiles


@functools.cache
def _tile(look: int, is_lit: bool = True) -> Image:
    kind, colour, status = sight.numbers(look)
    tile = np.full((CELL, CELL, 3), LINE if kind else PAPER, np.uint8)
    tile[1:, 1:] = GROUND if kind else PAPER
    tile[_shape(kind, status)] = LAVA if kind == Kind.LAVA else COLOURS[colour]
    return tile if is_lit else (tile * SHADE).astype(np.uint8)


def _shape(kind: int, status: int) -> shapes.Shape:
    box, disc = functools.partial(shapes.box, CELL), functools.partial(shapes.disc, CELL)
    y, x = shapes.offsets(CELL)
    frame = box(1, 1) & ~box(0.8, 0.8)
    doors = {
        Status.OPEN: frame & (abs(x) > 0.4) & (abs(y) > 0.25),
        Status.CLOSED: frame | disc(0.08, (0, 0.2)),
        Status.LOCKED: ~(disc(0.12, (-0.08, 0)) | box(0.26, 0.1, (0.1, 0))),
    }
    ring = disc(0.2, (-0.2, 0)) & ~disc(0.08, (-0.2, 0))
    return {
        Kind.WALL: box(1, 1),
        Kind.GOAL: box(1, 1),
        Kind.FLOOR: (x + y) * 4 % 1 < 0.3,
        Kind.LAVA: (y + np.sin(x * 4 * np.pi) / 24) * 3 % 1 < 0.8,
        Kind.DOOR: doors[Status(status)],
        Kind.KEY: ring | box(0.46, 0.1, (0.19, 0)) | box(0.1, 0.2, (0.33, 0.1)),
        Kind.BALL: disc(0.32),
        Kind.BOX: (box(0.7, 0.7) & ~box(0.54, 0.54)) | box(0.08, 0.7, (-0.08, 0)),
    }.get(Kind(kind), box(0, 0))


def _arrow(direction: int) -> shapes.Shape:
    y, x = shapes.offsets(CELL)
    return np.rot90((x > -0.34) & (abs(y) < (0.4 - x) * 0.45), -direction)
