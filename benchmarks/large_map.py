"""What a map's size costs a plainly written game, under random play on one core with resets."""

import sys
from pathlib import Path

from support.steady import steady_play

from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import race

GAME, LANES = Path(__file__).with_name("support") / "quarry.py", 4096
WARM_UP_STEPS = 2000  # so that the players have spread out
RATE, SHARE = 8e6, 0.5


def main():
    names = [f"{GAME}:Quarry{side}-v0" for side in (16, 64)]
    timings = race({name: steady_play(name, LANES, WARM_UP_STEPS) for name in names}, seconds=4)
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
