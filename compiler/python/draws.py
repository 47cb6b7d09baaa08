"""The methods of `random`. Each takes the stream's next word, however many came before it."""

from collections.abc import Sequence
from typing import Any

from fpga_gym_compiler.python import integers, reals
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, TooLarge, width
from fpga_gym_compiler.python.integers import library, ones, part
from fpga_gym_compiler.python.memory import Memory
from fpga_gym_compiler.python.values import (
    Draws,
    List,
    Record,
    boolean,
    integer,
    is_number,
    misfit,
    number,
)
from fpga_gym_core import RNG_WORDS, network

MOST_WORDS = 128
RNG_BITS = 32 * RNG_WORDS
METHODS = ("word", "below", "chance", "uniform", "normal", "pick", "shuffle", "seeded")

_NORMAL_ERROR = 1e-6
_NORMAL_LIMIT = round(6.34 * 2**24)


class Drawing:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._graph = memory, memory.graph
        self._taken = Record({"draws": 0})
        self.words: list[Number] = []
        self._stream = Record({"rng": 0})  # in place of those, for a function in segments
        if memory.is_staged:
            self._stream.first["rng"] = self._graph.make(
                "input", low=0, high=ones(RNG_BITS), of=("random", 0)
            )

    @property
    def rng(self) -> Number:
        return self._memory.read(self._stream)["rng"]

    def word(self) -> Number:
        g = self._graph
        if self._memory.is_staged:
            both = library(
                g, "random_bits", {"BITS": 32}, {"random": 32, "next": RNG_BITS}, rng=self.rng
            )
            self._memory.write(self._stream, {"rng": part(g, both, 32, 0, ones(RNG_BITS))})
            return part(g, both, 0, 0, ones(32))
        count = self._counted(self._taken)
        while len(self.words) <= g.bounds(count)[1]:
            where = ("random", 32 * len(self.words))
            self.words.append(g.make("input", low=0, high=ones(32), of=where))
            self.words[-1].name = "draw"
        return g.choose(count, self.words)

    def _counted(self, stream: Record) -> Number:
        """How many draws one pass has made before this one."""
        g, fields = self._graph, self._memory.read(stream)
        if g.bounds(fields["draws"])[1] >= MOST_WORDS:
            raise TooLarge(f"one pass can make {MOST_WORDS} draws at most")
        self._memory.write(stream, fields | {"draws": g.add(g.known(fields["draws"]), 1)})
        return fields["draws"]

    def below(self, count: Any) -> Number:
        g = self._graph
        return integers.shift_right(g, integers.multiply(g, self.word(), integer(count)), 32)

    def chance(self, probability: Any) -> Number:
        g, draw = self._graph, integers.shift_right(self._graph, self.word(), 2)
        if not isinstance(probability := number(probability), Node):
            return boolean(g.less(draw, round(probability * 2**30)))
        return boolean(g.less(reals.from_bits(g, draw, 30), probability))

    def uniform(self, low: Any, high: Any) -> Number:
        g = self._graph
        share = reals.from_bits(g, integers.wrapped(g, self.word(), 24), 24)
        return g.add(number(low), reals.multiply(g, g.subtract(number(high), number(low)), share))

    def normal(self, mean: Any = 0.0, deviation: Any = 1.0) -> Number:
        g = self._graph
        raw = library(g, "random_normal", {}, {"result": 32}, draw=self.word())
        bits = part(g, raw, 0, -_NORMAL_LIMIT, _NORMAL_LIMIT)
        unit = reals.from_bits(g, bits, 24, _NORMAL_ERROR)
        return g.add(number(mean), reals.multiply(g, unit, number(deviation)))

    def pick(self, mask: Any) -> Number:
        g, memory = self._graph, self._memory
        if not is_number(mask):
            mask = integers.packed(g, [*map(memory.operators.truth, memory.items(mask))], 1)
        low, high = g.bounds(integer(mask))
        if low < 0:
            raise Refusal("this mask could be negative. Limit it with &, as in ~taken & ALL.")
        bits = max(high.bit_length(), 1)
        outputs = {"result": width(bits - 1)}
        raw = library(g, "random_pick", {"BITS": bits}, outputs, draw=self.word(), mask=mask)
        return part(g, raw, 0, 0, bits - 1)

    def shuffle(self, values: Any) -> None:
        """As the library's `random_shuffle` does it, but for elements of any kind."""
        if not isinstance(values, List):
            misfit(values, "a list of its own")
        items = list(self._memory.read(values))
        for last in range(len(items) - 1, 0, -1):
            items[: last + 1] = self._swapped(items[: last + 1], self.below(last + 1))
        self._memory.write(values, tuple(items))

    def seeded(self, seed: Any) -> Draws:
        g = self._graph
        count = _mixed(g, integers.wrapped(g, integer(seed), 32))
        return Draws(Record({"count": count, "draws": 0}))

    def _swapped(self, items: Sequence[Any], other: Number) -> list[Any]:
        memory, hit = self._memory, self._graph.equal
        rest = [memory.select(hit(other, i), items[-1], item) for i, item in enumerate(items[:-1])]
        return [*rest, memory.choose(other, items)]


class Seeded(Drawing):
    """Its words are hashes of a count, so they take none from the lane's stream."""

    def __init__(self, memory: Memory, counter: Record) -> None:
        self._memory, self._graph, self._counter = memory, memory.graph, counter

    def word(self) -> Number:
        if not self._memory.is_staged:
            self._counted(self._counter)
        g, fields = self._graph, self._memory.read(self._counter)
        count = integers.wrapped(g, g.add(fields["count"], network.LUCK_PER_STEP), 32)
        self._memory.write(self._counter, fields | {"count": count})
        return _mixed(g, count)


def _mixed(g: Graph, word: Number) -> Number:
    for factor in network.LUCK_MIXERS:
        word = integers.wrapped(g, integers.multiply(g, _folded(g, word), factor), 32)
    return _folded(g, word)


def _folded(g: Graph, word: Number) -> Number:
    return integers.xor(g, word, integers.shift_right(g, word, 16))
