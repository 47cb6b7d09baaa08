"""A function of one vector as a function of two, with 16-bit elements where they suffice.

Most of a game's values are small, so one instruction can serve twice the lanes. Each word gets two
forms: whole, as a word for each vector, and split, as its low halves and its high halves. One is
computed and the other converted from it, and what nothing uses falls away.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fpga_gym_compiler.c.printing import Stores
from fpga_gym_compiler.netlist import to_signed
from fpga_gym_compiler.words.trim import needed_bits, trimmed
from fpga_gym_compiler.words.word import Word, Words, in_order

SECOND = " next"  # ends the names of the second vector's arrays

# Of the operations. With more left, the registers that two vectors take outweigh the saving.
PAIRED_SHARE = 0.85

_READING = ("load", "fetch")  # from an array of the lane's own
_BITWISE = ("not", "and", "or", "xor", "select")
_SHIFTS = ("shl", "shr", "sra")
_CARRYING = ("add", "sub", "mul")
_ORDERING = ("less", "min", "max", "abs")
_LONGEST_TABLE = 64  # that moving bytes reads sooner than a gather does
_CONVERSION = 2  # instructions, about


class _Forms(NamedTuple):
    first: Word
    second: Word
    low: Word
    high: Word


def for_two(stores: Stores) -> Stores:
    """Those of the first vector, and those of the second.

    Between two such functions a small value need not be whole. A `keep` of it is stored once, as
    halves, and `kept` loads those.
    """
    results, pairing = [*stores.values()], _Pairing()
    split = _best_split(order := in_order(results), results)
    for word in order:
        pairing.add(word, is_split=word in split)
    both: dict[tuple[str, int], Word] = {}
    for (array, index), word in stores.items():
        first, second, low, _ = pairing.forms[word]
        whole = {(array, index): first, (array + SECOND, index): second}
        both |= {(array, index): low} if word.op == "keep" else whole
    return dict(zip(both, trimmed([*both.values()]), strict=True))


def pays(both: Stores, one: Stores) -> bool:
    return bool(both) and _cost(both) <= 2 * PAIRED_SHARE * _cost(one)


def _cost(stores: Stores) -> int:
    """An inversion is nearly always part of the instruction that uses it."""
    return sum(word.op != "not" for word in in_order([*stores.values()]) if word.args)


def _best_split(order: Sequence[Word], results: Sequence[Word]) -> set[Word]:
    """Nearly all that can be split. Then each word changes sides wherever that costs no more."""
    needed = needed_bits(order, results)
    costs = {word: cost for word in order if (cost := _split_cost(word, needed[word]))}
    # An xor of full words is most likely a random generator's, between sums that must be whole.
    split = {word for word, cost in costs.items() if cost == 1 or word.op != "xor"}
    split |= {word for word in order if word.op in ("keep", "kept")}
    uses = Counter((arg, word in split) for word in order for arg in word.args)
    uses.update((word, False) for word in results if word.op != "keep")

    def cost_around(word: Word) -> int:
        near = (each for each in (word, *word.args) if each.value is None)
        conversions = sum(uses[each, each not in split] > 0 for each in near)
        return (costs[word] if word in split else 2) + _CONVERSION * conversions

    def change_sides(word: Word) -> None:
        for arg in word.args:
            uses[arg, word in split] -= 1
            uses[arg, word not in split] += 1
        split.symmetric_difference_update([word])

    for word in [*costs, *reversed(costs)] * 2:
        before = cost_around(word)
        change_sides(word)
        if cost_around(word) > before:
            change_sides(word)
    return split


def _split_cost(word: Word, needed: int) -> int | None:
    """In instructions, where the whole form takes two. None if halves cannot compute it."""
    if word.op == "equal" or word.op in _ORDERING:
        return 1 if _is_small(word) else 3 if word.op == "equal" else None
    if word.op == "lookup":
        return 1 if len(_table(word)) <= _LONGEST_TABLE else None
    if word.op not in (*_BITWISE, *_SHIFTS, *_CARRYING):
        return None
    is_narrow = word.fits(16, signed=True) or needed & word.ones <= 0xFFFF
    if is_narrow or (word.op not in _CARRYING and needed & word.ones & 0xFFFF == 0):
        return 1
    if _is_short_product(word):
        return 1 if needed & 0xFFFF == 0 else 2
    return 2 if word.op in _BITWISE else 4 if word.op in _SHIFTS else None


def _is_short_product(word: Word) -> bool:
    return word.op == "mul" and all(arg.fits(16, signed=True) for arg in word.args)


def _table(lookup: Word) -> tuple[int, ...]:
    table = lookup.immediates[0]
    assert isinstance(table, tuple)
    return table


def _is_small(word: Word) -> bool:
    return all(each.fits(16, signed=True) for each in (word, *word.args))


class _Pairing:
    def __init__(self) -> None:
        self.forms: dict[Word, _Forms] = {}
        self._whole, self._half = Words(), Words(16)

    def add(self, word: Word, *, is_split: bool) -> None:
        """After its arguments."""
        first, second = (self._for_vector(word, vector) for vector in (0, 1))
        low, high = self._converted(word, first, second)
        if is_split:
            low, high, *_ = *self._halves(word), high
        if word.fits(16, signed=False):
            high = self._half.constant(0)
        elif word.fits(16, signed=True):
            high = self._half.sra(low, 15)
        if is_split:
            first, second = (self._whole.make(op, low, high) for op in ("first", "second"))
        self.forms[word] = _Forms(first, second, low, high)

    def _for_vector(self, word: Word, vector: int) -> Word:
        args = [self.forms[arg][vector] for arg in word.args]
        if word.op in _READING and vector:
            of = f"{word.immediates[0]}{SECOND}", *word.immediates[1:]
            return self._whole.make(word.op, *args, of=of, low=word.low, high=word.high)
        return self._whole.like(word, args)

    def _converted(self, word: Word, first: Word, second: Word) -> tuple[Word, Word]:
        half = self._half
        if word.value is not None:
            return half.constant(word.value), half.constant(word.value >> 16)
        least, most = word.low >> 16, word.high >> 16
        high = half.make("high", first, second, low=least, high=most, ones=word.ones >> 16)
        if word.fits(16, signed=True):
            packed = half.make("pack", first, second, low=word.low, high=word.high, ones=word.ones)
            return packed, high
        return half.make("low", first, second, ones=word.ones), high

    def _halves(self, word: Word) -> list[Word]:
        """The low half from the arguments' halves, and the high one if no carry reaches it."""
        half, args = self._half, [self.forms[arg] for arg in word.args]
        lows, highs = [arg.low for arg in args], [arg.high for arg in args]
        if word.op in ("keep", "kept"):
            return lows or [half.like(word, [])]
        if word.op in _BITWISE:
            return [half.like(word, lows), half.like(word, highs)]
        if word.op == "lookup":
            table = _table(word)
            return [self._looked_up(lows[0], [entry >> by for entry in table]) for by in (0, 16)]
        if _is_short_product(word):
            high = half.make("mul_high", *lows, low=word.low >> 16, high=word.high >> 16)
            return [half.like(word, lows), high]
        if word.op in _CARRYING or (_is_small(word) and word.op != "shr"):
            return [half.like(word, lows)]
        if word.op in _SHIFTS:
            return self._shifted(word, lows[0], highs[0])
        if word.args[1].value == 0:
            return [half.equal(half.or_(lows[0], highs[0]), lows[1])]
        return [half.and_(half.equal(*lows), half.equal(*highs))]

    def _looked_up(self, index: Word, entries: Sequence[int]) -> Word:
        """Their low halves, which go two to a word and eight to a row."""
        halves = [to_signed(entry, 16) for entry in entries]
        padded = halves + [0] * (-len(halves) % 8)
        pairs = tuple(a & 0xFFFF | b << 16 for a, b in zip(padded[::2], padded[1::2], strict=True))
        of = pairs, len(padded) // 8
        return self._half.make("lookup", index, of=of, low=min(halves), high=max(halves))

    def _shifted(self, word: Word, low: Word, high: Word) -> list[Word]:
        half, places = self._half, word.places
        if word.op == "shl":
            carried = half.shr(low, 16 - places) if places < 16 else half.shl(low, places - 16)
            return [half.shl(low, places), half.or_(half.shl(high, places), carried)]
        down = half.sra if word.op == "sra" else half.shr
        carried = half.shl(high, 16 - places) if places < 16 else down(high, places - 16)
        return [half.or_(half.shr(low, places), carried), down(high, places)]
