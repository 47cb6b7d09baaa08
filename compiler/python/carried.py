"""What a rolled loop changes: found by tracing its body until a round keeps within its own ranges.

Each number that a round changes gets a register, whose range must hold it in every round.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fpga_gym_compiler.python import constants, reals
from fpga_gym_compiler.python.graph import Graph, Node, Number, extent, is_op, is_real
from fpga_gym_compiler.python.timeline import Register, Timeline
from fpga_gym_compiler.python.values import (
    UNBOUND,
    UNTESTED,
    Box,
    Maybe,
    Partly,
    Unknown,
    is_number,
    number,
)

Range = tuple[Any, Any]
Leaf = Callable[[Number, Number], Number]

_WIDTHS = (32, 256)  # tried in turn for a number that goes on growing
_CHECKED_WIDTH = 64  # and then this one, with a test in play
_PATIENCE = 2  # rounds in which a range may settle by itself
_REAL_ERROR = 1.0  # none is known, and `check` allows 0.01 at most


@dataclass(eq=False)
class _Slot:
    first: Number
    is_real: bool = False
    range: Range = (0, 0)
    register: Register = Register(0, 0)  # noqa: RUF009
    following: Number = 0  # what a round leaves in it
    growths: int = 0
    may_narrow: bool = True


class Carried:
    """`head` is the contents of each changed box as a round begins."""

    def __init__(self, g: Graph, timeline: Timeline, frac: int, rounds: int, why: str) -> None:
        self._graph, self._timeline, self._frac, self._rounds = g, timeline, frac, rounds
        self._unknown, self._first_segment = Unknown(why), len(timeline.segments)
        self._slots: dict[Number, _Slot] = {}  # by the value that a round begins with
        self._is_settled = True
        self.head: dict[Box, Any] = {}

    def settles(self, before: Mapping[Box, Any], after: Mapping[Box, Any]) -> bool:
        """Given the boxes that a round changed. If not, `head` has widened for another try."""
        self._is_settled = True
        for value, slot in self._slots.items():
            slot.following = value
        for box in after:
            self.head[box] = self._zipped(before[box], after[box], self._widened)
        return self._is_settled

    def enter(self) -> dict[Register, Number]:
        return {slot.register: self._bits(slot, slot.first) for slot in self._slots.values()}

    def go_round(self) -> dict[Register, Number]:
        g, slots = self._graph, self._slots.values()
        for slot in slots:
            if not _holds(slot.range, self._needed(slot)):
                low, high = slot.range
                leaves = g.either(g.less(slot.following, low), g.less(high, slot.following))
                g.require(
                    g.negation(leaves), f"a number in this loop has left {low:.4g} to {high:.4g}"
                )
        return {slot.register: self._bits(slot, slot.following) for slot in slots}

    def results(self) -> dict[Box, Any]:
        """The boxes' contents in the segment after the loop."""

        def after(value: Number, _: Number) -> Number:
            slot = self._slots.get(value) if isinstance(value, Node) else None
            return self._read(slot, self._graph.segment) if slot else value

        return {box: self._zipped(head, head, after) for box, head in self.head.items()}

    def _zipped(self, a: Any, b: Any, leaf: Leaf) -> Any:
        """A value of a shape that takes in both, with what `leaf` makes of each pair of numbers."""
        if is_number(a) and is_number(b):
            made = leaf(x := number(a), number(b))
            if made is x:
                return a
            return made if _is_pythons(a) and _is_pythons(b) else self._changed_to(self._unknown)
        if isinstance(a, Unknown) and not isinstance(a, Maybe):
            return a
        if type(a) is type(b) is dict:
            pairs = {name: (a.get(name, UNBOUND), b.get(name, UNBOUND)) for name in a | b}
            return {name: self._zipped(*pair, leaf) for name, pair in pairs.items()}
        if constants.is_tuple(a) and type(a) is type(b) and len(a) == len(b):
            parts = (self._zipped(x, y, leaf) for x, y in zip(a, b, strict=True))
            return tuple.__new__(type(a), parts)
        if a is b and not isinstance(a, Partly | Maybe):
            return a
        if isinstance(a, Partly) or isinstance(b, Partly):
            (x, has_x), (y, has_y) = (_bound(it) for it in (a, b))
            return Partly(*self._optional(x, has_x, y, has_y, leaf))
        if a is None or b is None or isinstance(a, Maybe) or isinstance(b, Maybe):
            (x, has_x), (y, has_y) = (_there(it) for it in (a, b))
            return Maybe(UNTESTED, *self._optional(x, has_x, y, has_y, leaf))
        is_same = type(a) is type(b) is str and a == b
        return a if is_same else self._changed_to(self._unknown)

    def _optional(self, x: Any, has_x: Number, y: Any, has_y: Number, leaf: Leaf) -> Any:
        """A value and whether it is there. One that never is takes the other's shape."""
        if has_x == 0 and has_y != 0:
            x = self._changed_to(_blank(y, self._unknown))
        value = self._zipped(x, x if has_y == 0 else y, leaf)
        return value, leaf(has_x, has_y)

    def _changed_to(self, value: Any) -> Any:
        self._is_settled = False
        return value

    def _widened(self, value: Number, following: Number) -> Number:
        slot = self._slots.get(value) if isinstance(value, Node) else None
        if slot is None:
            if value is following or (value == following and is_real(value) >= is_real(following)):
                return value
            slot = _Slot(value, range=self._graph.bounds(value))
            wanted = _hull(slot.range, self._graph.bounds(following))
        else:
            slot.following = following
            wanted = self._next_range(slot)
            if wanted == slot.range and slot.is_real >= is_real(following):
                return value
            del self._slots[value]
        slot.is_real |= is_real(value) or is_real(following)
        scale = 2**self._frac if slot.is_real else 1
        low, high = math.floor(wanted[0] * scale), math.ceil(wanted[1] * scale)
        slot.register = Register(low, max(high, low + 1))
        head = self._read(slot, self._first_segment)
        slot.range, slot.following, self._slots[head] = extent(head), head, slot
        return self._changed_to(head)

    def _next_range(self, slot: _Slot) -> Range:
        needed, (_, stepping) = self._needed(slot), self._bounds(slot)
        if _holds(slot.range, needed):
            narrows = slot.may_narrow and slot.growths > 0 and _is_much_less(needed, slot.range)
            slot.may_narrow &= not narrows
            return needed if narrows else slot.range
        slot.growths += 1
        if slot.growths <= _PATIENCE:
            return _hull(slot.range, stepping or needed)
        widths = [*_WIDTHS[: 1 if slot.is_real else None], _CHECKED_WIDTH]
        step = slot.growths - _PATIENCE - 1
        if step >= len(widths):
            return slot.range
        most = 2 ** (widths[step] - 1 - self._frac * slot.is_real)
        low, high = self._graph.bounds(slot.first)
        return min(-most, low) if needed[0] < 0 else 0, max(most - 1, high)

    def _needed(self, slot: _Slot) -> Range:
        """What it may hold after any round, if it held its range before each."""
        fresh, stepping = self._bounds(slot)
        if stepping is None:
            return fresh
        return max(fresh[0], stepping[0]), min(fresh[1], stepping[1])

    def _bounds(self, slot: _Slot) -> tuple[Range, Range | None]:
        """By the values that a round can give it and, if it only takes steps, by those."""
        head = next(value for value, other in self._slots.items() if other is slot)
        first = self._graph.bounds(slot.first)
        fresh = _hull(first, _moves(slot.following, head, {}, adds=False)[1])
        steps, others = _moves(slot.following, head, {}, adds=True)
        if steps is None or steps == (0, 0):
            return fresh, None
        low, high = _hull(first, others)
        slack = math.ldexp(4, -self._frac) if slot.is_real else 0  # for its roundings
        down, up = (min(steps[0] - slack, 0), max(steps[1] + slack, 0))
        return fresh, (low + self._rounds * down, high + self._rounds * up)

    def _read(self, slot: _Slot, segment: int) -> Number:
        bits = self._timeline.held(slot.register, segment)
        return reals.from_bits(self._graph, bits, self._frac, _REAL_ERROR) if slot.is_real else bits

    def _bits(self, slot: _Slot, value: Number) -> Number:
        g, register = self._graph, slot.register
        if not slot.is_real:
            return value
        return g.clamp(reals.to_bits(g, value, self._frac), register.low, register.high)


