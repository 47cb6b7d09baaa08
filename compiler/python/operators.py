"""Python's operators and `math` functions, on any mix of constants, integers and reals."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fpga_gym_compiler.python import integers, numpy_scalars, reals, recipes
from fpga_gym_compiler.python.decisions import Decider, Operand
from fpga_gym_compiler.python.graph import (
    Graph,
    Node,
    Number,
    Refusal,
    extent,
    is_infinite,
    is_op,
    is_real,
)
from fpga_gym_compiler.python.recipes import Leaf, Recipe
from fpga_gym_compiler.python.values import NumpyScalar, number

_MOST_CONSTANT_BITS = 2**19  # twice the widest field

Build = Callable[..., Number]


def _power(g: Graph, base: Number, exponent: Number) -> Number:
    if base == 2 and not is_real(base) and not is_real(exponent) and g.bounds(exponent)[0] >= 0:
        return integers.shift_left(g, 1, exponent)
    if isinstance(exponent, Node) and not (is_real(base) or is_real(exponent)):
        raise Refusal("an integer's exponent must be a constant. Look the power up in a table.")
    if isinstance(exponent, Node) or exponent % 0.5:
        return reals.power(g, base, exponent)
    if exponent < 0:
        return reals.divide(g, 1, _power(g, base, -exponent))
    if exponent % 1:
        return reals.multiply(g, _power(g, base, int(exponent)), reals.sqrt(g, base))
    base = reals.as_real(g, base) if is_real(exponent) else base
    multiply = reals.multiply if is_real(base) else integers.multiply
    result: Number = 1
    for digit in f"{int(exponent):b}":
        result = multiply(g, result, result)
        result = multiply(g, result, base) if digit == "1" else result
    return result


def _ceiling(g: Graph, x: Number) -> Number:
    return g.subtract(0, reals.floor(g, g.subtract(0, x)))


def _truncated(g: Graph, x: Number) -> Number:
    low, high = map(math.trunc, g.bounds(x))
    whole = g.select(g.less(x, 0), _ceiling(g, x), reals.floor(g, x))
    return g.clamp(whole, low, high)


def _rounded(g: Graph, x: Number) -> Number:
    """Ties go to the even neighbour."""
    raised = g.add(x, 0.5)
    up = reals.floor(g, raised)
    return g.subtract(up, g.both(g.equal(raised, up), integers.and_(g, up, 1)))


def _same(_: Graph, x: Number) -> Number:
    return x


def _hypot(g: Graph, x: Number, y: Number) -> Number:
    return reals.sqrt(g, g.add(reals.multiply(g, x, x), reals.multiply(g, y, y)))


def _other_leg(g: Graph, x: Number) -> Number:
    return reals.sqrt(g, g.subtract(1, reals.multiply(g, x, x)))


def _dividing(build: Build) -> Build:
    def checked(g: Graph, a: Number, b: Number) -> Number:
        reals.require_divisor(g, b)
        return build(g, a, b if b != 0 else 1)

    return checked


def _shifting(build: Build) -> Build:
    def checked(g: Graph, a: Number, places: Number) -> Number:
        g.require(g.negation(g.less(places, 0)), "ValueError: a shift by a negative number")
        return build(g, a, places)

    return checked


def _comparisons(less: Build, equal: Build) -> dict[Any, Build]:
    return {
        operator.lt: less,
        operator.gt: lambda g, a, b: less(g, b, a),
        operator.le: lambda g, a, b: g.negation(less(g, b, a)),
        operator.ge: lambda g, a, b: g.negation(less(g, a, b)),
        operator.eq: equal,
        operator.ne: lambda g, a, b: g.negation(equal(g, a, b)),
    }


_COMPARISONS = _comparisons(Graph.less, Graph.equal)
_ROUNDINGS = (int, round, math.floor, math.ceil, math.trunc)
_SHARED: dict[Any, Build] = {
    operator.sub: Graph.subtract,
    operator.neg: lambda g, x: g.subtract(0, x),
    operator.pos: _same,
    operator.pow: _power,
    operator.truediv: reals.divide,
    abs: Graph.magnitude,
    min: Graph.minimum,
    max: Graph.maximum,
    float: reals.as_real,
    math.fabs: lambda g, x: reals.as_real(g, g.magnitude(x)),
    math.radians: lambda g, x: reals.multiply(g, x, math.radians(1)),
    math.degrees: lambda g, x: reals.multiply(g, x, math.degrees(1)),
    **_COMPARISONS,
}
_COSTLY: dict[Any, Build] = {
    math.sin: lambda g, x: reals.wave(g, "sin", x),
    math.cos: lambda g, x: reals.wave(g, "cos", x),
    math.tan: lambda g, x: reals.divide(g, reals.wave(g, "sin", x), reals.wave(g, "cos", x)),
    math.sqrt: reals.sqrt,
    math.hypot: _hypot,
    math.exp: reals.exp,
    math.log: reals.log,
    math.tanh: reals.tanh,
    math.atan2: reals.atan2,
    math.atan: lambda g, x: reals.atan2(g, x, 1),
    math.asin: lambda g, x: reals.atan2(g, x, _other_leg(g, x)),
    math.acos: lambda g, x: reals.atan2(g, _other_leg(g, x), x),
}
_ON_INTEGERS: dict[Any, Build] = {
    operator.add: integers.add,
    operator.mul: integers.multiply,
    operator.floordiv: _dividing(integers.floor_divide),
    operator.mod: _dividing(integers.modulo),
    operator.and_: integers.and_,
    operator.or_: integers.or_,
    operator.xor: integers.xor,
    operator.invert: integers.invert,
    operator.lshift: _shifting(integers.shift_left),
    operator.rshift: _shifting(integers.shift_right),
    int.bit_count: integers.bit_count,
    int.bit_length: integers.bit_length,
    **dict.fromkeys(_ROUNDINGS, _same),
    **_SHARED,
    **_COSTLY,
}
_ON_REALS: dict[Any, Build] = {
    operator.add: Graph.add,
    operator.mul: reals.multiply,
    operator.floordiv: lambda g, a, b: reals.as_real(g, reals.floor(g, reals.divide(g, a, b))),
    operator.mod: reals.modulo,
    int: _truncated,
    round: _rounded,
    math.floor: reals.floor,
    math.ceil: _ceiling,
    math.trunc: _truncated,
    **_SHARED,
    **_COSTLY,
}
FUNCTIONS = frozenset(_ON_INTEGERS)


class Operators:
    """They take values as the rules have them, and keep track of NumPy's types and of recipes."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._recipes: dict[object, Recipe] = {}

    def apply(self, function: Any, *values: Any) -> Any:
        operands = [*map(self._known, values)]
        numpy_scalars.check(self._graph, function, values)
        if any(isinstance(x, Node) for x in operands):
            result = self._built(function, values, operands)
            return numpy_scalars.typed(function, values, result)
        return _folded(function, [*map(numpy_scalars.constant, values, operands)])

    def truth(self, value: Any) -> Number:
        if getattr(x := number(value), "recipe", None):
            return number(self.apply(operator.ne, value, 0))
        return self._graph.truth(x)

    def made(self, result: Number, function: Any, values: Sequence[Any]) -> Any:
        """The value of `function(*values)`, for a caller who has built the number itself."""
        if not isinstance(result, Node) and all(map(np.isscalar, values)):
            return function(*values)
        return numpy_scalars.typed(function, values, self._noted(result, function, values))

    def is_negative(self, value: Any) -> Number:
        """As `math.copysign` sees it, for which -0.0 is."""
        x = number(value)
        if not isinstance(x, Node):
            return int(math.copysign(1, x) < 0)
        if not x.recipe:
            return self._graph.less(x, 0)
        return Decider(self._graph, x.recipe).is_negative(Operand(x, x.recipe))

    def _known(self, value: Any) -> Number:
        x = number(value)
        return x if getattr(x, "recipe", None) else self._graph.known(x)

    def _built(self, function: Any, values: Sequence[Any], operands: Sequence[Number]) -> Number:
        on_reals = any(map(is_real, operands))
        build = (_ON_REALS if on_reals else _ON_INTEGERS).get(function)
        if build is None:
            raise Refusal("this works on integers, and has a real here. Use int() or round().")
        is_inverse = function is operator.pow and extent(operands[1])[1] < 0
        is_rounded = on_reals or is_inverse or function in _COSTLY or function is operator.truediv
        call = self._recipe(function, values) if is_rounded else None
        result = self._exactly(call, operands) if call else None
        result = build(self._graph, *operands) if result is None else result
        return self._noted(result, function, values)

    def _noted(self, result: Number, function: Any, values: Sequence[Any]) -> Number:
        """Gives a real its recipe, if it has one."""
        if not (isinstance(result, Node) and result.real):
            return result
        if function is recipes.pick and _is_one_of_two(result):
            is_plain = all(type(value) in (int, float) for value in values[1:])
            values = _as_pick(result) if is_plain else values
        recipe = self._recipe(function, values, result)
        return self._graph.with_recipe(result, recipe) if recipe else result

    def _exactly(self, call: Recipe, operands: Sequence[Number]) -> Number | None:
        """None where the ordinary operation will do."""
        function, decider = call.function, Decider(self._graph, call)
        given = [*map(Operand, operands, call.operands)]
        if (
            function in _ROUNDINGS
            and (whole := decider.rounded_ratio(function, *given)) is not None
        ):
            return whole
        decides = function in (*_COMPARISONS, *_ROUNDINGS)
        jumps = function in (operator.floordiv, operator.mod)
        if call.source and (decides or function in _COSTLY or call.source.size == 2):
            return self._looked_up(call)
        if function in _COMPARISONS:
            return _exact_comparisons(decider)[function](self._graph, *given)
        if decides:
            return self._rounded_exactly(function, decider, operands[0])
        return self._divided(call, decider, *given) if jumps else None

    def _looked_up(self, call: Recipe) -> Number:
        g, cases = self._graph, call.cases
        assert cases is not None
        is_defined = cases.looked_up(g, lambda value: int(value is not None))
        g.require(is_defined, "this has no value, as for a division by zero or a negative root")
        spare = next((value for value in cases.values.flat if value is not None), 0)
        return cases.looked_up(g, lambda value: number(spare if value is None else value))

    def _rounded_exactly(self, function: Any, decider: Decider, x: Number) -> Number:
        g, apply = self._graph, self.apply

        def floor(value: Any) -> Number:
            return decider.floor(Operand(number(value), self._operand(value)))

        def ceiling(value: Any) -> Number:
            return g.subtract(0, floor(apply(operator.neg, value)))

        if function is round:  # the two differ only at a tie, which goes to the even one
            x = apply(float, x)
            up, down = floor(apply(operator.add, x, 0.5)), ceiling(apply(operator.sub, x, 0.5))
            return g.select(integers.and_(g, up, 1), down, up)
        if function in (int, math.trunc):
            size = floor(apply(abs, x))
            return g.select(g.less(x, 0), g.subtract(0, size), size)
        return ceiling(x) if function is math.ceil else floor(x)

    def _divided(self, call: Recipe, decider: Decider, a: Operand, b: Operand) -> Number | None:
        """`//` and `%`, which jump where the quotient is whole."""
        g, divisor = self._graph, None if isinstance(b.number, Node) else b.number
        if call.function is operator.mod and divisor is not None and divisor > 0:
            is_exact = recipes.grid_after(operator.mod, call.operands, divisor) is not None
            if is_exact or not (recipes.as_fraction(divisor) or call.cases):  # such as an angle
                return None
        times = decider.floor_divide(a, b)
        if call.function is operator.floordiv:
            return reals.as_real(g, times)
        low, high = g.bounds(b.number)
        rest = g.subtract(a.number, reals.multiply(g, b.number, times))
        return g.clamp(rest, min(low, 0.0), max(high, 0.0))

    def _recipe(self, function: Any, values: Sequence[Any], result: Any = None) -> Recipe | None:
        """None if a value comes from a real field or a draw. Equal calls share one."""
        operands = tuple(map(self._operand, values))
        if any(operand is None or is_infinite(operand) for operand in operands):
            return None
        size = math.inf if result is None else max(map(abs, extent(result)))
        key = (function, operands, *map(type, operands), size)
        if key not in self._recipes:
            is_link = _is_link(function, values, result)
            self._recipes[key] = recipes.of_call(function, operands, size, is_link)
        return self._recipes[key]

    def _operand(self, value: Any) -> Any:
        x = self._known(value)
        if not isinstance(x, Node):
            return numpy_scalars.constant(value, x)
        if x.real:
            return x.recipe
        if isinstance(value, NumpyScalar):
            return self._recipe(np.int64, [x], x)
        if _is_one_of_two(x):
            return self._recipe(recipes.pick, _as_pick(x), x)
        is_small = x.high - x.low < recipes.TABLE_CASES
        return Leaf(x, *(extent(x) if is_small else self._graph.bounds(x)))


