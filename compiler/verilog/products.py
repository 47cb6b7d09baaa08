"""Products as sums of tiles, each either one DSP block or a few shifted rows added in LUTs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from fpga_gym_compiler import build
from fpga_gym_compiler.netlist import Node, Op, Signal, concat, constant, mask, to_signed

# A DSP block is worth this many bits of adder. An XC7A200T has 182 LUTs for each of its blocks.
_DSP_COST = 100
# What a row costs beyond its own bits, as its carry runs on through the rest of the sum.
_ROW_COST = 8


class _Factor(NamedTuple):
    """Bits `low` and up of an operand: all that the choice of tiles depends on."""

    low: int
    width: int
    signed: bool
    value: int | None
    operand: int  # which of the two

    @property
    def digits(self) -> int:
        return self.width if self.value is None else len(_signed_digits(self.value))

    @property
    def port_width(self) -> int:
        return self.width + (not self.signed)

    def split(self, at: int) -> tuple["_Factor", "_Factor"]:
        below, above = (None, None) if self.value is None else divmod(self.value, 1 << at)[::-1]
        return (
            self._replace(width=at, signed=False, value=below),
            self._replace(low=self.low + at, width=self.width - at, value=above),
        )


class _Tile(NamedTuple):
    """`a * b`, in a DSP block or else as a row of `a` for each digit of `b`."""

    a: _Factor
    b: _Factor
    in_dsp: bool
    cost: int


def product(a: Signal, b: Signal, width: int, *, signed: bool, ports: tuple[int, int]) -> Signal:
    """The low `width` bits of `a * b`, on DSP blocks whose signed operands are `ports` wide."""
    added: list[Signal] = []
    subtracted: list[Signal] = []
    for tile in _tiles(_factor(a, signed, 0), _factor(b, signed, 1), width, ports):
        x, y = (_as_signed((a, b)[factor.operand], factor) for factor in (tile.a, tile.b))
        shift = tile.a.low + tile.b.low
        if tile.in_dsp:
            x, y = sorted((x[: width - shift], y[: width - shift]), key=lambda s: -s.width)
            block = Node(Op.SMUL, min(x.width + y.width, width - shift), (x, y))
            added.append(_placed(block.output, shift, width))
        else:
            for position, negative, row in _rows(x, y):
                (subtracted if negative else added).append(_placed(row, shift + position, width))
    return _combine(_total(added, width), _total(subtracted, width), subtract=True)


def _factor(operand: Signal, signed: bool, which: int) -> _Factor:
    """An operand without its low zeros, and unsigned if it is never negative."""
    signed = signed and operand[-1].value != 0
    low = _low_zeros(operand)
    bits = operand.trimmed(signed=signed)[low:]
    value = to_signed(bits.value, bits.width) if signed and bits.value else bits.value
    return _Factor(low, bits.width, signed, value, which)


def _as_signed(whole: Signal, factor: _Factor) -> Signal:
    return whole[factor.low : factor.low + factor.width].resized(factor.port_width)


@lru_cache(maxsize=1 << 16)
def _tiles(a: _Factor, b: _Factor, width: int, ports: tuple[int, int]) -> tuple[_Tile, ...]:
    """The cheapest cover of a product that straight cuts can make."""
    reach = width - a.low - b.low
    if reach <= 0 or 0 in (a.value, b.value):
        return ()
    a, b = (factor.split(reach)[0] if factor.width > reach else factor for factor in (a, b))
    covers: list[tuple[_Tile, ...]] = [
        (_Tile(x, y, False, y.digits * (x.width + _ROW_COST)),) for x, y in ((a, b), (b, a))
    ]
    narrow, wide = sorted(min(factor.port_width, reach) for factor in (a, b))
    if wide <= ports[0] and narrow <= ports[1]:
        covers.append((_Tile(a, b, True, _DSP_COST + min(wide + narrow, reach)),))
    else:
        for pairs in _cuts(a, b, ports):
            covers.append(tuple(tile for x, y in pairs for tile in _tiles(x, y, width, ports)))
    return min(covers, key=lambda cover: sum(tile.cost for tile in cover))


def _cuts(
    a: _Factor, b: _Factor, ports: tuple[int, int]
) -> Iterator[list[tuple[_Factor, _Factor]]]:
    """The ways worth trying to make two products of one: those that fill a port on one side."""

    def places(factor: _Factor) -> list[int]:
        if max(a.width, b.width) > 3 * ports[0]:  # too many to try: halve the longer factor
            limb = ports[1] - 1
            return (
                [factor.width // 2 // limb * limb] if factor.width >= max(a.width, b.width) else []
            )
        fills = {at for port in ports for at in (port - 1, factor.port_width - port)}
        return sorted(at for at in fills if 0 < at < factor.width)

    yield from ([(part, b) for part in a.split(at)] for at in places(a))
    yield from ([(a, part) for part in b.split(at)] for at in places(b))


def _signed_digits(value: int) -> list[tuple[int, bool]]:
    """The fewest powers of two that make `value`: each one's position, and if it is subtracted."""
    digits = []
    while value:
        position = (value & -value).bit_length() - 1
        negative = value >> position & 3 == 3
        digits.append((position, negative))
        value += 1 << position if negative else -1 << position
    return digits


def _rows(x: Signal, y: Signal) -> Iterator[tuple[int, bool, Signal]]:
    """Long multiplication of signed numbers: each row's position, sign and value."""
    if y.value is not None:
        yield from ((*digit, x) for digit in _signed_digits(to_signed(y.value, y.width)))
        return
    for position in range(y.width):
        yield position, position == y.width - 1, build.mux(y[position], x, constant(0, x.width))


def _placed(term: Signal, shift: int, width: int) -> Signal:
    return concat(constant(0, shift), term).resized(width, signed=True)


def _low_zeros(signal: Signal) -> int:
    first = Signal(signal.runs[:1])
    if first.value is None:
        return 0
    return (~first.value & first.value - 1 & mask(first.width)).bit_length()


def _total(terms: Sequence[Signal], width: int) -> Signal:
    """A balanced tree of adders, with neighbours paired so that each is short."""
    terms = sorted((term for term in terms if term.value != 0), key=_low_zeros)
    if len(terms) <= 1:
        return terms[0] if terms else constant(0, width)
    half = len(terms) // 2
    return _combine(_total(terms[:half], width), _total(terms[half:], width), subtract=False)


def _combine(a: Signal, b: Signal, *, subtract: bool) -> Signal:
    """`a + b` or `a - b`, with no adder beneath the lowest bit of `b`."""
    skip = _low_zeros(b)
    return concat(a[:skip], (build.subtract if subtract else build.add)(a[skip:], b[skip:]))
