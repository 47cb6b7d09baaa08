"""The default number of threads beside every other, up to the cores at hand.

    python benchmarks/threads.py [--envs ID ...] [--sizes N ...]

The default takes turns with one count at a time, through the public `step`, since a batch for each
count would not fit in memory. Its share is against the count that beat it by most. Rates are by the
clock, so run it on a quiet machine.
"""

import argparse
import os
import sys
from collections.abc import Callable

import fpga_gym
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.peers import random_actions, stepper
from fpga_gym_tools.timing import race

ENV_IDS = ["CartPole-v1", "Breakout-v1"]  # a light env and a heavy one
SIZES = [4096, 16_384, 65_536, 262_144, 1_048_576]
TARGET, SECONDS = 0.8, 0.3
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def stepping(env_id: str, lanes: int, threads: int | None) -> Callable[[], object]:
    envs = fpga_gym.make_vec(env_id, lanes, runs_on="cpu", seed=0, threads=threads)
    envs.reset()
    return stepper(envs, random_actions(envs.action_space))


def row(env_id: str, lanes: int) -> list[str]:
    default, pairs = stepping(env_id, lanes, None), {}
    for count in range(1, CORES + 1):
        timings = race({None: default, count: stepping(env_id, lanes, count)}, seconds=SECONDS)
        pairs[count] = [lanes / timing.median / 1e6 for timing in timings.values()]
    count = min(pairs, key=lambda count: pairs[count][0] / pairs[count][1])
    ours, best = pairs[count]
    figures = f"{ours:.0f}", f"{best:.0f}", str(count), f"{ours / best:.2f}"
    return [env_id, f"{lanes:,}", *figures, "met" if ours >= TARGET * best else "missed"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--envs", nargs="+", default=ENV_IDS, metavar="ID")
    parser.add_argument("--sizes", nargs="+", default=SIZES, type=int, metavar="N")
    arguments = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)  # it would cap the default
    rows = [row(env_id, lanes) for env_id in arguments.envs for lanes in arguments.sizes]
    print(f"M steps/s, measured on {CORES} cores. The target is a share of {TARGET}.\n")
    headers = ["env", "envs", "default", "best", "its threads", "share", ""]
    print_table(headers, rows, numbers=headers[1:-1])
    sys.exit(any(verdict != "met" for *_, verdict in rows))


if __name__ == "__main__":
    main()
