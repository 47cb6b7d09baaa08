"""Each env's speed on one core, and its AVX2 kernel's over its 128-bit one's.

    python benchmarks/kernels.py [--envs ID ...]

The kernels play the same games through the public `step`, and take turns. A ratio is the median of
the rounds'.
"""

import argparse
import contextlib
import sys

import numpy as np
from support import EVERY_ID
from support.builds import Build, keep_to_one_core, take_turns
from support.results import MEDIUM, TARGET_HEADERS, held, times
from support.workloads import stepping

from fpga_gym_cpu.device import chosen_isa, supported_isas
from fpga_gym_kit.terminal import print_table

WIDE, NARROW = "avx2", "sse4"
ROUNDS, MOST_GAIN = 21, 3  # a greater gain would mean that the narrow kernel lacks something


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--envs", nargs="+", default=EVERY_ID, metavar="ID")
    env_ids, chosen = parser.parse_args().envs, chosen_isa()
    isas = sorted({chosen, WIDE, NARROW} & {*supported_isas()})
    keep_to_one_core()
    rows, gains = [], {}
    with contextlib.ExitStack() as stack:
        builds = [stack.enter_context(Build(isa=isa)) for isa in isas]
        for env_id in env_ids:
            rounds = take_turns(builds, stepping(env_id, MEDIUM), ROUNDS)
            seconds = dict(zip(isas, rounds, strict=True))
            if WIDE in seconds:
                gains[env_id] = np.median(seconds[NARROW] / seconds[WIDE])
            rate = f"{MEDIUM / np.median(seconds[chosen]) / 1e6:.3g}"
            rows.append([env_id, rate, times(gains[env_id]) if gains else ""])
    print(f"Measured on one core with {chosen} and {MEDIUM:,} envs:\n")
    headers = ["env", "M steps/s", f"{WIDE} over {NARROW}"]
    print_table(headers, rows, numbers=headers[1:])
    if gains:
        verdict = held(f"Every env, {WIDE} over {NARROW}", MOST_GAIN, gains, at_most=True)
        print()
        print_table(TARGET_HEADERS, [verdict])
        sys.exit(verdict[-1] != "met")


if __name__ == "__main__":
    main()