def _is_pythons(value: Any) -> bool:
    """NumPy's numbers have rules of their own, which a register would forget."""
    return type(value) in (Node, float) or isinstance(value, int)


def _bound(value: Any) -> tuple[Any, Number]:
    return (value.value, value.is_bound) if isinstance(value, Partly) else (value, 1)


def _there(value: Any) -> tuple[Any, Number]:
    if isinstance(value, Maybe):
        return value.value, value.is_there
    return value, int(value is not None)


def _blank(value: Any, unknown: Unknown) -> Any:
    """Of the same shape, to stand for it before the first round has made it."""
    if is_number(value):
        return 0
    if constants.is_tuple(value):
        return tuple.__new__(type(value), (_blank(part, unknown) for part in value))
    if isinstance(value, Maybe):
        return None
    return value if value is None or type(value) is str else unknown


def _hull(a: Range, b: Range | None) -> Range:
    return a if b is None else (min(a[0], b[0]), max(a[1], b[1]))


def _holds(outer: Range, inner: Range) -> bool:
    return bool(outer[0] <= inner[0] and inner[1] <= outer[1])


def _is_much_less(inner: Range, outer: Range) -> bool:
    return bool(2 * (inner[1] - inner[0]) <= outer[1] - outer[0])


def _moves(
    x: Number, head: Node, known: dict[Node, Any], *, adds: bool
) -> tuple[Range | None, Range | None]:
    """`x` is `head` plus something in the first range, or else it is in the second."""
    if x is head:
        return (0, 0), None
    if not isinstance(x, Node) or x.serial < head.serial:
        return None, extent(x)
    if x not in known:
        steps = others = None
        if x.op in ("select", "min", "max"):
            for arm in x.args[x.op == "select" :]:
                its_steps, its_others = _moves(arm, head, known, adds=adds)
                steps = _hull(its_steps, steps) if its_steps else steps
                others = _hull(its_others, others) if its_others else others
        elif adds and x.op in ("add", "sub"):
            for a, b in (x.args, x.args[::-1])[: 1 + is_op(x, "add")]:
                low, high = extent(b) if x.op == "add" else (-extent(b)[1], -extent(b)[0])
                if steps is None and (found := _moves(a, head, known, adds=adds))[0]:
                    steps, others = (it and (it[0] + low, it[1] + high) for it in found)
        if steps is None:
            others = extent(x)
        elif others:
            others = max(others[0], x.low), min(others[1], x.high)
        known[x] = steps, others
    return known[x]  # type: ignore[no-any-return]
