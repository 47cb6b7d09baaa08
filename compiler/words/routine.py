"""A module with segments and a memory, as a program for each segment.

A segment's program reads the array "held", and reads "memory" by the operation `fetch`. It gives
"held", "stores" and "again", and the last gives the module's own outputs after those.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fpga_gym_compiler.netlist import Netlist, Plan, Signal, mask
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
                members = [*group]
                found += [within(members, depth + 1)] if loop else members
            return found

        return within(range(len(self.plan)), 0)


def segments_of(parts: Loop) -> Iterator[int]:
    for part in parts:
        yield from [part] if isinstance(part, int) else segments_of(part)


def statements_of(
    parts: Loop, segment: Callable[[int], Iterable[str]], again: str
) -> Iterator[str]:
    """In C, given those of a segment, and the test of "again"."""
    for part in parts:
        if isinstance(part, int):
            yield from segment(part)
        else:
            inside = (f"    {line}" for line in statements_of(part, segment, again))
            yield from [f"while ({again}) {{", *inside, "}"]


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
    kinds = {word: kind for it in plan for word, kind in zip(it.held, it.kinds, strict=True)}
    held = [_held_slot(*kinds.get(word, (32, False))) for word in range(len(slots["held"]))]
    programs = []
    for number, segment in enumerate(plan):
        given = {**inputs, "held": held, "loaded": slots["loaded"]}
        given["segment"] = [Slot(netlist.inputs["segment"].width, bounds=(number, number))]
        changed = ((words["held_next"][word], *kinds[word]) for word in segment.held)
        wanted = {
            "addresses": words["addresses"][: segment.loads],
            "held": [it[:bits].resized(32, signed=signed) for it, bits, signed in changed],
            "stores": words["stores"][: 3 * segment.stores],
            "again": cut(netlist.outputs["again"], [Slot(1, Fill.SIGN)]),
            **(outputs if number == len(plan) - 1 else {}),
        }
        programs.append(_fetching(lowered(netlist, given, wanted, shared, own), memory_words))
    return Routine(programs, plan)


def _held_slot(bits: int, signed: bool) -> Slot:
    """The segment that writes it has extended it, so that those which read it need not."""
    if bits == 32:
        return Slot(32)
    return Slot(32, bounds=(~mask(bits - 1), mask(bits - 1)) if signed else (0, mask(bits)))


def _fetching(program: Program, memory_words: int) -> Program:
    """With a `fetch` for each word of "loaded", and every address inside the memory."""
    addresses, stores = program.outputs["addresses"], program.outputs["stores"]
    words, new = Words(), dict[Word, Word]()
    last = words.constant(max(memory_words - 1, 0))

    def inside(address: Word) -> Word:
        return words.select(words.less(address, last, signed=False), address, last)

    for word in in_order(program.results):
        if word.op == "load" and word.source[0] == "loaded":
            new[word] = words.make("fetch", inside(new[addresses[word.source[1]]]), of=("memory",))
        else:
            new[word] = words.like(word, [new[arg] for arg in word.args])
    outputs = {name: [new[word] for word in array] for name, array in program.outputs.items()}
    outputs["stores"] = [new[it] if i % 3 else inside(new[it]) for i, it in enumerate(stores)]
    del outputs["addresses"]
    inputs = {port: it for port, it in program.inputs.items() if port not in ("loaded", "segment")}
    return Program(inputs | {"memory": False}, outputs)
