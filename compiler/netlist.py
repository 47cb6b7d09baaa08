"""The word-level netlist that both back ends read.

A `Node` computes; a `Signal` is wiring, and costs nothing: any arrangement of constants and
nodes' bits. Every bit is 0 or 1, and every operator is defined for all of its inputs.
"""

from __future__ import annotations

from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

MAX_OPERATORS = 50_000
MAX_HANDLED_BITS = 2_200_000  # by ports and operators together: about two minutes of compiling


class Op(Enum):
    """The operators. A result is the low `width` bits of what `evaluate` defines."""

    INPUT = auto()  # (), the port called `name`
    NOT = auto()  # (a), as wide as the result
    AND = auto()  # (a, b), both as wide as the result; so too for the next four
    OR = auto()
    XOR = auto()
    ADD = auto()
    SUB = auto()
    MUX = auto()  # (select, if_true, if_false), with a one-bit select
    UMUL = auto()  # (a, b), unsigned, each only as wide as its values need
    SMUL = auto()  # (a, b), the same but signed
    DIV = auto()  # (a, b), unsigned, each of its own width; 0 if b is 0
    EQ = auto()  # (a, b), equally wide; one bit; so too for the next two
    ULT = auto()  # unsigned a < b
    SLT = auto()  # signed a < b
    SHL = auto()  # (a, places), each of its own width; `places` is unsigned; zeros come in
    SHR = auto()
    TABLE = auto()  # (index), `table` has 2 ** index.width entries
    CALL = auto()  # the kept module `name` with `parameters`; its inputs, sorted by port name


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    op: Op
    width: int
    args: tuple[Signal, ...] = ()
    name: str = ""
    table: tuple[int, ...] = ()
    parameters: Mapping[str, int] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.op.name} {self.name or hex(id(self))}:{self.width}>"

    @property
    def output(self) -> Signal:
        return Signal([Bits(self, 0, self.width)])


class Bits(NamedTuple):
    """`width` bits of a node from `start` up or, if `repeated`, that many copies of one bit."""

    node: Node
    start: int
    width: int
    repeated: bool = False

    def part(self, skip: int, width: int) -> Bits:
        start = self.start if self.repeated else self.start + skip
        return Bits(self.node, start, width, self.repeated and width > 1)


class Constant(NamedTuple):
    value: int
    width: int

    def part(self, skip: int, width: int) -> Constant:
        return Constant(self.value >> skip & mask(width), width)


Run = Bits | Constant


class Signal:
    """Runs of bits, least significant first. Indexing counts from the least significant bit."""

    __slots__ = ("_starts", "runs", "width")

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        merged: list[Run] = []
        for run in runs:
            if merged and (both := _join(merged[-1], run)):
                merged[-1] = both
            elif run.width:
                merged.append(run)
        self.runs = tuple(merged)
        self._starts = list(accumulate((run.width for run in merged), initial=0))
        self.width = self._starts.pop()

    def __repr__(self) -> str:
        return f"Signal({list(self.runs)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signal) and self.runs == other.runs

    def __hash__(self) -> int:
        return hash(self.runs)

    def __getitem__(self, index: int | slice) -> Signal:
        span = range(self.width)[index]
        if isinstance(span, int):
            span = range(span, span + 1)
        return Signal(self._runs_between(span.start, span.stop))

    def _runs_between(self, low: int, high: int) -> Iterator[Run]:
        if low >= high:
            return
        for number in range(bisect(self._starts, low) - 1, bisect_left(self._starts, high)):
            run, position = self.runs[number], self._starts[number]
            skip = max(low - position, 0)
            yield run.part(skip, min(high - position, run.width) - skip)

    @property
    def value(self) -> int | None:
        """The unsigned value, if all of the signal is constant."""
        if not self.runs:
            return 0
        run = self.runs[0]
        return run.value if isinstance(run, Constant) and len(self.runs) == 1 else None

    @property
    def nodes(self) -> list[Node]:
        """The nodes that the signal takes bits from."""
        return [run.node for run in self.runs if isinstance(run, Bits)]

    def resized(self, width: int, *, signed: bool = False) -> Signal:
        """Truncated or extended."""
        if width <= self.width:
            return self[:width]
        fill = self[-1] if signed and self.width else constant(0, 1)
        return concat(self, repeat(fill, width - self.width))

    def trimmed(self, *, signed: bool) -> Signal:
        """The shortest signal, of at least one bit, that `resized` extends to this one."""
        top = self.runs[-1]
        below = self.width - top.width
        if isinstance(top, Constant):
            if not signed:
                return self[: max(below + top.value.bit_length(), 1)]
            value = to_signed(top.value, top.width)
            return self[: below + max(value, ~value).bit_length() + 1]
        if not signed or not (top.repeated or top.width == 1):
            return self
        if below and self[below - 1] == self[-1]:
            return self[:below].trimmed(signed=True)
        return self[: below + 1]


@dataclass(frozen=True)
class Netlist:
    """One combinational module, flattened."""

    name: str
    inputs: Mapping[str, Node]
    outputs: Mapping[str, Signal]

    def nodes(self) -> list[Node]:
        """The nodes that the outputs depend on, each after its arguments."""
        order: dict[Node, None] = {}
        stack = [node for signal in self.outputs.values() for node in signal.nodes][::-1]
        while stack:
            waiting = [node for arg in stack[-1].args for node in arg.nodes if node not in order]
            if waiting:
                stack.extend(reversed(waiting))
            else:
                order[stack.pop()] = None
        return list(order)


def mask(width: int) -> int:
    return (1 << width) - 1


def to_signed(value: int, width: int) -> int:
    """The low `width` bits of `value`, read as two's complement."""
    half = 1 << width - 1
    return (value + half & mask(width)) - half


def constant(value: int, width: int) -> Signal:
    return Signal([Constant(value & mask(width), width)])


def concat(*parts: Signal) -> Signal:
    """The parts side by side, least significant first."""
    return Signal(run for part in parts for run in part.runs)


def repeat(bit: Signal, count: int) -> Signal:
    (run,) = bit.runs
    if isinstance(run, Constant):
        return constant(-run.value, count)
    return Signal([Bits(run.node, run.start, count, count > 1)])


def _join(low: Run, high: Run) -> Run | None:
    width = low.width + high.width
    if isinstance(low, Constant) and isinstance(high, Constant):
        return Constant(low.value | high.value << low.width, width)
    if isinstance(low, Constant) or isinstance(high, Constant) or low.node is not high.node:
        return None
    if not low.repeated and not high.repeated and high.start == low.start + low.width:
        return Bits(low.node, low.start, width)
    if high.start == low.start and all(run.repeated or run.width == 1 for run in (low, high)):
        return Bits(low.node, low.start, width, width > 1)
    return None


class Plan(NamedTuple):
    """One segment of a module that computes whichever of several its input `segment` numbers.

    Word `i` of its input `loaded` is the lane's memory at word `i` of its output `addresses`, which
    depends only on the words before it. `stores` has an address, a mask and a value for each store.
    An address past the end means the last word. `held_next` is the next segment's `held`.

    Before a loop, and at its end, `again` says whether it has a round to come. A lane for which it
    has not may still be taken round with others, and nothing of it changes.
    """

    loops: Sequence[int]  # those that it is in, from the outermost, each by its first segment
    rounds: int  # about how often it runs in a call
    loads: int
    stores: int
    held: Sequence[int]  # the words of `held` that it changes
    kinds: Sequence[tuple[int, bool]]  # the bits of each that are read, and whether they are signed
