"""A run's progress bar, picture, table and log. Each imports its library only if it is made."""

import csv
import io
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fpga_gym_core import InvalidValueError
from fpga_gym_kit.extras import require
from fpga_gym_kit.files import replacing
from fpga_gym_learners.curves import Curves
from fpga_gym_learners.evaluation import Evaluation


class Bar:
    def __init__(self, done: int, total: int) -> None:
        from rich import progress

        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,} steps"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.description}"),
            transient=True,
        )
        self._task = self._bar.add_task("", total=total, completed=done)
        self.start, self.stop = self._bar.start, self._bar.stop

    def show(self, done: int, status: str) -> None:
        self._bar.update(self._task, completed=done, description=status)


class Output:
    """Something that is written beside the checkpoint."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, result: Evaluation, rate: float) -> None:
        """`rate` is in env steps a second."""

    def finish(self, curves: Curves) -> Path:
        return self._path


class Picture(Output):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._figure = require("matplotlib.figure", extra="learners").Figure(layout="constrained")

    def finish(self, curves: Curves) -> Path:
        axes, (curve, *others) = self._figure.subplots(), curves.of_seeds.values()
        label = "mean return, with its 95% interval"
        if others:
            for own in curve, *others:
                axes.plot([it.steps for it in own], [it.score for it in own], "0.7", linewidth=0.5)
            what = "mean return" if curve[-1].wins is None else "share of wins"
            curve, label = curves.across(), f"{what}, 95% interval across {len(others) + 1} seeds"
        steps, intervals = [it.steps for it in curve], [it.interval() for it in curve]
        axes.plot(steps, [result.mean for result in curve], marker=".")
        axes.fill_between(steps, [i[0] for i in intervals], [i[1] for i in intervals], alpha=0.2)
        axes.set_title(curves.title, parse_math=False)
        axes.set(xlabel="env steps", ylabel=label)
        with replacing(self._path) as file:
            self._figure.savefig(file, format="png")
        return self._path


class Csv(Output):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        check_writable(path)

    def finish(self, curves: Curves) -> Path:
        rows = (
            (point, seed, *result)
            for point, results in curves.on_grid()
            for seed, result in results.items()
        )
        write_csv(self._path, ["steps", "seed", "exact_steps", *Evaluation._fields[1:]], rows)
        return self._path


class TensorBoard(Output):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._writer = require("tensorboard.summary", extra="tensorboard").Writer(str(path))

    def add(self, result: Evaluation, rate: float) -> None:
        self._writer.add_scalar("mean_return", result.mean, result.steps)
        self._writer.add_scalar("steps_per_second", rate, result.steps)
        self._writer.add_scalar("episodes_cut", result.cut, result.steps)
        if result.wins is not None:
            self._writer.add_scalar("win_rate", result.wins / result.episodes, result.steps)
        self._writer.flush()

    def finish(self, curves: Curves) -> Path:
        self._writer.close()
        return self._path


def check_writable(path: Path) -> None:
    """So that a mistyped path shows before the work, and no checkpoint is written over."""
    if path.is_dir() or path.suffix == ".npz":
        raise InvalidValueError(f"--csv needs a name such as results.csv, not {path}")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InvalidValueError(f"cannot write {path}: {error.strerror}") from error


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    with replacing(path) as file:
        file.write(text.getvalue().encode())
