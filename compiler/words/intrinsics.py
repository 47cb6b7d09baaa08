"""Library modules that processors have instructions for. Each is tested equal to its Verilog.

A lowering takes the module's inputs in alphabetical order, and its parameters, local ones
too, by name.
"""

import math
from collections.abc import Callable

from fpga_gym_compiler.netlist import Signal, concat, mask
from fpga_gym_compiler.words.gather import Fill, Gatherer
from fpga_gym_core import DesignError


def _to_float(gather: Gatherer, value: Signal, *, BITS: int, FRAC: int, **_: int) -> Signal:
    if not (2 <= BITS <= 53 and 0 <= FRAC <= 64):
        raise DesignError(f"to_float takes 2 to 53 BITS and 0 to 64 FRAC, not {BITS} and {FRAC}")
    value = value.trimmed(signed=True)
    if 32 < value.width <= 49:
        op = "halves_to_float"
        parts = [gather.word(value[:24], Fill.ZERO), gather.word(value[24:], Fill.SIGN)]
    else:
        op = "to_float" if value.width <= 32 else "wide_to_float"
        parts = gather.split(value, Fill.SIGN)
    return gather.signal(gather.words.make(op, *parts, of=(FRAC,)), 32)


def _fixed_div(
    gather: Gatherer, a: Signal, b: Signal, *, BITS: int, SHIFT: int, **_: int
) -> Signal:
    if not (2 <= BITS <= 32 and 0 <= SHIFT < BITS):
        raise DesignError(
            f"fixed_div takes 2 to 32 BITS and a SHIFT below BITS, not {BITS} and {SHIFT}"
        )
    top, bottom = (gather.word(x, Fill.SIGN) for x in (a, b))
    most, dividend = 2 ** (BITS - 1) - 1, max(-top.low, top.high) << SHIFT
    op, of = "fixed_div", [SHIFT, BITS]
    if bottom.low > 0 and dividend < 2**53 and dividend // bottom.low <= most:  # no corner cases
        op, of, most = "scaled_divide", [SHIFT], dividend // bottom.low
    return gather.signal(gather.words.make(op, top, bottom, of=(*of,), low=-most, high=most), 32)


def _short_root(gather: Gatherer, value: Signal, *, BITS: int, **_: int) -> Signal:
    value = value.trimmed(signed=False)
    most = math.isqrt(mask(value.width))
    parts = gather.split(value.resized(128), Fill.ZERO)
    if value.width <= 52:
        root = [gather.words.make("sqrt", *parts[:2], low=0, high=most)]
    else:
        root = [
            gather.words.make("wide_sqrt", *parts, of=(start,), low=0, high=most >> start)
            for start in (0, 32)
        ]
    return concat(*(gather.signal(word, 32) for word in root)).resized((BITS + 1) // 2)


INTRINSICS: dict[str, Callable[..., Signal]] = {
    "fixed_div": _fixed_div,
    "fpga_gym_short_root": _short_root,
    "to_float": _to_float,
}
