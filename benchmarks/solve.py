"""`fpga-gym solve` beside PPO in JAX and in Stable-Baselines3, and beside another build."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fpga_gym_core.registry import registry
from fpga_gym_kit.terminal import print_table
from fpga_gym_learners.settings import settings_for

SCORES = {
    "CartPole-v1": 475,
    "Acrobot-v1": -100,
    "MountainCar-v0": -110,
    "MountainCarContinuous-v0": 90,
    "Pendulum-v1": -200,
}
MINATAR = {
    "Asterix-v1": "minatar-asterix",
    "Breakout-v1": "minatar-breakout",
    "Freeway-v1": "minatar-freeway",
    "Seaquest-v1": "minatar-seaquest",
    "SpaceInvaders-v1": "minatar-space_invaders",
}
TABLES = ["Taxi-v4", "CliffWalking-v1"]
SEEDS = (0, 1, 100)  # no preset was tuned on the last
# A peer's training is cut short after this, when its time is far past the target's.
MOST_SECONDS = {"jax_ppo": 15, "zoo_ppo": 30}


def timed(*command, build=None):
    variables = os.environ | ({"PYTHONPATH": str(build)} if build else {})
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *command], cwd=folder, env=variables, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return seconds, done.stdout


def ours(env_id, *flags, build=None):
    """Seconds in all and of training, and steps a second. Evaluations count against it."""
    seconds, text = timed("-m", "fpga_gym", "solve", env_id, *flags, build=build)
    steps, rate = re.search(r"trained for (\S+) steps in .*: (\S+) a", text).groups()
    steps, rate = int(steps.replace(",", "")), int(rate.replace(",", ""))
    return seconds, steps / rate, rate


def peer(script, *call):
    seconds, text = timed(str(Path(__file__).parent / "support" / f"{script}.py"), json.dumps(call))
    return seconds, json.loads(text.splitlines()[-1])


def physics_row(env_id, seeds):
    runs = [ours(env_id, f"--seed={seed}") for seed in range(5)]
    whole, training, _ = map(statistics.median, zip(*runs, strict=True))
    row = [env_id, f"{whole:.2f}", f"{training:.2f}"]
    for script, most in MOST_SECONDS.items():
        runs = [peer(script, "until_score", env_id, n, SCORES[env_id], most) for n in range(seeds)]
        theirs = statistics.median(seconds - run["excused"] for seconds, run in runs)
        over = "" if 2 * sum(run["reached"] for _, run in runs) > seeds else "over "
        training = statistics.median(run["training"] for _, run in runs)
        row += [f"{over}{theirs:.1f}", f"{over}{training:.1f}", f"{over}{theirs / whole:.1f}x"]
    return row


def minatar_row(env_id):
    """JAX has the preset's batch and passes. We have one short evaluation, and it has none."""
    flags = "--steps=4000000", "--eval-interval=4000000", "--eval-episodes=1", "--eval-ticks=1000"
    *_, rate = ours(env_id, *flags, "--until=inf", "--no-curve", "--seed=0")
    own = settings_for("ppo", dict(registry().envs[env_id].variant.preset.settings))
    batch = own.envs, own.rollout_steps, own.minibatch, own.epochs, own.depth
    _, theirs = peer("jax_ppo", "rate", MINATAR[env_id], *batch)
    return [env_id, f"{rate:,}", f"{theirs:,.0f}", f"{rate / theirs:.1f}x"]


def goal_row(env_id, other):
    """Median seconds to the preset's goal, in all and of training."""
    row = []
    for build in [None, other] if other else [None]:
        runs = [ours(env_id, f"--seed={seed}", build=build)[:2] for seed in SEEDS]
        row += map(statistics.median, zip(*runs, strict=True))
    ratios = [f"{theirs / own:.1f}x" for own, theirs in zip(row, row[2:], strict=False)]
    return [env_id, *(f"{seconds:.1f}" for seconds in row), *ratios]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", default=[*SCORES, *MINATAR, *TABLES])
    parser.add_argument("--build", type=Path, help="as `pip install --target` leaves it")
    parser.add_argument("--seeds", type=int, default=1, help="for each peer; ours has five")
    arguments = parser.parse_args()
    numbers = ["solve", "training", "JAX", "training", "ratio", "SB3", "training", "ratio"]
    rows = [physics_row(one, arguments.seeds) for one in arguments.envs if one in SCORES]
    print_table(["measured, median s", *numbers], rows, numbers=numbers)
    numbers = ["solve", "JAX on Pgx", "ratio"]
    rows = [minatar_row(one) for one in arguments.envs if one in MINATAR]
    print_table(["measured, steps/s", *numbers], rows, numbers=numbers)
    other = arguments.build and arguments.build.resolve()
    numbers = [
        "solve",
        "training",
        *(["other build", "training", "ratio", "training"] * bool(other)),
    ]
    rows = [goal_row(one, other) for one in arguments.envs if one not in SCORES]
    print_table(["measured, median s to the goal", *numbers], rows, numbers=numbers)


if __name__ == "__main__":
    main()