def _exact_comparisons(decider: Decider) -> dict[Any, Build]:
    return _comparisons(
        lambda _, a, b: decider.less(a, b),
        lambda g, a, b: g.negation(g.either(decider.less(a, b), decider.less(b, a))),
    )


def _is_one_of_two(x: Number) -> bool:
    return is_op(x, "select") and not any(isinstance(arg, Node) for arg in x.args[1:])


def _as_pick(select: Node) -> list[Number]:
    condition, when_true, when_false = select.args
    return [condition, when_false, when_true]


def _is_link(function: Any, values: Sequence[Any], result: Number) -> bool:
    """Whether a result has its operands' source.

    That decides which reals are looked up, and so the last bits of an env's seeded episodes.
    """
    if function is recipes.pick:
        return _is_one_of_two(result)
    converts = function in (float, math.fabs, math.radians, math.degrees)
    return function is not recipes.total and not (converts and not is_real(number(values[0])))


def _folded(function: Any, operands: Sequence[Any]) -> Any:
    """CPython's own result, but never an integer that would take it long to compute."""
    a, b = operands[0], operands[-1]
    if isinstance(a, int) and isinstance(b, int):
        growth = {operator.mul: b.bit_length(), operator.lshift: b}
        growth[operator.pow] = max(a.bit_length() - 1, 0) * b
        if a and a.bit_length() + growth.get(function, 0) > _MOST_CONSTANT_BITS:
            raise Refusal(f"this number has over {_MOST_CONSTANT_BITS:,} bits. Make it smaller.")
    with np.errstate(all="raise", under="ignore"):
        return function(*operands)
