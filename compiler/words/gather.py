"""Signals whose bits live in words, and the shifts and masks that bring bits together.

A lowered value is a `Signal` over handles, each of which stands for a word or for a 64-bit
product. So slicing stays free until an operation needs its operand in one word, and the slice
of a product turns into a single multiply-and-shift.
"""

from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

from fpga_gym_compiler.netlist import (
    Bits,
    Constant,
    Node,
    Op,
    Run,
    Signal,
    constant,
    mask,
    to_signed,
)
from fpga_gym_compiler.words.word import Word, Words


class Fill(Enum):
    """What a word holds above the bits of its value."""

    ANY = auto()
    ZERO = auto()
    SIGN = auto()


class Product(NamedTuple):
    a: Word
    b: Word
    signed: bool


class _Motion(NamedTuple):
    """Runs that move alike, as `word & 32'h5555_5555` leaves them, share one shift and one mask."""

    word: Word
    distance: int  # upwards


class Gatherer:
    def __init__(self) -> None:
        self.words = Words()
        self._handles: dict[Word | Product, Node] = {}
        self._sources: dict[Node, Word | Product] = {}

    def signal(self, source: Word | Product, width: int) -> Signal:
        """The low `width` bits of a word or product."""
        if isinstance(source, Word) and source.value is not None:
            return constant(source.value, width)
        if source not in self._handles:
            handle = Node(Op.INPUT, 32 if isinstance(source, Word) else 64)
            self._handles[source], self._sources[handle] = handle, source
        return Signal([Bits(self._handles[source], 0, width)])

    def word(self, signal: Signal, fill: Fill) -> Word:
        """A signal of up to 32 bits in one word."""
        words = self.words
        if signal.width == 32:
            fill = Fill.ANY
        if signal[-1].value is None and (core := signal.trimmed(signed=True)).width < signal.width:
            extended = self.word(core, Fill.SIGN)
            return self._masked(extended, signal.width) if fill is Fill.ZERO else extended
        parts, position = [], 0
        groups: dict[object, list[tuple[Run, int, Fill]]] = {}
        for run in signal.runs:
            above = fill if position + run.width == signal.width else Fill.ZERO
            motion = None if above is Fill.SIGN else self._motion(run, position)
            groups.setdefault(motion or position, []).append((run, position, above))
            position += run.width
        for key, group in groups.items():
            if isinstance(key, _Motion) and len(group) > 1:
                parts.append(self._moved(key, sum(mask(run.width) << at for run, at, _ in group)))
            else:
                parts.append(self._placed(*group[0]))
        return reduce(words.or_, parts)

    def split(self, signal: Signal, fill: Fill) -> list[Word]:
        """A signal of any width in words, least significant first."""
        return [self.word(signal[low : low + 32], fill) for low in range(0, signal.width, 32)]

    def pair(self, a: Signal, b: Signal, *, is_sum: bool = False) -> tuple[Word, Word]:
        """Two operands with any fill. Constants take the one likelier to spare a later cleanup."""
        if a.width == 1:
            return self.word(a, Fill.SIGN), self.word(b, Fill.SIGN)
        varying = [self.word(x, Fill.ANY) for x in (a, b) if x.value is None]
        signed = a.width > 8 if is_sum or not varying else False
        signed |= any(word.low < 0 for word in varying)
        x, y = (
            self.word(x, Fill.SIGN if signed and x.value is not None else Fill.ANY) for x in (a, b)
        )
        return x, y

    def _placed(self, run: Run, position: int, fill: Fill) -> Word:
        """A run moved to `position`, with zeros below it."""
        words = self.words
        if isinstance(run, Constant):
            value = to_signed(run.value, run.width) if fill is Fill.SIGN else run.value
            return words.constant(value << position)
        word, start = self._window(run)
        field = words.constant(mask(run.width) << position)
        if run.repeated or word.is_mask:
            bit = self._sign_extended(word, start, 1)
            # Where either would do, zeros above give the tighter bounds.
            zeros = fill is Fill.ZERO or (fill is Fill.ANY and position > 0)
            return words.and_(bit, field) if zeros else words.shl(bit, position)
        if fill is Fill.SIGN:
            return words.shl(self._sign_extended(word, start, run.width), position)
        if fill is Fill.ANY:
            return words.shl(words.sra(word, start), position)
        lowered = words.shr(word, start)
        if lowered.fits(run.width, signed=False) and (start != position or start == 0):
            return words.shl(lowered, position)
        return self._moved(_Motion(word, position - start), mask(run.width) << position)

    def _motion(self, run: Run, position: int) -> _Motion | None:
        if isinstance(run, Constant) or run.repeated:
            return None
        source = self._sources[run.node]
        if isinstance(source, Product) or source.is_mask:
            return None
        return _Motion(source, position - run.start)

    def _moved(self, motion: _Motion, kept: int) -> Word:
        words, (word, distance) = self.words, motion
        moved = words.shl(word, distance) if distance > 0 else words.sra(word, -distance)
        return words.and_(moved, words.constant(kept))

    def _window(self, run: Bits) -> tuple[Word, int]:
        """A word that holds the run, and where the run starts in it."""
        source = self._sources[run.node]
        if isinstance(source, Word):
            return source, run.start
        return self.words.product(source.a, source.b, run.start, signed=source.signed), 0

    def _sign_extended(self, word: Word, start: int, width: int) -> Word:
        lowered = self.words.sra(word, start)
        if lowered.fits(width, signed=True):
            return lowered
        return self.words.sra(self.words.shl(word, 32 - start - width), 32 - width)

    def _masked(self, word: Word, width: int) -> Word:
        return self.words.and_(word, self.words.constant(mask(width)))
