"""How a step's key enters a lane's random stream, as a word program for every way to run."""

from fpga_gym_compiler.words import Program, Word, Words
from fpga_gym_core import RNG_WORDS


def stirring() -> Program:
    """Adds hashes of the key to the generator's words, by the last step of MurmurHash3.

    Keys as alike as 0 and 1 then give unrelated draws, for a fifth of the work of seeding.
    """
    words, stirred = Words(), []
    upper, x = (words.make("load", of=("key", index)) for index in range(2))
    for index in range(RNG_WORDS):
        x = _hashed(words, upper, x)
        stirred.append(words.add(words.make("load", of=("rng", index)), x))
    return Program({"key": False, "rng": False}, {"rng": stirred})


def next_hash() -> Program:
    """One round of that, which replaces the key's lower word.

    Each round waits for the last, so a processor does better to take many lanes through one.
    """
    words = Words()
    upper, x = (words.make("load", of=("key", index)) for index in range(2))
    return Program({"key": False}, {"hash": [_hashed(words, upper, x)]})


def _hashed(words: Words, upper: Word, x: Word) -> Word:
    x = words.add(x, words.add(upper, words.constant(0x9E3779B9)))
    x = words.mul(words.xor(x, words.shr(x, 16)), words.constant(0x85EBCA6B))
    x = words.mul(words.xor(x, words.shr(x, 13)), words.constant(0xC2B2AE35))
    return words.xor(x, words.shr(x, 16))
