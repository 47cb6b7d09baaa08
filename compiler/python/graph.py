"""Numbers that are known only at run time, as a graph of operations. Each has a range.

A range may rest on the conditions under which its node was made, such as `x > 0` for `x - 1`.
Where those fail the node holds rubbish, which a `select` further on discards.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from math import ceil, floor, isfinite
from typing import Any, NamedTuple, TypeAlias

MAX_BITS = 1024
MAX_REAL = 2.0**64
MAX_NODES = 400_000
_KEPT_FACTS = 256  # of the oldest and of the newest, or a long loop would take quadratic time

NO_INFINITY = "fixed point has no inf or nan, but to compare with. Use a large number instead."

WIRING = ("input", "slice", "concat", "wrap")
"""The operations that only move bits."""


class Refusal(Exception):
    """Python that cannot be compiled, and the way out. The translator adds the place."""


class TooLarge(Refusal):
    """It cannot be one pass, though it may be compiled in segments."""


class Place(NamedTuple):
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(eq=False, repr=False, slots=True)
class Node:
    op: str
    args: tuple[Number, ...]
    of: tuple[Any, ...]  # what the operation takes that is no number, such as a port's name
    low: Any
    high: Any
    real: bool
    place: Place
    serial: int
    name: str = ""
    recipe: Any = None  # for a real that is made only of integers and constants


Number: TypeAlias = Any
"""A `Node`, or an int or float that is known now."""

Facts = Mapping[Node, tuple[Any, Any]]
"""Narrower ranges, which hold on one way through the program."""


class Check(NamedTuple):
    """Something that may go wrong in play."""

    fails: Number
    place: Place
    why: str
    saturating: Node | None = None  # if it is about that node, whose users may not mind
    segment: int = 0


def is_real(x: Number) -> bool:
    return x.real if isinstance(x, Node) else isinstance(x, float)


def is_infinite(x: Any) -> bool:
    return isinstance(x, float) and not isfinite(x)


def is_op(x: Number, op: str) -> bool:
    return isinstance(x, Node) and x.op == op


def extent(x: Number) -> tuple[Any, Any]:
    """The range of a number, whatever the conditions."""
    return (x.low, x.high) if isinstance(x, Node) else (x, x)


def is_bit(x: Number) -> bool:
    low, high = extent(x)
    return not is_real(x) and low >= 0 and high <= 1


def width_for(low: int, high: int) -> int:
    """The bits that hold a range: unsigned if it can be, and else signed."""
    return max(high.bit_length(), 1) if low >= 0 else max(high, ~low).bit_length() + 1


def width(x: Number) -> int:
    return width_for(*extent(x))


def signed_width(x: Number) -> int:
    return width(x) + int(extent(x)[0] >= 0)


def needed_by(results: Iterable[Number]) -> list[Node]:
    """The nodes that the results depend on, in the order in which they were made."""
    found: set[Node] = set()
    waiting = list(results)
    while waiting:
        if isinstance(x := waiting.pop(), Node) and x not in found:
            found.add(x)
            waiting += x.args
    return sorted(found, key=lambda node: node.serial)


def folded(combine: Callable[[Any, Any], Any], values: Sequence[Any], empty: Any) -> Any:
    """As a tree, which keeps a card's pipeline short."""
    if len(values) <= 1:
        return values[0] if values else empty
    half = len(values) // 2
    return combine(folded(combine, values[:half], empty), folded(combine, values[half:], empty))


def _offset(x: Number) -> tuple[Number, int]:
    """An integer as something plus a constant, so that range(x - 1, x + 2) has three items."""
    is_offset = is_op(x, "add") and not x.real and not isinstance(x.args[1], Node)
    return x.args if is_offset else (x, 0)


