"""How CPython would work out a real that is made only of integers and constants.

The graph regroups such a real and rounds it to fixed point, where 0.1 does not exist. Its recipe
keeps the operations as they were written, so that they can be run for every value of the integers.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_compiler.python import integers
from fpga_gym_compiler.python.graph import Graph, Node, Number, width_for

MOST_CASES = 2**17
TABLE_CASES = 1024
FINEST = 2.0**-26

_EXACT = 2**53  # floats hold every integer up to this
_KEEP_THE_GRID = (operator.add, operator.sub, operator.neg, operator.pos, operator.mod)


class Leaf(NamedTuple):
    """An integer, with the range that it had where it was used."""

    node: Node
    low: int
    high: int

    @property
    def size(self) -> int:
        return self.high - self.low + 1


class Cases(NamedTuple):
    """A value for each combination of the leaves' values, or None where CPython raises."""

    leaves: tuple[Leaf, ...]
    values: NDArray[np.object_]  # with an axis for each leaf

    def table_size(self) -> int:
        *others, last = self.leaves
        return last.size << sum(width_for(0, leaf.size - 1) for leaf in others)

    def looked_up(self, g: Graph, entry: Callable[[Any], Number]) -> Number:
        """`entry` makes the table's numbers of the values. The first leaf has the lowest bits."""
        *others, last = self.leaves
        index, table = g.subtract(last.node, last.low), self.values
        for axis, leaf in reversed([*enumerate(others)]):
            bits = width_for(0, leaf.size - 1)
            digit = integers.wrapped(g, g.subtract(leaf.node, leaf.low), bits)
            index = integers.add(g, integers.shift_left(g, index, bits), digit)
            table = table.take(range(1 << bits), axis, mode="clip")
        return g.choose(index, [*map(entry, table.T.flat)])


def pick(index: int, *options: Any) -> Any:
    return options[index]


def total(*terms: Any) -> Any:
    """From Python 3.12 on, this rounds less than adding the terms one by one."""
    return sum(terms[1:], terms[0])


@dataclass(frozen=True, eq=False)
class Recipe:
    function: Callable[..., Any]
    operands: tuple[Any, ...]  # recipes, leaves and constants
    source: Leaf | None = None  # the one small integer that a plain chain of operations starts from
    grid: int | None = None  # if floats hold it exactly, the fraction bits that it may have
    is_rough: bool = False  # whether floats may round it by more than `FINEST`

    @cached_property
    def cases(self) -> Cases | None:
        """None if there are too many."""
        varying = {}
        for place, operand in enumerate(self.operands):
            if isinstance(operand, Leaf | Recipe):
                if (found := _cases_of(operand)) is None:
                    return None
                varying[place] = found
        leaves = tuple({leaf: None for found in varying.values() for leaf in found.leaves})
        shape = [leaf.size for leaf in leaves]
        if math.prod(shape) > MOST_CASES:
            return None
        values, operands = np.empty(math.prod(shape), object), [*self.operands]
        columns = (_spread(found, leaves) for found in varying.values())
        with np.errstate(all="raise", under="ignore"):
            for case, row in enumerate(zip(*columns, strict=True)):
                for place, value in zip(varying, row, strict=True):
                    operands[place] = value
                values[case] = _attempt(self.function, operands)
        return Cases(leaves, values.reshape(shape))

    @cached_property
    def values(self) -> list[Any] | None:
        """All that it can be. Past `MOST_CASES`, its operands are taken to vary independently."""
        chooses = self.function in (pick, min, max)
        if not chooses and self.cases is not None:
            return _distinct(self.cases.values.flat)
        found = [*map(values_of, self.operands[self.function is pick :])]
        if len(pools := [pool for pool in found if pool is not None]) < len(found):
            return None
        if chooses:
            return _distinct(itertools.chain(*pools))
        if math.prod(map(len, pools)) > MOST_CASES:
            return None
        with np.errstate(all="raise", under="ignore"):
            return _distinct(_attempt(self.function, row) for row in itertools.product(*pools))


