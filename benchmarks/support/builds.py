"""Times one workload in several builds of fpga-gym, each in a long-lived process of its own."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

SLICE = 0.006  # seconds; so short that the builds meet the same load from the machine's other work

Run = Callable[[], float]
"""Does the same work each time, and returns the processor's seconds for it, or for a step of it."""
Workload = Callable[[], Run]
"""It is pickled, and called in a build's process."""


def keep_to_one_core() -> None:
    """This process, and those that it starts from now on."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


class Build(subprocess.Popen):
    """The one in that folder, or else this one, perhaps held to an instruction set."""

    def __init__(self, folder: Path | None = None, isa: str | None = None) -> None:
        if folder and not (folder / "fpga_gym").is_dir():  # this build would stand in unnoticed
            raise SystemExit(f"{folder} holds no build of fpga-gym")
        path = [folder or os.environ.get("PYTHONPATH"), Path(__file__).parents[1]]
        variables = {"PYTHONPATH": os.pathsep.join(str(each) for each in path if each)}
        super().__init__(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | variables | ({"FPGA_GYM_ISA": isa} if isa else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def time(self, workload: Workload | None = None) -> float:
        """The seconds for a run of that workload, or of the last one, over one slice."""
        pickle.dump(workload, self.stdin)
        self.stdin.flush()
        return float(self.stdout.readline() or sys.exit("a build failed, with the error above"))


def take_turns(builds: Sequence[Build], workload: Workload, rounds: int) -> np.ndarray:
    """Each build's seconds in each round."""
    for build in builds:
        build.time(workload)  # which may compile something
    seconds = np.zeros((len(builds), rounds))
    for turn in range(rounds):
        for index, build in enumerate(builds):  # so each follows another, and finds cold caches
            seconds[index, turn] = build.time()
    return seconds


def _serve() -> None:
    while sys.stdin.buffer.peek():
        if workload := pickle.load(sys.stdin.buffer):
            run = workload()
        seconds, end = [], time.process_time() + SLICE
        while not seconds or time.process_time() < end:
            seconds.append(run())
        print(np.median(seconds), flush=True)


if __name__ == "__main__":
    _serve()
