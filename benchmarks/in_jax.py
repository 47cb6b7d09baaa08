"""Our envs beside gymnax's and Pgx's, each as `vmap(step)` over 4,096 envs inside one `lax.scan`.

All get a new key for each env in each step, reset the envs that end, and return every step's
observation, reward and flag. The keys and the random legal actions are drawn beforehand, so that
drawing them costs nobody anything. Rates are by processor time, on one core.
"""

import argparse
import os
import sys
import warnings

from support.rollouts import IN_GYMNAX, IN_PGX, PHYSICS, ours, peer, played, scanned

from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import race_timers

NUM_ENVS, TARGET, CARTPOLES_TARGET = 4096, 5, 8
ROLLOUT_BYTES, MOST_STEPS = 2**24, 32  # of observations; a larger rollout times the page faults


def chosen_ids(description):
    """From the command line. It also keeps JAX to one core."""
    parser = argparse.ArgumentParser(description=description)
    everything = [*IN_GYMNAX, *IN_PGX]
    parser.add_argument(
        "envs", nargs="*", default=everything, metavar="ENV", help="by default, all"
    )
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # before JAX starts its threads
    warnings.simplefilter("ignore")  # of what the peers use that is deprecated
    return parser.parse_args().envs


def raced(contenders, env_id):
    """Each one's M steps/s, and each one's seconds to compile."""
    every = [scanned(*played(it, env_id, NUM_ENVS, MOST_STEPS, ROLLOUT_BYTES)) for it in contenders]
    timings = race_timers({one: one.timer for one in every}, seconds=0.25, rounds=9)
    rates = [NUM_ENVS * one.steps / timings[one].median / 1e6 for one in every]
    return rates, [one.compiling for one in every]


def main():
    rows = []
    for env_id in chosen_ids(__doc__):
        rates, compiling = raced([ours(env_id), peer(env_id)], env_id)
        lead = rates[0] / rates[1]
        target = CARTPOLES_TARGET if env_id == "CartPole-v1" else TARGET
        met = lead >= target and (env_id not in PHYSICS or compiling[0] <= compiling[1])
        figures = [*(f"{rate:.3g}" for rate in rates), f"{lead:.1f}x"]
        figures += [f"{seconds:.2f}" for seconds in compiling]
        peers_name = "Pgx" if env_id in IN_PGX else "gymnax"
        rows.append([env_id, peers_name, *figures, "met" if met else "missed"])
        print(*rows[-1], file=sys.stderr, flush=True)
    print(f"M steps/s and seconds to compile, measured on one core with {NUM_ENVS:,} envs.")
    print(f"The targets: {TARGET}x, or {CARTPOLES_TARGET}x on CartPole.")
    print("The physics envs must also take no longer to compile.\n")
    print_table(["env", "peer", "ours", "theirs", "lead", "our compile", "theirs", ""], rows)
    sys.exit(int(any(row[-1] == "missed" for row in rows)))


if __name__ == "__main__":
    main()
