"""A module with segments and a memory, as a program for each segment.

A segment's program reads the array "held", and reads "memory" by the operation `fetch`. It gives
"held", "stores" and "again", and the last gives the module's own outputs after those.
"""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fpga_gym_compiler.netlist import Netlist, Plan, Signal
from fpga_gym_compiler.words.gather import Fill
from fpga_gym_compiler.words.program import Program, Slot, cut, lowered, word_slots
from fpga_gym_compiler.words.word import Word, Words, in_order

Loop = list["int | Loop"]
"""Segments by their numbers, and the loops among them."""

PORTS = ("segment", "held", "loaded", "held_next", "addresses", "stores", "again")
"""Those that a module has for being in segments."""


class Routine(NamedTuple):
    """Of programs, or of their listings. Without a plan it is one, which has none of that."""

    segments: Sequence[Any]
    plan: Sequence[Plan] = ()

    @property
    def held_words(self) -> int:
        return 1 + max((word for segment in self.plan for word in segment.held), default=0)

    @property
    def outputs(self) -> dict[str, Any]:
        """The module's own."""
        return dict([*self.segments[-1].outputs.items()][3 * bool(self.plan) :])

    def nested(self) -> Loop:
        def within(numbers: Sequence[int], depth: int) -> Loop:
            found: Loop = []
            for loop, group in itertools.groupby(numbers, lambda n: self.plan[n].loops[depth:][:1]):
                found += [within([*group], depth + 1)] if loop else group
            return found

        return within(range(len(self.plan)), 0)

    def statements(self, segment: Callable[[int], list[str]], goes_round: str) -> list[str]:
        """In C, given those of a segment, and the test of "again"."""

        def lines(parts: Loop) -> Iterator[str]:
            for part in parts:
                if isinstance(part, int):
                    yield from segment(part)
                else:
                    yield from [f"while ({goes_round}) {{", *(f"    {x}" for x in lines(part)), "}"]

        return [*lines(self.nested())]


def routine_of(
    netlist: Netlist,
    plan: Sequence[Plan],
    memory_words: int,
    inputs: Mapping[str, Sequence[Slot]] | None = None,
    outputs: Mapping[str, Sequence[Signal]] | None = None,
    shared: Collection[str] = (),
    own: Sequence[int] = (),
) -> Routine:
    """The last four arguments are those of `lowered`, and leave out the `PORTS`."""
    if not plan:
        return Routine([lowered(netlist, inputs, outputs, shared, own)])
    slots = {port: word_slots(node.width) for port, node in netlist.inputs.items()}
    inputs = inputs or {port: it for port, it in slots.items() if port not in PORTS}
    words = {port: cut(signal) for port, signal in netlist.outputs.items()}
    outputs = outputs or {port: it for port, it in words.items() if port not in PORTS}
    programs = []
    for number, segment in enumerate(plan):
        given = {**inputs, "held": slots["held"], "loaded": slots["loaded"]}
        given["segment"] = [Slot(netlist.inputs["segment"].width, bounds=(number, number))]
        wanted = {
            "addresses": words["addresses"][: segment.loads],
            "held": [words["held_next"][word] for word in segment.held],
            "stores": words["stores"][: 3 * segment.stores],
            "again": cut(netlist.outputs["again"], [Slot(1, Fill.SIGN)]),
            **(outputs if number == len(plan) - 1 else {}),
        }
        programs.append(_fetching(lowered(netlist, given, wanted, shared, own), memory_words))
    return Routine(programs, plan)


def _fetching(program: Program, memory_words: int) -> Program:
    """With a `fetch` for each word of "loaded", and every address inside the memory."""
    words, outputs = Words(), dict(program.outputs)
    addresses, last = outputs.pop("addresses"), words.constant(max(memory_words - 1, 0))
    new: dict[Word, Word] = {}

    def inside(address: Word) -> Word:
        return words.select(words.less(address, last, signed=False), address, last)

    for word in in_order([*addresses, *(word for array in outputs.values() for word in array)]):
        if word.op == "load" and word.immediates[0] == "loaded":
            address = inside(new[addresses[word.immediates[1]]])  # type: ignore[index]
            if address.value is None:
                new[word] = words.make("fetch", address, of=("memory",))
            else:
                new[word] = words.make("recall", of=("memory", address.value))
        else:
            new[word] = words.like(word, [new[arg] for arg in word.args])
    outputs = {name: [new[word] for word in array] for name, array in outputs.items()}
    stores = outputs["stores"]
    outputs["stores"] = [word if i % 3 else inside(word) for i, word in enumerate(stores)]
    inputs = {port: it for port, it in program.inputs.items() if port not in ("loaded", "segment")}
    return Program(inputs | {"memory": False}, outputs)
