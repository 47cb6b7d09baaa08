"""The delay models. Times are in picoseconds, and include the routing that leads to a cell."""

from dataclasses import dataclass
from math import ceil, log

from fpga_gym_compiler.netlist import Node, Op
from fpga_gym_core import InvalidValueError, UnknownNameError


@dataclass(frozen=True)
class Target:
    dsp_ports: tuple[int, int]  # the signed operands of one DSP block, wider first
    lut_inputs: int
    lut_rom_bits: int  # a table with a wider index goes in block RAM
    register: int  # clock to output, setup and skew: what every stage pays
    lut: int
    fan_out: int  # for each doubling of the bits that one select drives
    adder: int  # into a carry chain and out of it
    carry: int  # for each bit along it
    dsp: int  # never split, so it limits the clock


TARGETS = {
    "xilinx7": Target(
        dsp_ports=(25, 18),
        lut_inputs=6,
        lut_rom_bits=8,
        register=1000,
        lut=700,
        fan_out=100,
        adder=1400,
        carry=30,
        dsp=2900,
    ),
    "ecp5": Target(
        dsp_ports=(18, 18),
        lut_inputs=4,
        lut_rom_bits=6,
        register=1200,
        lut=1100,
        fan_out=200,
        adder=1700,
        carry=30,
        dsp=5000,
    ),
}


@dataclass(frozen=True)
class Timing:
    """A target at one clock."""

    target: Target
    budget: int  # what a stage may spend on logic

    def delay(self, node: Node) -> int:
        """From a lowered node's arguments to its result."""
        target = self.target
        match node.op:
            case Op.INPUT | Op.NOT:  # an inverter folds into the LUT beside it
                return 0
            case Op.AND | Op.OR | Op.XOR:  # a LUT holds at least two
                return target.lut // 2
            case Op.MUX:
                return target.lut + target.fan_out * (node.width - 1).bit_length()
            case Op.ADD | Op.SUB | Op.ULT | Op.SLT:
                return target.adder + target.carry * node.args[0].width
            case Op.EQ:
                inputs = sum(arg.width for arg in node.args if arg.value is None)
                return target.lut * ceil(log(max(inputs, 2), target.lut_inputs))
            case Op.SMUL:
                return self.budget  # a stage to itself, between registers that a block can absorb
            case Op.TABLE:
                return target.lut * (2 if node.args[0].width > target.lut_inputs else 1)
        raise ValueError(f"{node} has not been lowered")

    def registers_after(self, node: Node) -> int:
        """How many registers must come between a node and whatever reads it."""
        if node.op is Op.TABLE and node.args[0].width > self.target.lut_rom_bits:
            return 2  # the block RAM's own, and one more because its output is slow
        return int(node.op in (Op.INPUT, Op.SMUL))  # a port may come from afar


def timing_for(name: str, clock_mhz: float) -> Timing:
    if name not in TARGETS:
        raise UnknownNameError(f"no target is called {name!r}. There are: {', '.join(TARGETS)}.")
    target = TARGETS[name]
    fastest = 1_000_000 // (target.register + target.dsp)
    if not 0 < clock_mhz <= fastest:
        raise InvalidValueError(
            f"the clock must be above 0 and at most {fastest} MHz on {name}, not {clock_mhz}"
        )
    return Timing(target, int(1_000_000 / clock_mhz) - target.register)
