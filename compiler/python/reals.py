"""The operations that only reals have. Their formats come later, in `formats`."""

import math
from collections.abc import Callable
from typing import Any

from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, is_op, is_real

LARGEST = 2.0**15
"""Where an `exp`, or a quotient whose divisor may be near 0, saturates."""

_NEAR_ZERO = 2.0**-24
_SMALLEST = 2.0**-64


def from_bits(g: Graph, bits: Number, frac: int, error: float = 0.0) -> Number:
    """The real number `bits / 2**frac`, which may be off by `error`."""
    low, high = (math.ldexp(bound, -frac) for bound in g.bounds(bits))
    return g.make("fixed", bits, low=low, high=high, real=True, of=(frac, error))


def to_bits(g: Graph, x: Number, frac: int) -> Number:
    """The whole number nearest to `x * 2**frac`."""
    if not is_real(x):
        return g.multiply(x, 2**frac)
    low, high = (round(math.ldexp(bound, frac)) for bound in g.bounds(x))
    return g.make("bits", x, low=low, high=high, real=False, of=(frac,))


def as_real(g: Graph, x: Number) -> Number:
    return x if is_real(x) else from_bits(g, x, 0)


def _factored(x: Number) -> tuple[Number, float]:
    """A number as a product of something and a constant."""
    if not isinstance(x, Node):
        return 1, x
    if is_op(x, "mul") and x.real and not isinstance(x.args[1], Node):
        return x.args[0], x.args[1]
    return x, 1


def multiply(g: Graph, a: Number, b: Number) -> Number:
    """Constants move outwards, where they meet and take one multiplier between them."""
    (a, a_factor), (b, b_factor) = _factored(a), _factored(b)
    return _scaled(g, g.multiply(a, b), a_factor * b_factor)


def _scaled(g: Graph, x: Number, factor: float) -> Number:
    if factor == 1 or not isinstance(x, Node):
        return as_real(g, x) if factor == 1 else float(x * factor)
    if x.op == "mul" or not _absorbs(x):
        x, inner = _factored(x)
        return g.multiply(x, float(inner * factor))
    if x.op == "select":
        return g.select(x.args[0], x.args[1] * factor, x.args[2] * factor)
    a, b = (_scaled(g, arg, factor) for arg in x.args)
    return g.add(a, b) if x.op == "add" else g.subtract(a, b)


def _absorbs(x: Number) -> bool:
    """Whether it can be scaled with no further multiplier."""
    if not isinstance(x, Node):
        return True
    if x.op == "select":
        return not any(isinstance(arg, Node) for arg in x.args[1:])
    return all(map(_absorbs, x.args)) if x.op in ("add", "sub") else _factored(x)[1] != 1


def require_divisor(g: Graph, b: Number) -> None:
    low, high = g.bounds(b)
    if low <= 0 <= high:
        is_zero = _probe(g, "zero", b) if isinstance(b, Node) and b.real else g.equal(b, 0)
        g.require(g.negation(is_zero), "ZeroDivisionError: division by zero")


def _require_sign(g: Graph, x: Number, wrong: str, why: str) -> None:
    """A real that is within its rounding error of being allowed is let through."""
    least = 0 if wrong == "negative" else _SMALLEST
    if g.bounds(x)[0] < least:
        is_exact = not (isinstance(x, Node) and x.real)
        fails = g.less(x, math.ceil(least)) if is_exact else _probe(g, wrong, x)
        g.require(g.negation(fails), f"ValueError: {why}")


def require_unsaturated(g: Graph, x: Number, why: str) -> None:
    if isinstance(x, Node):
        g.require(g.negation(_probe(g, "saturated", x)), why, x)


def _probe(g: Graph, question: str, x: Node) -> Number:
    """A question about a real's bits, which `formats` answers."""
    return g.make("probe", x, low=0, high=1, real=False, of=(question,))


