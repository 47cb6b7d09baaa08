"""What a function does in order, if it is too large for one pass: its segments, stores and loops.

A segment is straight-line. Its loads see the memory as it was when the segment began, and its
stores take effect when it ends, so within one nothing has an order but the stores. A load that
follows a store takes that store's bits by logic.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from fpga_gym_compiler.python import integers
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal

MOST_ROUNDS = 1_000_000
"""Of all a function's rolled `for` loops."""

_MOST_STORES = 32  # in a segment. A card has a port for each, and each later load pays for each
_MOST_PASSED = 12  # stores that a load looks at
_STORE_COST = 4


class Store(NamedTuple):
    """It replaces the bits of a word that are in `mask`, and `value` has no others."""

    address: Number
    mask: Number
    value: Number


@dataclass(frozen=True, eq=False)
class Register:
    """A number that passes from one round of a loop to the next."""

    low: int
    high: int


@dataclass
class Segment:
    loops: tuple[int, ...]  # those that it is in, from the outermost, each by its first segment
    rounds: int  # about how often it runs
    stores: list[Store] = field(default_factory=list)
    writes: dict[Register, Number] = field(default_factory=dict)
    again: Number = 0  # whether the loop that follows it, or that it ends, has a round to come

    def convert(self, converted: Callable[[Number], Number]) -> None:
        self.stores = [Store(*map(converted, store)) for store in self.stores]
        self.writes = {register: converted(x) for register, x in self.writes.items()}
        self.again = converted(self.again)


class Timeline:
    def __init__(self, graph: Graph, words: int) -> None:
        self._graph, self._address_bits = graph, max(words - 1, 1).bit_length()
        self.segments = [Segment((), 1)]
        self.rounds = 0

    @property
    def now(self) -> Segment:
        return self.segments[-1]

    def reached(self) -> Number:
        return reduce(self._graph.both, self._graph.reached, 1)

    def held(self, register: Register, segment: int) -> Number:
        """Its value from that segment on."""
        of = register, segment
        return self._graph.make("held", low=register.low, high=register.high, of=of)

    def load(self, address: Number) -> Number:
        """The word there. An address outside the memory gives some word of it."""
        g = self._graph
        if sum(self._hits(address, store) != 0 for store in self.now.stores) > _MOST_PASSED:
            self.cut()
        port = integers.wrapped(g, address, self._address_bits)
        word = g.make("fetch", port, low=0, high=integers.ones(32), of=(g.segment,))
        with g.blind():
            for store in self.now.stores:
                if (hit := self._hits(address, store)) != 0:
                    word = g.select(hit, self._stored_in(word, store), word, ({}, {}))
        return word

    def store(self, address: Number, mask: Number, value: Number, is_inside: Number) -> None:
        """It happens if CPython comes here."""
        g, stores = self._graph, self.now.stores
        happens = g.both(self.reached(), is_inside)
        with g.blind():
            new = Store(address, *(g.select(happens, x, 0, ({}, {})) for x in (mask, value)))
            if stores and self._hits(address, stores[-1]) == 1:
                last = stores.pop()
                both = integers.or_(g, last.mask, new.mask), self._stored_in(last.value, new)
                new = Store(address, *both)
        if len(stores) == _MOST_STORES:
            self.cut()
        self.now.stores.append(new)
        g.work += _STORE_COST

    def _hits(self, address: Number, store: Store) -> Number:
        g, other = self._graph, store.address
        with g.blind():
            apart = g.subtract(address, other)
            return g.equal(address, other) if isinstance(apart, Node) else int(apart == 0)

    def _stored_in(self, word: Number, store: Store) -> Number:
        g = self._graph
        kept = integers.and_(g, word, integers.xor(g, store.mask, integers.ones(32)))
        return integers.or_(g, kept, store.value)

    def finish(self) -> None:
        """Cuts the stores' addresses to the width of a port."""
        g = self._graph
        for stores in (segment.stores for segment in self.segments):
            ports = (integers.wrapped(g, store.address, self._address_bits) for store in stores)
            stores[:] = [Store(port, *rest) for port, (_, *rest) in zip(ports, stores, strict=True)]

    def cut(self, like: Segment | None = None) -> None:
        """Begins a segment, in the loops of that one or of the last."""
        like = like or self.now
        self._graph.segment = len(self.segments)
        self.segments.append(Segment(like.loops, like.rounds))

    @contextmanager
    def loop(self, rounds: int, *, is_counted: bool) -> Iterator[None]:
        """What is traced meanwhile is a loop's body. A `while` is not counted, but guessed at."""
        before = self.now
        self.cut(Segment((*before.loops, len(self.segments)), before.rounds * rounds))
        self.rounds += self.now.rounds * is_counted
        if self.rounds > MOST_ROUNDS:
            raise Refusal(
                f"the loops of a function may go round {MOST_ROUNDS:,} times in all, and these "
                f"could take {self.rounds:,}. Shorten them, or bound a range with min()."
            )
        yield
        self.cut(before)

    def mark(self) -> tuple[int, Segment, int]:
        now = self.now
        return len(self.segments), Segment(now.loops, now.rounds, [*now.stores]), self.rounds

    def rewind(self, mark: tuple[int, Segment, int]) -> None:
        count, then, self.rounds = mark
        self.segments[count - 1 :] = [Segment(then.loops, then.rounds, [*then.stores])]
        self._graph.segment = count - 1
