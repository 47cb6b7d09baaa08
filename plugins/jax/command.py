"""A command to some lanes: what is fixed when it is compiled, its operands and its results."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from fpga_gym_core import Design, Op


@dataclass(frozen=True)
class Command:
    design: Design
    op: Op
    frame_skip: int
    settings: bytes  # a record of `Design.settings`, but for its own words: `Given.options`
    kernel: bool  # whether to run the `cpu` or `cuda` device's kernel, or what XLA compiles
    finals: bool = False  # whether anybody reads the columns from before a reset


class Given(NamedTuple):
    """Each array leads with the lanes' axes, of which `vmap` adds one. The options may lack all.

    Keys seed new lanes or, where there are lanes already, are stirred into their streams.
    """

    keys: Array | None  # two words: a seed's upper half, and its lower
    actions: Array | None
    mask: Array | None  # for `Op.STEP`, the lanes that take it. None that has ended may be in it
    options: tuple[Array, ...]
    lanes: tuple[Array, ...]  # as `lane_types` has them

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lanes[0].shape if self.keys is None else self.keys.shape[:-1]


class Outcome(NamedTuple):
    lanes: tuple[Any, ...]
    reward: Any
    terminated: Any
    truncated: Any
    columns: tuple[Any, ...]
    final_columns: tuple[Any, ...]  # before any reset


def lane_types(design: Design, shape: tuple[int, ...]) -> tuple[Any, ...]:
    """An array for each word of `Design.lane`, but one for all of any memory, with an axis more."""
    rows = [()] * design.register_words + [(design.memory_words,)] * bool(design.memory_words)
    return tuple(jax.ShapeDtypeStruct((*shape, *row), np.uint32) for row in rows)


def outcome_types(design: Design, shape: tuple[int, ...], dtype_of: Any = np.dtype) -> Outcome:
    """For lanes in that shape. `dtype_of` turns each column's dtype into the one to use."""

    def array(dtype: Any, row: tuple[int, ...] = ()) -> Any:
        return jax.ShapeDtypeStruct((*shape, *row), dtype)

    columns = tuple(array(dtype_of(column.dtype), column.shape) for column in design.columns)
    lanes, flag = lane_types(design, shape), array(np.bool_)
    return Outcome(lanes, array(np.float32, design.reward_shape), flag, flag, columns, columns)
