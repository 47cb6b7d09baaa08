"""Episodes' returns and lengths, in the rows that `Launcher.launch` describes."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fpga_gym_core import Batch, Mask, Snapshot


class Finished(NamedTuple):
    """For each lane: how many episodes have ended, and the sums of their returns and lengths."""

    episodes: Tensor
    returns: Tensor
    lengths: Tensor


class Tally:
    """A kernel keeps it on a GPU. On the host, `count_step` does."""

    def __init__(self, batch: Batch, device: torch.device) -> None:
        self._reward_shape, players = (
            batch.core.signature.reward_shape,
            batch.core.signature.players,
        )
        self._running = 1 + players  # rows
        shape = 2 * self._running + 1, batch.num_envs
        self.rows = torch.zeros(shape, dtype=torch.float64, device=device)

    def take(self, device: torch.device) -> Finished:
        sums = self.rows[self._running :].to(device, copy=True)
        self.rows[self._running :].zero_()
        returns = sums[1:-1].T.reshape(-1, *self._reward_shape)
        return Finished(sums[-1].long(), returns, sums[0].long())

    def restart(self, mask: Any) -> None:
        chosen = torch.as_tensor(True if mask is None else mask, device=self.rows.device)
        self.rows[: self._running].masked_fill_(chosen, 0)

    def copy(self, sources: NDArray[np.int64], targets: NDArray[np.int64]) -> None:
        running = self.rows[: self._running]
        running[:, targets] = running[:, sources]

    def so_far(self) -> dict[str, NDArray[Any]]:
        """For a snapshot's `episodes`, under the names that SB3's has."""
        length, *returns = self.rows[: self._running].numpy(force=True).copy()
        return {"length": length.astype(np.int64), **dict(zip(self._names, returns, strict=True))}

    def resume(self, saved: Snapshot) -> None:
        """An episode whose start the snapshot does not tell of will not be counted."""
        running = np.zeros((self._running, saved.num_envs))
        running[0] = saved.episodes.get("length", 0)
        for row, name in zip(running[1:], self._names, strict=True):
            row[:] = saved.episodes.get(name, np.nan)
        running[:, np.logical_or(saved.lanes["ended"], saved.lanes["elapsed"] == 0)] = 0
        self.rows[: self._running] = torch.from_numpy(running)

    @property
    def _names(self) -> list[str]:
        return ["return", *(f"return_{player}" for player in range(1, self._running - 1))]


def count_step(rows: NDArray[np.float64], reward: NDArray[Any], stepped: Mask, done: Mask) -> None:
    """NumPy's calls cost more than its work here, so there are few, each on one row."""
    running = len(rows) // 2
    amounts = (stepped, reward) if running == 2 else (stepped, *reward.T)
    for row, amount in enumerate(amounts):
        rows[row] += amount
    if len(lanes := done.nonzero()[0]):
        counted = lanes[~np.isnan(rows[1][lanes])]
        for row in range(running):
            rows[running + row][counted] += rows[row][counted]
            rows[row][lanes] = 0
        rows[-1][counted] += 1
