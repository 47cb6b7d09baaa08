"""A run's progress bar, picture and log. Each imports its library only if it is made."""

from pathlib import Path

from fpga_gym_kit.extras import require
from fpga_gym_kit.files import replacing
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.learner import Learner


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

    def finish(self, learner: Learner) -> Path:
        return self._path


class Curve(Output):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._figure = require("matplotlib.figure", extra="learners").Figure(layout="constrained")

    def finish(self, learner: Learner) -> Path:
        axes = self._figure.subplots()
        steps = [result.steps for result in learner.curve]
        intervals = [result.interval() for result in learner.curve]
        axes.plot(steps, [result.mean for result in learner.curve], marker=".")
        axes.fill_between(steps, [i[0] for i in intervals], [i[1] for i in intervals], alpha=0.2)
        axes.set_title(f"{learner.algo} on {learner.env_id}", parse_math=False)
        axes.set(xlabel="env steps", ylabel="mean return, with its 95% interval")
        with replacing(self._path) as file:
            self._figure.savefig(file, format="png")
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

    def finish(self, learner: Learner) -> Path:
        self._writer.close()
        return self._path