def values_of(x: Any) -> list[Any] | None:
    if isinstance(x, Leaf):
        return [*range(x.low, x.high + 1)] if x.size <= MOST_CASES else None
    return x.values if isinstance(x, Recipe) else [x]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return [value for _, value in {(type(x), x): None for x in values if x is not None}]


def _cases_of(x: Leaf | Recipe) -> Cases | None:
    if isinstance(x, Recipe):
        return x.cases
    return Cases((x,), np.array(values, object)) if (values := values_of(x)) else None


def _spread(cases: Cases, leaves: Sequence[Leaf]) -> list[Any]:
    """Its value for each combination of those leaves, which include its own."""
    order = sorted(range(len(cases.leaves)), key=lambda axis: leaves.index(cases.leaves[axis]))
    shape = [leaf.size if leaf in cases.leaves else 1 for leaf in leaves]
    whole = [leaf.size for leaf in leaves]
    return [*np.broadcast_to(cases.values.transpose(order).reshape(shape), whole).flat]


def _attempt(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    try:
        result = function(*operands)
    except (ArithmeticError, IndexError, TypeError, ValueError):  # a TypeError, on an earlier None
        return None
    is_real = isinstance(result, float | np.floating)
    return None if isinstance(result, complex) or (is_real and math.isinf(result)) else result


def _source_of(x: Any) -> Leaf | None:
    if isinstance(x, Recipe):
        return x.source
    return x if isinstance(x, Leaf) and x.size <= TABLE_CASES else None


def is_rough(x: Any) -> bool:
    """A float32 is, since NumPy rounds whatever meets one to its precision."""
    if isinstance(x, Recipe):
        return x.is_rough
    return isinstance(x, np.floating) and not isinstance(x, float)


def grid_of(x: Any) -> int | None:
    if isinstance(x, Recipe):
        return x.grid
    if isinstance(x, Leaf):
        return 0 if max(-x.low, x.high) <= _EXACT else None
    if is_rough(x) or not abs(x) <= _EXACT:
        return None
    return Fraction(float(x)).denominator.bit_length() - 1


def of_call(function: Any, operands: tuple[Any, ...], size: float, is_link: bool) -> Recipe:
    """For a result of up to `size`, which is a link if it has its operands' source."""
    grid = grid_after(function, operands, size)
    is_large = grid is None and math.ulp(size) > FINEST / 16 and size < math.inf
    sources = {_source_of(x) for x in operands if isinstance(x, Leaf | Recipe)}
    source = sources.pop() if is_link and len(sources) == 1 else None
    return Recipe(function, operands, source, grid, is_large or any(map(is_rough, operands)))


def grid_after(function: Any, operands: Sequence[Any], size: float) -> int | None:
    """That of a result of up to `size`, if nothing is rounded on the way to it."""
    if function is operator.truediv and not isinstance(operands[1], Leaf | Recipe):
        is_power = abs(math.frexp(operands[1])[0]) == 0.5
        function, operands = operator.mul if is_power else None, (operands[0], 1 / operands[1])
    grids = [grid for grid in map(grid_of, operands) if grid is not None]
    keeps = function in (*_KEEP_THE_GRID, abs, min, max, float, math.fabs, np.int64, pick, total)
    if len(grids) < len(operands) or not (keeps or function is operator.mul):
        return None
    grid = max(grids) if keeps else sum(grids)
    return grid if grid <= 24 and math.ldexp(size, grid) <= _EXACT else None


def as_fraction(constant: Any) -> Fraction | None:
    """The simple fraction that a constant was written for, such as 1/10 for 0.1."""
    if type(constant) not in (bool, int, float, np.int64, np.float64) or math.isinf(constant):
        return None
    fraction = Fraction(int(constant) if constant % 1 == 0 else constant).limit_denominator(10**6)
    return fraction if fraction.numerator / fraction.denominator == constant else None
