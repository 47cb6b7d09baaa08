"""Observations that are mostly zeros, kept and multiplied without them. This is for CPUs."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from fpga_gym_kit.extras import require

FEWEST_INPUTS = 64  # the loops read that many at once


def _loops() -> Any:
    return require("fpga_gym_learners.sparse_loops", extra="learners")


class Sparse(NamedTuple):
    """Row `n` has the `values` at the `places` that lie from `starts[n]` up to `starts[n + 1]`."""

    starts: Tensor
    places: Tensor
    values: Tensor
    width: int
    offset: Tensor | None = None  # is added to every row

    @classmethod
    def of(cls, rows: Tensor) -> Self:
        flat = rows.flatten(1).contiguous()
        flat = flat.view(torch.uint8) if flat.dtype == torch.bool else flat
        return cls._of_arrays(_loops().nonzeros(flat.numpy()), flat.shape[1])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        counts = torch.cat([parts[0].starts[:1], *(part.starts.diff() for part in parts)])
        places, values = (torch.cat([part[n] for part in parts]) for n in (1, 2))  # type: ignore[misc]
        return cls(counts.cumsum(0), places, values, parts[0].width)

    def index_select(self, _: int, chosen: Tensor) -> Self:
        """Those rows, as a tensor would give them."""
        return self._of_arrays(_loops().chosen_rows(*self._arrays(), chosen.numpy()), self.width)

    def transposed(self) -> Self:
        arrays = _loops().transposed(*self._arrays(), self.width)
        return self._of_arrays(arrays, len(self.starts) - 1)

    def roll(self, targets: Tensor, anchor: int) -> None:
        """Moves each cell to `targets[the anchor's cell]`, except in the anchor's own plane."""
        _loops().roll(*self._arrays(), targets.numpy(), self.width // len(targets), anchor)

    def scaled(self, centre: Tensor | None, spread: Tensor) -> Self:
        """Stands for `(rows - centre) / spread`."""
        values = self.values / spread.flatten().index_select(0, self.places)
        offset = None if centre is None else (-centre / spread).flatten()
        return self._replace(values=values, offset=offset)

    def mean(self, power: int) -> Tensor:
        """Of that power of each column."""
        sums = self.places.bincount(self.values.double() ** power, self.width)
        return (sums / (len(self.starts) - 1)).float()

    def times(self, matrix: Tensor) -> Tensor:
        """Without the offset, and without a gradient."""
        kind = torch.int32 if len(self.places) < 2**31 else torch.int64
        bags = matrix.detach().contiguous(), self.places.to(kind), self.starts.to(kind)
        return torch.embedding_bag(*bags, False, 0, False, self.values, True)[0]

    def through(self, layer: Any) -> Tensor:
        """What an `nn.Linear` makes of the rows."""
        bias = layer.bias if self.offset is None else nn.Linear.forward(layer, self.offset)
        sums: Tensor = _Product.apply(layer.weight, bias, self)  # type: ignore[no-untyped-call]
        return sums

    def _arrays(self) -> tuple[Any, Any, Any]:
        return self.starts.numpy(), self.places.numpy(), self.values.numpy()

    @classmethod
    def _of_arrays(cls, arrays: Sequence[Any], width: int) -> Self:
        starts, places, values = map(torch.from_numpy, arrays)
        return cls(starts, places, values, width)


class _Product(torch.autograd.Function):
    """PyTorch's own gradient of `embedding_bag` sorts, which takes several times as long."""

    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor, rows: Sparse) -> Tensor:
        context.rows = rows
        return rows.times(weight.T).add_(bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        return context.rows.transposed().times(gradients[0]).T, gradients[0].sum(0), None
