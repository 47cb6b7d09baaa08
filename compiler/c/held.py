"""Prints a routine's segments, which pass their values on in the array "held".

Word 0 of that is "again". The routine's own words follow, and then copies of the inputs that loops
read, so that a loop needs nothing else of a lane.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from fpga_gym_compiler.c.halves import SECOND, for_two, pays
from fpga_gym_compiler.c.printing import Function, arrays_of, printed
from fpga_gym_compiler.words.program import Program, rewritten
from fpga_gym_compiler.words.routine import Routine
from fpga_gym_compiler.words.word import Word, Words, in_order

_IN_LOOPS = {"settings": True, "held": False, "memory": False}


class Segment(NamedTuple):
    name: str
    arrays: Sequence[str]  # that it takes for each vector
    function: Function
    reads: set[int]
    writes: set[int]


class Held:
    """If loops are `packed`, their words must stay whole. Any other small one is kept as halves."""

    def __init__(self, name: str, routine: Routine, *, packed: bool) -> None:
        self._routine, self.size = routine, 1 + routine.held_words
        self.copies: dict[tuple[str, int], int] = {}  # where each of those inputs goes
        self._halves: set[int] = set()
        for plan in routine.plan:
            self._halves |= {
                w for w, (bits, _) in zip(plan.held, plan.kinds, strict=True) if bits <= 16
            }
        for plan, program in zip(routine.plan, routine.segments, strict=True):
            if packed and plan.loops:
                self._halves -= {*plan.held, *_read(program.results, "load")}
        self.segments = [self._segment(f"{name}_s{n}", n) for n in range(len(routine.plan))]

    def _segment(self, name: str, number: int) -> Segment:
        plan, words = self._routine.plan[number], Words()
        program = rewritten(self._routine.segments[number], partial(self._moved, bool(plan.loops)))
        outputs = dict(program.outputs)
        changed = {("to held", 0): outputs.pop("again")[0]}
        for place, word in zip(plan.held, outputs["held"], strict=True):
            changed["to held", 1 + place] = (
                words.make("keep", word) if place in self._halves else word
            )
        given = _IN_LOOPS if plan.loops else program.inputs
        types, stores = arrays_of(Program(given, outputs | {"held": []}))
        types["memory"], stores = "const struct memory", {**stores, **changed}
        arrays = [*types]
        types |= {array + SECOND: kind for array, kind in types.items()}

        whole, halves = (_read([*stores.values()], op) for op in ("load", "kept"))
        both = for_two(stores)
        is_paired = halves or self._halves.intersection(plan.held) or pays(both, stores)
        stores = both if is_paired else stores
        early = {
            (array, index): word
            for (array, index), word in stores.items()
            if word.args and not _must_wait(array.removesuffix(SECOND), index, whole | halves)
        }
        late = {at: word for at, word in stores.items() if at not in early}
        function = printed(name, types, late, 2 if is_paired else 1, early)
        return Segment(name, arrays, function, whole | halves, {index for _, index in changed})

    def _moved(self, in_loop: bool, words: Words, word: Word, _: Sequence[Word]) -> Word | None:
        if word.op != "load":
            return None
        array, index = word.source
        if array == "held":
            op, place = "kept" if index in self._halves else "load", 1 + index
        elif in_loop:
            op, place = "load", self.copies.setdefault(word.source, self.size)
            self.size = max(self.size, place + 1)
        else:
            return None
        return words.make(op, of=("held", place), low=word.low, high=word.high)


def _must_wait(array: str, index: int, held: set[int]) -> bool:
    """Whether a store could overwrite what the segment reads, or is to the last piece's array."""
    return index in held if array == "to held" else array == "to stores" or array.endswith("_next")


def _read(results: Sequence[Word], op: str) -> set[int]:
    sources = (word.source for word in in_order(results) if word.op == op)
    return {index for array, index in sources if array == "held"}
