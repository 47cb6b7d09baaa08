"""Times several contenders in turns, so that a machine's changing load falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from fpga_gym_kit.sampling import RandomPlay

Name = TypeVar("Name")

ROUNDS = 9

_LEGAL_STEPS = 256  # longer than a game of Go, so that its late moves and its resets are timed
_LEGAL_ACTIONS = 2**22


class Timing(NamedTuple):
    """Seconds for one call: the median of the rounds, and their quartiles."""

    median: float
    fast: float
    slow: float


Timer = Callable[[int], float]
"""Makes that many calls, perhaps in another process, and returns the seconds for one."""


def race(
    calls: Mapping[Name, Callable[[], object]], *, seconds: float = 1.0, rounds: int = ROUNDS
) -> dict[Name, Timing]:
    """Spends about `seconds` on each call, though never less than one call in each round."""
    timers = {name: Calls(call) for name, call in calls.items()}
    return race_timers(timers, seconds=seconds, rounds=rounds)


def race_timers(timers: Mapping[Name, Timer], *, seconds: float, rounds: int) -> dict[Name, Timing]:
    repeats = {name: _repeats(timer, seconds / rounds) for name, timer in timers.items()}
    samples: dict[Name, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            samples[name].append(timer(repeats[name]))
    quartiles = {name: statistics.quantiles(times) for name, times in samples.items()}
    return {name: Timing(median, fast, slow) for name, (fast, median, slow) in quartiles.items()}


class Calls:
    """A `Timer` of one function. Each result is held across the next call, as a learner holds it.

    That goes for a round's last result too, or the next round would time the faults of new pages.
    """

    def __init__(self, call: Callable[[], object]) -> None:
        self._call = call
        self._result: object = None

    def __call__(self, count: int) -> float:
        call, start = self._call, time.perf_counter()
        for _ in range(count):
            self._result = call()
        return (time.perf_counter() - start) / count


class LegalPlay:
    """A `Timer` of a vector env's steps under legal random actions, from the present masks.

    The moves are chosen once, and replayed from a snapshot. Neither of those is timed.
    """

    def __init__(self, envs: Any, masks: Any) -> None:
        self._envs, self._start = envs, envs.snapshot()
        self.actions: list[Any] = []
        sample = RandomPlay(envs.action_space, 0)
        for _ in range(min(_LEGAL_STEPS, max(_LEGAL_ACTIONS // envs.num_envs, 16))):
            self.actions.append(sample(masks))
            masks = envs.step(self.actions[-1])[-1]["action_mask"]
        self._played = len(self.actions)
        self._result: object = None

    def _finish(self) -> None:
        """Waits for steps that return before they are done."""

    def __call__(self, count: int) -> float:
        seconds, left, step = 0.0, count, self._envs.step
        while left:
            if self._played == len(self.actions):
                self._envs.restore(self._start)
                self._played = 0
            stretch = self.actions[self._played : self._played + left]
            start = time.perf_counter()
            for actions in stretch:
                self._result = step(actions)
            self._finish()
            seconds += time.perf_counter() - start
            self._played, left = self._played + len(stretch), left - len(stretch)
        return seconds / count


class Replay(LegalPlay):
    """The same for actions that are chosen already, as tensors, from a reset of torch's env."""

    def __init__(self, envs: Any, actions: Sequence[Any]) -> None:
        import torch

        envs.reset()
        self._envs, self._start, self._played = envs, envs.snapshot(), 0
        self.actions = [torch.tensor(each, device=envs.device) for each in actions]

    def _finish(self) -> None:
        self._result[1][0].tolist()  # type: ignore[index]


def _repeats(timer: Timer, seconds: float) -> int:
    timer(1)  # the first may compile something
    count = 1
    while (each := timer(count)) * count < seconds / 4:
        count *= 4
    return max(round(seconds / each), 1)
