"""Sorts what is known only at run time, with a fixed network of `min` and `max`."""

import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from fpga_gym_compiler.python import access, constants, integers
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, is_real
from fpga_gym_compiler.python.memory import Memory
from fpga_gym_compiler.python.values import is_number, number

MOST_ITEMS = 128


def in_order(
    memory: Memory, items: Sequence[Any], keys: Sequence[Any], precedes: Any
) -> tuple[Any, ...]:
    """`precedes` is `<` or `>`. Items with equal keys keep their order, as in CPython."""
    g, count, is_reversed = memory.graph, len(items), precedes is operator.gt
    if constants.is_data(tuple(keys)) or count < 2:
        order = sorted(range(count), key=keys.__getitem__, reverse=is_reversed)
        return tuple(items[i] for i in order)
    if count > MOST_ITEMS:
        raise Refusal(
            f"{MOST_ITEMS} items at most are sorted as the rules run. Use min() for the first few."
        )
    if keys is items and all(isinstance(x, Node | int) and not is_real(x) for x in items):
        return tuple(_ascending(g, items)[:: -1 if is_reversed else 1])
    if all(is_number(key) and not is_real(number(key)) for key in keys):
        ranks = [g.subtract(0, number(key)) if is_reversed else number(key) for key in keys]
    else:
        ranks = _ranks(memory, keys, precedes)
    # An item's index goes in the low bits, where it breaks ties and can be read afterwards.
    bits = (count - 1).bit_length()
    tagged = [g.add(integers.shift_left(g, rank, bits), i) for i, rank in enumerate(ranks)]
    indices = [integers.and_(g, x, integers.ones(bits)) for x in _ascending(g, tagged)]
    return tuple(access.load(memory, tuple(items), [g.minimum(i, count - 1)]) for i in indices)


def _ranks(memory: Memory, keys: Sequence[Any], precedes: Any) -> list[Number]:
    """How many of the others come before each."""
    g, before = memory.graph, [list[Number]() for _ in keys]
    for i, j in itertools.combinations(range(len(keys)), 2):
        overtakes = number(access.ordered(memory, precedes, keys[j], keys[i]))
        before[i].append(overtakes)
        before[j].append(g.negation(overtakes))
    return [integers.total(g, flags) for flags in before]


def _ascending(g: Graph, numbers: Sequence[Number]) -> list[Number]:
    row = list(numbers)
    for i, j in _exchanges(len(row)):
        row[i], row[j] = g.minimum(row[i], row[j]), g.maximum(row[i], row[j])
    return row


def _exchanges(count: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merge sort, which merges runs of 1, then of 2, and so on."""
    for level in range((count - 1).bit_length()):
        run = 1 << level
        for gap in (run >> k for k in range(level + 1)):
            for i in range(count - gap):
                is_lower = i // gap % 2 == (gap < run)
                if is_lower and i // (2 * run) == (i + gap) // (2 * run):
                    yield i, i + gap
