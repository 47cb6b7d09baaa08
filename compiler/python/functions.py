"""Python's built-in functions on lists and generators, and the methods of lists."""

import enum
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from fpga_gym_compiler.python import access, constants, integers, recipes, sorting
from fpga_gym_compiler.python.constants import check_length
from fpga_gym_compiler.python.graph import Node, Number, Refusal, folded, is_bit, is_real
from fpga_gym_compiler.python.memory import Memory
from fpga_gym_compiler.python.values import (
    Among,
    Choice,
    Counted,
    Items,
    List,
    Maybe,
    Record,
    Row,
    Stored,
    Stream,
    Token,
    boolean,
    integer,
    is_constant,
    is_number,
    is_sequence,
    misfit,
    number,
)


class Functions:
    def __init__(self, memory: Memory, call: Callable[..., Any]) -> None:
        self._memory, self._graph, self._call = memory, memory.graph, call
        self._operators, self._apply = memory.operators, memory.operators.apply
        self.built_in: dict[Any, Callable[..., Any]] = {
            all: self._all,
            any: self._any,
            bool: lambda value=False: boolean(self.truth(value)),
            dict: self.dictionary,
            divmod: self._divmod,
            enumerate: self._enumerate,
            filter: self._filter,
            len: self._length,
            list: lambda values=(): List(self.whole(values)),
            map: self._map,
            max: lambda *values, **more: self._extreme(max, values, **more),
            min: lambda *values, **more: self._extreme(min, values, **more),
            next: self._next,
            pow: self._power,
            range: self._range,
            reversed: self._reversed,
            sorted: self._sorted_list,
            sum: self._sum,
            tuple: lambda values=(): self.whole(values),
            zip: self._zip,
            itertools.product: self._product,
            math.copysign: self._copysign,
            math.dist: self._distance,
            math.pow: lambda *xs: self._apply(operator.pow, self._apply(float, xs[0]), *xs[1:]),
        }

    def truth(self, value: Any) -> Number:
        if is_number(value):
            return self._operators.truth(value)
        if isinstance(value, Record):
            return 1
        if isinstance(value, Maybe):
            return self._graph.both(value.is_there, self.truth(value.value))
        if value is None or constants.is_member(value):
            return int(bool(value))
        if isinstance(value, np.ndarray | Row) or not (_has_length(value) or self._rows(value)):
            misfit(value, "a number")
        return self._graph.less(0, self._length(value))

    def _rows(self, values: Any) -> Among | None:
        """The strings, or the constants of several lengths, of which the state has chosen this."""
        among = self._memory.among(values)
        if among is None or not all(map(constants.is_sequence, among[1])):
            return None
        return among if not isinstance(values, List) or len({*map(len, among[1])}) > 1 else None

    def _length(self, values: Any) -> Number:
        if rows := self._rows(values):
            return self._graph.choose(rows[0], [*map(len, rows[1])])
        if isinstance(values, Stored):
            return len(values)
        if isinstance(values, List) or not _has_length(values):
            return len(self._memory.items(values))
        return len(values)

    def iterate(self, values: Any) -> Items:
        """A list is read as the loop gets to it."""
        if isinstance(values, Stream):
            if values.is_iterator and values.is_begun:
                raise Refusal("this generator has been used already. Make it a list, with list().")
            values.is_begun = True
            yield from values.items()
        elif among := self._rows(values):
            (index, rows), length = among, self._length(values)
            longest = self._memory.items(max(rows, key=len))
            for i, spare in enumerate(longest):
                column = [row[i] if i < len(row) else spare for row in rows]
                yield self._graph.less(i, length), self._memory.choose(index, column)
        elif isinstance(values, Stored):
            yield from ((1, self._memory.storage.get(values, i)) for i in range(len(values)))
        elif isinstance(values, List):
            yield from self._from_list(values, itertools.count())
        else:
            yield from ((1, item) for item in self.in_order(values))

    def counted(self, values: Any) -> Counted | None:
        """For a loop, which then has the use of it."""
        if isinstance(values, Stored):
            return Counted(len(values), len(values), partial(self._memory.storage.get, values))
        if type(values) is range:
            return self._stepping(values.start, values.step, len(values))
        if not isinstance(values, Stream) or (values.is_iterator and values.is_begun):
            return None
        values.is_begun = bool(found := values.counted())
        return found

    def _stepping(self, start: Number, step: int, count: Number) -> Counted:
        g = self._graph
        most = max(g.bounds(count)[1], 0)
        return Counted(count, most, lambda index: g.add(start, integers.multiply(g, index, step)))

    def _from_list(self, values: List, indices: Iterable[int]) -> Items:
        for i in indices:
            if i >= len(items := self._memory.items(values)):
                return
            yield 1, items[i]

    def in_order(self, values: Any) -> Any:
        if is_sequence(values) or not _has_length(values):
            return self._memory.items(values)
        check_length(len(values))
        if type(values) is constants.Unordered:
            raise Refusal(
                "the order of this dict depends on the state. Write its keys in one order."
            )
        if constants.is_set(values) and not constants.has_one_order(values):
            raise Refusal("this set has no one order. Make it a tuple, or use sorted().")
        return values

    def whole(self, values: Any) -> tuple[Any, ...]:
        """The items, if it is certain which there are."""
        items = tuple(self.certain(values))
        if not isinstance(values, List):
            check_length(len(items))
        return items

    def certain(self, values: Any) -> Iterator[Any]:
        for there, item in self.iterate(values):
            if there != 1:
                raise Refusal(
                    "how many items this has depends on the state. Keep them all, as in "
                    "[x if wanted else 0 for ...], or pass the generator to sum(), any() or min()."
                )
            yield item

    def dictionary(self, pairs: Any = (), /, **more: Any) -> dict[Any, Any]:
        given = self.view(pairs, "items") if constants.is_dict(pairs) else pairs
        listed = [self.whole(pair) for pair in self.whole(given)]
        if not all(constants.is_data(pair[0]) for pair in listed):
            raise Refusal("a dict's keys must be constants. Use a list, and index it.")
        return dict(listed, **more)

    def view(self, table: dict[Any, Any], name: str) -> Stream:
        """Its "keys", "values" or "items"."""
        return Stream(lambda: ((1, x) for x in getattr(self.in_order(table), name)()), False)

    def _range(self, *bounds: Any) -> Any:
        g = self._graph
        bounds = tuple(g.known(integer(bound)) for bound in bounds)
        if is_constant(bounds):
            return range(*bounds)
        start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        if isinstance(step, Node):
            raise Refusal("the step of a range must be a constant. Multiply the index instead.")
        span = g.subtract(stop, start) if step > 0 else g.subtract(start, stop)
        count = -(-g.bounds(span)[1] // abs(step))
        if not self._memory.is_staged:
            check_length(count)

        def items() -> Items:
            for i in range(check_length(count)):
                if (there := g.less(i * abs(step), span)) != 0:
                    yield there, g.add(start, i * step)

        def counted() -> Counted:
            steps = integers.floor_divide(g, g.add(span, abs(step) - 1), abs(step))
            return self._stepping(start, step, steps)

        return Stream(items, is_iterator=False, counted=counted)

    def _enumerate(self, values: Any, start: Any = 0) -> Stream:
        def items() -> Items:
            count = integer(start)
            for there, item in self.iterate(values):
                yield there, (count, item)
                count = self._graph.add(count, there)

        def counted() -> Counted | None:
            inner, add = self.counted(values), self._graph.add
            return inner and inner._replace(item=lambda i: (add(i, integer(start)), inner.item(i)))

        return Stream(items, counted=counted)

    def _map(self, function: Any, first: Any, *others: Any) -> Stream:
        def items() -> Items:
            for there, row in self.iterate(self._zip(first, *others) if others else first):
                args = row if others else [row]
                yield there, self._memory.only_if(there, self._call, function, args, {})

        return Stream(items)

    def _filter(self, test: Any, values: Any) -> Stream:
        def passes(item: Any) -> Number:
            return self.truth(item if test is None else self._call(test, [item], {}))

        def items() -> Items:
            for there, item in self.iterate(values):
                if wanted := self._graph.both(there, self._memory.only_if(there, passes, item)):
                    yield wanted, item

        return Stream(items)

    def _zip(self, *columns: Any, strict: bool = False) -> Stream:
        def items() -> Items:
            return ((1, row) for row in zip(*map(self.certain, columns), strict=strict))

        return Stream(items)

    def _reversed(self, values: Any) -> Stream:
        if constants.is_set(values) or (isinstance(values, Stream) and values.is_iterator):
            misfit(values, "a list, a tuple or a range")
        if isinstance(values, List) and not self._rows(values):
            indices = range(len(self._memory.items(values)))[::-1]
            return Stream(lambda: self._from_list(values, indices))
        backwards = values[::-1] if type(values) is range else None
        return Stream(
            lambda: reversed([*self.iterate(values)]), counted=lambda: self.counted(backwards)
        )

    def _product(self, *columns: Any, repeat: int = 1) -> Stream:
        pools = [*map(self.whole, columns)]
        total = math.prod(map(len, pools)) ** check_length(repeat)

        def items() -> Items:
            check_length(total)
            return ((1, row) for row in itertools.product(*pools, repeat=repeat))

        def item(index: Number) -> tuple[Number, ...]:
            g, row = self._graph, []
            for column in reversed(columns * repeat):
                digit = integers.modulo(g, index, len(column))
                row.append(g.add(column.start, integers.multiply(g, digit, column.step)))
                index = integers.floor_divide(g, index, len(column))
            return tuple(reversed(row))

        is_grid = all(type(column) is range for column in columns)
        return Stream(items, counted=lambda: Counted(total, total, item) if is_grid else None)

    def _until(self, values: Any, name: str, stops: Callable[[Any], Number]) -> list[Any]:
        """Whether each item stops CPython, and the item.

        The items after the first that does are traced all the same, so they may change nothing.
        """
        g, memory = self._graph, self._memory
        found: list[tuple[Number, Any]] = []
        items, goes_on = self.iterate(values), 1
        why = f"{name} stops early, so its generator may not draw or assign. Make a list first."
        with memory.unchanging(why):
            while True:
                with memory.provided(goes_on):
                    if (pulled := next(items, None)) is None:
                        return found
                    there, item = pulled
                    found.append((g.select(there, stops(item), 0), item))
                if isinstance(values, Stream):
                    goes_on = g.both(goes_on, g.negation(found[-1][0]))

    def _next(self, values: Any, *default: Any) -> Any:
        if not (isinstance(values, Stream) and values.is_iterator):
            misfit(values, "a generator")
        items = [*self._until(values, "next()", lambda _: 1), *((1, each) for each in default)]
        self._graph.require(self._graph.any([there for there, _ in items]), _NO_ITEM.format("next"))
        found = items[-1][1] if items else 0
        for there, item in reversed(items[:-1]):
            found = self._memory.select(there, item, found)
        return found

    def _power(self, base: Any, exp: Any, mod: Any = None) -> Any:
        if mod is not None and not constants.is_data((base, exp, mod)):
            raise Refusal("pow() takes a modulus only with constants. Write base ** exp % mod.")
        return self._apply(operator.pow, base, exp) if mod is None else pow(base, exp, mod)

    def _copysign(self, x: Any, sign: Any) -> Any:
        size = self._apply(math.fabs, x)
        flipped = self._apply(operator.neg, size)
        return self._memory.select(self._operators.is_negative(sign), flipped, size)

    def _distance(self, p: Any, q: Any) -> Any:
        pairs = zip(self.whole(p), self.whole(q), strict=True)
        gaps = [self._apply(operator.sub, a, b) for a, b in pairs]
        root = self._apply(math.sqrt, self._sum([self._apply(operator.mul, x, x) for x in gaps]))
        return self._operators.made(root, math.hypot, gaps)

    def _divmod(self, a: Any, b: Any) -> tuple[Any, ...]:
        return tuple(self._apply(function, a, b) for function in (operator.floordiv, operator.mod))

    def _sum(self, values: Any, start: Any = 0) -> Any:
        select = self._memory.select
        terms = [select(there, _numeric(item), 0) for there, item in self.iterate(values)]
        if isinstance(start, bool):  # added to NumPy's bools, it would keep them bools
            self._apply(operator.add, start, terms[0] if terms else 0)
        total = self._apply(operator.add, self.total([*map(number, terms)]), number(start))
        return self._operators.made(total, recipes.total, [start, *terms])

    def total(self, terms: Sequence[Number]) -> Number:
        g = self._graph
        if all(map(is_bit, terms)) and (word := self._in_one_word(terms)) is not None:
            return integers.bit_count(g, word)
        if not any(map(is_real, terms)):
            return integers.total(g, terms)
        half = len(terms) // 2
        return g.add(self.total(terms[:half]), self.total(terms[half:])) if half else terms[0]

    def _in_one_word(self, flags: Sequence[Number]) -> Number | None:
        """Flags side by side, if they mostly are so already."""
        word = integers.packed(self._graph, flags, 1)
        return word if 4 * len(integers.spans(word)) <= len(flags) else None

    def _any(self, values: Any) -> Any:
        flags = [flag for flag, _ in self._until(values, "any()", self.truth)]
        word = self._in_one_word(flags)
        return boolean(self._graph.any(flags) if word is None else self._graph.truth(word))

    def _all(self, values: Any) -> Any:
        g = self._graph
        misses = self._until(values, "all()", lambda item: g.negation(self.truth(item)))
        flags = [g.negation(miss) for miss, _ in misses]
        if (word := self._in_one_word(flags)) is None:
            return boolean(folded(g.both, flags, 1))
        return boolean(g.equal(word, integers.ones(len(flags))))

    def _extreme(self, which: Any, values: Sequence[Any], key: Any = None, **more: Any) -> Any:
        """The first of the least or the greatest, as in CPython."""
        g, memory = self._graph, self._memory
        ranked = [
            (
                there,
                item,
                item if key is None else memory.only_if(there, self._call, key, [item], {}),
            )
            for there, item in self.iterate(values[0] if len(values) == 1 else tuple(values))
        ]
        if not ranked:
            return which((), **more)
        if key is None and all(there == 1 and is_number(item) for there, item, _ in ranked):
            items = [item for _, item, _ in ranked]
            return folded(lambda a, b: self._apply(which, a, b), items, None)
        found, best, best_rank = 0, more.get("default", ranked[0][1]), ranked[0][2]
        for there, item, rank in ranked:
            test = operator.lt if which is min else operator.gt
            beats = access.ordered(memory, test, rank, best_rank) if found != 0 else 1
            takes = g.both(there, g.either(g.negation(found), number(beats)))
            best, best_rank = (
                memory.select(takes, item, best),
                memory.select(takes, rank, best_rank),
            )
            found = g.either(found, there)
        g.require(1 if more else found, _NO_ITEM.format(which.__name__))
        return best

    def _sorted_list(self, values: Any, /, **more: Any) -> List:
        is_loose = constants.is_set(values) and not constants.has_one_order(values)
        if is_loose and more.get("key") is None and constants.is_data(values):
            values = sorted(values)  # no two are equal, so their order cannot show
        return List(self.ranked(self.whole(values), **more))

    def ranked(self, items: Sequence[Any], *, key: Any = None, reverse: Any = False) -> Any:
        keys = items if key is None else [self._call(key, [item], {}) for item in items]
        return self._memory.either_way(
            self.truth(integer(reverse)),
            lambda: sorting.in_order(self._memory, items, keys, operator.gt),
            lambda: sorting.in_order(self._memory, items, keys, operator.lt),
        )

    def contains(self, values: Any, wanted: Any) -> Number:
        g, memory = self._graph, self._memory
        if constants.is_data(values) and constants.is_data(wanted):
            return int(wanted in values)
        if isinstance(values, Token | Choice) and (among := memory.among(values)):
            return number(memory.each_option(among, lambda it: self.contains(it, wanted)))
        if isinstance(values, str):
            if not isinstance(wanted, Token):
                misfit(wanted, "a string")
            return number(memory.each_meaning(wanted, lambda text: text in values))
        if type(values) is range and values.step == 1 and not is_real(x := number(wanted)):
            return g.both(g.negation(g.less(x, values.start)), g.less(x, values.stop))
        if constants.is_set(values) or constants.is_dict(values):
            values = sorted(values, key=repr)  # any order will do, if it is always the same
        hits = self._until(values, "`in`", lambda item: access.equal(memory, item, wanted))
        return access.any_hit(memory, wanted, values, [hit for hit, _ in hits])


_NO_ITEM = "{}() is given no item here. Give it a default"


def _has_length(value: Any) -> bool:
    is_collection = constants.is_dict(value) or constants.is_set(value)
    return is_sequence(value) or is_collection or type(value) is enum.EnumType


def _numeric(value: Any) -> Any:
    return value if is_number(value) else misfit(value, "a number")
