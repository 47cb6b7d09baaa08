"""The word program: a netlist of any widths as operations on 32-bit words, for one lane.

`lowered` makes one: `lower` and `gather` turn the netlist's operators into those of `word`, and
`trim` drops what no result needs. `order` sorts it, and `listing` makes it plain data.
`trace` makes one from arithmetic on arrays instead, and a `routine` is several in turn.

A back end is one table with an entry for each operation: `c/vector.h`, `cuda.py` or `jax.py`.
"""

from fpga_gym_compiler.words.gather import Fill
from fpga_gym_compiler.words.intrinsics import INTRINSICS
from fpga_gym_compiler.words.listing import Listing, listed
from fpga_gym_compiler.words.program import Program, Slot, cut, lowered, word_slots
from fpga_gym_compiler.words.routine import Routine, routine_of
from fpga_gym_compiler.words.word import Word, Words

__all__ = [
    "INTRINSICS",
    "Fill",
    "Listing",
    "Program",
    "Routine",
    "Slot",
    "Word",
    "Words",
    "cut",
    "listed",
    "lowered",
    "routine_of",
    "word_slots",
]
