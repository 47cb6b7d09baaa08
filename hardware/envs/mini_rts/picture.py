"""Draws a state of MiniRTS: all of it, with the ground lit where each side can see."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs.mini_rts.layout import Duty, Kind
from fpga_gym_hardware.rts import CELL, EDGE, SIDES

ZOOM = 2  # pixels for a tenth of a cell
SIZE, PANEL = (EDGE + 1) * ZOOM, 16
FULL_PANEL = 500  # the stock that fills a side's half of it

GROUND, GRID, DARK = (34, 44, 40), (41, 52, 47), (16, 18, 22)
GOLD, HEALTHY = (255, 208, 40), (120, 230, 120)
COLOURS = (80, 170, 255), (255, 96, 86)
LIGHTS = (10, 24, 36), (36, 14, 8)


class Look(NamedTuple):
    norm: float  # of its outline: 1 is a diamond, 2 a disc, and more tends to a square
    radius: int  # in pixels
    full_health: int = 0
    sight: int = 0  # in cells


LOOKS = {
    Kind.RESOURCE: Look(1, 10),
    Kind.WORKER: Look(2, 4, 50, 3),
    Kind.MELEE: Look(8, 6, 100, 3),
    Kind.RANGED: Look(1, 8, 50, 5),
    Kind.BARRACKS: Look(8, 10, 200, 5),
    Kind.BASE: Look(3, 15, 500, 5),
}

Image = NDArray[np.uint8]


def picture(state: Mapping[str, Any]) -> Image:
    image = np.full((SIZE + PANEL, SIZE, 3), DARK, np.uint8)
    field, units = image[:SIZE], list(_units(state))
    field[:] = GROUND
    field[:: CELL * ZOOM] = field[:, :: CELL * ZOOM] = GRID

    for side in range(SIDES):
        lit = np.zeros((SIZE, SIZE), bool)
        for _, kind, at, *_ in (unit for unit in units if unit[0] == side):
            _fill(lit, at, Look(1, LOOKS[kind].sight * CELL * ZOOM), True)
        field[lit] += np.array(LIGHTS[side], np.uint8)
        share = min(state["sides.stock"][side] / FULL_PANEL, 1)
        panel = image[SIZE + 4 : -4, :: -1 if side else 1]
        panel[:, 4 : 4 + round(share * (SIZE / 2 - 8))] = COLOURS[side]

    for side in range(SIDES):
        at = _pixel(side, state["sides.resource.x"][side], state["sides.resource.y"][side])
        _fill(field, at, LOOKS[Kind.RESOURCE], GOLD)
    for unit in sorted(units, key=lambda unit: -unit[1]):  # the small on top of the large
        _draw_unit(field, *unit)
    return image


def _units(state: Mapping[str, Any]) -> Iterator[tuple[int, Kind, tuple[int, int], int, int]]:
    names = ("kind", "at.x", "at.y", "health", "duty")
    for side in range(SIDES):
        fields = (state[f"sides.units.{name}"][side].tolist() for name in names)
        for kind, x, y, health, duty in zip(*fields, strict=True):
            if kind >= Kind.WORKER:
                yield side, Kind(kind), _pixel(side, x, y), health, duty


def _pixel(side: int, x: int, y: int) -> tuple[int, int]:
    """The row and the column, in player 0's frame."""
    x, y = (EDGE - x, EDGE - y) if side else (x, y)
    return int(y) * ZOOM, int(x) * ZOOM


def _draw_unit(
    field: Image, side: int, kind: Kind, at: tuple[int, int], health: int, duty: int
) -> None:
    look = LOOKS[kind]
    _fill(field, at, look._replace(radius=look.radius + 1), DARK)
    _fill(field, at, look, COLOURS[side])
    if duty in (Duty.CARRY, Duty.BUILD):
        _fill(field, at, Look(2, look.radius // 2), GOLD)
    if health < look.full_health:
        top, left = max(at[0] - look.radius - 5, 0), max(at[1] - 10, 0)
        field[top : top + 3, left : left + 20] = DARK
        field[top : top + 3, left : left + 1 + 19 * health // look.full_health] = HEALTHY


def _fill(image: NDArray[Any], at: tuple[int, int], look: Look, value: Any) -> None:
    box = tuple(slice(max(c - look.radius, 0), min(c + look.radius + 1, SIZE)) for c in at)
    rows, columns = (np.abs(axis - c) for axis, c in zip(np.ogrid[box], at, strict=True))
    image[box][rows**look.norm + columns**look.norm <= (look.radius + 0.4) ** look.norm] = value
