"""What SB3's `Monitor` reports, for all lanes at once."""

import csv
import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import ResultsWriter

from fpga_gym_core import InvalidValueError, Snapshot

Episode = tuple[float, int]  # the return and the length


class Log(NamedTuple):
    """A file for SB3's `load_results`. It is open only in `append`, so an env can be pickled."""

    path: str
    start: float

    @classmethod
    def create(cls, folder: str | os.PathLike[str], env_id: str) -> "Log":
        start = time.time()
        try:
            writer = ResultsWriter(str(Path(folder, "0")), {"t_start": start, "env_id": env_id})
        except (OSError, TypeError) as error:
            raise InvalidValueError(f"monitor_dir cannot be {folder!r}: {error}") from None
        writer.close()
        return cls(writer.file_handler.name, start)

    def append(self, episodes: list[Episode]) -> None:
        seconds = round(time.time() - self.start, 6)
        with Path(self.path).open("a", newline="") as file:
            csv.writer(file).writerows((*episode, seconds) for episode in episodes)


class Monitor:
    """`logs` has a file for each lane, or one for all, or none.

    The return of an episode whose start it did not see is NaN, and such a one is not logged.
    """

    def __init__(self, num_envs: int, logs: Sequence[Log]) -> None:
        self._logs = logs
        self._made = time.time()
        self._steps = 0
        self._returns = np.zeros(num_envs)
        self._starts = np.zeros(num_envs, np.int64)

    def restart(self, lanes: NDArray[np.int64] | slice = slice(None)) -> None:
        self._returns[lanes] = 0
        self._starts[lanes] = self._steps

    def so_far(self) -> dict[str, NDArray[Any]]:
        """For a snapshot's `episodes`."""
        return {"return": self._returns.copy(), "length": self._steps - self._starts}

    def resume(self, saved: Snapshot) -> None:
        self._returns[:] = saved.episodes.get("return", np.nan)
        self._starts[:] = self._steps - np.asarray(saved.episodes.get("length", 0))
        self.restart(
            np.flatnonzero(np.logical_or(saved.lanes["ended"], saved.lanes["elapsed"] == 0))
        )

    def step(self, rewards: NDArray[np.floating], ended: NDArray[np.int64]) -> dict[str, Any]:
        """Counts a step, and gives as columns the `episode` infos of the lanes that it ended."""
        self._steps += 1
        self._returns += rewards
        if not len(ended):
            return {}
        returns, lengths = self._returns[ended].round(6), self._steps - self._starts[ended]
        self.restart(ended)
        if self._logs:
            self._write(ended.tolist(), zip(returns.tolist(), lengths.tolist(), strict=True))
        return {"r": returns, "l": lengths, "t": round(time.time() - self._made, 6)}

    def _write(self, lanes: list[int], episodes: Iterable[Episode]) -> None:
        by_log = defaultdict(list)
        for lane, episode in zip(lanes, episodes, strict=True):
            if not math.isnan(episode[0]):
                by_log[self._logs[lane % len(self._logs)]].append(episode)
        for log, logged in by_log.items():
            log.append(logged)
