"""The state's large arrays, which lie in the lane's memory. An index into one is an address."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fpga_gym_compiler.python import integers, reals
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, is_op, is_real
from fpga_gym_compiler.python.timeline import Timeline
from fpga_gym_compiler.python.values import List, Record, Stored, Unknown, clock, integer, number
from fpga_gym_core import Fixed

if TYPE_CHECKING:
    from fpga_gym_compiler.python.memory import Memory

_TAKEN = "this list has become part of the state. Reach it through `state`, or assign a copy."


class Storage:
    def __init__(self, memory: "Memory", timeline: Timeline) -> None:
        self._memory, self._graph, self._timeline = memory, memory.graph, timeline
        self._changes = Record({})  # written for each store, so that a path shows that it acts
        self._first_offsets: dict[Number, int] = {}
        self._replaced: dict[tuple[str, int], int] = {}  # when a field's lists of a depth last were

    def get(self, view: Stored, index: Any) -> Any:
        """A row, or an element."""
        inner = self._indexed(view, index)
        return inner if inner.shape else self._loaded(inner)

    def set(self, view: Stored, index: Any, value: Any) -> None:
        self.assign(self._indexed(view, index), value)

    def assign(self, view: Stored, value: Any) -> None:
        """In CPython a list would become the state's own, and any name for the old one stale."""
        if view.fixed:
            raise Refusal(view.fixed)
        if not view.shape:
            self._store(view, value)
            return
        if isinstance(value, Stored):
            raise Refusal(f"this would give {value.name} a second name. Copy it, with list().")
        items = self._memory.items(value)
        if len(items) != len(view):
            raise Refusal(f"{view.name} has {len(view)} entries here, and gets {len(items)}.")
        for index, item in enumerate(items):
            self.set(replace(view, born=clock()), index, item)
        if isinstance(value, List) and not value.fixed:
            self._memory.write(value, Unknown(_TAKEN))
        self._replaced[view.name, len(view.shape)] = clock()

    def write(self, view: Stored, contents: Sequence[Any], old: Sequence[Any] | None) -> None:
        """For what changes a list as a whole, such as a slice or `reverse`."""
        if len(contents) != len(view):
            raise Refusal(f"{view.name} must keep its length. Mark the unused entries.")
        for index, item in enumerate(contents):
            if old is None or item is not old[index]:
                self.set(view, index, item)

    def either(self, views: Sequence[Stored], count: int, picked: Any) -> Stored | Unknown:
        """One for whichever of `count` values `picked` takes, given a number from each."""
        if len(views) < count or len({(view.name, view.shape) for view in views}) > 1:
            return Unknown("a large array cannot be one of several. Index each in its own branch.")
        first = views[0]
        if all((view.base, view.offset) == (first.base, first.offset) for view in views):
            return replace(first, born=min(view.born for view in views))
        with self._graph.blind():
            starts = [self._graph.add(view.base, view.offset) for view in views]
        return replace(
            first,
            base=picked(starts),
            offset=0,
            step=math.prod(first.shape),
            is_inside=picked([view.is_inside for view in views]),
            born=min(view.born for view in views),
        )

    def _indexed(self, view: Stored, index: Any) -> Stored:
        g, count, size = self._graph, len(view), math.prod(view.shape[1:])
        if view.born < self._replaced.get((view.name, len(view.shape)), 0):
            raise Refusal(
                f"this names a list of {view.name} from before one was replaced. Index the state "
                f"again."
            )
        index = g.known(integer(index))
        is_inside = g.both(g.negation(g.less(index, -count)), g.less(index, count))
        g.require(is_inside, f"IndexError: an index is out of range for {count} elements")
        term, offset = _split(g, g.select(g.less(index, 0), g.add(index, count), index))
        with g.blind():  # so that the cells of a window have one base, whatever guards each
            base = g.add(view.base, integers.multiply(g, term, size) if size > 1 else term)
        return replace(
            view,
            shape=view.shape[1:],
            base=base,
            offset=view.offset + offset * size,
            step=math.gcd(view.step, size * _factor(term)),
            is_inside=g.both(view.is_inside, is_inside),
            born=clock(),
        )

    def _located(self, cell: Stored, offset: int = 0) -> tuple[Number, Number]:
        """The word with the element that is `offset` from its base, and its lowest bit there."""
        g, width = self._graph, cell.layout.width
        each = 32 // width
        with g.blind():
            index, offset = (
                (cell.base, offset) if _is_aligned(cell) else (g.add(cell.base, offset), 0)
            )
            address = g.add(
                integers.floor_divide(g, index, each), cell.layout.address + offset // each
            )
            within = offset % each if _is_aligned(cell) else integers.modulo(g, index, each)
            return address, integers.multiply(g, within, width)

    def _loaded(self, cell: Stored) -> Number:
        g, scalar, each = self._graph, cell.layout.element, 32 // cell.layout.width
        is_alone = self._first_offsets.setdefault(cell.base, cell.offset) == cell.offset
        if is_alone or _is_aligned(cell):
            address, shift = self._located(cell, cell.offset)
            bits, start = self._shifted(address, shift), 0
        else:  # its neighbours are wanted too, so whole words are moved into line once for all
            address, shift = self._located(cell)
            word, element = divmod(cell.offset, each)
            with g.blind():
                address, rest = _plus(g, address, word), g.subtract(31, shift)
            bits, start = self._shifted(address, shift), element * cell.layout.width
            if element:
                above = self._timeline.load(_plus(g, address, 1))
                with g.blind():
                    above = integers.shift_left(g, integers.shift_left(g, above, 1), rest)
                    bits = integers.or_(g, bits, integers.wrapped(g, above, 32))
        with g.blind():
            raw = integers.part(g, bits, start, *_raw_limits(scalar))
        return reals.from_bits(g, raw, scalar.frac) if isinstance(scalar, Fixed) else raw

    def _shifted(self, address: Number, shift: Number) -> Number:
        word = self._timeline.load(address)
        with self._graph.blind():
            return integers.shift_right(self._graph, word, shift)

    def _store(self, cell: Stored, value: Any) -> None:
        g, value = self._graph, number(value)
        scalar: Any = cell.layout.element
        if isinstance(scalar, Fixed):
            value = reals.to_bits(g, value, scalar.frac)
        elif is_real(value):
            raise Refusal(f"{cell.name} holds integers, and gets a real. Use round().")
        least, most = _raw_limits(scalar)
        holds = f"{cell.name} holds {least / 2**scalar.frac:.9g} to {most / 2**scalar.frac:.9g}"
        fits = g.both(g.negation(g.less(value, least)), g.negation(g.less(most, value)))
        g.require(fits, f"{holds}, and is given a value that does not fit")
        address, shift = self._located(cell, cell.offset)
        with g.blind():
            parts = integers.ones(cell.layout.width), integers.wrapped(g, value, scalar.bits)
            mask, value = (integers.shift_left(g, part, shift) for part in parts)
        self._timeline.store(address, mask, value, cell.is_inside)
        self._memory.write(self._changes, {})


