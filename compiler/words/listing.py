"""A program as plain data, which a wheel can carry."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fpga_gym_compiler.words.order import scheduled
from fpga_gym_compiler.words.program import Program
from fpga_gym_compiler.words.word import Immediate, Word


class Step(NamedTuple):
    op: str
    args: Sequence[int]  # how many steps back each was made, which compresses well
    immediates: Sequence[Immediate]


class Listing(NamedTuple):
    """It stays the same when JSON turns its tuples into lists."""

    steps: Sequence[Step]
    outputs: Mapping[str, Sequence[int]]  # the step that makes each word


def listed(program: Program) -> Listing:
    made = (each for word in scheduled(program.results) for each in (*word.args, word))
    places = {word: place for place, word in enumerate(dict.fromkeys([*made, *program.results]))}

    def step(word: Word) -> Step:
        return Step(word.op, [places[word] - places[arg] for arg in word.args], word.immediates)

    outputs = {name: [places[word] for word in words] for name, words in program.outputs.items()}
    return Listing([step(word) for word in places], outputs)
