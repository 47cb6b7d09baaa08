"""A run from the command line. `train` and `solve` differ in their preset and their goal."""

import math
import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from fpga_gym_core import InvalidValueError, Preset, checks
from fpga_gym_kit.extras import require
from fpga_gym_learners.claims import claim
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.learner import Learner
from fpga_gym_learners.outputs import Curve, Output, TensorBoard
from fpga_gym_learners.presets import Goal, preset_for
from fpga_gym_learners.report import Report
from fpga_gym_learners.settings import MAX_STEPS, MAX_THREADS, RANGES, WorkerSettings
from fpga_gym_learners.task import Task, task_for


def train(arguments: Namespace) -> int:
    task = task_for(arguments.env, dict(arguments.set), arguments.runs_on)
    goal = Goal(math.inf if task.threshold is None else task.threshold)
    preset = Preset(arguments.algo or "actor-critic", steps=1_000_000)
    if not _run(arguments, task, preset, goal):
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
    return int(not _run(arguments, task, preset, goal))


def _run(arguments: Namespace, task: Task, preset: Preset, goal: Goal) -> bool:
    """Flags go before the preset and the goal. Returns false if it fell short of a goal."""
    if arguments.until is not None:
        goal = Goal(checks.number("--until", arguments.until, -math.inf, math.inf))
    steps = preset.steps if arguments.steps is None else arguments.steps
    steps = checks.integer("--steps", steps, 0, MAX_STEPS)
    threads = checks.integer("--threads", arguments.threads, 1, MAX_THREADS)
    save_every = checks.number("--save-every", arguments.save_every, 0, math.inf)
    path = arguments.output or Path(f"{task.env_id.replace('/', '-')}-{preset.algo}.npz")
    with claim(path):
        learner = _learner(arguments, preset, path)
        outputs = _outputs(arguments, learner, path)
        with Report(learner, path, steps, save_every, outputs) as report:
            _learn(learner, steps, threads, goal, report)
    if goal.level == math.inf:
        print("there was no goal to reach")
        return True
    is_met = bool(report.results) and goal.is_met(report.results[-1])
    print(f"goal {'reached' if is_met else 'NOT reached'}: {goal}{_departures(learner, preset)}")
    return is_met


def _learn(learner: Learner, steps: int, threads: int, goal: Goal, report: Report) -> None:
    def measure(result: Evaluation) -> bool:
        report.show(result)
        return goal.is_met(result)

    if isinstance(learner.settings, WorkerSettings):
        require("torch", extra="learners").set_num_threads(1)  # their loop has its own
    learner.train(steps, measure=measure, threads=threads)
    if learner.steps and not report.results:
        # No steps were left, and the saved score may be of other options or an earlier network.
        learner.curve.append(learner.evaluate(learner.settings.eval_episodes, seed=learner.seed))
        report.show(learner.curve[-1])


def _departures(learner: Learner, preset: Preset) -> str:
    """A flag or a checkpoint may have replaced options for which the preset's goal was set."""
    return "".join(
        f", with {name}={learner.options[name]} in place of the preset's {value}"
        for name, value in preset.options.items()
        if not np.array_equal(learner.options[name], value)
    )


def _learner(arguments: Namespace, preset: Preset, path: Path) -> Learner:
    names = ["seed", "runs_on", "device", *RANGES]
    given: dict[str, Any] = {k: v for k in names if (v := getattr(arguments, k)) is not None}
    options = dict(arguments.set)
    if not path.exists():
        if arguments.resume:
            print(f"{path} does not exist yet: starting afresh")
        options = {**preset.options, **options}
        return Learner(arguments.env, preset.algo, options=options, **{**preset.settings, **given})
    if not arguments.resume:
        raise InvalidValueError(f"{path} exists. Add --resume, or choose another with -o.")
    learner = Learner.load(path, arguments.env, options=options, **given)
    if arguments.algo not in (None, learner.algo):
        raise InvalidValueError(f"{path} holds {learner.algo}, not {arguments.algo}")
    return learner


def _outputs(arguments: Namespace, learner: Learner, path: Path) -> list[Output]:
    """Evolution runs in the base install, which cannot draw, and is over before that would load."""
    draws = learner.algo != "es" if arguments.curve is None else arguments.curve
    outputs: list[Output] = [Curve(path.with_name(f"{path.stem}-curve.png"))] if draws else []
    return [*outputs, TensorBoard(arguments.tensorboard)] if arguments.tensorboard else outputs
