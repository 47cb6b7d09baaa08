"""Compiles a view's drawing to a word program, which tells `store_planes` what to paint."""

import math
from typing import Any

import numpy as np

from fpga_gym_compiler.words import Program, Word, Words
from fpga_gym_compiler.words.trace import Traced
from fpga_gym_core import Canvas, Drawing, Field
from fpga_gym_hardware.programs import element_bits


def planes_program(seen: Field, movers: int, shape: tuple[int, ...], drawing: Drawing) -> Program:
    """From the array "row", which has the words of the column `seen`."""
    words = Words()
    elements = [_element(words, seen, index) for index in range(seen.offsets.size)]
    canvas = _TracedCanvas(shape, words, movers)
    drawing(Traced.of(words, elements).reshape(movers, *seen.shape[movers > 1 :]), canvas)
    places, values, adds = canvas.marks
    levels = canvas.packed_levels()
    return Program({"row": False}, {"levels": levels, "at": places, "values": values, "adds": adds})


def _element(words: Words, column: Field, index: int) -> Word:
    width = element_bits(column)
    number, low = divmod(index * width, 32)
    at_top = words.shl(words.make("load", of=("row", number)), 32 - low - column.scalar.bits)
    return (words.sra if column.scalar.signed else words.shr)(at_top, 32 - column.scalar.bits)


class _TracedCanvas(Canvas):
    def __init__(self, shape: tuple[int, ...], words: Words, count: int) -> None:
        super().__init__(shape)
        self._words, self._levels = words, Traced.of(words, np.zeros((count, shape[0])))
        self._firsts = Traced.of(words, np.arange(count)[:, None] * math.prod(shape))
        # C++ has no empty arrays, so the first mark adds nothing.
        self.marks: list[list[Word]] = [[words.constant(value)] for value in (0, 0, 1)]

    def fill(self, first: int, values: Any) -> None:
        self._levels[:, first : first + values.shape[1]] = Traced.of(self._words, values)

    def _mark(self, places: Any, values: Any, *, adds: bool) -> None:
        parts = (Traced.of(self._words, part) for part in (self._firsts + places, values, adds))
        for listed, part in zip(self.marks, np.broadcast_arrays(*parts), strict=True):
            listed += part.flat

    def packed_levels(self) -> list[Word]:
        """Four to a word."""
        words = self._words
        packed: list[Word] = []
        for index, level in enumerate(self._levels.flat):
            byte = words.shl(words.and_(level, words.constant(255)), index % 4 * 8)
            packed.append(words.or_(packed.pop(), byte) if index % 4 else byte)
        return packed
