"""Episodes' results in brief, with their intervals."""

import functools
import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError

_Z = statistics.NormalDist().inv_cdf(0.975)


class Evaluation(NamedTuple):
    """The returns of some episodes, in brief."""

    steps: int  # of training before them
    episodes: int
    mean: float
    std: float  # of a sample, or 0 for one episode
    wins: int | None = None  # these two are for a game that has a winner
    losses: int | None = None
    cut: int = 0  # how many had not ended after `eval_ticks`, and count only up to there

    @property
    def score(self) -> float:
        """The share of wins, if there is a winner, and otherwise the mean return."""
        return self.mean if self.wins is None else self.wins / self.episodes

    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the mean, by Student's t."""
        if self.episodes == 1:
            return -math.inf, math.inf
        margin = _student(self.episodes - 1) * self.std / math.sqrt(self.episodes)
        return self.mean - margin, self.mean + margin

    def win_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the share of wins, by Wilson's method."""
        if self.wins is None:
            raise InvalidValueError("these episodes are of an env that has no winner")
        wins, total = self.wins, self.episodes + _Z**2
        margin = _Z * math.sqrt(wins * (1 - wins / self.episodes) + _Z**2 / 4)
        return (wins + _Z**2 / 2 - margin) / total, (wins + _Z**2 / 2 + margin) / total


def summary(steps: int, values: Sequence[float] | NDArray[Any]) -> Evaluation:
    """Of episodes' returns, or of seeds' scores."""
    std = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return Evaluation(steps, len(values), float(np.mean(values)), std)


@functools.cache
def _student(freedom: int) -> float:
    """The t that 95% lie within. It sums the density, since the base install has no SciPy."""
    edges = np.linspace(0, 13, 2**15)
    middles = edges[1:] - edges[1] / 2
    peak = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    logs = peak - (freedom + 1) / 2 * np.log1p(middles**2 / freedom)
    shares = np.exp(logs).cumsum() * 2 * edges[1] / math.sqrt(freedom * math.pi)
    return float(np.interp(0.95, shares, edges[1:]))
