"""Times several contenders in turns, so that a machine's changing load falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Timing(NamedTuple):
    """Seconds for one call: the median of the rounds, and their quartiles."""

    median: float
    fast: float
    slow: float


def race(
    calls: Mapping[str, Callable[[], object]], *, seconds: float = 1.0, rounds: int = 9
) -> dict[str, Timing]:
    """Spends about `seconds` on each call, though never less than one call in each round."""
    repeats = {name: _repeats(call, seconds / rounds) for name, call in calls.items()}
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            samples[name].append(_time(call, repeats[name]))
    quartiles = {name: statistics.quantiles(times) for name, times in samples.items()}
    return {name: Timing(median, fast, slow) for name, (fast, median, slow) in quartiles.items()}


def _repeats(call: Callable[[], object], seconds: float) -> int:
    call()  # the first may compile something
    count = 1
    while (each := _time(call, count)) * count < seconds / 4:
        count *= 4
    return max(round(seconds / each), 1)


def _time(call: Callable[[], object], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count
