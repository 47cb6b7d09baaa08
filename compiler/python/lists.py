"""The methods of lists and tuples. A list may grow and shrink, as long as its length is known."""

import itertools
from typing import Any

from fpga_gym_compiler.python import access, constants
from fpga_gym_compiler.python.functions import Functions
from fpga_gym_compiler.python.graph import Number, Refusal
from fpga_gym_compiler.python.memory import CONSTANT, Memory
from fpga_gym_compiler.python.values import List, Row, Stream, described, integer, is_list, misfit

_CHANGING = ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort")


class Lists:
    def __init__(self, memory: Memory, functions: Functions) -> None:
        self._memory, self._graph, self._functions = memory, memory.graph, functions
        self._items = memory.items

    def method(self, owner: Any, name: str, /, *args: Any, **keywords: Any) -> Any:
        if isinstance(owner, str | Row):
            misfit(owner, "a list or tuple")
        if name in _CHANGING and is_list(owner):
            if why := owner.fixed if isinstance(owner, List) else CONSTANT:
                raise Refusal(why)
        elif name not in ("count", "index") and (name != "copy" or constants.is_tuple(owner)):
            raise Refusal(
                f"{described(owner)} has no {name}() that is compiled. Use a loop, or sum(), "
                f"any(), all() or min()."
            )
        return getattr(self, name)(owner, *args, **keywords)

    def _hits(self, owner: Any, wanted: Any) -> list[Number]:
        return [access.equal(self._memory, item, wanted) for item in self._items(owner)]

    def count(self, owner: Any, wanted: Any) -> Number:
        return self._functions.total(self._hits(owner, wanted))

    def index(self, owner: Any, wanted: Any) -> Number:
        hits = self._hits(owner, wanted)
        is_found = access.any_hit(self._memory, wanted, self._items(owner), hits)
        self._graph.require(is_found, "ValueError: index() does not find that value")
        found: Number = 0
        for i, hit in reversed([*enumerate(hits)]):
            found = self._graph.select(hit, i, found)
        return found

    def copy(self, owner: Any) -> List:
        return List(tuple(self._items(owner)))

    def append(self, owner: List, item: Any) -> None:
        self._memory.resize(owner, [*self._items(owner), item])

    def clear(self, owner: List) -> None:
        self._memory.resize(owner, [])

    def extend(self, owner: List, values: Any) -> None:
        if isinstance(values, Stream):  # it may read the list as that grows
            for item in self._functions.certain(values):
                self.append(owner, item)
        else:
            self._memory.resize(owner, [*self._items(owner), *self._functions.whole(values)])

    def insert(self, owner: List, index: Any, new: Any) -> None:
        g, select, items = self._graph, self._memory.select, self._items(owner)
        index = g.clamp(self._from_start(index, len(items)), 0, len(items))
        moved = [select(g.equal(i, index), new, item) for i, item in enumerate([new, *items])]
        kept = [select(g.less(i, index), item, moved[i]) for i, item in enumerate(items)]
        self._memory.resize(owner, [*kept, moved[-1]])

    def pop(self, owner: List, index: Any = -1) -> Any:
        g, select, items = self._graph, self._memory.select, self._items(owner)
        taken = access.load(self._memory, owner, [integer(index)])
        index, pairs = self._from_start(index, len(items)), enumerate(itertools.pairwise(items))
        self._memory.resize(owner, [select(g.less(i, index), *pair) for i, pair in pairs])
        return taken

    def remove(self, owner: List, wanted: Any) -> None:
        self.pop(owner, self.index(owner, wanted))

    def reverse(self, owner: List) -> None:
        self._memory.resize(owner, self._items(owner)[::-1])

    def sort(self, owner: List, **keywords: Any) -> None:
        items = self._items(owner)
        why = "the key of sort() may not read the list itself, draw or assign. Use sorted()."
        with self._memory.hiding(owner, why):  # CPython empties it meanwhile
            items = self._functions.ranked(items, **keywords)
        self._memory.resize(owner, items)

    def _from_start(self, index: Any, count: int) -> Number:
        g, index = self._graph, integer(index)
        return g.select(g.less(index, 0), g.add(index, count), index)
