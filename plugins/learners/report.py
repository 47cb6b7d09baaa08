"""What a run of `train` or `solve` shows and writes as it goes."""

import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from fpga_gym_learners.curves import Curves
from fpga_gym_learners.evaluation import Evaluation, summary
from fpga_gym_learners.learner import Learner
from fpga_gym_learners.outputs import Bar, Output


class Report:
    """Progress and checkpoints while it is open, and statistics when it closes."""

    def __init__(
        self,
        learner: Learner,
        path: Path,
        steps: int,
        save_every: float,
        outputs: Sequence[Output],
        label: str = "",
    ) -> None:
        """`label` begins each line, where several runs share the terminal."""
        self._label, self._steps = label, steps
        self._learner, self._path, self._save_every = learner, path, save_every
        self._bar = Bar(learner.steps, steps) if sys.stdout.isatty() and not label else None
        self._outputs, self._first_step = outputs, learner.steps
        self.results: list[Evaluation] = []  # the curve's earlier ones may be under other options
        self._started = self._saved = time.monotonic()

    def __enter__(self) -> Self:
        self._save()  # a bad path shows now, and there is something to resume from the start
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """After an error, the last checkpoint stays: the network may be what went wrong."""
        if self._bar:
            self._bar.stop()
        if kind is not None and not issubclass(kind, KeyboardInterrupt):
            return
        self._save()
        steps, seconds = self._learner.steps - self._first_step, self._saved - self._started
        self._say(
            f"trained for {steps:,} steps in {seconds:.1f} s: {steps / seconds:,.0f} a second"
        )
        if self.results:
            self._say(describe(self._learner, self.results[-1], self._learner.opponent))
        curves = curves_of(self._learner, self._steps)
        paths = [self._path, *(output.finish(curves) for output in self._outputs)]
        self._say(f"wrote {' and '.join(map(str, paths))}")

    def show(self, result: Evaluation) -> None:
        self.results.append(result)
        rate = (result.steps - self._first_step) / (time.monotonic() - self._started)
        best = max(earlier.mean for earlier in self.results)
        mean, best_mean = _rounded(result.interval(), result.mean, best)
        status = f"return {mean}, best {best_mean}, {rate:,.0f} steps/s"
        if result.wins is not None:
            status = f"wins {result.wins / result.episodes:.0%}, {status}"
        if result.cut:
            status += f", {result.cut:,} of {result.episodes:,} episodes cut short"
        for output in self._outputs:
            output.add(result, rate)
        if self._bar:
            self._bar.show(result.steps, status)
        if time.monotonic() - self._saved >= self._save_every:
            self._save()
            if not self._bar:
                self._say(f"{result.steps:,} steps: {status}")

    def _say(self, text: str) -> None:
        print(f"{self._label}{text}\n", end="", flush=True)  # in one piece

    def _save(self) -> None:
        self._learner.save(self._path)
        self._saved = time.monotonic()


def curves_of(learner: Learner, steps: int) -> Curves:
    title = _title(learner, learner.opponent)
    return Curves(title, learner.settings.eval_interval, steps, {learner.seed: learner.curve})


def describe(learner: Learner, result: Evaluation, opponent: str | None = None) -> str:
    text = f"{_title(learner, opponent)} after {result.steps:,} steps: {_score(result)}"
    if result.cut:
        text += (
            f"\n{result.cut:,} of {result.episodes:,} episodes had not ended after "
            f"{learner.settings.eval_ticks:,} ticks, and were cut there. --eval-ticks allows more."
        )
    return text


def describe_seeds(learner: Learner, steps: int, results: Sequence[Evaluation]) -> str:
    return f"{_title(learner, learner.opponent)} after {steps:,} steps, {across(results, 'seeds')}"


def across(results: Sequence[Evaluation], things: str) -> str:
    """The interval that comes from how they differ, and not from the luck of their episodes."""
    scale, what, unit = (
        (1, "a mean return of", "") if results[0].wins is None else (100, "won", "%")
    )
    whole = summary(0, scores := [scale * result.score for result in results])
    figures = _rounded(whole.interval(), *whole.interval(), whole.mean, min(scores), max(scores))
    low, high, mean, least, most = (figure + unit for figure in figures)
    return (
        f"across {len(results)} {things}: {what} {mean} "
        f"(95% interval {low} to {high}; least {least}, most {most})"
    )


def _title(learner: Learner, opponent: str | None) -> str:
    own = getattr(learner.settings, "play_simulations", 0)
    name = f"{learner.algo} with {own:,} simulations" if own else learner.algo
    return f"{name} on {learner.env_id}" + f" against {opponent}" * bool(opponent)


def _score(result: Evaluation) -> str:
    if result.wins is not None and result.losses is not None:
        interval = [100 * end for end in result.win_interval()]
        shares = (100 * count / result.episodes for count in (result.wins, result.losses))
        low, high, won, lost = _rounded(interval, *interval, *shares)
        return (
            f"won {won}% of {result.episodes:,} games "
            f"(95% interval {low}% to {high}%) and lost {lost}%"
        )
    low, high, mean = _rounded(result.interval(), *result.interval(), result.mean)
    if result.episodes == 1:
        return f"a return of {mean} in one episode"
    return f"a mean return of {mean} in {result.episodes:,} episodes (95% interval {low} to {high})"


def _rounded(interval: Sequence[float], *values: float) -> list[str]:
    """To the second digit of the interval's margin. With no margin, to six places."""
    margin = (interval[1] - interval[0]) / 2
    if not 1e-6 < margin < math.inf:
        return [str(round(value, 6)) for value in values]
    places = max(1 - math.floor(math.log10(margin)), 1)
    return [f"{value:.{places}f}" for value in values]
