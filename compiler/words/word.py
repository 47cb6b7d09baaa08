"""Operations on words, simplified and shared as they are built.

Each word knows bounds on its signed value, and which of its bits can be set. They prove most masks
and sign extensions needless, and a word whose bounds meet is a constant.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fpga_gym_compiler.netlist import mask, to_signed

MIN, MAX = -(2**31), 2**31 - 1

Immediate = int | str | tuple[int, ...]  # a number, an array's name, or a table


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Word:
    """The result of a back end's function `op`, on words and then on immediates."""

    op: str
    args: tuple[Word, ...]
    immediates: tuple[Immediate, ...]
    low: int
    high: int
    ones: int  # no other bit is ever set; negative if the sign can be
    bits: int  # 32, or 16 in a back end that packs halves

    @property
    def value(self) -> int | None:
        return self.low if self.low == self.high else None

    @property
    def is_mask(self) -> bool:
        """All ones or all zeros: the form of every condition."""
        return self.low >= -1 and self.high <= 0

    @property
    def places(self) -> int:
        """How far a shift moves."""
        (places,) = self.immediates
        assert isinstance(places, int)
        return places

    @property
    def source(self) -> tuple[str, int]:
        """The array and the index that a load reads."""
        array, index = self.immediates
        assert isinstance(array, str)
        assert isinstance(index, int)
        return array, index

    def fits(self, width: int, *, signed: bool) -> bool:
        """Whether the word is already its own low `width` bits, extended."""
        if width >= self.bits:
            return True
        if signed:
            return -(1 << width - 1) <= self.low and self.high < 1 << width - 1
        return self.low >= 0 and self.high < 1 << width


