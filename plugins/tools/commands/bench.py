"""`fpga-gym bench`."""

import argparse
import contextlib
import importlib.util
import json
from collections.abc import Collection
from typing import Any, NamedTuple

import fpga_gym
from fpga_gym_core import Batch, Command, checks
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.peers import PEERS, Actions, open_peers, random_actions, stepper
from fpga_gym_tools.timing import ROUNDS, Calls, LegalPlay, Replay, Timer, race_timers

_FORMAT_VERSION = 1


class Row(NamedTuple):
    """One contender's measured rates, in env steps per second."""

    name: str
    num_envs: int
    steps_per_second: float
    lower_quartile: float
    upper_quartile: float
    speedup: float  # of fpga-gym over this contender


class Bench(Command):
    """Measure an env's speed, beside whichever peers are installed.

    Every contender takes the same random actions through its public `step`, in interleaved
    rounds. The table gives each one's median. Where the env has an action mask, they are legal.
    On a GPU there is a row for library="torch" too, whose results stay there.
    """

    name = "bench"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("env", metavar="ENV", help="an id from `fpga-gym envs`")
        parser.add_argument(
            "--num-envs", type=int, nargs="+", default=[64, 4096], metavar="N", help="batch sizes"
        )
        parser.add_argument("--runs-on", metavar="DEVICE", help="by default, auto")
        parser.add_argument("--threads", type=int, metavar="N", help="for the cpu device")
        parser.add_argument(
            "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="by default, all"
        )
        parser.add_argument("--seconds", type=float, default=1.0, help="for each contender")
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")

    def run(self, arguments: argparse.Namespace) -> int:
        seconds = checks.number("--seconds", arguments.seconds, 0.001, 3600)
        keywords = {"runs_on": arguments.runs_on, "threads": arguments.threads}
        rows = [
            row
            for count in arguments.num_envs
            for row in measure(arguments.env, count, arguments.peers, seconds, **keywords)
        ]
        if arguments.json:
            results = [row._asdict() for row in rows]
            report = {"version": _FORMAT_VERSION, "env": arguments.env, "measured": results}
            print(json.dumps(report, indent=2))
        else:
            print(f"{arguments.env}, measured on this machine\n")
            headers = ["", "envs", "steps/s", "µs/call", "spread", "fpga-gym is"]
            print_table(headers, map(_cells, rows), numbers=headers[1:])
        return 0


def measure(
    env_id: str, num_envs: int, peers: Collection[str], seconds: float, **keywords: Any
) -> list[Row]:
    """Our row, and then the peers'."""
    with contextlib.ExitStack() as stack:
        envs = stack.enter_context(fpga_gym.make_vec(env_id, num_envs, seed=0, **keywords))
        actions, timer = _play(envs)
        ours = f"fpga-gym ({envs.runs_on})"
        steps = open_peers(env_id, actions, stack, peers)
        timers = {ours: timer}
        if Batch.of(envs).gpu is not None and _torch_has_cuda():
            resident = fpga_gym.make_vec(env_id, num_envs, library="torch", seed=0, **keywords)
            stack.enter_context(resident)
            timers[f"fpga-gym ({envs.runs_on}, torch)"] = Replay(resident, actions)
        timers |= {name: Calls(step) for name, step in steps}
        timings = race_timers(timers, seconds=seconds, rounds=ROUNDS)
    return [
        Row(
            name,
            num_envs,
            steps_per_second=num_envs / timing.median,
            lower_quartile=num_envs / timing.slow,
            upper_quartile=num_envs / timing.fast,
            speedup=timing.median / timings[ours].median,
        )
        for name, timing in timings.items()
    ]


def _torch_has_cuda() -> bool:
    return bool(
        importlib.util.find_spec("torch") and importlib.import_module("torch").cuda.is_available()
    )


def _play(envs: Any) -> tuple[Actions, Timer]:
    _, infos = envs.reset()
    if "action_mask" in infos:
        play = LegalPlay(envs, infos["action_mask"])
        return play.actions, play
    actions = random_actions(envs.action_space)
    return actions, Calls(stepper(envs, actions))


def _cells(row: Row) -> list[str]:
    spread = (row.upper_quartile - row.lower_quartile) / 2 / row.steps_per_second
    faster = f"{row.speedup:,.1f}x faster" if row.speedup > 1 else f"{1 / row.speedup:,.1f}x slower"
    return [
        row.name,
        f"{row.num_envs:,}",
        f"{float(f'{row.steps_per_second:.3g}'):,.0f}",
        f"{1e6 * row.num_envs / row.steps_per_second:,.1f}",
        f"±{spread:.0%}",
        faster if row.name in PEERS else "",
    ]
