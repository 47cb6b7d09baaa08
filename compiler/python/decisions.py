"""Comparisons and roundings of reals that have a recipe, with CPython's answer in every case.

Fixed point is a little off, which matters only for a value at a threshold. So the threshold moves
to the middle of the gap between the values that CPython puts on its two sides, and `formats` makes
sure that the error is within that margin. If there is no gap, the answers are looked up.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fpga_gym_compiler.python import integers, reals, recipes
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, is_real
from fpga_gym_compiler.python.recipes import FINEST, Leaf, Recipe

_RATIOS = 2**50  # below this, floats keep ratios of integers apart, and round them as they are
_LONGEST_FORM = 60
_SIGNS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}
_SIGNS |= {operator.eq: "==", operator.ne: "!="}


class Operand(NamedTuple):
    number: Number
    recipe: Any  # a Recipe, a Leaf or a constant


class Decider:
    """For one call of a comparison or a rounding, which a refusal shows in integers."""

    def __init__(self, graph: Graph, call: Recipe) -> None:
        self._graph, self._call = graph, call

    @cached_property
    def _advice(self) -> str:
        return _advice(self._call)

    def less(self, a: Operand, b: Operand) -> Number:
        g = self._graph
        if ratios := self._as_ratios(a.recipe, b.recipe):
            return g.less(*ratios)
        if (step := _step(a, b)) is not None:
            return self._below(
                _snapped(a, step, math.floor), _snapped(b, step, math.ceil), -step, 0
            )
        if (edges := _edges(a, b)) and edges[1] - edges[0] >= 2 * FINEST:
            return self._below(a, b, *edges)
        outcomes = _outcomes(lambda x, y: (int(x < y), float(x) - float(y)), a, b)
        sides = [[gap for holds, gap in self._all(outcomes) if holds == side] for side in (1, 0)]
        if not all(sides):
            return int(bool(sides[0]))
        if outcomes.is_rough or min(sides[1]) - max(sides[0]) < 2 * FINEST:
            return self._looked_up(outcomes)
        return self._below(a, b, max(sides[0]), min(sides[1]))

    def is_negative(self, x: Operand) -> Number:
        outcomes = _outcomes(lambda value: (int(math.copysign(1, value) < 0), value), x)
        has_minus_zero = (1, 0) in self._all(outcomes)
        return self._looked_up(outcomes) if has_minus_zero else self.less(x, Operand(0, 0))

    def _below(self, a: Operand, b: Operand, last: float, first: float) -> Number:
        """`a - b` is at most `last` if a is less, and else at least `first`."""
        margin = (first - last) / 2
        bar = self._graph.add(b.number, last + margin)
        return self._graph.less(a.number, bar, (margin, self._advice))

    def _as_ratios(self, a: Any, b: Any) -> tuple[Number, Number] | None:
        """Two integers that compare as `a` and `b` do."""
        g, one, other = self._graph, self._ratio(a), self._ratio(b)
        if one is None or other is None:
            return None
        pairs = (one[0], other[1]), (other[0], one[1])
        if any(_size(g, top) * _size(g, bottom) > _RATIOS for top, bottom in pairs):
            return None
        return integers.multiply(g, *pairs[0]), integers.multiply(g, *pairs[1])

    def _ratio(self, x: Any) -> tuple[Number, Number] | None:
        """A numerator, and a denominator that is not negative."""
        if isinstance(x, Leaf):
            return x.node, 1
        if not isinstance(x, Recipe):
            fraction = recipes.as_fraction(x)
            return None if fraction is None else (fraction.numerator, fraction.denominator)
        if x.function is not operator.truediv or not all(map(_is_integer, x.operands)):
            return None
        g = self._graph
        top, bottom = (part.node if isinstance(part, Leaf) else part for part in x.operands)
        return g.select(g.less(bottom, 0), g.subtract(0, top), top), g.magnitude(bottom)

    def floor(self, x: Operand) -> Number:
        if not is_real(x.number):
            return x.number
        if (grid := recipes.grid_of(x.recipe)) is not None:
            return self._floor(x.number, 0, 1 - 2.0**-grid)
        return self._whole(x.number, lambda value: (math.floor(value), float(value)), x)

    def rounded_ratio(self, function: Any, x: Operand) -> Number | None:
        """For a quotient of two integers, however many values they have."""
        g, ratio = self._graph, self._ratio(x.recipe)
        if ratio is None or _size(g, ratio[0]) > _RATIOS:
            return None
        down, rest = integers.floor_divide(g, *ratio), integers.modulo(g, *ratio)
        if function is round:
            twice = g.add(integers.multiply(g, rest, 2), integers.and_(g, down, 1))
            return g.add(down, g.less(ratio[1], twice))
        goes_up = g.less(down, 0) if function in (int, math.trunc) else int(function is math.ceil)
        return g.add(down, g.both(goes_up, g.truth(rest)))

    def floor_divide(self, a: Operand, b: Operand) -> Number:
        quotient = reals.divide(self._graph, a.number, b.number)
        return self._whole(quotient, lambda x, y: (int(x // y), float(x) / float(y)), a, b)

    def _whole(self, x: Number, outcome: Callable[..., Any], *operands: Operand) -> Number:
        """`outcome` gives CPython's integer, and the real that `x` stands for."""
        outcomes = _outcomes(outcome, *operands)
        rests = [value - whole for whole, value in self._all(outcomes)] or [0]
        if outcomes.is_rough or max(rests) - min(rests) > 1 - 2 * FINEST:
            return self._looked_up(outcomes)
        return self._floor(x, min(rests), max(rests))

    def _floor(self, x: Number, least: float, most: float) -> Number:
        """`x` exceeds the answer by `least` to `most`."""
        margin = (1 - (most - least)) / 2
        return reals.floor(self._graph, self._graph.add(x, margin - least), (margin, self._advice))

    def _all(self, outcomes: Recipe) -> list[Any]:
        if outcomes.values is None:
            raise Refusal(self._advice)
        return outcomes.values

    def _looked_up(self, outcomes: Recipe) -> Number:
        if outcomes.cases is None or outcomes.cases.table_size() > recipes.TABLE_CASES:
            raise Refusal(self._advice)
        spare = self._all(outcomes)[0]
        return outcomes.cases.looked_up(self._graph, lambda outcome: (outcome or spare)[0])