def _raw_limits(scalar: Any) -> tuple[int, int]:
    low, high = scalar.limits
    return int(low * 2**scalar.frac), int(high * 2**scalar.frac)


def _is_aligned(cell: Stored) -> bool:
    """Whether its base is sure to be the first element of a word."""
    return cell.step % (32 // cell.layout.width) == 0


def _split(g: Graph, index: Number) -> tuple[Number, int]:
    """As something plus a constant."""
    offset = 0
    while is_op(index, "add") and not isinstance(index.args[1], Node):
        index, offset = index.args[0], offset + index.args[1]
    if not is_op(index, "concat"):  # which is what `8 * i + 3` becomes
        return (index, offset) if isinstance(index, Node) else (0, offset + index)
    spans = integers.spans(index)
    offset += sum(span.value << span.start for span in spans if not isinstance(span.value, Node))
    with g.blind():
        return integers.joined(g, (span for span in spans if isinstance(span.value, Node))), offset


def _factor(term: Number, depth: int = 4) -> int:
    """What it is sure to be a multiple of, as the index of `range(0, n, 8)` is."""
    if not isinstance(term, Node):
        return int(term)
    if term.op == "concat":
        return 1 << integers.spans(term)[0].start
    if term.op not in ("add", "sub", "mul") or not depth:
        return 1
    a, b = (_factor(arg, depth - 1) for arg in term.args)
    return a * b if term.op == "mul" else math.gcd(a, b)


def _plus(g: Graph, address: Number, words: int) -> Number:
    """In one addition, so that equal addresses are one node."""
    term, offset = _split(g, address)
    with g.blind():
        return g.add(term, offset + words)
