"""What a map's size costs a plainly written game, under random play on one core with resets."""

import itertools
import sys
from pathlib import Path

import fpga_gym
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import race

GAME, LANES = Path(__file__).with_name("support") / "quarry.py", 4096
WARM_UP_STEPS = 2000  # so that the players have spread out
RATE, SHARE = 8e6, 0.5


def play(side):
    envs = fpga_gym.make_vec(f"{GAME}:Quarry{side}-v0", LANES, seed=0, runs_on="cpu", threads=1)
    envs.reset()
    envs.action_space.seed(0)
    actions = itertools.cycle([envs.action_space.sample() for _ in range(251)])
    for _ in range(WARM_UP_STEPS):
        envs.step(next(actions))
    return lambda: envs.step(next(actions))


def main():
    timings = race({side: play(side) for side in (16, 64)}, seconds=4)
    small, large = (LANES / timing.median for timing in timings.values())
    rows = [
        ["16x16, M steps/s", f"{small / 1e6:.1f}", ""],
        ["64x64, M steps/s", f"{large / 1e6:.1f}", f"{RATE / 1e6:g}"],
        ["64x64 over 16x16", f"{large / small:.2f}", f"{SHARE:g}"],
    ]
    print_table(["on one core", "measured", "target"], rows, numbers=["measured", "target"])
    return large >= max(RATE, SHARE * small)


if __name__ == "__main__":
    sys.exit(not main())
