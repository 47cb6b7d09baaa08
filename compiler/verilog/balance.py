"""Turns the chains that a loop leaves, such as `if (hit[i]) score += 1`, into trees."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import count

from fpga_gym_compiler import build
from fpga_gym_compiler.netlist import Netlist, Node, Op, Signal, constant
from fpga_gym_compiler.verilog.tidy import rewrite, unchanged

# The associative operators, and the operand that makes each do nothing.
_NEUTRAL = {Op.ADD: 0, Op.OR: 0, Op.XOR: 0, Op.AND: -1}


def balance(netlist: Netlist) -> Netlist:
    """The same function, with a depth that grows as the logarithm of a chain's length."""
    readers = _readers(netlist)
    netlist = rewrite(netlist, lambda node, args: _unconditional(node, args, readers))
    return rewrite(netlist, _Trees(netlist).rule)


def _readers(netlist: Netlist) -> Counter[Node]:
    signals = [*netlist.outputs.values(), *(arg for node in netlist.nodes() for arg in node.args)]
    return Counter(node for signal in signals for node in signal.nodes)


def _whole(signal: Signal) -> Node | None:
    """The node that a signal is, if it is all of one and nothing else."""
    return next((node for node in signal.nodes[:1] if signal == node.output), None)


def _apply(op: Op, a: Signal, b: Signal) -> Signal:
    return build.add(a, b) if op is Op.ADD else build.bitwise(op, a, b)


def _unconditional(node: Node, args: Sequence[Signal], readers: Counter[Node]) -> Signal:
    """`c ? x + y : x` as `x + (c ? y : 0)`, which takes the choice off the path of `x`."""
    if node.op is not Op.MUX:
        return unchanged(node, args)
    for taken, other in ((1, 2), (2, 1)):
        x, step, original = args[other], _whole(args[taken]), _whole(node.args[taken])
        if node.width == 1 and args[taken].value is not None:  # a flag that is set or cleared
            op = Op.OR if args[taken].value else Op.AND
            plain = (taken == 1) == (op is Op.OR)
            return _apply(op, x, args[0] if plain else build.invert(args[0]))
        if step and original and readers[original] == 1 and step.op in _NEUTRAL and x in step.args:
            arms = [step.args[step.args[0] == x], constant(_NEUTRAL[step.op], node.width)]
            return _apply(step.op, x, build.mux(args[0], arms[taken - 1], arms[other - 1]))
    return unchanged(node, args)


class _Trees:
    """Collects the terms along each chain, and at its end joins the earliest two until done."""

    def __init__(self, netlist: Netlist) -> None:
        readers = _readers(netlist)
        self._links = {
            source
            for node in netlist.nodes()
            if node.op in _NEUTRAL
            for source in map(_whole, node.args)
            if source and source.op is node.op and readers[source] == 1
        }
        self._terms: dict[Signal, list[Signal]] = {}
        self._depths: dict[Node, int] = {}

    def rule(self, node: Node, args: Sequence[Signal]) -> Signal:
        terms = [term for arg in args for term in self._terms.pop(arg, [arg])]
        result = unchanged(node, args)
        if node in self._links:
            self._terms[result] = terms
        elif len(terms) > len(args):
            result = self._tree(node.op, terms)
        self._depth(result)  # known as it goes, so that the recursion stays shallow
        return result

    def _tree(self, op: Op, terms: Sequence[Signal]) -> Signal:
        order = count()
        queue = sorted((self._depth(term), next(order), term) for term in terms)
        while len(queue) > 1:
            joined = _apply(op, heapq.heappop(queue)[2], heapq.heappop(queue)[2])
            heapq.heappush(queue, (self._depth(joined), next(order), joined))
        return queue[0][2]

    def _depth(self, signal: Signal) -> int:
        for node in signal.nodes:
            if node not in self._depths:
                self._depths[node] = 1 + max(map(self._depth, node.args), default=0)
        return max((self._depths[node] for node in signal.nodes), default=0)
