"""From saving an edit of an env's rules to the first step on `cpu`, and the same once cached.

Each time is taken in a fresh process, with a cache that starts empty.
"""

import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fpga_gym_hardware.sources import ROOT
from fpga_gym_kit.terminal import print_table

ROUNDS = 5
# For each env: its file of rules, an edit that can be repeated, and the two targets in seconds.
EDITS = {
    "CartPole-v1": ("cartpole/cartpole.sv", "X_LIMIT = q(", "X_LIMIT = q(0.1 + ", (5.0, 0.3)),
    "Breakout-v0": ("breakout/rules.py", "paddle = 4", "paddle = 4 ^ 1", (10.0, math.inf)),
}
SCRIPT = """
import sys, time, fpga_gym
start = time.perf_counter()
env = fpga_gym.make(sys.argv[1], runs_on="cpu")
env.reset()
env.step(0)
print(time.perf_counter() - start)
"""


def first_step(package: Path, env_id: str) -> tuple[float, float]:
    """Seconds from `make` on, and for the whole process with Python's start and imports."""
    env = os.environ | {"FPGA_GYM_CACHE_DIR": str(package.with_name("cache"))}
    start = time.perf_counter()
    command = [sys.executable, "-P", "-c", SCRIPT, f"{package}:{env_id}"]
    return float(subprocess.check_output(command, env=env)), time.perf_counter() - start


def medians(env_id: str, file: str, old: str, new: str, rounds: int = ROUNDS) -> list[list[float]]:
    """Both times after an edit, and both once cached."""
    edited, cached = [], []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, file)
        package = Path(shutil.copytree(ROOT / "envs" / source.parent.name, source.parent))
        for module in package.glob("*.py"):  # so that the copy imports itself
            ours = f"fpga_gym_hardware.envs.{package.name}"
            module.write_text(module.read_text().replace(ours, package.name))
        for _ in range(rounds):
            assert old in source.read_text()
            source.write_text(source.read_text().replace(old, new))
            edited.append(first_step(package, env_id))
            cached.append(first_step(package, env_id))
    return [[*map(statistics.median, zip(*times, strict=True))] for times in (edited, cached)]


def main() -> None:
    rows = []
    for env_id, (file, old, new, targets) in EDITS.items():
        found = medians(env_id, file, old, new)
        for name, times, target in zip(("after an edit", "cached"), found, targets, strict=True):
            cells = [f"{seconds:.3f}{' MISSED' * (seconds >= target)}" for seconds in times]
            rows.append([f"{env_id} {name}", *cells, f"{target:g}"])
    headers = ["measured, in seconds", "make to step", "whole process", "target"]
    print_table(headers, rows, numbers=headers[1:])


if __name__ == "__main__":
    main()
