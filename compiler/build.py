"""Builds netlist nodes, folding constants and making each node as narrow as its values allow."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from fpga_gym_compiler.evaluate import evaluate_node
from fpga_gym_compiler.netlist import Node, Op, Signal, concat, constant, mask, repeat


def _make(op: Op, width: int, *args: Signal) -> Signal:
    node = Node(op, width, args)
    values = [arg.value for arg in args if arg.value is not None]
    return constant(evaluate_node(node, values), width) if len(values) == len(args) else node.output


def invert(a: Signal) -> Signal:
    return _make(Op.NOT, a.width, a)


def bitwise(op: Op, a: Signal, b: Signal) -> Signal:
    """AND, OR or XOR of two equally wide signals."""
    wiring = _as_wiring(op, a, b)
    if wiring is not None:
        return wiring
    x, y, signed = _narrowest(a, b)
    return _make(op, x.width, x, y).resized(a.width, signed=signed)


def _as_wiring(op: Op, a: Signal, b: Signal) -> Signal | None:
    """The result, if constants decide it everywhere, as where two shifts make a rotation."""
    cuts = sorted({0, *accumulate(r.width for r in a.runs), *accumulate(r.width for r in b.runs)})
    parts = []
    for low, high in pairwise(cuts):
        x, y = a[low:high], b[low:high]
        x, y = (y, x) if x.value is not None else (x, y)
        neutral = mask(x.width) if op is Op.AND else 0
        if x.value is not None:
            parts.append(_make(op, x.width, x, y))
        elif y.value == neutral:
            parts.append(x)
        elif y.value == neutral ^ mask(x.width) and op is not Op.XOR:
            parts.append(y)
        else:
            return None
    return concat(*parts)


def mux(select: Signal, if_true: Signal, if_false: Signal) -> Signal:
    if select.value is not None or if_true == if_false:
        return if_true if select.value else if_false
    a, b, signed = _narrowest(if_true, if_false)
    return _make(Op.MUX, a.width, select, a, b).resized(if_true.width, signed=signed)


def add(a: Signal, b: Signal) -> Signal:
    """The wrapping sum of two equally wide signals."""
    if a.value == 0 or b.value == 0:
        return b if a.value == 0 else a
    x, y, signed = _narrowest(a, b, spare=1)
    return _make(Op.ADD, x.width, x, y).resized(a.width, signed=signed)


def subtract(a: Signal, b: Signal) -> Signal:
    if b.value == 0:
        return a
    x, y, _ = _narrowest(a, b, spare=1)
    return _make(Op.SUB, x.width, x, y).resized(a.width, signed=True)


def negate_if(condition: Signal, a: Signal) -> Signal:
    return mux(condition, subtract(constant(0, a.width), a), a)


def multiply(a: Signal, b: Signal) -> Signal:
    """The wrapping product of two equally wide signals."""
    if a.value == 0 or b.value == 0:
        return constant(0, a.width)
    signed = not (a[-1].value == 0 and b[-1].value == 0)
    x, y = a.trimmed(signed=signed), b.trimmed(signed=signed)
    product = _make(Op.SMUL if signed else Op.UMUL, min(a.width, x.width + y.width), x, y)
    return product.resized(a.width, signed=signed)


def divide(a: Signal, b: Signal) -> Signal:
    """The unsigned quotient, as wide as `a`; 0 if `b` is 0."""
    x, y = a.trimmed(signed=False), b.trimmed(signed=False)
    if y.value:
        return _divide_by_constant(x, y.value).resized(a.width)
    return _make(Op.DIV, x.width, x, y).resized(a.width)


def _divide_by_constant(a: Signal, divisor: int) -> Signal:
    """Multiplies by a reciprocal that is rounded up by too little to change any quotient."""
    shift = a.width + (divisor - 1).bit_length()
    reciprocal, width = -(-(1 << shift) // divisor), shift + a.width
    return multiply(a.resized(width), constant(reciprocal, width))[shift:]


def long_division(a: Signal, b: Signal) -> Signal:
    """What DIV computes, as one subtraction for each bit of the quotient."""
    width = b.width + 2
    remainder, quotient = Signal(), []
    for position in reversed(range(a.width)):
        remainder = concat(a[position], remainder)
        difference = subtract(remainder.resized(width), b.resized(width))
        quotient.append(invert(difference[-1]))
        kept = min(remainder.width, b.width)
        remainder = mux(difference[-1], remainder[:kept], difference[:kept])
    return mux(any_set(b), concat(*reversed(quotient)), constant(0, a.width))


def equal(a: Signal, b: Signal) -> Signal:
    x, y, _ = _narrowest(a, b)
    return _make(Op.EQ, 1, x, y)


def less(a: Signal, b: Signal, *, signed: bool) -> Signal:
    if signed and b.value == 0:
        return a[-1]
    x, y, sign_extended = _narrowest(a, b)
    # Sign extension keeps both orders; zero extension makes the signed order the unsigned one.
    narrowed_unsigned = x.width < a.width and not sign_extended
    return _make(Op.SLT if signed and not narrowed_unsigned else Op.ULT, 1, x, y)


def any_set(a: Signal) -> Signal:
    a = a.trimmed(signed=False)
    return a if a.width == 1 else invert(equal(a, constant(0, a.width)))


def parity(a: Signal) -> Signal:
    while a.width > 1:
        half = (a.width + 1) // 2
        a = bitwise(Op.XOR, a[:half], a[half:].resized(half))
    return a


def shift_left(a: Signal, places: Signal, width: int) -> Signal:
    if places.value is not None:
        return concat(constant(0, min(places.value, width)), a).resized(width)
    a, places = a.trimmed(signed=False)[:width], places.trimmed(signed=False)
    reach = min(width, a.width + mask(min(places.width, 32)))
    return _make(Op.SHL, reach, a, places).resized(width)


def shift_right(a: Signal, places: Signal, width: int, *, signed: bool = False) -> Signal:
    if signed and a[-1].value != 0:
        # Inverting before and after turns the zeros that come in into ones.
        flipped = shift_right(bitwise(Op.XOR, a, repeat(a[-1], a.width)), places, width)
        return bitwise(Op.XOR, flipped, repeat(a[-1], width))
    if places.value is not None:
        return a[places.value :].resized(width)
    a, places = a.trimmed(signed=False), places.trimmed(signed=False)
    return _make(Op.SHR, min(width, a.width), a, places).resized(width)


def choose(index: Signal, choices: Sequence[Signal]) -> Signal:
    """`choices[index]`, out of `2 ** index.width` choices."""
    if len(choices) == 1:
        return choices[0]
    half = len(choices) // 2
    if index[-1].value is not None:
        return choose(index[:-1], choices[half:] if index[-1].value else choices[:half])
    values = tuple(choice.value for choice in choices if choice.value is not None)
    if len(values) == len(choices) > 4 and len(set(values)) > 1:
        return _table(index, values, choices[0].width)
    return mux(index[-1], choose(index[:-1], choices[half:]), choose(index[:-1], choices[:half]))


def _table(index: Signal, values: tuple[int, ...], width: int) -> Signal:
    unsigned_width = max(values).bit_length()
    signed_width = max(constant(v, width).trimmed(signed=True).width for v in values)
    needed = min(unsigned_width, signed_width)
    node = Node(Op.TABLE, needed, (index,), table=tuple(v & mask(needed) for v in values))
    return node.output.resized(width, signed=signed_width < unsigned_width)


def _narrowest(a: Signal, b: Signal, spare: int = 0) -> tuple[Signal, Signal, bool]:
    """Both without the extension that they share but for `spare` bits, and if it was signed."""
    unsigned = max(a.trimmed(signed=False).width, b.trimmed(signed=False).width)
    signed = max(a.trimmed(signed=True).width, b.trimmed(signed=True).width)
    width = min(unsigned, signed) + spare
    return a[:width], b[:width], signed < unsigned
