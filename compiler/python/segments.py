"""Gives each operation of a large function its segment, and the module its further ports.

What a later segment needs is kept in `held`. Operations go as early as they can, or as late as they
can without entering a loop that they do not depend on: whichever keeps less there. The module
computes one segment at a time: the one that `segment` numbers.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fpga_gym_compiler.netlist import Plan
from fpga_gym_compiler.python import integers
from fpga_gym_compiler.python.graph import WIRING, Graph, Node, Number, needed_by, width_for
from fpga_gym_compiler.python.timeline import Register, Segment
from fpga_gym_compiler.python.verilog import Output

SEGMENT_BITS = 16

_Segments = dict[Number, set[int]]


class Sizes(NamedTuple):
    """Of the ports, which are the same for a design's three modules."""

    held: int  # words
    loads: int
    stores: int


def live_numbers(segments: Sequence[Segment], results: Sequence[Number]) -> list[Number]:
    """What the segments put out. It drops their writes to registers that nothing reads."""
    roots = [*results, *(x for s in segments for x in (s.again, *sum(s.stores, ())))]
    read: set[Register] = set()
    waiting = roots
    while waiting:
        found = {node.of[0] for node in needed_by(waiting) if node.op == "held"} - read
        read |= found
        waiting = [x for s in segments for register, x in s.writes.items() if register in found]
        roots = [*roots, *waiting]
    for segment in segments:
        segment.writes = {register: x for register, x in segment.writes.items() if register in read}
    return roots[len(results) :]


