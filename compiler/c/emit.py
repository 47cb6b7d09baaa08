"""Prints a netlist as a C function on arrays of vectors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fpga_gym_compiler.c.gather import Fill, Gatherer
from fpga_gym_compiler.c.lower import Lowering
from fpga_gym_compiler.c.words import MAX, MIN, Immediate, Word
from fpga_gym_compiler.netlist import Netlist, Signal, concat, mask


class Slot(NamedTuple):
    """One element of an input's array: the next `width` bits of the port, at most 32."""

    width: int
    fill: Fill = Fill.ANY


class Function(NamedTuple):
    text: str
    operations: int


def word_slots(width: int, fill: Fill = Fill.ANY) -> list[Slot]:
    return [Slot(min(32, width - low), fill) for low in range(0, width, 32)]


def c_function(
    name: str,
    netlist: Netlist,
    inputs: Mapping[str, Sequence[Slot]],
    outputs: Mapping[str, Sequence[Signal]],
) -> Function:
    """`void name(const vec *in0, ..., vec *out0, ...)`, with arrays in the order given.

    Each output element is a signal of the netlist, of at most 32 bits, and is extended with
    zeros. Stores follow all loads, so an output may be the same array as an input. None of the
    netlist's own names appear in the text.
    """
    gatherer = Gatherer()
    lowering = Lowering(
        gatherer,
        {
            netlist.inputs[port]: _loaded(gatherer, f"in{number}", slots)
            for number, (port, slots) in enumerate(inputs.items())
        },
    )
    elements = [element for array in outputs.values() for element in array]
    lowered, position, stores = lowering.lower(concat(*elements)), 0, {}
    for number, array in enumerate(outputs.values()):
        for index, element in enumerate(array):
            bits = lowered[position : position + element.width]
            stores[f"out{number}[{index}]"] = gatherer.word(bits, Fill.ZERO)
            position += element.width
    parameters = [f"const vec *in{number}" for number in range(len(inputs))]
    parameters += [f"vec *out{number}" for number in range(len(outputs))]
    return _printed(f"{name}({', '.join(parameters)})", stores)


def _loaded(gatherer: Gatherer, array: str, slots: Sequence[Slot]) -> Signal:
    parts = []
    for index, (width, fill) in enumerate(slots):
        low, high = {
            Fill.ANY: (MIN, MAX),
            Fill.ZERO: (0, mask(width)),
            Fill.SIGN: (~mask(width - 1), mask(width - 1)),
        }[fill]
        word = gatherer.words.make("load", of=(f"{array} + {index}",), low=low, high=high)
        parts.append(gatherer.signal(word, width))
    return concat(*parts)


def _printed(signature: str, stores: Mapping[str, Word]) -> Function:
    names: dict[Word, str] = {}
    tables: dict[tuple[int, ...], str] = {}
    body: list[str] = []

    def immediate(value: Immediate) -> str:
        if isinstance(value, tuple):
            return tables.setdefault(value, f"table{len(tables)}")
        return str(value)

    for word in _in_order(list(stores.values())):
        operands = [*(names[arg] for arg in word.args), *map(immediate, word.immediates)]
        call = f"vec_{word.op}({', '.join(operands)})"
        if word.op == "splat":
            names[word] = call
        else:
            names[word] = f"w{len(body)}"
            body.append(f"const vec {names[word]} = {call};")
    lines = [
        *(f"static const int32_t {n}[] = {{{', '.join(map(str, t))}}};" for t, n in tables.items()),
        *body,
        *(f"{target} = {names[word]};" for target, word in stores.items()),
    ]
    text = "".join(f"    {line}\n" for line in lines)
    return Function(f"INLINE void {signature}\n{{\n{text}}}\n", len(body))


def _in_order(roots: list[Word]) -> list[Word]:
    """Depth first, so that values are made close to their uses and few are live at once."""
    order: dict[Word, None] = {}
    stack = roots[::-1]
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in order]
        if waiting:
            stack.extend(reversed(waiting))
        else:
            order[stack.pop()] = None
    return list(order)
