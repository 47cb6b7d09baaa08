"""Drops the work on bits that no result depends on.

Lowering cleans each value before it knows the use. Most fields are then masked again, or shifted
out, and a word that was packed is taken apart.
"""

from collections.abc import Sequence

from fpga_gym_compiler.netlist import mask
from fpga_gym_compiler.words.word import Word, Words, in_order


def trimmed(results: Sequence[Word]) -> list[Word]:
    order = in_order(results)
    needed = needed_bits(order, results)
    makers = {bits: Words(bits) for bits in (16, 32)}
    new: dict[Word, Word] = {}
    for word in order:
        args = [
            _plainest(new[arg], bits) if bits else makers[arg.bits].constant(0)
            for arg, bits in zip(word.args, _needs(word, needed[word]), strict=True)
        ]
        new[word] = makers[word.bits].like(word, args)
    return [new[word] for word in results]


def needed_bits(order: Sequence[Word], results: Sequence[Word]) -> dict[Word, int]:
    """For each word, the bits that can affect a result."""
    needed = dict.fromkeys(order, 0) | {word: mask(word.bits) for word in results}
    for word in reversed(order):
        for arg, bits in zip(word.args, _needs(word, needed[word]), strict=True):
            needed[arg] |= bits
    return needed


def _needs(word: Word, bits: int) -> list[int]:
    """What each argument must get right, for those bits of the word to be right."""
    every = mask(word.bits)
    match word.op:
        case "and" if word.args[1].value is not None:
            return [bits & word.args[1].value, every]
        case "not" | "and" | "or" | "xor" | "keep":
            return [bits] * len(word.args)
        case "select":
            return [every if bits else 0, bits, bits]
        case "add" | "sub" | "mul":
            return [mask(bits.bit_length())] * 2
        case "shl":
            return [bits >> word.places]
        case "shr":
            return [bits << word.places & every]
        case "sra":
            moved = bits << word.places
            return [moved & every | (moved > every) << word.bits - 1]
        case "first" | "second":
            return [bits & 0xFFFF, bits >> 16]
        case "low" | "high":
            return [bits << 16 * (word.op == "high")] * 2
    return [mask(arg.bits) for arg in word.args]


def _plainest(word: Word, bits: int) -> Word:
    """The word itself, or one that it is made from and that has the same in those bits."""
    while True:
        inner = word.args[0] if word.args else word
        match word.op:
            case "and" if (
                kept := word.args[1].value
            ) is not None and not bits & inner.ones & ~kept:
                word = inner
            case "or" | "xor" if not all(bits & arg.ones for arg in word.args):
                word = word.args[not bits & inner.ones]
            case "sra" | "shr" if _undoes(word, ("shl",)) and bits >> word.bits - word.places == 0:
                word = inner.args[0]
            case "shl" if _undoes(word, ("sra", "shr")) and bits & mask(word.places) == 0:
                word = inner.args[0]
            case _:
                return word


def _undoes(shift: Word, ops: Sequence[str]) -> bool:
    return shift.args[0].op in ops and shift.args[0].places == shift.places
