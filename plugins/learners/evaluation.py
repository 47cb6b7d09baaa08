"""Whole episodes under a policy that does not explore."""

import math
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fpga_gym_core import Batch, InvalidValueError
from fpga_gym_core.configuration import NO_LIMIT

TICKS_WITHOUT_LIMIT = 1000
"""Where an env has no time limit, a poor policy's episode would never end."""

_Z = statistics.NormalDist().inv_cdf(0.975)


class Evaluation(NamedTuple):
    """The returns of some episodes, in brief."""

    steps: int  # of training before them
    episodes: int
    mean: float
    std: float  # of a sample, or 0 for one episode
    wins: int | None = None  # these two are for a game that has a winner
    losses: int | None = None

    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the mean, by Student's t."""
        if self.episodes == 1:
            return -math.inf, math.inf
        margin = _student_quantile(self.episodes - 1) * self.std / math.sqrt(self.episodes)
        return self.mean - margin, self.mean + margin

    def win_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the share of wins, by Wilson's method."""
        if self.wins is None:
            raise InvalidValueError("these episodes are of an env that has no winner")
        wins, total = self.wins, self.episodes + _Z**2
        margin = _Z * math.sqrt(wins * (1 - wins / self.episodes) + _Z**2 / 4)
        return (wins + _Z**2 / 2 - margin) / total, (wins + _Z**2 / 2 + margin) / total


def play(batch: Batch, policy: Callable[[Any], Any], steps: int) -> Evaluation:
    """Each lane plays one episode: the first to finish, of many, would be the shortest."""
    if batch.configuration.max_episode_steps == NO_LIMIT:
        batch.configure(max_episode_steps=TICKS_WITHOUT_LIMIT)
    returns, running = np.zeros(batch.num_envs), np.ones(batch.num_envs, bool)
    results, verdicts = batch.reset(), np.zeros(batch.num_envs)
    while running.any():
        results = batch.step(policy(batch.reader.observation(results.columns)), running)
        returns += results.reward
        verdicts += results.reward * results.terminated
        running &= ~(results.terminated | results.truncated)
    std = float(returns.std(ddof=1)) if len(returns) > 1 else 0.0
    tally = (int(sum(verdicts > 0)), int(sum(verdicts < 0))) if batch.core.has_winner else ()
    return Evaluation(steps, len(returns), float(returns.mean()), std, *tally)


def _student_quantile(degrees: int) -> float:
    """At 97.5%, within 0.2%: closed forms, or else Fisher's expansion about the normal's."""
    if degrees <= 2:
        return math.tan(0.475 * math.pi) if degrees == 1 else 0.95 * math.sqrt(2 / (1 - 0.95**2))
    z = _Z
    terms = [
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    ]
    return float(sum(term / degrees**power for power, term in enumerate(terms)))