class Schedule:
    """`results` are the module's usual outputs, which the last segment gives."""

    def __init__(self, g: Graph, segments: Sequence[Segment], results: Sequence[Output]) -> None:
        self._graph, self._segments, g.facts = g, segments, {}
        self._place = results[0].place
        live_numbers(segments, [output.value for output in results])
        self._words: dict[Register | Node, int] = {}  # where each begins in `held`
        self._size = 0
        self._writes: list[dict[Register | Node, Number]] = [{} for _ in segments]
        self._addresses: list[list[Number]] = [[] for _ in segments]
        self._built: dict[tuple[Node, int], Number] = {}

        wanted = [[s.again, *sum(s.stores, ()), *s.writes.values()] for s in segments]
        wanted[-1] += [output.value for output in results]
        self._build(wanted)
        for number, segment in enumerate(segments):
            self._writes[number] |= {r: self._in(number, x) for r, x in segment.writes.items()}
            for kept in self._writes[number]:
                self._word_of(kept)
        last = len(segments) - 1
        self._results = [it._replace(value=self._in(last, it.value)) for it in results]

    @property
    def sizes(self) -> Sizes:
        stores = max(len(segment.stores) for segment in self._segments)
        return Sizes(self._size, max(map(len, self._addresses)), stores)

    @property
    def plan(self) -> list[Plan]:
        plans = []
        for s, addresses, writes in zip(self._segments, self._addresses, self._writes, strict=True):
            kinds = {
                self._words[it] + i: _kind(it, i) for it in writes for i in range(_word_count(it))
            }
            counts = len(addresses), len(s.stores)
            plans.append(Plan(s.loops, s.rounds, *counts, [*kinds], [*kinds.values()]))
        return plans

    def outputs(self, sizes: Sizes) -> list[Output]:
        g, every = self._graph, [*enumerate(self._segments)]
        found = [
            *self._results,
            self._output("again", 0, 1, {n: self._in(n, s.again) for n, s in every}),
        ]
        for kept, word in self._words.items():
            bits = width_for(kept.low, kept.high)
            values = {
                n: integers.wrapped(g, it[kept], bits)
                for n, it in enumerate(self._writes)
                if kept in it
            }
            unchanged = g.make("input", low=0, high=integers.ones(bits), of=("held", 32 * word))
            found.append(self._output("held_next", word, 32 * _word_count(kept), values, unchanged))
        found += [self._output("held_next", word, 32, {}) for word in range(self._size, sizes.held)]
        for i in range(sizes.loads):
            values = {n: each[i] for n, each in enumerate(self._addresses) if i < len(each)}
            found.append(self._output("addresses", i, 32, values))
        for i in range(3 * sizes.stores):
            values = {
                n: self._in(n, s.stores[i // 3][i % 3]) for n, s in every if i // 3 < len(s.stores)
            }
            found.append(self._output("stores", i, 32, values))
        return found

    def _output(
        self, port: str, word: int, bits: int, values: dict[int, Number], value: Number = 0
    ) -> Output:
        g = self._graph
        segment = g.make("input", low=0, high=integers.ones(SEGMENT_BITS), of=("segment", 0))
        for number, own in values.items():
            value = g.select(g.equal(segment, number), own, value, ({}, {}))
        return Output("", port, 32 * word, bits, value, self._place)

    def _build(self, wanted: Sequence[Sequence[Number]]) -> None:
        """Makes each node anew for the segment that computes it, and wiring wherever it is used."""
        g, nodes = self._graph, needed_by(x for each in wanted for x in each)
        ways = (self._placed(nodes, wanted, is_early=it) for it in (False, True))
        homes, uses = min(ways, key=lambda way: self._traffic(*way))
        for node in nodes:
            g.place = node.place
            for home in sorted(homes[node]):
                self._built[node, home] = made = self._made(node, home)
                if isinstance(made, Node):
                    made.name = made.name or node.name
            for later in uses[node] - homes[node]:
                self._writes[home][node], self._built[node, later] = made, self._held(node)

    def _placed(
        self, nodes: Sequence[Node], wanted: Sequence[Sequence[Number]], *, is_early: bool
    ) -> tuple[_Segments, _Segments]:
        """The segments that compute each node, and those that use it."""
        earliest: dict[Node, int] = {}
        for node in nodes:
            own = node.of[-1] if node.op in ("held", "fetch") else 0
            earliest[node] = max(own, 0, *(earliest[x] for x in node.args if isinstance(x, Node)))
        homes: _Segments = {}
        uses: _Segments = defaultdict(set)
        for number, each in enumerate(wanted):
            for x in each:
                uses[x].add(number)
        for node in reversed(nodes):
            if _is_free(node):
                homes[node] = uses[node]
            elif is_early or node.op == "fetch":
                homes[node] = {earliest[node]}
            else:
                homes[node] = {self._latest(earliest[node], min(uses[node]))}
            for arg in node.args:
                uses[arg] |= homes[node]
        return homes, uses

    def _latest(self, earliest: int, first_use: int) -> int:
        entered = self._segments[first_use].loops
        needless = [loop for loop in entered if loop not in self._segments[earliest].loops]
        return needless[0] - 1 if needless else first_use

    def _traffic(self, homes: _Segments, uses: _Segments) -> int:
        """About how many words go to `held` and come from it, in a call."""
        crossing = (homes[node] | uses[node] for node in homes if uses[node] - homes[node])
        return sum(self._segments[number].rounds for each in crossing for number in each)

    def _made(self, node: Node, segment: int) -> Number:
        g, args = self._graph, [self._in(segment, arg) for arg in node.args]
        if node.op == "held":
            return self._held(node.of[0])
        if node.op != "fetch":
            return g.make(node.op, *args, low=node.low, high=node.high, of=node.of)
        self._addresses[segment].append(args[0])
        where = "loaded", 32 * (len(self._addresses[segment]) - 1)
        return g.make("input", low=node.low, high=node.high, of=where)

    def _held(self, kept: Register | Node) -> Number:
        where = "held", 32 * self._word_of(kept)
        return self._graph.make("input", low=kept.low, high=kept.high, of=where)

    def _word_of(self, kept: Register | Node) -> int:
        if kept not in self._words:
            self._words[kept] = self._size
            self._size += _word_count(kept)
        return self._words[kept]

    def _in(self, segment: int, x: Number) -> Number:
        return self._built[x, segment] if isinstance(x, Node) else x


def _is_free(node: Node) -> bool:
    """Whether it is wiring, and not the part of a wide result that is worth keeping by itself."""
    if node.op == "slice" and (whole := node.args[0]).op not in (*WIRING, "held"):
        return _word_count(whole) == 1
    return node.op in (*WIRING, "held")


def _kind(kept: Register | Node, word: int) -> tuple[int, bool]:
    """A single bit counts as signed, since a processor has it as a mask."""
    bits = min(width_for(kept.low, kept.high) - 32 * word, 32)
    return bits, kept.low < 0 or bits == 1


def _word_count(kept: Register | Node) -> int:
    return -(-width_for(kept.low, kept.high) // 32)
