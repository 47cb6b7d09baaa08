"""Rewrites netlists, and removes what no output reads and what is computed twice."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from fpga_gym_compiler.netlist import (
    Bits,
    Constant,
    Netlist,
    Node,
    Op,
    Run,
    Signal,
    concat,
    constant,
    mask,
    repeat,
)

_BITWISE = (Op.NOT, Op.AND, Op.OR, Op.XOR, Op.MUX)
_CARRYING = (Op.ADD, Op.SUB, Op.UMUL, Op.SMUL)  # a bit depends on none above it


def rewrite(netlist: Netlist, rule: Callable[[Node, Sequence[Signal]], Signal]) -> Netlist:
    """Replaces each node but the inputs with `rule(node, its rewritten arguments)`."""
    results = {node: node.output for node in netlist.inputs.values()}

    def moved(run: Run) -> Iterable[Run]:
        if isinstance(run, Constant):
            return [run]
        result = results[run.node]
        if run.repeated:
            return repeat(result[run.start], run.width).runs
        return result[run.start : run.start + run.width].runs

    @cache
    def rewritten(signal: Signal) -> Signal:
        return Signal(new for run in signal.runs for new in moved(run))

    for node in netlist.nodes():
        if node.op is not Op.INPUT:
            results[node] = rule(node, [rewritten(arg) for arg in node.args])
    return replace(netlist, outputs={name: rewritten(s) for name, s in netlist.outputs.items()})


def unchanged(node: Node, args: Sequence[Signal]) -> Signal:
    """The rule for a node that stays as it is."""
    same = tuple(args) == node.args
    return (node if same else Node(node.op, node.width, tuple(args), table=node.table)).output


def tidy(netlist: Netlist) -> Netlist:
    """The same function, with equal nodes merged and each cut down to the bits that are read."""
    merged = _merge(netlist)
    live = _live_bits(merged)
    return rewrite(merged, lambda node, args: _narrowed(node, args, live[node]))


def bits_read(signals: Iterable[Signal]) -> dict[Node, int]:
    """A mask of the bits that the signals take from each node."""
    masks: dict[Node, int] = defaultdict(int)
    for signal in signals:
        for run in signal.runs:
            if isinstance(run, Bits):
                masks[run.node] |= mask(1 if run.repeated else run.width) << run.start
    return masks


def spans(bits: int) -> list[tuple[int, int]]:
    """Where each run of ones in a mask starts and stops, lowest first."""
    return [found.span() for found in re.finditer("1+", f"{bits:b}"[::-1])]


def gather(signal: Signal, bits: int) -> Signal:
    """The bits of a signal that a mask picks, side by side."""
    if bits == mask(signal.width):
        return signal
    return concat(*(signal[low:high] for low, high in spans(bits)))


def _scatter(signal: Signal, bits: int, width: int) -> Signal:
    """Undoes `gather`, with zeros for the bits that it dropped."""
    parts, taken, position = [], 0, 0
    for low, high in spans(bits):
        parts += [constant(0, low - position), signal[taken : taken + high - low]]
        taken, position = taken + high - low, high
    return concat(*parts).resized(width)


def _merge(netlist: Netlist) -> Netlist:
    seen: dict[object, Signal] = {}

    def first_of_its_kind(node: Node, args: Sequence[Signal]) -> Signal:
        key = (node.op, node.width, node.table, *args)
        return seen.setdefault(key, unchanged(node, args))

    return rewrite(netlist, first_of_its_kind)


def _live_bits(netlist: Netlist) -> dict[Node, int]:
    live = bits_read(netlist.outputs.values())
    for node in reversed(netlist.nodes()):
        if live[node]:
            for source, bits in bits_read(_needed(node, node.args, live[node])).items():
                live[source] |= bits
    return live


def _needed(node: Node, args: Sequence[Signal], bits: int) -> tuple[Signal, ...]:
    """As much of the arguments as those bits of the result depend on."""
    if node.op is Op.MUX:
        return (args[0], gather(args[1], bits), gather(args[2], bits))
    if node.op in _BITWISE:
        return tuple(gather(arg, bits) for arg in args)
    if node.op in _CARRYING:
        return tuple(arg[: bits.bit_length()] for arg in args)
    return tuple(args)


def _narrowed(node: Node, args: Sequence[Signal], bits: int) -> Signal:
    if not bits:
        return constant(0, node.width)
    kept = bits if node.op in _BITWISE else mask(bits.bit_length())
    table = tuple(entry & kept for entry in node.table)
    narrow = Node(node.op, kept.bit_count(), _needed(node, args, bits), table=table)
    return _scatter(narrow.output, kept, node.width)