def _outcomes(outcome: Callable[..., Any], *operands: Operand) -> Recipe:
    return recipes.of_call(outcome, tuple(x.recipe for x in operands), 0, is_link=False)


def _edges(a: Operand, b: Operand) -> tuple[float, float] | None:
    """The differences nearest to 0 on its two sides, were any of their values to meet."""
    left, right = (recipes.values_of(x.recipe) for x in (a, b))
    if not left or not right or recipes.is_rough(a.recipe) or recipes.is_rough(b.recipe):
        return None
    values, bars = np.array(left, float), np.sort(np.array([-math.inf, *right, math.inf], float))
    above = np.searchsorted(bars, values, "right")
    return max(float(max(values - bars[above])), -1), min(float(min(values - bars[above - 1])), 1)


def _step(*operands: Operand) -> float | None:
    """If floats hold them exactly, what those that vary are multiples of."""
    if any(recipes.grid_of(x.recipe) is None for x in operands):
        return None
    varying = (x.recipe for x in operands if isinstance(x.number, Node))
    return 2.0 ** -max((recipes.grid_of(recipe) or 0 for recipe in varying), default=0)


def _snapped(x: Operand, step: float, rounded: Callable[[float], int]) -> Operand:
    """A constant moves to a multiple of the step, past no value that it is compared with."""
    return x if isinstance(x.number, Node) else x._replace(number=rounded(x.number / step) * step)


def _size(g: Graph, x: Number) -> Any:
    return max(map(abs, g.bounds(x)))


def _is_integer(x: Any) -> bool:
    return isinstance(x, Leaf) or type(x) is int


def _advice(call: Recipe) -> str:
    forms = [_form(operand) for operand in call.operands]
    example = "gold // 10 for int(gold * 0.1), or 10 * hp < 3 * most for hp / most < 0.3"
    if len(parts := [form for form in forms if form]) == len(forms):
        (top, bottom), (other_top, other_bottom) = parts[0], [*parts, ("1", "1")][1]
        left, right = _times(top, other_bottom), _times(other_top, bottom)
        if call.function in _SIGNS:
            example = f"{left} {_SIGNS[call.function]} {right}"
        elif call.function is round:
            example = f"({_times('2', left)} + {right}) // {_grouped(_times('2', right))}"
        elif call.function is math.ceil:
            example = f"-(-{_grouped(left)} // {_grouped(right)})"
        elif call.function is not operator.mod:
            example = f"{_times(left, '1')} // {_grouped(right)}"
    return (
        f"at round numbers this depends on how floats round, which fixed point cannot follow. "
        f"Write it in integers, such as {example}."
    )


def _form(x: Any, depth: int = 6) -> tuple[str, str] | None:
    """A numerator and a denominator in Python, if it is a short rational expression."""
    if isinstance(x, Leaf):
        return (x.node.name or "n").replace("state_", "state.").replace("options_", "options."), "1"
    if not isinstance(x, Recipe):
        fraction = recipes.as_fraction(x)
        return None if fraction is None else (str(fraction.numerator), str(fraction.denominator))
    if not depth or len(x.operands) != 2:
        return None
    a, b = (_form(operand, depth - 1) for operand in x.operands)
    form = _combined(x.function, a, b) if a and b else None
    return form if form and len("".join(form)) <= _LONGEST_FORM else None


def _combined(function: Any, a: Sequence[str], b: Sequence[str]) -> tuple[str, str] | None:
    if function in (operator.mul, operator.truediv):
        top, bottom = b if function is operator.mul else reversed(b)
        return _times(a[0], top), _times(a[1], bottom)
    if function not in (operator.add, operator.sub):
        return None
    for_a, for_b = ("1", "1") if a[1] == b[1] else (b[1], a[1])
    sign = "+" if function is operator.add else "-"
    return f"{_times(a[0], for_a)} {sign} {_times(b[0], for_b)}", _times(a[1], for_a)


def _times(a: str, b: str) -> str:
    factors = [f"({x})" if " + " in x or " - " in x else x for x in (a, b) if x != "1"]
    return " * ".join(factors) or "1"


def _grouped(text: str) -> str:
    return f"({text})" if " " in text else text
