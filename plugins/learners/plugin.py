"""Registers `fpga-gym train`, `solve` and `eval`. The rest is imported only when one runs."""

import argparse
from pathlib import Path

from fpga_gym_core import Command, hookimpl
from fpga_gym_kit.terminal import add_set_argument

_RUNS_ON_HELP = "cpu, cuda, sim, xdma or f2 (default: auto)"


class Train(Command):
    """Train an agent, and write its checkpoint and learning curve."""

    name = "train"
    defaults: tuple[str, ...] = (
        "actor-critic",
        "1000000",
        "the env's threshold",
        "cpu (default) or cuda",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        from fpga_gym_learners.settings import ALGOS, RANGES

        add, (algo, steps, goal, device) = parser.add_argument, self.defaults
        add("env", metavar="ENV", help="an env's id, such as CartPole-v1")
        add("--algo", choices=ALGOS, help=f"default: {algo}")
        add("-o", "--output", type=Path, metavar="FILE", help="default: ENV-ALGO.npz")
        add("--resume", action="store_true", help="go on from FILE, if it exists")
        add("--steps", type=int, metavar="N", help=f"in all (default: {steps})")
        until = f"stop at an evaluation this good (default: {goal}; inf for never)"
        add("--until", type=float, metavar="RETURN", help=until)
        add("--save-every", type=float, default=5, metavar="SECONDS", help="default: %(default)s")
        curve = "draw the learning curve, beside FILE (default: except for es and q-table)"
        add("--curve", action=argparse.BooleanOptionalAction, help=curve)
        add("--tensorboard", type=Path, metavar="FOLDER", help="write a TensorBoard log there")
        add("--threads", type=int, metavar="N", help="default: 2, or 1 for each of --seeds")
        add("--seed", type=int, metavar="N", help="default: a fresh one, or 0 with --seeds")
        add("--seeds", type=int, metavar="N", help="train that many, each for all the steps")
        add("--csv", type=Path, metavar="FILE", help="write each seed's learning curve")
        add("--runs-on", metavar="DEVICE", help=f"where the envs run: {_RUNS_ON_HELP}")
        add("--device", metavar="DEVICE", help=f"where a network learns: {device}")
        add_set_argument(parser)
        add = parser.add_argument_group("settings, whose defaults depend on --algo").add_argument
        for name, (low, _, about) in RANGES.items():
            users = [algo for algo in ALGOS if name in vars(ALGOS[algo].defaults)]
            about += f" ({', '.join(users)})" if len(users) < len(ALGOS) else ""
            add(f"--{name.replace('_', '-')}", type=type(low), metavar="N", help=about)

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_learners.runs import train

        return train(arguments)


class Solve(Train):
    """Train an agent with the algorithm and settings that suit the env, until it reaches a goal."""

    name = "solve"
    defaults = (*["the env's preset"] * 3, "cpu or cuda (default: the quicker)")

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_learners.runs import solve

        return solve(arguments)


class Eval(Command):
    """Play checkpoints' best actions, and give the mean return or the win rate."""

    name = "eval"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        wrote = "what `train` or `solve` wrote"
        add("checkpoints", nargs="+", type=Path, metavar="CHECKPOINT", help=wrote)
        add("--env", metavar="PATH", help="where its env is, if that is not installed")
        add("--against", metavar="RIVAL", help="a checkpoint, search:SIMULATIONS, or random")
        add("--episodes", type=int, default=100, metavar="N", help="default: %(default)s")
        add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
        ticks = "where it cuts an episode that has no time limit (default: %(default)s)"
        add("--eval-ticks", type=int, default=100_000, metavar="N", help=ticks)
        add("--runs-on", metavar="DEVICE", help=_RUNS_ON_HELP)
        add("--json", action="store_true", help="print a line of JSON for each")
        add("--csv", type=Path, metavar="FILE", help="write each episode's return and length")
        add_set_argument(parser)

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_learners.scoring import score

        return score(arguments)


@hookimpl
def fpga_gym_commands() -> list[Command]:
    return [Eval(), Solve(), Train()]
