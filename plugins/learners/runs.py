"""A run from the command line. `train` and `solve` differ in their preset and their goal."""

import dataclasses
import math
import shlex
import timeit
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fpga_gym_core import InvalidValueError, Preset, checks, seeds
from fpga_gym_kit.extras import require
from fpga_gym_learners import checkpoint
from fpga_gym_learners.algorithm import Synchronous
from fpga_gym_learners.claims import claim
from fpga_gym_learners.evaluation import Evaluation, summary
from fpga_gym_learners.learner import Learner
from fpga_gym_learners.outputs import Csv, Output, Picture, TensorBoard
from fpga_gym_learners.parallel import run_each
from fpga_gym_learners.presets import Goal, preset_for
from fpga_gym_learners.report import Report, curves_of, describe_seeds
from fpga_gym_learners.settings import MAX_SEEDS, MAX_STEPS, MAX_THREADS, RANGES, WorkerSettings
from fpga_gym_learners.task import Task, task_for

_TIMED_ROUNDS = 8  # enough for a graph to be replayed


def train(arguments: Namespace) -> int:
    task = task_for(arguments.env, dict(arguments.set), arguments.runs_on)
    goal = Goal(math.inf if task.threshold is None else task.threshold)
    preset = Preset(arguments.algo or "actor-critic", steps=1_000_000)
    if not _judge(_planned(arguments, task, preset, goal)):
        command = shlex.join(["fpga-gym", "solve", arguments.env])
        print(f"`{command}` chooses the algorithm and its settings to suit the env")
    return 0


def solve(arguments: Namespace) -> int:
    """Its exit status is 1 if it falls short."""
    task = task_for(arguments.env, dict(arguments.set), arguments.runs_on)
    preset = preset_for(task, arguments.algo)
    if preset.goal is None:
        goal = Goal(math.inf if task.threshold is None else task.threshold, is_strict=True)
    else:
        goal = Goal(preset.goal, of_wins=task.has_winner, is_strict=True)
    run = _planned(arguments, task, preset, goal)
    arguments.device = arguments.device or run.quickest_device()
    return int(not _judge(run))


@dataclasses.dataclass(frozen=True)
class Run:
    arguments: Namespace
    preset: Preset
    goal: Goal
    path: Path
    seed: int | None
    steps: int
    threads: int

    def __call__(self) -> list[Evaluation]:
        """As one of several seeds."""
        with claim(self.path):
            learner, folder = self.learner(), self.arguments.tensorboard
            outputs = [TensorBoard(folder / f"seed{self.seed}")] if folder else []
            self.learn(learner, outputs, Goal(math.inf), f"seed {self.seed}: ")
        return learner.curve

    def learner(self) -> Learner:
        arguments, preset, path = self.arguments, self.preset, self.path
        if not path.exists():
            return self._new_learner()
        if not arguments.resume:
            raise InvalidValueError(f"{path} exists. Add --resume, or choose another with -o.")
        learner = Learner.load(path, arguments.env, options=dict(arguments.set), **self._given())
        if arguments.algo not in (None, learner.algo):
            raise InvalidValueError(f"{path} holds {learner.algo}, not {preset.algo}")
        return learner

    def learn(
        self, learner: Learner, outputs: Sequence[Output], goal: Goal, label: str = ""
    ) -> Report:
        def measure(result: Evaluation) -> bool:
            report.show(result)
            return goal.is_met(result)

        if self.arguments.resume and not self.path.exists():
            print(f"{self.path} does not exist yet: starting afresh")
        if isinstance(learner.settings, WorkerSettings):
            require("torch", extra="learners").set_num_threads(1)  # their loop has its own
        every = self.arguments.save_every
        with Report(learner, self.path, self.steps, every, outputs, label) as report:
            learner.train(self.steps, measure=measure, threads=self.threads)
            if learner.steps and not report.results:
                # No steps were left, and the saved score may be of other options or weights.
                episodes = learner.settings.eval_episodes
                learner.curve.append(learner.evaluate(episodes, seed=learner.seed))
                report.show(learner.curve[-1])
        return report

    def outputs(self, learner: Learner) -> list[Output]:
        """Two learners run in the base install, which cannot draw, and end before that loads."""
        arguments, path = self.arguments, self.path
        is_basic = learner.algo in ("es", "q-table")
        draws = not is_basic if arguments.curve is None else arguments.curve
        outputs: list[Output] = [Picture(path.with_name(f"{path.stem}-curve.png"))] if draws else []
        return [*outputs, Csv(arguments.csv)] if arguments.csv else outputs

    def quickest_device(self) -> str | None:
        """For PPO, by a few rounds on each, if there is a GPU."""
        algos = {self.preset.algo}
        if self.arguments.resume and self.path.exists():
            algos.add(checkpoint.load(self.path).learner["algo"])
        if algos != {"ppo"} or not require("torch", extra="learners").cuda.is_available():
            return None
        return min(("cpu", "cuda"), key=self._pace)

    def _pace(self, device: str) -> float:
        algorithm = self._new_learner(device=device)._algorithm
        assert isinstance(algorithm, Synchronous)
        with algorithm.training(self.threads) as one_round:
            rng = np.random.default_rng(0)
            return min(timeit.repeat(lambda: one_round(rng), number=1, repeat=_TIMED_ROUNDS))

    def _new_learner(self, **keywords: Any) -> Learner:
        arguments, preset = self.arguments, self.preset
        keywords = {**preset.settings, **self._given(), **keywords}
        options = {**preset.options, **dict(arguments.set)}
        return Learner(arguments.env, preset.algo, options=options, **keywords)

    def _given(self) -> dict[str, Any]:
        flags = {name: getattr(self.arguments, name) for name in ("runs_on", "device", *RANGES)}
        return {name: it for name, it in (flags | {"seed": self.seed}).items() if it is not None}


