"""The C back end: a word program as a function on vectors, one lane in each 32-bit element.

`halves` narrows the words to 16 bits where that pays, and `pieces` cuts a long function up.
`printing` writes each word as a call, and `vector.h` implements those for each instruction set.
"""

from fpga_gym_compiler.c.halves import SECOND, for_two, pays
from fpga_gym_compiler.c.printing import Function, arrays_of, printed
from fpga_gym_compiler.words.program import Program

__all__ = ["Function", "c_function"]


def c_function(
    name: str, program: Program, *, pairs: bool = False, halves: bool = True
) -> Function:
    """`void name(inputs..., outputs...)`, with the program's arrays in their order.

    An array holds vectors, or `int32_t` if it is the same in every lane. Stores follow all loads,
    so an output may be the same array as an input. None of the program's names appear in the text.

    With `pairs` it takes all of those arrays again for a second vector, which may be the first.
    It works on that too if its `span` is 2, which it is where 16-bit `halves` save enough.

    To call it is to call `name_piece(int piece, vec *kept, ...)` for each of its pieces in turn.
    """
    types, stores = arrays_of(program)
    if not pairs:
        return printed(name, types, stores)
    types |= {array + SECOND: kind for array, kind in types.items()}
    both = for_two(stores) if halves else {}
    return printed(name, types, both, 2) if pays(both, stores) else printed(name, types, stores)