class Words:
    """Makes words of one size. Asking twice for the same one returns the same object."""

    def __init__(self, bits: int = 32) -> None:
        self.bits = bits
        self._least, self._most = ~mask(bits - 1), mask(bits - 1)
        self._known: dict[object, Word] = {}

    def make(
        self,
        op: str,
        *args: Word,
        of: tuple[Immediate, ...] = (),
        low: int = MIN,
        high: int = MAX,
        ones: int = -1,
    ) -> Word:
        """A word whose exact result lies from `low` to `high`, before it wraps."""
        if low == high:
            low = high = to_signed(low, self.bits)
        elif low < self._least or high > self._most:
            low, high = self._least, self._most
        ones = to_signed(ones, self.bits)
        if ones >= 0:
            low, high = max(low, 0), min(high, ones)
        if low == high:
            op, args, of, ones = "splat", (), (low,), low
        elif low >= 0:
            ones &= mask(high.bit_length())
        key = op, args, of
        if key not in self._known:
            self._known[key] = Word(op, args, of, low, high, ones, self.bits)
        return self._known[key]

    def like(self, word: Word, args: Sequence[Word]) -> Word:
        """The same operation on other words. It keeps what is known of one that has no method."""
        match word.op:
            case "add" | "sub" | "mul" | "xor" | "equal" | "select" | "shl_by" | "shr_by":
                return getattr(self, word.op)(*args)  # type: ignore[no-any-return]
            case "and" | "or":
                return (self.and_ if word.op == "and" else self.or_)(*args)
            case "shl" | "shr" | "sra":
                return getattr(self, word.op)(*args, word.places)  # type: ignore[no-any-return]
            case "not":
                return self.invert(*args)
        of = word.immediates
        return self.make(word.op, *args, of=of, low=word.low, high=word.high, ones=word.ones)

    def constant(self, value: int) -> Word:
        return self.make("splat", low=value, high=value)

    def add(self, a: Word, b: Word) -> Word:
        if a.value == 0 or b.value == 0:
            return b if a.value == 0 else a
        if _is_bit_of_mask(b):
            return self.sub(a, b.args[0])
        return self.make("add", a, b, low=a.low + b.low, high=a.high + b.high)

    def sub(self, a: Word, b: Word) -> Word:
        if b.value == 0:
            return a
        if _is_bit_of_mask(b):
            return self.add(a, b.args[0])
        return self.make("sub", a, b, low=a.low - b.high, high=a.high - b.low)

    def mul(self, a: Word, b: Word) -> Word:
        a, b = (b, a) if a.value is not None else (a, b)
        if b.value is not None and b.value > 0 and b.value.bit_count() == 1:
            return self.shl(a, b.value.bit_length() - 1)
        low, high = _product_bounds(a, b)
        return self.make("mul", a, b, low=low, high=high)

    def magnitude(self, a: Word) -> Word:
        return self.make("abs", a, low=max(a.low, -a.high, 0), high=max(a.high, -a.low))

    def product(self, a: Word, b: Word, start: int, *, signed: bool) -> Word:
        """32 bits from `start` up of the full product."""
        if signed or min(a.low, b.low) >= 0:
            op, (low, high) = "mul_signed", _product_bounds(a, b)
        else:
            most_a, most_b = (x.high if x.low >= 0 else mask(32) for x in (a, b))
            op, low, high = "mul_unsigned", 0, most_a * most_b
        if start == 0 or (low >= MIN and high <= MAX):
            return self.sra(self.mul(a, b), start)
        if start > 32:
            shift = self.sra if op == "mul_signed" else self.shr
            return shift(self.product(a, b, 32, signed=signed), start - 32)
        a, b = (b, a) if a.value is not None else (a, b)
        if start < 32 and b.value and b.fits(start, signed=True) and (signed or b.low > 0):
            # The upper half of a product takes one shift fewer.
            return self.product(a, self.shl(b, 32 - start), 32, signed=signed)
        return self.make(op, a, b, of=(start,), low=low >> start, high=high >> start)

    def invert(self, a: Word) -> Word:
        return a.args[0] if a.op == "not" else self.make("not", a, low=~a.high, high=~a.low)

    def and_(self, a: Word, b: Word) -> Word:
        a, b = (b, a) if a.value is not None else (a, b)
        if b.value is not None:
            if a.value is not None:
                return self.constant(a.value & b.value)
            if a.ones & ~b.value == 0:
                return a
            if a.op == "and" and a.args[1].value is not None:
                return self.and_(a.args[0], self.constant(a.args[1].value & b.value))
        if a is b:
            return a
        if a.low >= 0 or b.low >= 0:
            high = min(x.high for x in (a, b) if x.low >= 0)
            return self.make("and", a, b, low=0, high=high, ones=a.ones & b.ones)
        return self._within_hull("and", a, b, a.ones & b.ones)

    def or_(self, a: Word, b: Word) -> Word:
        if a.value is not None and b.value is not None:
            return self.constant(a.value | b.value)
        a, b = (b, a) if a.value is not None else (a, b)
        if a is b or b.value == 0:
            return a
        return b if b.value == -1 else self._within_hull("or", a, b, a.ones | b.ones)

    def xor(self, a: Word, b: Word) -> Word:
        if a.value is not None and b.value is not None:
            return self.constant(a.value ^ b.value)
        a, b = (b, a) if a.value is not None else (a, b)
        if b.value == 0:
            return a
        return self.invert(a) if b.value == -1 else self._within_hull("xor", a, b, a.ones | b.ones)

    def _within_hull(self, op: str, a: Word, b: Word, ones: int) -> Word:
        """No bitwise operation needs more bits than its wider operand."""
        high = mask(max(a.high, b.high, ~a.low, ~b.low, 0).bit_length())
        if min(a.low, b.low) >= 0:  # nor is its result more than their sum
            return self.make(op, a, b, low=0, high=min(high, a.high + b.high), ones=ones)
        return self.make(op, a, b, low=~high, high=high, ones=ones)

    def shl(self, a: Word, places: int) -> Word:
        if places == 0 or places >= self.bits:
            return self.constant(0) if places else a
        if a.op == "shl":
            return self.shl(a.args[0], a.places + places)
        if _is_one_of_two(a):
            return self.like(a, [a.args[0], *(self.shl(x, places) for x in a.args[1:])])
        low, high, ones = a.low << places, a.high << places, a.ones << places
        return self.make("shl", a, of=(places,), low=low, high=high, ones=ones)

    def sra(self, a: Word, places: int) -> Word:
        if places == 0 or a.is_mask:
            return a
        if a.op == "sra":
            return self.sra(a.args[0], a.places + places)
        if _is_one_of_two(a):
            return self.like(a, [a.args[0], *(self.sra(x, places) for x in a.args[1:])])
        places = min(places, self.bits - 1)
        low, high, ones = a.low >> places, a.high >> places, a.ones >> places
        return self.make("sra", a, of=(places,), low=low, high=high, ones=ones)

    def shr(self, a: Word, places: int) -> Word:
        if places >= self.bits:
            return self.constant(0)
        if places == 0 or a.low >= 0:
            return self.sra(a, places)
        ones = (a.ones & mask(self.bits)) >> places
        if a.value is not None:
            return self.constant(ones)
        return self.make("shr", a, of=(places,), low=0, high=ones, ones=ones)

    def shl_by(self, a: Word, places: Word) -> Word:
        """0 if `places`, read as unsigned, is 32 or more. So too for `shr_by`."""
        if places.value is not None or a.value == 0:
            return self.shl(a, places.low & mask(32))
        ones = -1 << min(max(places.low, 0), 32)
        if a.low < 0 or places.low < 0:
            return self.make("shl_by", a, places, ones=ones)
        return self.make("shl_by", a, places, low=0, high=a.high << min(places.high, 31), ones=ones)

    def shr_by(self, a: Word, places: Word) -> Word:
        if places.value is not None:
            return self.shr(a, places.value & mask(32))
        if a.low < 0:
            return self.make("shr_by", a, places)
        return self.make("shr_by", a, places, low=0, high=a.high >> max(places.low, 0))

    def equal(self, a: Word, b: Word) -> Word:
        if a is b or a.high < b.low or b.high < a.low:
            return self.constant(-(a is b))
        return self.make("equal", a, b, low=-1, high=0)

    def less(self, a: Word, b: Word, *, signed: bool) -> Word:
        if not signed and min(a.low, b.low) < 0:
            a, b = (self.xor(x, self.constant(self._least)) for x in (a, b))
        if a.high < b.low or a.low >= b.high:
            return self.constant(-(a.high < b.low))
        return self.make("less", a, b, low=-1, high=0)

    def select(self, condition: Word, if_true: Word, if_false: Word) -> Word:
        if condition.value is not None or if_true is if_false:
            return if_true if condition.value else if_false
        if condition.op == "not":
            return self.select(condition.args[0], if_false, if_true)
        if if_true.op == "select" and if_true.args[2] is if_false:
            hit, new, _ = if_true.args
            if new.value is not None and (narrowed := self._only_if(condition, hit)):
                return self.select(narrowed, new, if_false)
        if if_false.value == 0:
            return self.and_(condition, if_true)
        if if_true.value == 0:
            return self.and_(self.invert(condition), if_false)
        if if_true.value == -1:
            return self.or_(condition, if_false)
        lows, highs = (if_true.low, if_false.low), (if_true.high, if_false.high)
        if condition.op == "less" and condition.args == (if_true, if_false):
            return self.make("min", if_true, if_false, low=min(lows), high=min(highs))
        if condition.op == "less" and condition.args == (if_false, if_true):
            return self.make("max", if_true, if_false, low=max(lows), high=max(highs))
        ones = if_true.ones | if_false.ones
        return self.make(
            "select", condition, if_true, if_false, low=min(lows), high=max(highs), ones=ones
        )

    def _only_if(self, condition: Word, hit: Word) -> Word | None:
        """Both, if `hit` tests an index. A mark on any of many elements then heeds it once."""
        if hit.op != "equal" or hit.args[1].value is None or hit.args[1].low < 0:
            return None
        return self.equal(self.or_(self.invert(condition), hit.args[0]), hit.args[1])

    def lookup(self, index: Word, table: tuple[int, ...]) -> Word:
        return self.make("lookup", index, of=(table, len(table)), low=min(table), high=max(table))

    def lookup_shared(self, index: Word, table: Sequence[Word]) -> Word | None:
        """`table[index]`, if those words are a stretch of a shared input and hold that index."""
        if any(word.op != "share" for word in table) or index.low < 0 or index.high >= len(table):
            return None
        array, first = table[0].immediates
        assert isinstance(first, int)
        if any(word.immediates != (array, first + i) for i, word in enumerate(table)):
            return None
        return self.make("lookup_shared", index, of=(array, first, len(table)))


def _product_bounds(a: Word, b: Word) -> tuple[int, int]:
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return max(min(corners), 0) if a is b else min(corners), max(corners)


def _is_one_of_two(word: Word) -> bool:
    """Whether a mask chooses it from constants, which can then be shifted in its place."""
    if word.op not in ("and", "select") or not word.args[0].is_mask:
        return False
    return all(arg.value is not None for arg in word.args[1:])


def _is_bit_of_mask(word: Word) -> bool:
    return word.op == "and" and word.args[0].is_mask and word.args[1].value == 1


def in_order(roots: Sequence[Word]) -> list[Word]:
    """All that they depend on, each after its arguments and close to its first use."""
    order: dict[Word, None] = {}
    stack = [*reversed(roots)]
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in order]
        if waiting:
            stack.extend(reversed(waiting))
        else:
            order[stack.pop()] = None
    return list(order)
