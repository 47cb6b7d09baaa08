"""What a lane observes, as the rows of a batch's columns."""

from fpga_gym_compiler.netlist import Netlist, Signal, concat
from fpga_gym_core import Field


def row_of(observe: Netlist, column: Field, width: int) -> Signal:
    """From `lane_observe`, with each element extended to that width."""
    bus, scalar = observe.outputs[column.name.partition(".")[0]], column.scalar
    elements = (bus[low : low + scalar.bits] for low in column.offsets.ravel().tolist())
    return concat(*(element.resized(width, signed=scalar.signed) for element in elements))
