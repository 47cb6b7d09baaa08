"""Planes of bytes that are drawn from an observation, by a function that any back end can follow.

Computing each cell by itself would cost a comparison with every unit, so planes are no `observe`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHED_BYTES = 2**21


class Canvas(ABC):
    """Planes of zeros, with a set for each observation that is being drawn.

    The arguments of a call broadcast together to (observations, marks). Cells must lie within the
    planes, and values wrap round at 256.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape  # planes, rows and columns

    @abstractmethod
    def fill(self, first: int, values: Any) -> None:
        """Sets whole planes, from that one on. They take no other marks."""

    def put(self, plane: Any, y: Any, x: Any, values: Any) -> None:
        """Sets cells. Marks that fall on one cell must be equal."""
        self._mark(self._places(plane, y, x), values, adds=False)

    def add(self, plane: Any, y: Any, x: Any, values: Any) -> None:
        self._mark(self._places(plane, y, x), values, adds=True)

    def _places(self, plane: Any, y: Any, x: Any) -> Any:
        return (plane * self.shape[1] + y) * self.shape[2] + x

    @abstractmethod
    def _mark(self, places: Any, values: Any, *, adds: bool) -> None:
        """A place counts cells from the first of an observation's planes."""


Drawing = Callable[[Any, Canvas], None]
"""It marks a canvas from an int32 array of observations, which may be NumPy's, JAX's or one that
is being compiled. So it only indexes and reshapes, and uses `+ - * // < >` and `clip`."""


def drawn(drawing: Drawing, seen: NDArray[Any], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """In NumPy, as many observations at a time as stay in the processor's cache."""
    planes = np.zeros((len(seen), *shape), np.uint8)
    for first in range(0, len(seen), step := max(_CACHED_BYTES // math.prod(shape), 1)):
        part = slice(first, first + step)
        drawing(seen[part].astype(np.int32), _NumpyCanvas(planes[part]))
    return planes


class _NumpyCanvas(Canvas):
    def __init__(self, planes: NDArray[np.uint8]) -> None:
        super().__init__(planes.shape[1:])
        self._planes, self._cells = planes, planes.reshape(-1)
        self._firsts = np.arange(0, planes.size, planes[0].size)[:, None]

    def fill(self, first: int, values: Any) -> None:
        self._planes[:, first : first + values.shape[1]] = values.astype(np.uint8)[..., None, None]

    def _mark(self, places: Any, values: Any, *, adds: bool) -> None:
        index, values = self._firsts + places, np.asarray(values).astype(np.uint8)
        if adds:
            # With a flat index and the array's own dtype, `at` takes NumPy's fast path.
            index, values = np.broadcast_arrays(index, values)
            np.add.at(self._cells, index.ravel(), values.ravel())
        else:
            self._cells[index] = values
