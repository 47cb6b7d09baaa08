"""Between a module's ports and the Python values that stand for them."""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fpga_gym_compiler.python import faults, integers, reals
from fpga_gym_compiler.python.constants import is_dict
from fpga_gym_compiler.python.formats import LIBRARY_FRAC, Formats, working
from fpga_gym_compiler.python.graph import (
    Check,
    Graph,
    Node,
    Number,
    Place,
    Refusal,
    extent,
    is_real,
    signed_width,
)
from fpga_gym_compiler.python.integers import Span, library, ones, part
from fpga_gym_compiler.python.memory import Memory
from fpga_gym_compiler.python.segments import live_numbers
from fpga_gym_compiler.python.timeline import Segment
from fpga_gym_compiler.python.values import (
    Box,
    List,
    Record,
    Stored,
    Token,
    integer,
    is_number,
    is_sequence,
    misfit,
    number,
)
from fpga_gym_compiler.python.verilog import Output
from fpga_gym_core import Array, Bits, Fixed, LargeArray, Layout, Scalar, Struct, UInt

CLOCK = ("elapsed", "time_limit")

_MOST_FLOAT_BITS = 53


def asks_for(function: Any, name: str) -> bool:
    """Of the clock's ports. A parameter with a default is the author's own, and keeps that."""
    parameter = inspect.signature(function).parameters.get(name)
    return parameter is not None and parameter.default is parameter.empty


def _parts(layout: Layout, start: int) -> dict[Any, tuple[Layout, int]]:
    """A Struct's members or an array's rows, and the bit at which each starts."""
    if isinstance(layout, Struct):
        return {key: (layout.members[key], start + at) for key, at in layout.starts().items()}
    assert isinstance(layout, Array)
    row = layout.element[layout.shape[1:]] if layout.shape[1:] else layout.element
    return {i: (row, start + i * row.bits) for i in range(layout.shape[0])}


class Inputs:
    """`frac` is the fraction bits of a continuous action."""

    def __init__(self, graph: Graph, frac: int) -> None:
        self._graph, self._frac = graph, frac

    def value(self, port: str, layout: Layout, fixed: str = "") -> Any:
        """`fixed` says why it may not be changed."""
        members = _parts(layout, 0) if isinstance(layout, Struct) else {"": (layout, 0)}
        values = {}
        for name, (member, start) in members.items():
            if isinstance(member, LargeArray):
                values[name] = Stored(
                    None, fixed, name=f"state.{name}", layout=member, shape=member.shape
                )
                continue
            low, high = _raw_limits(member)
            wire = self._graph.make("input", low=low, high=high, of=(port, start))
            if isinstance(wire, Node):
                wire.name = f"{port}_{name}"
            values[name] = self._within(wire, member, 0, port, fixed)
        return Record(values, fixed) if isinstance(layout, Struct) else values[""]

    def _within(self, wire: Number, layout: Layout, start: int, port: str, fixed: str) -> Any:
        g = self._graph
        if isinstance(layout, Bits):
            return part(g, wire, start, 0, ones(layout.bits))
        if not isinstance(layout, Scalar):
            parts = _parts(layout, start).items()
            values = {key: self._within(wire, *where, port, fixed) for key, where in parts}
            is_struct = isinstance(layout, Struct)
            return Record(values, fixed) if is_struct else List(tuple(values.values()), fixed)
        bits = part(g, wire, start, *_raw_limits(layout))
        if layout.is_float and port == "action":
            raw = library(g, "from_float", {"FRAC": self._frac}, {"result": 32}, value=bits)
            bits = part(g, raw, 0, -ones(31), ones(31))
            action = reals.from_bits(g, bits, self._frac, 2.0**-self._frac)
            why = f"the action is beyond ±{2 ** (31 - self._frac):,}. Clip it with min() and max()"
            reals.require_unsaturated(g, action, why)
            return action
        if layout.is_float:
            return Token(f"float{layout.bits}", bits)
        return reals.from_bits(g, bits, layout.frac) if isinstance(layout, Fixed) else bits


def _raw_limits(layout: Layout) -> tuple[int, int]:
    if not isinstance(layout, Scalar):
        return 0, ones(layout.bits)
    low, high = (bound * 2**layout.frac for bound in layout.limits)
    return int(low), int(high)


class _Store(NamedTuple):
    """One number on its way out."""

    name: str
    scalar: Scalar | Bits
    start: int
    value: Number
    is_raw: bool = False  # already the bits of a float


