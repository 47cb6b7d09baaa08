"""Every env's speed over another build's, through Gymnasium's `step`, `evaluate` and JAX.

    python benchmarks/regression.py FOLDER [--through INTERFACE ...] [--envs ID ...]

FOLDER holds that build, as `pip install --no-deps --target FOLDER` leaves it. The two do the same
work on one core, in turns of a few milliseconds, and a trial's ratio is the median of its rounds'.
Where a process's memory happens to lie can move a ratio for as long as the process lives. So a case
that looks slow gets more trials, each in new processes, and the median of those counts. Where a
kernel's file lies has moved a ratio by 15% too, so build again before you believe a miss.
"""

import argparse
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from support import EVERY_ID, UNRELEASED_IDS
from support.builds import Build, keep_to_one_core, take_turns
from support.results import MEDIUM, SMALL
from support.workloads import evaluating, scanning, stepping

from fpga_gym_kit.terminal import print_table

RELEASED = [env_id for env_id in EVERY_ID if env_id not in UNRELEASED_IDS]
TARGET = 0.97
DOUBTFUL = 0.98  # under this a case is tried again, as luck may also have flattered it
ROUNDS, MOST_TRIALS = 21, 5
INTERFACES = {
    f"step-{SMALL}": partial(stepping, lanes=SMALL),
    f"step-{MEDIUM}": partial(stepping, lanes=MEDIUM),
    "evaluate": evaluating,
    "jax": partial(scanning, lanes=MEDIUM),
}
# JAX as it runs on other platforms. XLA takes minutes to compile the larger games.
ON_REQUEST = {"xla": partial(scanning, lanes=MEDIUM, kernel=False)}

Case = tuple[str, str]  # an env and an interface


def trial(folder: Path, cases: Iterable[Case]) -> dict[Case, float]:
    ratios = {}
    with Build(folder) as theirs, Build() as ours:
        for env_id, interface in cases:
            workload = (INTERFACES | ON_REQUEST)[interface](env_id)
            before, now = take_turns([theirs, ours], workload, ROUNDS)
            ratio = ratios[env_id, interface] = np.median(before / now)
            print(f"{env_id:25} {interface:10} {ratio:.3f}", file=sys.stderr, flush=True)
    return ratios


def measure(folder: Path, cases: list[Case]) -> dict[Case, float]:
    trials = {case: [] for case in cases}
    for _ in range(MOST_TRIALS):
        for case, ratio in trial(folder, cases).items():
            trials[case].append(ratio)
        if not (cases := [case for case in cases if np.median(trials[case]) < DOUBTFUL]):
            break
    return {case: np.median(ratios) for case, ratios in trials.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--through", nargs="+", default=INTERFACES, choices=INTERFACES | ON_REQUEST)
    parser.add_argument("--envs", nargs="+", default=RELEASED, metavar="ID")
    arguments = parser.parse_args()
    env_ids, interfaces = arguments.envs, [*arguments.through]
    keep_to_one_core()
    ratios = measure(arguments.folder, [(env_id, way) for env_id in env_ids for way in interfaces])
    cells = {case: "MISSED " * bool(x < TARGET) + f"{x:.3f}" for case, x in ratios.items()}
    rows = [[env_id, *(cells[env_id, way] for way in interfaces)] for env_id in env_ids]
    print(f"Speeds over those of {arguments.folder}, measured on one core:\n")
    print_table(["env", *interfaces], rows, numbers=interfaces)
    missed = sum(ratio < TARGET for ratio in ratios.values())
    print(f"\n{missed} of {len(ratios)} are under the target of {TARGET}.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
