"""Breaks a netlist down until every node is one kind of FPGA cell and fits in a clock."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from fpga_gym_compiler import build
from fpga_gym_compiler.netlist import Bits, Netlist, Node, Op, Signal, concat, constant
from fpga_gym_compiler.verilog.balance import balance
from fpga_gym_compiler.verilog.products import product
from fpga_gym_compiler.verilog.targets import Timing
from fpga_gym_compiler.verilog.tidy import rewrite, tidy, unchanged

_SMALLEST_FIELD = 8


def lower(netlist: Netlist, timing: Timing) -> Netlist:
    """The same function with no division or shift, and with every product one DSP block."""
    netlist = balance(tidy(rewrite(netlist, _by_fields)))
    netlist = tidy(rewrite(netlist, partial(_expanded, timing.target.dsp_ports)))
    return rewrite(
        netlist, lambda node, args: _fitted(timing, node.op, node.width, args, node.table)
    )


def _by_fields(node: Node, args: Sequence[Signal]) -> Signal:
    """A choice between structs as one for each field, so that none waits for the slowest."""
    if node.op is not Op.MUX:
        return unchanged(node, args)
    select, a, b = args
    edges = sorted({0, node.width, *_source_changes(a), *_source_changes(b)})
    fields = [field for field in pairwise(edges) if field[1] - field[0] >= _SMALLEST_FIELD]
    cuts = sorted({0, node.width}.union(*fields))
    return concat(*(build.mux(select, a[low:high], b[low:high]) for low, high in pairwise(cuts)))


def _source_changes(signal: Signal) -> list[int]:
    changes, position, source = [], 0, None
    for run in signal.runs:
        if isinstance(run, Bits):
            if source not in (None, run.node):
                changes.append(position)
            source = run.node
        position += run.width
    return changes


def _expanded(ports: tuple[int, int], node: Node, args: Sequence[Signal]) -> Signal:
    match node.op:
        case Op.UMUL | Op.SMUL:
            return product(args[0], args[1], node.width, signed=node.op is Op.SMUL, ports=ports)
        case Op.DIV:
            return build.long_division(*args).resized(node.width)
        case Op.SHL | Op.SHR:
            return _shifted(node, *args)
    return unchanged(node, args)


def _shifted(node: Node, a: Signal, places: Signal) -> Signal:
    """A barrel shifter. Its long steps are at its narrow end, where `tidy` leaves few bits."""
    width = max(a.width, node.width)
    steps = range(min(places.width, (width - 1).bit_length()))
    a = a.resized(width)
    for step in steps if node.op is Op.SHL else reversed(steps):
        zeros = constant(0, 1 << step)
        moved = concat(zeros, a)[:width] if node.op is Op.SHL else concat(a, zeros)[1 << step :]
        a = build.mux(places[step], moved, a)
    a = a[: node.width]
    if places.width == len(steps):
        return a
    return build.mux(build.any_set(places[len(steps) :]), constant(0, a.width), a)


def _fitted(
    timing: Timing, op: Op, width: int, args: Sequence[Signal], table: tuple[int, ...] = ()
) -> Signal:
    """A node if it fits in a clock, or else two halves that are fitted in turn."""
    node = Node(op, width, tuple(args), table=table)
    if timing.delay(node) <= timing.budget:
        return node.output
    fit = partial(_fitted, timing)
    *select, a, b = args
    half = a.width // 2
    lows, highs = (a[:half], b[:half]), (a[half:], b[half:])
    if op is Op.MUX:
        return concat(fit(op, half, (*select, *lows)), fit(op, width - half, (*select, *highs)))
    if op is Op.EQ:
        return build.bitwise(Op.AND, fit(op, 1, lows), fit(op, 1, highs))
    if op in (Op.ULT, Op.SLT):
        return build.mux(fit(Op.EQ, 1, highs), fit(Op.ULT, 1, lows), fit(op, 1, highs))
    # The carry leaves the low half as an extra top bit, and enters the high as an extra low one.
    low = fit(op, half + 1, [part.resized(half + 1) for part in lows])
    spare = constant(op is Op.ADD, 1)
    high = fit(op, width - half + 1, (concat(spare, highs[0]), concat(low[half], highs[1])))
    return concat(low[:half], high[1:])
