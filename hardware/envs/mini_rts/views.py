"""Planes, made of the unit tables that cross the link."""

from typing import Any

import numpy as np

from fpga_gym_core import Canvas
from fpga_gym_hardware.envs.mini_rts.layout import RESOURCE_ROW, TABLE_SHAPE, Column, Kind
from fpga_gym_hardware.rts import CELL, CELLS

# A side's planes count each kind from WORKER to BASE, and then sum their health.
_HEALTH = Kind.BASE - Kind.WORKER + 1
_SIDE_PLANES = _HEALTH + 1
_RESOURCE, _STOCK = 2 * _SIDE_PLANES, 2 * _SIDE_PLANES + 1
PLANES_SHAPE = (_STOCK + 1, CELLS, CELLS)

# Scales at which a whole side in one cell still fits a byte.
_PER_UNIT, _HEALTH_PER_LEVEL, _STOCK_PER_LEVEL = 16, 10, 2


def planes(tables: Any, canvas: Canvas) -> None:
    """They hold nothing but what the tables do."""
    kind, x, y, health, _ = (tables[..., column] for column in Column)
    first = np.where(np.arange(TABLE_SHAPE[0]) > RESOURCE_ROW, _SIDE_PLANES, 0).astype(np.int32)
    is_unit, row, column = kind > Kind.RESOURCE.value, y // CELL, x // CELL
    plane = first + (kind - Kind.WORKER.value).clip(0, _HEALTH - 1)
    canvas.add(plane, row, column, _PER_UNIT * is_unit)
    level = (health + _HEALTH_PER_LEVEL - 1) // _HEALTH_PER_LEVEL
    canvas.add(first + _HEALTH, row, column, level * is_unit)

    resource = slice(RESOURCE_ROW, RESOURCE_ROW + 1)  # which has the stock in place of health
    canvas.put(_RESOURCE, row[:, resource], column[:, resource], 255)
    canvas.fill(_STOCK, health[:, resource] // _STOCK_PER_LEVEL)