def divide(g: Graph, a: Number, b: Number) -> Number:
    require_divisor(g, b)
    if not isinstance(b, Node):
        return multiply(g, a, 1 / (b or 1))
    (a_low, a_high), (b_low, b_high) = g.bounds(a), g.bounds(b)
    most = max(LARGEST, -a_low, a_high)
    divisors = [b_low or _SMALLEST, b_high or -_SMALLEST]
    divisors += [-_SMALLEST, _SMALLEST] if b_low < 0 < b_high else []
    corners = [x / y for x in (a_low, a_high) for y in divisors]
    nearest = max(b_low, -b_high, 0)
    saturates = nearest < _NEAR_ZERO and b.real and max(map(abs, corners)) > most
    if nearest < _NEAR_ZERO:
        corners, nearest = [min(max(corner, -most), most) for corner in corners], 0
    result = g.make("quotient", a, b, low=min(corners), high=max(corners), real=True, of=(nearest,))
    if saturates:
        why = f"this quotient is beyond ±{most:,.0f}. Bound its divisor, as in a / max(b, 0.001)"
        require_unsaturated(g, result, why)
    return result


def floor(g: Graph, x: Number, exactly: tuple[Any, ...] = ()) -> Number:
    """`exactly` is as for `Graph.less`."""
    low, high = map(math.floor, g.bounds(x))
    return g.make("floor", x, low=low, high=high, real=False, of=exactly) if is_real(x) else x


def modulo(g: Graph, a: Number, b: Number) -> Number:
    if not isinstance(b, Node) and b > 0:
        return g.make("modulo", a, float(b), low=0.0, high=math.nextafter(b, 0), real=True)
    return g.subtract(a, multiply(g, b, floor(g, divide(g, a, b))))


def _rising(g: Graph, op: str, x: Number, function: Callable[[float], float]) -> Number:
    low, high = g.bounds(x)
    return g.make(op, x, low=function(low), high=function(high), real=True, of=(low, high))


def sqrt(g: Graph, x: Number) -> Number:
    _require_sign(g, x, "negative", "a square root, an arcsine or the like has no real value")
    return _rising(g, "sqrt", x, lambda bound: math.sqrt(max(bound, 0)))


def exp(g: Graph, x: Number) -> Number:
    result = _rising(g, "exp", x, lambda bound: math.exp(min(bound, math.log(LARGEST))))
    why = f"this exponential or power is over {LARGEST:,.0f}. Bound its argument with min()"
    g.require(int(g.bounds(x)[0] <= math.log(LARGEST)), why)
    if g.bounds(x)[1] > math.log(LARGEST):
        require_unsaturated(g, result, why)
    return result


def log(g: Graph, x: Number) -> Number:
    _require_sign(g, x, "not positive", "a logarithm needs a positive number")
    return _log(g, x)


def _log(g: Graph, x: Number) -> Number:
    return _rising(g, "log", x, lambda bound: math.log(max(bound, _SMALLEST)))


def tanh(g: Graph, x: Number) -> Number:
    return _rising(g, "tanh", x, math.tanh)


def atan2(g: Graph, y: Number, x: Number) -> Number:
    nearest = math.hypot(*(max(low, -high, 0) for low, high in map(g.bounds, (y, x))))
    return g.make("atan2", y, x, low=-math.pi, high=math.pi, real=True, of=(nearest,))


def wave(g: Graph, op: str, x: Number) -> Number:
    """`op` is "sin" or "cos"."""
    low, high = wave_range(op, *g.bounds(x))
    return g.make(op, multiply(g, x, 1 / math.tau), low=low, high=high, real=True)


def wave_range(op: str, low: float, high: float) -> tuple[float, float]:
    """Of "sin" or "cos", between two angles."""
    function, crest = (math.sin, math.pi / 2) if op == "sin" else (math.cos, 0)

    def passes(angle: float) -> bool:
        return math.ceil((low - angle) / math.tau) <= (high - angle) / math.tau

    ends = function(low), function(high)
    return -1 if passes(crest + math.pi) else min(ends), 1 if passes(crest) else max(ends)


def power(g: Graph, base: Number, exponent: Number) -> Number:
    """For an exponent that is no constant multiple of a half."""
    if not isinstance(base, Node) and base <= 0:
        raise Refusal("a power with such an exponent needs a positive base. Use an `if` instead.")
    _require_sign(g, base, "negative", "a negative number has no such power")
    logarithm = _log(g, base) if isinstance(base, Node) else math.log(base)
    return exp(g, multiply(g, logarithm, exponent))
