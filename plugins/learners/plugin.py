"""Registers `fpga-gym train`, `solve` and `eval`. The rest is imported only when one runs."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fpga_gym_learners
from fpga_gym_core import Command, hookimpl
from fpga_gym_kit.terminal import add_set_argument

if TYPE_CHECKING:
    from fpga_gym_learners.evaluation import Evaluation

_FORMAT_VERSION = 1
_RUNS_ON_HELP = "cpu, sim or xdma (default: auto)"


class Train(Command):
    """Train an agent, and write its checkpoint and learning curve."""

    name = "train"
    defaults = ("actor-critic", "1000000", "the env's threshold")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        from fpga_gym_learners.settings import ALGOS, RANGES

        add, (algo, steps, goal) = parser.add_argument, self.defaults
        add("env", metavar="ENV", help="an env's id, such as CartPole-v1")
        add("--algo", choices=ALGOS, help=f"default: {algo}")
        add("-o", "--output", type=Path, metavar="FILE", help="default: ENV-ALGO.npz")
        add("--resume", action="store_true", help="go on from FILE, if it exists")
        add("--steps", type=int, metavar="N", help=f"in all (default: {steps})")
        until = f"stop at an evaluation this good (default: {goal}; inf for never)"
        add("--until", type=float, metavar="RETURN", help=until)
        add("--save-every", type=float, default=5, metavar="SECONDS", help="default: %(default)s")
        curve = "draw the learning curve, beside FILE (default: except for es)"
        add("--curve", action=argparse.BooleanOptionalAction, help=curve)
        add("--tensorboard", type=Path, metavar="FOLDER", help="write a TensorBoard log there")
        add("--threads", type=int, default=2, metavar="N", help="default: %(default)s")
        add("--seed", type=int, metavar="N", help="default: a fresh one")
        add("--runs-on", metavar="DEVICE", help=f"where the envs run: {_RUNS_ON_HELP}")
        add("--device", metavar="DEVICE", help="where ppo's network runs: cpu (default) or cuda")
        add_set_argument(parser)
        add = parser.add_argument_group("settings, whose defaults depend on --algo").add_argument
        for name, (low, _, about) in RANGES.items():
            users = [algo for algo in ALGOS if hasattr(ALGOS[algo].defaults, name)]
            about += f" ({', '.join(users)})" if len(users) < len(ALGOS) else ""
            add(f"--{name.replace('_', '-')}", type=type(low), metavar="N", help=about)

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_learners.runs import train

        return train(arguments)


class Solve(Train):
    """Train an agent with the algorithm and settings that suit the env, until it reaches a goal."""

    name = "solve"
    defaults = ("the env's preset",) * 3

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_learners.runs import solve

        return solve(arguments)


class Eval(Command):
    """Play a checkpoint's best actions, and give the mean return or the win rate."""

    name = "eval"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "checkpoint",
            type=Path,
            metavar="CHECKPOINT",
            help="what `train` or `solve` wrote",
        )
        add("--env", metavar="PATH", help="where its env is, if that is not installed")
        add("--episodes", type=int, default=100, metavar="N", help="default: %(default)s")
        add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
        ticks = "where it cuts an episode that has no time limit (default: %(default)s)"
        add("--eval-ticks", type=int, default=100_000, metavar="N", help=ticks)
        add("--runs-on", metavar="DEVICE", help=_RUNS_ON_HELP)
        add("--json", action="store_true", help="print JSON")
        add_set_argument(parser)

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_learners.report import describe

        learner = fpga_gym_learners.Learner.load(
            arguments.checkpoint,
            arguments.env,
            runs_on=arguments.runs_on,
            options=dict(arguments.set),
            eval_ticks=arguments.eval_ticks,
        )
        result = learner.evaluate(arguments.episodes, seed=arguments.seed)
        if arguments.json:
            names = {"version": _FORMAT_VERSION, "env": learner.env_id, "algo": learner.algo}
            print(json.dumps(names | _figures(result)))
        else:
            print(describe(learner, result))
        return 0


@hookimpl
def fpga_gym_commands() -> list[Command]:
    return [Eval(), Solve(), Train()]


def _figures(result: "Evaluation") -> dict[str, Any]:
    figures = {name: value for name, value in result._asdict().items() if value is not None}
    figures["interval"] = result.interval() if result.episodes > 1 else None
    if result.wins is not None:
        figures["win_rate"] = result.wins / result.episodes
        figures["win_interval"] = result.win_interval()
    return figures
