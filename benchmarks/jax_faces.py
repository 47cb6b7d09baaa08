"""`fpga_gym_jax.gymnax` and `.pgx` beside `fpga_gym_jax.make`, timed as in in_jax.py.

`make` gets the same options, and its observations are cast to the same dtype. Pgx's `step` resets
nothing, so its rate is also given inside Pgx's `auto_reset`, which calls `init` in every step.
"""

import argparse
import os
import sys
import warnings

import jax
from support.rollouts import IN_GYMNAX, IN_PGX, like_gymnax, like_pgx, ours, played, scanned

import fpga_gym_jax
from fpga_gym_jax import gymnax, pgx
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import race_timers

NUM_ENVS, TARGET = 4096, 0.9
ROLLOUT_BYTES, MOST_STEPS = 2**24, 32


def contenders(env_id):
    """`make`, and then the face."""
    if env_id in IN_PGX:
        env = pgx.make(IN_PGX[env_id][0])
        return ours(env_id), like_pgx(env, resets=False), like_pgx(env)
    from fpga_gym_jax.gymnax.counterparts import COUNTERPARTS

    face, params = gymnax.make(IN_GYMNAX[env_id])
    dtype = jax.eval_shape(face.reset, jax.random.key(0), params)[0].dtype
    plain = like_gymnax(*fpga_gym_jax.make(env_id, **COUNTERPARTS[IN_GYMNAX[env_id]].keywords))

    def step(key, state, action):
        state, (obs, *others) = plain.step(key, state, action)
        return state, (obs.astype(dtype), *others)

    return plain._replace(step=step), like_gymnax(face, params)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*IN_GYMNAX, *IN_PGX]
    parser.add_argument(
        "envs", nargs="*", default=everything, metavar="ENV", help="by default, all"
    )
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # before JAX starts its threads
    warnings.simplefilter("ignore")  # of what the peers use that is deprecated
    rows = []
    for env_id in parser.parse_args().envs:
        every = [
            scanned(*played(one, env_id, NUM_ENVS, MOST_STEPS, ROLLOUT_BYTES))
            for one in contenders(env_id)
        ]
        timings = race_timers({one: one.timer for one in every}, seconds=0.2, rounds=9)
        plain, face, *resetting = (NUM_ENVS * it.steps / timings[it].median / 1e6 for it in every)
        figures = [f"{plain:.3g}", f"{face:.3g}", f"{face / plain:.2f}"]
        figures += [f"{rate:.3g}" for rate in resetting] or [""]
        rows.append([env_id, *figures, "met" if face >= TARGET * plain else "missed"])
        print(*rows[-1], file=sys.stderr, flush=True)
    print(f"M steps/s, measured on one core with {NUM_ENVS:,} envs. The target: {TARGET}.\n")
    print_table(["env", "make", "face", "ratio", "in auto_reset", ""], rows)
    sys.exit(int(any(row[-1] == "missed" for row in rows)))


if __name__ == "__main__":
    main()
