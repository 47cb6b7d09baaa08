"""The C back end: a netlist as a function on vectors, one lane in each 32-bit element.

`lower` turns any widths into operations on `words`, `emit` prints those, and `vector.h`
implements them for each instruction set.
"""

from fpga_gym_compiler.c.emit import Function, Slot, c_function, word_slots
from fpga_gym_compiler.c.gather import Fill
from fpga_gym_compiler.c.intrinsics import INTRINSICS

__all__ = ["INTRINSICS", "Fill", "Function", "Slot", "c_function", "word_slots"]