class Outputs:
    """Collects what a function leaves and returns, and then makes bits of it.

    `frac` is the fraction bits to which reals are compared, and the least for a Float32.
    """

    def __init__(self, memory: Memory, frac: int) -> None:
        self._memory, self._frac, self.graph = memory, frac, memory.graph
        self._members: list[tuple[Output, list[_Store]]] = []  # each gets its value last
        self._seen: dict[Box, str] = {}
        self.error = 0.0

    def add(self, port: str, layout: Layout, value: Any) -> None:
        label, place = "state" if port == "next" else port, self._memory.graph.place
        members = [(label, layout, 0, value)]
        if isinstance(layout, Struct):
            members = list(self._split(label, layout, 0, value))
        members = [each for each in members if not isinstance(each[1], LargeArray)]
        if label == "state":
            members = members or [(label, UInt(1), 0, 0)]
        ends = [0, *(start + member.bits for _, member, start, _ in members)]
        for name, member, start, inner in members:
            self._blame(name, place)
            stores, here = list(self._stores(name, member, 0, inner)), self.graph.place
            self._members.append((Output(name, port, start, member.bits, 0, here), stores))
            if gap := start - max(end for end in ends if end <= start):
                self._members.append((Output("unused", port, start - gap, gap, 0, here), []))
        self._memory.graph.place = place

    def _blame(self, name: str, otherwise: Place) -> None:
        """A fault in a field of the state is that of the line which assigned it."""
        port, *members = _field_of(name).split(".")
        assigned = self._memory.assigned if port == "state" and members else {}
        self.graph.place = assigned.get(members[-1], otherwise) if assigned else otherwise

    def _split(
        self, name: str, layout: Layout, start: int, value: Any
    ) -> Iterator[tuple[str, Layout, int, Any]]:
        is_kept = isinstance(value, Box) and name.startswith("state")
        own = value.name if isinstance(value, Stored) else name
        if is_kept and (other := self._seen.setdefault(value, own)) != name:
            self._blame(name if other == own else other, self.graph.place)
            raise Refusal(
                f"{other} and {name} are two names for one list. Give each a copy of its own, "
                f"with list() or a comprehension."
            )
        parts = _parts(layout, start)
        given = self._keyed(name, layout, value)
        if given.keys() != parts.keys():
            if isinstance(value, List) and value in self._memory.resized:
                self.graph.place = self._memory.resized[value]
                raise Refusal(
                    f"this leaves {name} with {len(given)} entries, and the Design gives it "
                    f"{len(parts)}. Keep that length, and mark the unused entries."
                )
            if isinstance(layout, Array):
                has, wants = f"{len(given)} entries", f"the shape {layout.shape}"
            else:
                has, wants = f"the keys {[*given]}", f"{[*parts]}"
            raise Refusal(f"{name} has {has} here, but {wants} in the Design. Change one.")
        for key, where in parts.items():
            yield f"{name}.{key}" if isinstance(key, str) else f"{name}[{key}]", *where, given[key]

    def _keyed(self, name: str, layout: Layout, value: Any) -> dict[Any, Any]:
        if isinstance(layout, Struct) and (isinstance(value, Record) or is_dict(value)):
            return dict(self._memory.read(value) if isinstance(value, Record) else value)
        if isinstance(layout, Struct) or not is_sequence(value):
            misfit(value, f"a {'dict' if isinstance(layout, Struct) else 'list'} for {name}")
        return dict(enumerate(self._memory.items(value)))

    def _stores(self, name: str, layout: Layout, start: int, value: Any) -> Iterator[_Store]:
        if isinstance(layout, Bits):
            yield _Store(name, layout, start, integer(value))
            return
        if not isinstance(layout, Scalar):
            for inner in self._split(name, layout, start, value):
                yield from self._stores(*inner)
            return
        raw = self._memory.token(value, f"float{layout.bits}") if layout.is_float else None
        if raw is not None:
            yield _Store(name, layout, start, raw, is_raw=True)
            return
        if not is_number(value):
            misfit(value, f"a number for {name}")
        if layout.is_float and (layout.bits == 64 or name.startswith("state")):
            raise Refusal(f"{name} can only be passed along, and not computed. Make it Fixed.")
        if not (layout.is_float or isinstance(layout, Fixed) or _is_whole(number(value))):
            raise Refusal(f"{name} holds integers, and gets a real. Use round(), or make it Fixed.")
        yield _Store(name, layout, start, number(value))

    def finish(self, segments: Sequence[Segment]) -> list[Output]:
        """From now on `graph` is one of integers, with the checks of the fields among its own.

        So are the numbers of the segments.
        """
        stores = [store for _, stores in self._members for store in stores]
        wanted: dict[Number, int] = {}
        for store in stores:
            wanted[store.value] = max(wanted.get(store.value, 0), self._wanted(store))
        failing = [check.fails for check in self.graph.checks]
        wanted = dict.fromkeys(live_numbers(segments, [*wanted, *failing]), 0) | wanted
        checks = faults.that_matter(self.graph.checks, wanted)
        g = self.graph = Graph(self._memory.graph.place)
        formats = Formats(g, wanted, working(self._frac), [check.fails for check in checks])
        g.checks = [check._replace(fails=formats.value(check.fails, 0).bits) for check in checks]
        g.segment = len(segments) - 1
        for segment in segments:
            segment.convert(lambda x: formats.value(x, 0).bits)
        outputs = []
        for output, stores in self._members:
            spans = []
            for store in stores:
                g.place = store.value.place if isinstance(store.value, Node) else output.place
                size = store.scalar.bits
                raw = self._bits(formats, store)
                spans.append(Span(integers.wrapped(g, raw, size), store.start, size))
            g.place = output.place
            value = raw if len(stores) == 1 else integers.joined(g, spans)
            outputs.append(output._replace(value=value))
        return outputs

    def _wanted(self, store: _Store) -> int:
        if not store.scalar.is_float or store.is_raw:
            return working(store.scalar.frac)
        size = max(map(abs, extent(store.value)))
        return max(self._frac, min(LIBRARY_FRAC, LIBRARY_FRAC - math.frexp(size)[1]))

    def _bits(self, formats: Formats, store: _Store) -> Number:
        g, scalar = self.graph, store.scalar
        x = formats.value(store.value, self._wanted(store))
        if store.is_raw:
            return x.bits
        if scalar.is_float:
            x = formats.within(x, x.frac + _MOST_FLOAT_BITS - signed_width(x.bits))
        else:
            x = formats.nearest(x, scalar.frac)
            self._check(store, x.bits)
        self.error = max(self.error, x.error if scalar.is_float or scalar.frac else 0)
        if not scalar.is_float:
            return x.bits
        if x.frac < 0:
            raise Refusal(f"{store.name} is too large to become a Float32. Bound it with min().")
        sizes = {"BITS": max(signed_width(x.bits), 2), "FRAC": x.frac}
        return library(g, "to_float", sizes, {"result": 32}, value=x.bits)

    def _check(self, store: _Store, bits: Number) -> None:
        g, (low, high), (least, most) = self.graph, extent(bits), _raw_limits(store.scalar)
        if least <= low and high <= most:
            return
        is_bits = isinstance(store.scalar, Bits)
        holds = (
            f"{store.scalar.bits} bits"
            if is_bits
            else "{:.9g} to {:.9g}".format(*store.scalar.limits)
        )
        if high < least or low > most:
            raise Refusal(f"{store.name} holds {holds}, and this never fits. Give it more bits.")
        place = _source_of_misfit(store.value, store.scalar) or g.place
        why = f"{_field_of(store.name)} holds {holds}, and is given a value that does not fit"
        fails = g.either(g.less(bits, least), g.less(most, bits))
        g.checks.append(Check(fails, place, why, None, g.segment))


def _source_of_misfit(x: Number, scalar: Scalar | Bits) -> Place | None:
    """Where the value was computed, rather than where its branch was merged."""
    least, most = scalar.limits
    while isinstance(x, Node) and x.op == "select":
        beyond = [arm for arm in x.args[1:] if extent(arm)[0] < least or extent(arm)[1] > most]
        if not any(isinstance(arm, Node) for arm in beyond):
            break
        x = next(arm for arm in beyond if isinstance(arm, Node))
    return x.place if isinstance(x, Node) else None


def _field_of(name: str) -> str:
    """Without its indices."""
    return ".".join(member.partition("[")[0] for member in name.split("."))


def _is_whole(x: Number) -> bool:
    """So a reward of `1.0 if won else 0.0` may be an Int."""
    if not is_real(x):
        return True
    if isinstance(x, Node):
        return (x.op in ("select", "choose") and all(map(_is_whole, x.args))) or x.of == (0, 0.0)
    return bool(x.is_integer())
