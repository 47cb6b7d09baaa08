"""The C back end: a word program as a function on vectors, one lane in each 32-bit element.

`halves` narrows the words to 16 bits where that pays, and `pieces` cuts a long function up.
`printing` writes each word as a call, and `vector.h` implements those for each instruction set.
"""

from collections.abc import Mapping, Sequence

from fpga_gym_compiler.c.halves import SECOND, paired
from fpga_gym_compiler.c.printing import Function, printed
from fpga_gym_compiler.words.program import Program
from fpga_gym_compiler.words.word import Word, in_order

__all__ = ["Function", "c_function"]

# Of the operations. With more left, the registers that two vectors take outweigh the saving.
PAIRED_SHARE = 0.85


def c_function(
    name: str,
    program: Program,
    *,
    pairs: bool = False,
    halves: bool = True,
    places: Mapping[str, Sequence[int]] = {},
) -> Function:
    """`void name(inputs..., outputs...)`, with the program's arrays in their order.

    An array holds vectors, or `int32_t` if it is the same in every lane. Stores follow all loads,
    so an output may be the same array as an input. None of the program's names appear in the text.
    An output in `places` goes to those indices of its array.

    With `pairs` it takes all of those arrays again for a second vector, which may be the first.
    It works on that too if its `span` is 2, which it is where 16-bit `halves` save enough.

    To call it is to call `name_piece(int piece, vec *kept, ...)` for each of its pieces in turn.
    """
    types = {a: "const int32_t" if shared else "const vec" for a, shared in program.inputs.items()}
    types |= {"memory": "const struct memory"} if "memory" in types else {}
    types |= {f"to {array}": "vec" for array in program.outputs}
    stores = {
        (f"to {array}", index): word
        for array, words in program.outputs.items()
        for index, word in zip(places.get(array, range(len(words))), words, strict=True)
    }
    if not pairs:
        return printed(name, types, stores)
    types |= {array + SECOND: kind for array, kind in types.items()}
    both = paired(program.results) if halves else []
    if not both or _cost([word for pair in both for word in pair]) > 2 * PAIRED_SHARE * _cost(program.results):
        return printed(name, types, stores)
    stores = {
        (array + suffix, index): word
        for (array, index), pair in zip(stores, both, strict=True)
        for suffix, word in zip(("", SECOND), pair, strict=True)
    }
    return printed(name, types, stores, span=2)


def _cost(results: Sequence[Word]) -> int:
    """An inversion is nearly always part of the instruction that uses it."""
    return sum(word.op != "not" for word in in_order(results) if word.args)
