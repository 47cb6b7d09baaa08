"""What SB3's `Monitor` reports, for all lanes at once."""

import time

import numpy as np
from numpy.typing import NDArray


class Monitor:
    def __init__(self, num_envs: int) -> None:
        self._made = time.time()
        self._steps = 0
        self._returns = np.zeros(num_envs)
        self._starts = np.zeros(num_envs, np.int64)

    def restart(self, lanes: NDArray[np.int64] | slice = slice(None)) -> None:
        self._returns[lanes] = 0
        self._starts[lanes] = self._steps

    def step(
        self, rewards: NDArray[np.floating], ended: NDArray[np.int64]
    ) -> list[dict[str, float]]:
        """Counts a step, and gives the `episode` info of each lane that it ended."""
        self._steps += 1
        self._returns += rewards
        returns, lengths = self._returns[ended], self._steps - self._starts[ended]
        self.restart(ended)
        seconds = round(time.time() - self._made, 6)
        return [
            {"r": total, "l": length, "t": seconds}
            for total, length in zip(returns.round(6).tolist(), lengths.tolist(), strict=True)
        ]
