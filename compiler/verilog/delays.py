"""The registers and delay lines that carry values from one stage to a later one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fpga_gym_compiler.netlist import Node, Op, mask
from fpga_gym_compiler.verilog.schedule import Schedule
from fpga_gym_compiler.verilog.tidy import bits_read

# From these sizes up, a circular buffer in LUT RAM is smaller than a shift register, and far
# quicker to simulate and to synthesise.
_RING_CLOCKS = 5
_RING_BITS = 8
_SHIFT_LUT_CLOCKS = 32  # what one LUT holds as a shift register


class Hop(NamedTuple):
    """Carries the `bits` of a node, packed side by side, from stage `start` to stage `stop`."""

    node: Node
    bits: int
    start: int
    stop: int


def tap(plan: Schedule, node: Node, stage: int) -> int:
    """Which stage's copy of a node is read in `stage`. A static node needs no later ones."""
    if node not in plan.static:
        return stage
    return 0 if node.op is Op.INPUT else min(stage, max(plan.ready[node], plan.stages[node] + 1))


def hops(plan: Schedule) -> Iterator[Hop]:
    """Each bit's way from one stage that reads it to the next. Bits on one route share a hop."""
    taps: dict[Node, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    readers = [(node.args, stage) for node, stage in plan.stages.items()]
    for signals, stage in [*readers, (tuple(plan.netlist.outputs.values()), plan.latency)]:
        for node, bits in bits_read(signals).items():
            taps[node][tap(plan, node, stage)] |= bits
    for node, first in plan.stages.items():
        # The registers that belong inside a DSP block or a block RAM stay out of delay lines.
        own = () if node.op is Op.INPUT else range(first + 1, plan.ready[node] + 1)
        stops = taps[node] | dict.fromkeys(own, mask(node.width))
        places = {first: mask(node.width)}  # the stage that each bit has reached
        for stop in sorted(stops.keys() - {first}):
            for start in [start for start, bits in places.items() if bits & stops[stop]]:
                yield Hop(node, places[start] & stops[stop], start, stop)
                places[start] &= ~stops[stop]
            places[stop] = stops[stop]


def delay_line(name: str, source: str, width: int, clocks: int) -> list[str]:
    """Verilog that makes `name` what `source` was two or more clocks ago."""
    word = f"[{width - 1}:0]"
    if clocks < _RING_CLOCKS or (width < _RING_BITS and clocks <= _SHIFT_LUT_CLOCKS):
        return [
            f"reg [{width * (clocks - 1) - 1}:0] {name}_queue;",
            f"reg {word} {name};",
            f"always @(posedge clock) {{{name}, {name}_queue}} <= {{{name}_queue, {source}}};",
        ]
    last = clocks - 2
    size = last.bit_length()
    ring, at = f"{name}_ring", f"{name}_at"
    return [
        f'(* ram_style = "distributed" *) reg {word} {ring} [0:{last}];',
        f"reg [{size - 1}:0] {at};",
        f"initial {at} = {size}'d0;",
        f"reg {word} {name};",
        "always @(posedge clock) begin",
        f"  {name} <= {ring}[{at}];",
        f"  {ring}[{at}] <= {source};",
        f"  {at} <= {at} == {size}'d{last} ? {size}'d0 : {at} + {size}'d1;",
        "end",
    ]