class Graph:
    """Makes nodes, for the operations that integers and reals share. Equal nodes are one."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.facts: Facts = {}
        self.reached: tuple[Number, ...] = ()  # CPython comes here if all of these hold
        self.checks: list[Check] = []
        self.segment = 0  # of a timeline, if there is one
        self.work = 0  # how many nodes have been asked for
        self._nodes: dict[object, Node] = {}

    @contextmanager
    def blind(self) -> Iterator[None]:
        """What is made meanwhile holds whatever the conditions."""
        facts, self.facts = self.facts, {}
        try:
            yield
        finally:
            self.facts = facts

    def require(self, holds: Number, why: str, saturating: Node | None = None) -> None:
        """Unless this is proved, a lane that comes here without it stops with an error."""
        fails = self.negation(self.known(holds))
        if fails != 0 and (fails := reduce(self.both, self.reached, fails)) != 0:
            if fails == 1:
                raise Refusal(why)
            self.checks.append(Check(fails, self.place, why, saturating, self.segment))

    def with_recipe(self, x: Node, recipe: Any) -> Node:
        """`n / 10` and `n * 0.1` are one node, but not one float, so the second gets a twin."""
        if x.recipe is None or x.recipe is recipe:
            x.recipe = recipe
            return x
        twin = replace(x, serial=len(self._nodes), recipe=recipe)
        return self._nodes.setdefault((x, recipe), twin)

    def make(
        self,
        op: str,
        *args: Number,
        low: Any,
        high: Any,
        real: bool | None = None,
        of: tuple[Any, ...] = (),
    ) -> Number:
        """The result is real if an argument is, unless `real` says otherwise."""
        real = any(map(is_real, args)) if real is None else real
        if any(map(is_infinite, args)):
            raise Refusal(NO_INFINITY)
        if low == high:
            return float(low) if real else int(low)
        self.work += op not in WIRING
        key = (op, args, of, low, high, real)
        if key not in self._nodes:
            self._check_size(op, low, high, real)
            self._nodes[key] = Node(op, args, of, low, high, real, self.place, len(self._nodes))
        return self._nodes[key]

    def _check_size(self, op: str, low: Any, high: Any, real: bool) -> None:
        too_large = max(-low, high) > MAX_REAL if real else width_for(low, high) > MAX_BITS
        if too_large and op not in WIRING:
            limit = f"exceed {MAX_REAL:.0e}" if real else f"need over {MAX_BITS:,} bits"
            raise Refusal(
                f"this number could {limit}. Bound what it is made from with min() and max(), "
                f"or give those fields fewer bits."
            )
        if len(self._nodes) >= MAX_NODES:
            raise TooLarge(
                f"the rules take over {MAX_NODES:,} operations once their loops are unrolled. "
                f"Shorten the loops, or keep many flags in the bits of one integer."
            )

    def bounds(self, x: Number, facts: Facts | None = None) -> tuple[Any, Any]:
        """The range of a number here."""
        if not isinstance(x, Node):
            return x, x
        return (self.facts if facts is None else facts).get(x) or (x.low, x.high)

    def known(self, x: Number, facts: Facts | None = None) -> Number:
        """The number itself, or its value if only one is possible here."""
        low, high = self.bounds(x, facts)
        return x if low != high else float(low) if is_real(x) else low

    def assuming(self, condition: Number, holds: bool) -> Facts:
        """What is known where a condition holds, or where it does not."""
        facts = dict(self.facts)
        for stale in [*islice(facts, _KEPT_FACTS, max(len(facts) - _KEPT_FACTS, 0))]:
            del facts[stale]
        waiting = [(condition, holds)]
        while waiting:
            x, holds = waiting.pop()
            if not isinstance(x, Node) or x in facts:
                continue
            facts[x] = (int(holds), int(holds))
            if x.op == "not":
                waiting.append((x.args[0], not holds))
            elif x.op == ("and" if holds else "or") and all(map(is_bit, x.args)):
                waiting += [(arg, holds) for arg in x.args]
            elif x.op in ("less", "equal"):
                self._learn(facts, x, holds)
        return facts

    def _learn(self, facts: dict[Node, Any], test: Node, holds: bool) -> None:
        def narrow(x: Number, least: Any, most: Any) -> None:
            if isinstance(x, Node):
                low, high = self.bounds(x, facts)
                low, high = max(low, least), min(high, most)
                low, high = (low, high) if x.real else (ceil(low), floor(high))
                if low <= high:
                    facts[x] = low, high

        a, b = test.args if holds or test.op == "equal" else test.args[::-1]
        (a_low, a_high), (b_low, b_high) = self.bounds(a, facts), self.bounds(b, facts)
        whole = not (is_real(a) or is_real(b))
        if test.op == "less":
            gap = int(holds and whole)
            narrow(a, a_low, b_high - gap)
            narrow(b, a_low + gap, b_high)
        elif holds:
            narrow(a, b_low, b_high)
            narrow(b, a_low, a_high)
        elif whole and b_low == b_high:
            narrow(a, a_low + (a_low == b_low), a_high - (a_high == b_low))

    def add(self, a: Number, b: Number) -> Number:
        a, b = (a, b) if isinstance(a, Node) else (b, a)
        if b == 0 and is_real(a) >= is_real(b):
            return a
        (a_low, a_high), (b_low, b_high) = self.bounds(a), self.bounds(b)
        return self.make("add", a, b, low=a_low + b_low, high=a_high + b_high)

    def subtract(self, a: Number, b: Number) -> Number:
        if not isinstance(b, Node):
            return self.add(a, -b)
        (a_base, a_offset), (b_base, b_offset) = _offset(a), _offset(b)
        if a_base is b_base:
            return (0.0 if b.real else 0) + a_offset - b_offset
        (a_low, a_high), (b_low, b_high) = self.bounds(a), self.bounds(b)
        return self.make("sub", a, b, low=a_low - b_high, high=a_high - b_low)

    def multiply(self, a: Number, b: Number) -> Number:
        a, b = (a, b) if isinstance(a, Node) else (b, a)
        if b == 1 and is_real(a) >= is_real(b):
            return a
        if isinstance(b, Node) and (is_bit(a) or is_bit(b)):
            bit, other = (a, b) if is_bit(a) else (b, a)
            return self.select(bit, other, 0)
        corners = [x * y for x in self.bounds(a) for y in self.bounds(b)]
        low = max(min(corners), 0) if a is b else min(corners)
        return self.make("mul", a, b, low=low, high=max(corners))

    def magnitude(self, a: Number) -> Number:
        low, high = self.bounds(a)
        if low >= 0 or high <= 0:
            return a if low >= 0 else self.subtract(0, a)
        return self.make("abs", a, low=0, high=max(-low, high))

    def minimum(self, a: Number, b: Number) -> Number:
        (a_low, a_high), (b_low, b_high) = self.bounds(a), self.bounds(b)
        if a_high <= b_low or b_high <= a_low:
            return a if a_high <= b_low else b
        return self.make("min", a, b, low=min(a_low, b_low), high=min(a_high, b_high))

    def maximum(self, a: Number, b: Number) -> Number:
        (a_low, a_high), (b_low, b_high) = self.bounds(a), self.bounds(b)
        if a_high <= b_low or b_high <= a_low:
            return b if a_high <= b_low else a
        return self.make("max", a, b, low=max(a_low, b_low), high=max(a_high, b_high))

    def clamp(self, a: Number, low: Number, high: Number) -> Number:
        return self.minimum(self.maximum(a, low), high)

    def less(self, a: Number, b: Number, exactly: tuple[Any, ...] = ()) -> Number:
        """`exactly` is the margin that reals must be right to, and what to say if they are not."""
        (a_low, a_high), (b_low, b_high) = self.bounds(a), self.bounds(b)
        if a is b or a_high < b_low or a_low >= b_high:
            return int(a_high < b_low)
        return self.make("less", a, b, low=0, high=1, real=False, of=exactly)

    def equal(self, a: Number, b: Number) -> Number:
        a, b = (a, b) if isinstance(a, Node) else (b, a)
        (a_low, a_high), (b_low, b_high) = self.bounds(a), self.bounds(b)
        if a is b or a_low == a_high == b_low == b_high:
            return 1
        if a_high < b_low or b_high < a_low:
            return 0
        if is_bit(a) and b in (0, 1):
            return a if b else self.negation(a)
        return self.make("equal", a, b, low=0, high=1, real=False)

    def truth(self, a: Number) -> Number:
        return self.known(a if is_bit(a) else self.negation(self.equal(a, 0)))

    # These four are blind to the facts, so that they can say under which conditions those hold.

    def negation(self, a: Number) -> Number:
        if not isinstance(a, Node):
            return 1 - a
        return a.args[0] if a.op == "not" else self.make("not", a, low=0, high=1)

    def both(self, a: Number, b: Number) -> Number:
        a, b = (a, b) if isinstance(a, Node) else (b, a)
        if a is b or not isinstance(b, Node):
            return a if b else 0
        return self.make("and", a, b, low=0, high=1)

    def either(self, a: Number, b: Number) -> Number:
        a, b = (a, b) if isinstance(a, Node) else (b, a)
        if a is b or not isinstance(b, Node):
            return 1 if b == 1 else a
        return self.make("or", a, b, low=0, high=1)

    def any(self, flags: Sequence[Number]) -> Number:
        return folded(self.either, flags, 0)

    def select(
        self, condition: Number, a: Number, b: Number, facts: Sequence[Facts] = ()
    ) -> Number:
        """`a if condition else b`, given the facts that hold for each of the two."""
        if not isinstance(condition, Node) or a is b:
            return a if condition else b
        for_a, for_b = facts or (self.assuming(condition, True), self.assuming(condition, False))
        if condition.op == "not":
            return self.select(condition.args[0], b, a, (for_b, for_a))
        if is_bit(a) and is_bit(b):
            a, b = self.known(a, for_a), self.known(b, for_b)
            if not isinstance(b, Node):
                return self.either(self.negation(condition), a) if b else self.both(condition, a)
            if not isinstance(a, Node):
                return self.either(condition, b) if a else self.both(self.negation(condition), b)
        (a_low, a_high), (b_low, b_high) = self.bounds(a, for_a), self.bounds(b, for_b)
        low, high = min(a_low, b_low), max(a_high, b_high)
        return self.make("select", condition, a, b, low=low, high=high)

    def choose(self, index: Number, options: Sequence[Number]) -> Number:
        """`options[index]`. An index outside them gives one of them."""
        last = len(options) - 1
        first, last = (min(max(bound, 0), last) for bound in self.bounds(index))
        options = [options[first]] * first + list(options[first : last + 1])
        changes = [i for i in range(1, len(options)) if options[i] != options[i - 1]]
        if len(changes) <= 1:
            before = self.less(index, changes[0]) if changes else 1
            return self.select(before, options[0], options[-1])
        lows, highs = zip(*map(self.bounds, options), strict=True)
        return self.make("choose", index, *options, low=min(lows), high=max(highs))
