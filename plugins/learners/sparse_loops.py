"""The loops under `Sparse`, compiled by Numba. They work in the tensors' own memory."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = tuple[Array, Array, Array]

_SPAN = 64

_compiled: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(cache=True)
_inline: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@_inline
def _flags_at(_: Any, array: Any, first: Any) -> Any:
    """A bit for each of 64 elements that is not zero. A loop for this is not vectorised."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        vector = ir.VectorType(ir.IntType(array.dtype.bitwidth), _SPAN)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        flags = builder.icmp_unsigned("!=", builder.load(address, align=1), vector(None))
        return builder.bitcast(flags, ir.IntType(_SPAN))

    return numba.uint64(array, numba.int64), build


@_inline
def _lowest(_: Any, flags: Any) -> Any:
    return numba.int64(flags), lambda _, builder, __, it: builder.cttz(it[0], ir.IntType(1)(0))


@_inline
def _count(_: Any, flags: Any) -> Any:
    return numba.int64(flags), lambda _, builder, __, it: builder.ctpop(it[0])


@_compiled
def nonzeros(rows: Array) -> Rows:
    (count, width), flat = rows.shape, rows.ravel()
    words, starts = np.empty((count, -(-width // _SPAN)), np.uint64), np.zeros(count + 1, np.int64)
    for row in range(count):
        end = starts[row]
        for word, first in enumerate(range(0, width, _SPAN)):
            overlap = max(first + _SPAN - width, 0)  # so that the last read stays within the row
            words[row, word] = _flags_at(flat, row * width + first - overlap) >> np.uint64(overlap)
            end += _count(words[row, word])
        starts[row + 1] = end
    places, values, end = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32), 0
    for row in range(count):
        for word, flags in enumerate(words[row]):
            while flags:
                place = np.uint64(word * _SPAN + _lowest(flags))
                places[np.uint64(end)], values[np.uint64(end)] = place, rows[row, place]
                flags, end = flags & (flags - np.uint64(1)), end + 1
    return starts, places, values


@_compiled
def _span(starts: Array, row: int) -> Any:
    """Unsigned, which spares each index a test of its sign."""
    return range(np.uint64(starts[row]), np.uint64(starts[row + 1]))


@_compiled
def chosen_rows(starts: Array, places: Array, values: Array, chosen: Array) -> Rows:
    ends = np.zeros(len(chosen) + 1, np.int64)
    for to, row in enumerate(chosen):
        ends[to + 1] = ends[to] + starts[row + 1] - starts[row]
    new_places, new_values = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32)
    end = np.uint64(0)
    for row in chosen:
        for entry in _span(starts, row):
            new_places[end], new_values[end] = places[entry], values[entry]
            end += np.uint64(1)
    return ends, new_places, new_values


@_compiled
def transposed(starts: Array, places: Array, values: Array, width: int) -> Rows:
    """A counting sort."""
    ends = np.zeros(width + 2, np.int64)
    for place in places:
        ends[np.uint64(place + 2)] += 1
    ends, rows, new_values = ends.cumsum(), np.empty_like(places), np.empty_like(values)
    for row in range(len(starts) - 1):
        for entry in _span(starts, row):
            column = np.uint64(places[entry] + 1)
            to = np.uint64(ends[column])
            rows[to], new_values[to] = row, values[entry]
            ends[column] += 1
    return ends[:-1], rows, new_values


@_compiled
def roll(
    starts: Array, places: Array, values: Array, targets: Array, planes: int, anchor: int
) -> None:
    cells, own = np.divmod(np.arange(len(targets) * planes), planes)
    for row in range(len(starts) - 1):
        centre, most = 0, 0.0
        for entry in _span(starts, row):
            place = np.uint64(places[entry])
            if own[place] == anchor and values[entry] > most:
                centre, most = cells[place], values[entry]
        for entry in _span(starts, row):
            place = np.uint64(places[entry])
            if own[place] != anchor:
                places[entry] = targets[centre, np.uint64(cells[place])] * planes + own[place]
