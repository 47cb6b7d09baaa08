"""A netlist as a program that reads arrays of words, and writes others."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from fpga_gym_compiler.netlist import Netlist, Signal, concat, mask
from fpga_gym_compiler.words.gather import Fill, Gatherer
from fpga_gym_compiler.words.lower import Lowering
from fpga_gym_compiler.words.trim import trimmed
from fpga_gym_compiler.words.word import MAX, MIN, Word, Words, in_order


class Slot(NamedTuple):
    """One element of a port's array: the next `width` bits of the port, at most 32."""

    width: int
    fill: Fill = Fill.ANY
    bounds: tuple[int, int] = MIN, MAX  # what else the caller promises of the element


class Program(NamedTuple):
    inputs: Mapping[str, bool]  # each array's name, and whether it is the same in every lane
    outputs: Mapping[str, Sequence[Word]]

    @property
    def results(self) -> list[Word]:
        return [word for array in self.outputs.values() for word in array]


def word_slots(width: int, fill: Fill = Fill.ANY) -> list[Slot]:
    return [Slot(min(32, width - low), fill) for low in range(0, width, 32)]


def cut(signal: Signal, slots: Sequence[Slot] | None = None) -> list[Signal]:
    """The elements of an output's array: those slots, or else whole words."""
    parts, low = [], 0
    for width, fill, _ in slots or word_slots(signal.width):
        parts.append(signal[low : low + width].resized(32, signed=fill is Fill.SIGN))
        low += width
    return parts


def lowered(
    netlist: Netlist,
    inputs: Mapping[str, Sequence[Slot]] | None = None,
    outputs: Mapping[str, Sequence[Signal]] | None = None,
    shared: Collection[str] = (),
    own: Sequence[int] = (),
) -> Program:
    """What computes those outputs. By default each port is an array of words, the lowest first.

    An output's element is a signal of the netlist, of at most 32 bits, and is extended with zeros.
    The `shared` inputs are the same in every lane, so an index into one is a single lookup. The
    exceptions are their slots listed in `own`: those come in that order in a further array.
    """
    inputs = inputs or {port: word_slots(node.width) for port, node in netlist.inputs.items()}
    outputs = outputs or {port: cut(signal) for port, signal in netlist.outputs.items()}
    gatherer, arrays, values = Gatherer(), {}, {}
    for port, slots in inputs.items():
        arrays[port] = port in shared
        places = {i: ("share" if port in shared else "load", port, i) for i in range(len(slots))}
        if port in shared and own:
            arrays[f"own {port}"] = False
            places |= {slot: ("load", f"own {port}", i) for i, slot in enumerate(own)}
        parts = (_loaded(gatherer, slot, *places[i]) for i, slot in enumerate(slots))
        values[netlist.inputs[port]] = concat(*parts)

    lowering = Lowering(gatherer, values)
    elements = [element for array in outputs.values() for element in array]
    lowering.lower(concat(*elements))  # in one walk of the netlist
    results = iter(trimmed([gatherer.word(lowering.resolved(e), Fill.ZERO) for e in elements]))
    return Program(arrays, {name: [next(results) for _ in a] for name, a in outputs.items()})


def rewritten(
    program: Program, replacement: Callable[[Words, Word, Sequence[Word]], Word | None]
) -> Program:
    """`replacement` gets each word and its new arguments, in the order of the outputs."""
    words, new = Words(), dict[Word, Word]()
    for word in in_order(program.results):
        args = [new[arg] for arg in word.args]
        new[word] = replacement(words, word, args) or words.like(word, args)
    outputs = {name: [new[word] for word in array] for name, array in program.outputs.items()}
    return Program(program.inputs, outputs)


def _loaded(gatherer: Gatherer, slot: Slot, op: str, array: str, index: int) -> Signal:
    low, high = {
        Fill.ANY: (MIN, MAX),
        Fill.ZERO: (0, mask(slot.width)),
        Fill.SIGN: (~mask(slot.width - 1), mask(slot.width - 1)),
    }[slot.fill]
    low, high = max(low, slot.bounds[0]), min(high, slot.bounds[1])
    word = gatherer.words.make(op, of=(array, index), low=low, high=high)
    return gatherer.signal(word, slot.width)
