"""Planes of bytes that are drawn from an observation, by a function that any back end can follow.

Computing each cell by itself would cost a comparison with every unit, so planes are no `observe`.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray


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


class NumpyCanvas(Canvas):
    def __init__(self, shape: tuple[int, ...], count: int) -> None:
        super().__init__(shape)
        self.planes: NDArray[np.uint8] = np.zeros((count, *shape), np.uint8)
        self._firsts = np.arange(count)[:, None] * math.prod(shape)

    def fill(self, first: int, values: Any) -> None:
        self.planes[:, first : first + values.shape[1]] = values.astype(np.uint8)[..., None, None]

    def _mark(self, places: Any, values: Any, *, adds: bool) -> None:
        values = np.asarray(values).astype(np.uint8)
        if adds:
            # With a flat index and the array's own dtype, `at` takes NumPy's fast path.
            index, values = np.broadcast_arrays(self._firsts + places, values)
            np.add.at(self.planes.reshape(-1), index.ravel(), values.ravel())
        elif np.ndim(places) < 2:
            self.planes.reshape(-1, math.prod(self.shape))[:, np.atleast_1d(places)] = values
        else:
            self.planes.reshape(-1)[self._firsts + places] = values
