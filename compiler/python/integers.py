"""The operations that only integers have, with Python's meaning: nothing wraps.

What merely moves bits becomes a "slice" or a "concat", which cost nothing and cancel each other.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fpga_gym_compiler.python.graph import (
    MAX_BITS,
    Graph,
    Node,
    Number,
    extent,
    folded,
    is_bit,
    is_op,
    width,
    width_for,
)

_FEW_WRAPS = 2  # up to this many, comparing and subtracting beats dividing


class Span(NamedTuple):
    """A number that is not negative, in `bits` bits from `start` up."""

    value: Number
    start: int
    bits: int


def ones(bits: int) -> int:
    return (1 << bits) - 1


def window(x: Number) -> tuple[Number, int]:
    """What a number is a slice of, and where in that it starts."""
    return (x.args[0], x.of[0]) if is_op(x, "slice") else (x, 0)


def part(g: Graph, x: Number, start: int, low: int, high: int) -> Number:
    """The bits of `x` from `start` up, as many as a number from `low` to `high` has."""
    bits = width_for(low, high)
    if not isinstance(x, Node):
        value = x >> start & ones(bits)
        return value - (value >> bits - 1 << bits) if low < 0 else value
    if x.low >= 0 and start + bits > width(x):
        low, high = 0, min(high, x.high >> start)
        bits = width_for(low, high)
    if start == 0 and low <= x.low and x.high <= high:
        return x
    if start + bits > width(x) and low != high:
        return g.make("wrap", shift_right(g, x, start), low=low, high=high)
    for span in spans(x) if x.op == "concat" else ():
        if span.start <= start and start + bits <= span.start + span.bits:
            return part(g, span.value, start - span.start, low, high)
    if x.op == "concat" and not any(_overlap(span, Span(x, start, bits)) for span in spans(x)):
        return 0
    whole, offset = window(x)
    return g.make("slice", whole, low=low, high=high, of=(offset + start,))


def wrapped(g: Graph, x: Number, bits: int) -> Number:
    """The lowest bits, as an unsigned number."""
    return part(g, x, 0, 0, ones(bits))


def spans(x: Number) -> list[Span]:
    """Where a number that is not negative may have ones."""
    if is_op(x, "concat"):
        return [Span(value, *where) for value, where in zip(x.args, x.of, strict=True)]
    if isinstance(x, Node):
        return [Span(x, 0, width(x))]
    start = (x & -x).bit_length() - 1
    return [Span(x >> start, start, x.bit_length() - start)] if x else []


def joined(g: Graph, pieces: Iterable[Span]) -> Number:
    """The number that has those spans, which must not overlap, and zeros elsewhere."""
    groups: list[list[Span]] = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if groups and _continues(groups[-1][-1], piece):
            groups[-1].append(piece)
        elif piece.value != 0:
            groups.append([piece])
    runs = [_as_one(g, group) for group in groups]
    if len(runs) == 1 and runs[0].start == 0:
        return wrapped(g, runs[0].value, runs[0].bits)
    low = sum(max(g.bounds(run.value)[0], 0) << run.start for run in runs)
    high = sum(min(g.bounds(run.value)[1], ones(run.bits)) << run.start for run in runs)
    where = tuple(run[1:] for run in runs)
    return g.make("concat", *(run.value for run in runs), low=low, high=high, of=where)


def _continues(last: Span, piece: Span) -> bool:
    """Whether both are constants, or they were cut apart."""
    if not isinstance(last.value, Node):
        return not isinstance(piece.value, Node) and piece.value != 0
    whole, offset = window(last.value)
    touching = piece.start - last.start == last.bits == width(last.value)
    is_next = window(piece.value) == (whole, offset + last.bits)
    return touching and is_next and piece.bits == width(piece.value)


def _as_one(g: Graph, group: Sequence[Span]) -> Span:
    first, last = group[0], group[-1]
    bits = last.start + last.bits - first.start
    if not isinstance(first.value, Node):
        value = sum(piece.value << piece.start - first.start for piece in group)
    else:
        value = first.value if first is last else part(g, *window(first.value), 0, ones(bits))
    return Span(value, first.start, bits)


def packed(g: Graph, values: Sequence[Number], bits: int) -> Number:
    """The values side by side, the first lowest."""
    return joined(g, (Span(value, i * bits, bits) for i, value in enumerate(values)))


def _overlap(a: Span, b: Span) -> bool:
    return a.start < b.start + b.bits and b.start < a.start + a.bits


def _apart(g: Graph, a: Number, b: Number) -> Number | None:
    """Their sum, if they have no ones in common: then it is only wiring."""
    if not (is_op(a, "concat") or is_op(b, "concat")) or min(extent(a)[0], extent(b)[0]) < 0:
        return None
    of_a, of_b = (sum(ones(span.bits) << span.start for span in spans(x)) for x in (a, b))
    return None if of_a & of_b else joined(g, spans(a) + spans(b))


def add(g: Graph, a: Number, b: Number) -> Number:
    return _apart(g, a, b) or g.add(a, b)


def multiply(g: Graph, a: Number, b: Number) -> Number:
    a, b = (a, b) if isinstance(a, Node) else (b, a)
    return shift_left(g, a, b.bit_length() - 1) if _is_power(b) else g.multiply(a, b)


def _is_power(x: Number) -> bool:
    return not isinstance(x, Node) and x > 0 and x & x - 1 == 0


def shift_left(g: Graph, a: Number, places: Number) -> Number:
    low, high = g.bounds(a)
    least, most = (min(max(bound, 0), MAX_BITS + 1) for bound in g.bounds(places))
    if most == 0:
        return a
    if least == most and extent(a)[0] >= 0:
        return joined(g, (span._replace(start=span.start + most) for span in spans(a)))
    corners = [x << n for x in (low, high) for n in (least, most)]
    return g.make("shl", a, places, low=min(corners), high=max(corners))


def shift_right(g: Graph, a: Number, places: Number) -> Number:
    least, most = (max(bound, 0) for bound in g.bounds(places))
    corners = [x >> n for x in g.bounds(a) for n in (least, most)]
    low, high = min(corners), max(corners)
    if most == 0 or low == high:
        return low if low == high else a
    if least == most:
        return part(g, a, min(most, width(a) - 1), low, high)
    return g.make("shr", a, places, low=low, high=high)


def and_(g: Graph, a: Number, b: Number) -> Number:
    a, b = (a, b) if isinstance(a, Node) else (b, a)
    if is_bit(a) and is_bit(b):
        return g.both(a, b)
    if not isinstance(b, Node):
        if b == -1 or not isinstance(a, Node):
            return a if b == -1 else a & b
        if _is_power(b + 1):
            return wrapped(g, a, b.bit_length()) if b else 0
    highs = [high for low, high in map(g.bounds, (a, b)) if low >= 0]
    low, high = (0, min(highs)) if highs else _hull(g, a, b)
    return g.make("and", a, b, low=low, high=high)


def or_(g: Graph, a: Number, b: Number) -> Number:
    return g.either(a, b) if is_bit(a) and is_bit(b) else _setting(g, "or", a, b)


def xor(g: Graph, a: Number, b: Number) -> Number:
    return g.negation(a) if is_bit(a) and b == 1 else _setting(g, "xor", a, b)


def _setting(g: Graph, op: str, a: Number, b: Number) -> Number:
    a, b = (a, b) if isinstance(a, Node) else (b, a)
    if not isinstance(a, Node):
        return a | b if op == "or" else a ^ b
    low, high = _hull(g, a, b)
    return a if b == 0 else _apart(g, a, b) or g.make(op, a, b, low=low, high=high)


def invert(g: Graph, a: Number) -> Number:
    low, high = g.bounds(a)
    return g.make("invert", a, low=~high, high=~low)


def _hull(g: Graph, a: Number, b: Number) -> tuple[int, int]:
    """No bitwise operation needs more bits than its wider operand."""
    (a_low, a_high), (b_low, b_high) = g.bounds(a), g.bounds(b)
    high = ones(max(a_high, b_high, ~a_low, ~b_low, 0).bit_length())
    return (0, min(high, a_high + b_high)) if min(a_low, b_low) >= 0 else (~high, high)


def floor_divide(g: Graph, a: Number, b: Number) -> Number:
    """Rounded down, as Python's is. If `b` is 0 the lane stops, so any result will do then."""
    if _is_power(b):
        return shift_right(g, a, b.bit_length() - 1)
    (a_low, a_high), (b_low, b_high) = g.bounds(a), g.bounds(b)
    if b_low < 0:
        backwards = g.less(b, 0)
        return floor_divide(g, g.select(backwards, g.subtract(0, a), a), g.magnitude(b))
    corners = [x // max(y, 1) for x in (a_low, a_high) for y in (b_low, b_high)]
    low, high = min(corners), max(corners)
    if a_low >= 0:
        return g.make("div", _unsigned(g, a), _unsigned(g, b), low=low, high=high)
    # For a negative a, a // b is ~(~a // b).
    sign = shift_right(g, a, width(a))
    upright = part(g, xor(g, a, sign), 0, 0, max(a_high, ~a_low))
    return part(g, xor(g, floor_divide(g, upright, b), sign), 0, low, high)


def _unsigned(g: Graph, x: Number) -> Number:
    return part(g, x, 0, *g.bounds(x))


def modulo(g: Graph, a: Number, b: Number) -> Number:
    if _is_power(b):
        return and_(g, a, b - 1)
    (a_low, a_high), (b_low, b_high) = g.bounds(a), g.bounds(b)
    if b_low == b_high > 0 and a_high // b_low - a_low // b_low <= _FEW_WRAPS:
        return _wrapped_round(g, a, b_low)
    rest = g.subtract(a, multiply(g, floor_divide(g, a, b), b))
    return part(g, rest, 0, min(b_low + 1, 0), max(b_high - 1, 0))


def _wrapped_round(g: Graph, a: Number, size: int) -> Number:
    first, last = (bound // size for bound in g.bounds(a))
    taken = last * size
    for turn in reversed(range(first, last)):
        taken = g.select(g.less(a, (turn + 1) * size), turn * size, taken)
    rest = g.subtract(a, taken)
    return rest if first == last else part(g, rest, 0, 0, size - 1)


def total(g: Graph, values: Sequence[Number]) -> Number:
    return folded(lambda a, b: add(g, a, b), values, 0)


def bit_count(g: Graph, x: Number) -> Number:
    x = _unsigned(g, g.magnitude(x))
    words = (part(g, x, start, 0, ones(32)) for start in range(0, width(x), 32))
    return total(g, [_word_count(g, word) for word in words])


def _word_count(g: Graph, word: Number) -> Number:
    """Adds neighbouring fields of 1, 2, 4 and more bits, all at once."""
    bits, field = width(word), 1
    while field < bits:
        evens = sum(ones(field) << start for start in range(0, bits, 2 * field))
        word = g.add(and_(g, word, evens), and_(g, shift_right(g, word, field), evens))
        field *= 2
    return part(g, word, 0, 0, bits)


def bit_length(g: Graph, x: Number) -> Number:
    x = _unsigned(g, g.magnitude(x))
    for step in range((width(x) - 1).bit_length()):
        x = or_(g, x, shift_right(g, x, 1 << step))
    return bit_count(g, x)


def library(
    g: Graph, module: str, parameters: dict[str, int], outputs: dict[str, int], **inputs: Number
) -> Number:
    """The outputs of a library module side by side, given the bits of each."""
    of = (module, tuple(parameters.items()), tuple(inputs), tuple(outputs.items()))
    return g.make("call", *inputs.values(), low=0, high=ones(sum(outputs.values())), of=of)