def _planned(arguments: Namespace, task: Task, preset: Preset, goal: Goal) -> Run:
    """Flags go before the preset and the goal."""
    if arguments.until is not None:
        goal = Goal(checks.number("--until", arguments.until, -math.inf, math.inf))
    steps = preset.steps if arguments.steps is None else arguments.steps
    steps = checks.integer("--steps", steps, 0, MAX_STEPS)
    usual = 2 if arguments.seeds is None else 1
    threads = usual if arguments.threads is None else arguments.threads
    threads = checks.integer("--threads", threads, 1, MAX_THREADS)
    checks.number("--save-every", arguments.save_every, 0, math.inf)
    path = arguments.output or Path(f"{task.env_id.replace('/', '-')}-{preset.algo}.npz")
    return Run(arguments, preset, goal, path, arguments.seed, steps, threads)


def _judge(run: Run) -> bool:
    """Does the run, and gives the verdict. Returns false if it fell short of a goal."""
    with claim(run.path):
        learner, is_met = (_one_seed if run.arguments.seeds is None else _several_seeds)(run)
    if run.goal.level == math.inf:
        print("there was no goal to reach")
        return True
    against = f", against {learner.opponent}" if learner.opponent else ""
    departures = _departures(learner, run.preset)
    print(f"goal {'reached' if is_met else 'NOT reached'}: {run.goal}{against}{departures}")
    return is_met


def _one_seed(run: Run) -> tuple[Learner, bool]:
    learner, folder = run.learner(), run.arguments.tensorboard
    outputs = [*run.outputs(learner), *([TensorBoard(folder)] if folder else [])]
    results = run.learn(learner, outputs, run.goal).results
    return learner, bool(results) and run.goal.is_met(results[-1])


def _several_seeds(run: Run) -> tuple[Learner, bool]:
    """Each takes all the steps, since to stop at the goal would flatter their last scores."""
    count, path = checks.integer("--seeds", run.arguments.seeds, 2, MAX_SEEDS), run.path
    first = checks.integer("--seed", run.seed or 0, 0, seeds.MAX_SEED - count + 1)
    steps = checks.integer("with --seeds, --steps", run.steps, 1, MAX_STEPS)
    runs = {
        seed: dataclasses.replace(run, seed=seed, path=path.with_stem(f"{path.stem}-seed{seed}"))
        for seed in range(first, first + count)
    }
    for each in runs.values():  # whatever is wrong shows before any has begun
        learner = each.learner()
    outputs = run.outputs(learner)
    each_curve = dict(zip(runs, run_each([*runs.values()], run.threads), strict=True))
    curves = curves_of(learner, steps)._replace(of_seeds=each_curve)
    last = [curve[-1] for curve in each_curve.values()]
    print(describe_seeds(learner, steps, last))
    if outputs:
        print(f"wrote {' and '.join(str(output.finish(curves)) for output in outputs)}")
    across = summary(steps, [it.score if run.goal.of_wins else it.mean for it in last])
    across = across._replace(cut=sum(it.cut for it in last))
    return learner, run.goal._replace(of_wins=False).is_met(across)


def _departures(learner: Learner, preset: Preset) -> str:
    """A flag or a checkpoint may have replaced options for which the preset's goal was set."""
    return "".join(
        f", with {name}={learner.options[name]} in place of the preset's {value}"
        for name, value in preset.options.items()
        if not np.array_equal(learner.options[name], value)
    )
