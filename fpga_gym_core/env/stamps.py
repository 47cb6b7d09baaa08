"""A wide observation as rows of tables, which a short one chooses.

The rules then compute a code for each cell or card, and no more. The shape is data too, so one
design serves every size of board.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.env.fields import Field
from fpga_gym_core.errors import DesignError


class Stamp(NamedTuple):
    """The row of `table` that the element `code` names. A code past its end takes the last.

    Stamps follow each other until they fill the array. Then those with `at` replace one cell each,
    which is as long as their row. Two more elements give its place: along the first axis, and among
    the cells there. One that lies outside is left out.
    """

    table: NDArray[Any]
    code: int
    at: tuple[int, int] | None = None


class Mark(NamedTuple):
    """A stamp as devices take it. `first` and `width` count elements of the ink."""

    code: int
    last: int
    first: int
    width: int
    i: int
    j: int


@dataclass(frozen=True)
class Stamping:
    """How one array is made. Elements are those of the design's first column, counted flat."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    ink: bytes = field(repr=False)  # every table
    runs: tuple[Mark, ...] = field(repr=False)
    overlays: tuple[Mark, ...] = field(repr=False)

    @classmethod
    def of(cls, stamps: Sequence[Stamp], codes: Field, made: Field) -> "Stamping":
        _check(stamps, codes, made)
        tables = {id(stamp.table): stamp.table for stamp in stamps}
        starts = itertools.accumulate((table.size for table in tables.values()), initial=0)
        firsts = dict(zip(tables, starts, strict=False))

        def mark(table: NDArray[Any], code: int, at: tuple[int, int] | None) -> Mark:
            return Mark(code, len(table) - 1, firsts[id(table)], table.shape[1], *at or (0, 0))

        ink = b"".join(table.astype(made.dtype).tobytes() for table in tables.values())
        runs = tuple(mark(*stamp) for stamp in stamps if stamp.at is None)
        overlays = tuple(mark(*stamp) for stamp in stamps if stamp.at is not None)
        return cls(made.shape, made.dtype, ink, runs, overlays)

    @property
    def grid(self) -> tuple[int, int]:
        """How far the two elements of an overlay's place reach."""
        if not self.overlays:
            return 0, 0
        return self.shape[0], math.prod(self.shape[1:]) // self.overlays[0].width

    def table(self, mark: Mark) -> NDArray[Any]:
        rows = np.frombuffer(self.ink, self.dtype)[mark.first :]
        return rows[: (mark.last + 1) * mark.width].reshape(-1, mark.width)

    def filled(self, codes: Any, xp: Any) -> Any:
        """The runs alone, by NumPy or by JAX's. `codes` has a flat row for each lane."""
        rows = (xp.take(table, codes[:, which], 0, mode="clip") for table, which in self._stretches)
        flat = [part.reshape(len(codes), math.prod(part.shape[1:])) for part in rows]
        return xp.concatenate(flat, 1).reshape(len(codes), *self.shape)

    def stamped(self, column: NDArray[Any]) -> NDArray[Any]:
        codes = column.reshape(len(column), math.prod(column.shape[1:]))
        made: NDArray[Any] = self.filled(codes, np)
        for mark, rows, i, j in self.overlaid(codes, np):
            lanes = np.flatnonzero((i < self.grid[0]) & (j < self.grid[1]))
            cells = made.reshape(len(made), *self.grid, mark.width)
            cells[lanes, i[lanes], j[lanes]] = rows[lanes]
        return made

    def overlaid(self, codes: Any, xp: Any) -> Iterator[tuple[Mark, Any, Any, Any]]:
        """Each overlay, with every lane's row and place."""
        for mark in self.overlays:
            rows = xp.take(self.table(mark), codes[:, mark.code], 0, mode="clip")
            yield mark, rows, codes[:, mark.i], codes[:, mark.j]

    @cached_property
    def _stretches(self) -> list[tuple[NDArray[Any], NDArray[np.int64]]]:
        """Neighbouring runs of one table, which one call looks up."""
        groups = (list(marks) for _, marks in itertools.groupby(self.runs, lambda run: run.first))
        return [(self.table(marks[0]), np.array([run.code for run in marks])) for marks in groups]


def _check(stamps: Sequence[Stamp], codes: Field, made: Field) -> None:
    if codes.dtype not in (np.uint8, np.uint16):
        raise DesignError(
            f"stamps take codes of uint8 or uint16, and {codes.name} is {codes.dtype}"
        )
    for table, code, at in stamps:
        if not (isinstance(table, np.ndarray) and table.ndim == 2 and table.size):
            raise DesignError(f"a stamp's table in {made.name} must be an array of rows")
        if not all(0 <= element < codes.offsets.size for element in (code, *(at or ()))):
            raise DesignError(
                f"a stamp of {made.name} reads past the {codes.offsets.size} codes of {codes.name}"
            )
    cells = {it.table.shape[1] for it in stamps if it.at is not None}
    if cells and cells not in ({math.prod(made.shape[n:])} for n in range(1, len(made.shape) + 1)):
        raise DesignError(f"stamps with `at` must all fill the same last axes of {made.name}")
    if (total := sum(it.table.shape[1] for it in stamps if it.at is None)) != made.offsets.size:
        raise DesignError(f"{made.name} has {made.offsets.size} elements, and its stamps {total}")
