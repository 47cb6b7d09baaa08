"""What Yosys makes of the template's memories, for estimates that add them up."""

import math
from collections import defaultdict

from fpga_gym_fpga.protocol import READABLE, WRITABLE, Region

MUX_INPUTS = 3  # that a LUT takes, on average over a tree of them
_BRAM_HALF_BITS = 16 * 1024  # without the parity bits
_LUTS_WORTH_A_HALF = 64  # Yosys keeps a memory in LUTs if it takes no more


class Parts:
    """A running total. `column` and `ram` each add one of the template's modules of that name."""

    def __init__(self, bus_bits: int) -> None:
        self.bus_bits = bus_bits
        self.used: dict[str, float] = defaultdict(int)

    def add(self, **amounts: float) -> None:
        for resource, amount in amounts.items():
            self.used[resource] += amount

    def column(self, region: Region, bits: int, stride: int, records: int, ports: int) -> None:
        banks = max(ports, self.bus_bits // 8 // stride)
        line, row = banks * bits, ports * bits
        self.ram(records // banks, bits, copies=banks, by_bytes=region in WRITABLE)
        if region in WRITABLE:  # and so the units read it
            enables = banks * math.ceil(bits / 8)
            self.add(lut=enables + _choice(line, row), ff=enables + row)
        if region in READABLE:  # and so the units write it
            beat = min(line, self.bus_bits)
            self.add(lut=_choice(line, beat) + beat // MUX_INPUTS, ff=beat)
        if region in WRITABLE & READABLE:
            self.add(lut=line, ff=line)
        else:  # banks that take the same bits share their registers
            self.add(ff=min(line, self.bus_bits) if region in WRITABLE else row)

    def ram(self, depth: int, bits: int, *, copies: int = 1, by_bytes: bool = False) -> None:
        luts = 4 * (math.ceil(bits / 6) if depth <= 32 else math.ceil(depth / 64) * -(-bits // 3))
        halves = min(_halves(depth, bits, 1 << power, by_bytes) for power in range(6))
        if luts <= _LUTS_WORTH_A_HALF * halves:
            self.add(lut=copies * luts, lut_memory=copies * luts, ff=2 * copies * bits)
        else:
            self.add(bram=copies * halves / 2, ff=copies * bits)


def _halves(depth: int, bits: int, width: int, by_bytes: bool) -> int:
    """Of block RAMs, each set to that width. A byte that is written alone wastes its parity bit."""
    parity = 0 if by_bytes else width // 8
    return math.ceil(depth * width / _BRAM_HALF_BITS) * math.ceil(bits / (width + parity))


def _choice(among: int, bits: int) -> int:
    """The LUTs that choose some bits from among more."""
    return among // MUX_INPUTS if among > bits else 0
