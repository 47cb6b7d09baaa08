"""`fpga_gym_jax.gymnax` and `.pgx` beside `fpga_gym_jax.make`, timed as in in_jax.py.

`make` gets the same options, and its observations are cast to the same dtype. Pgx's `step` resets
nothing, so its rate is also given inside Pgx's `auto_reset`, which calls `init` in every step.
"""

import sys

import jax
from in_jax import NUM_ENVS, chosen_ids, raced
from support.rollouts import IN_GYMNAX, IN_PGX, like_gymnax, like_pgx, ours

import fpga_gym_jax
from fpga_gym_jax import gymnax, pgx
from fpga_gym_kit.terminal import print_table

TARGET = 0.9


def contenders(env_id):
    """`make`, and then the face."""
    if env_id in IN_PGX:
        env = pgx.make(IN_PGX[env_id][0])
        return ours(env_id), like_pgx(env, resets=False), like_pgx(env)
    from fpga_gym_jax.gymnax.counterparts import COUNTERPARTS  # it starts JAX's threads

    face, params = gymnax.make(IN_GYMNAX[env_id])
    dtype = jax.eval_shape(face.reset, jax.random.key(0), params)[0].dtype
    plain = like_gymnax(*fpga_gym_jax.make(env_id, **COUNTERPARTS[IN_GYMNAX[env_id]].keywords))

    def step(key, state, action):
        state, (obs, *others) = plain.step(key, state, action)
        return state, (obs.astype(dtype), *others)

    return plain._replace(step=step), like_gymnax(face, params)


def main():
    rows = []
    for env_id in chosen_ids(__doc__):
        (plain, face, *resetting), _ = raced(contenders(env_id), env_id)
        figures = [f"{plain:.3g}", f"{face:.3g}", f"{face / plain:.2f}"]
        figures += [f"{rate:.3g}" for rate in resetting] or [""]
        rows.append([env_id, *figures, "met" if face >= TARGET * plain else "missed"])
        print(*rows[-1], file=sys.stderr, flush=True)
    print(f"M steps/s, measured on one core with {NUM_ENVS:,} envs. The target: {TARGET}.\n")
    print_table(["env", "make", "face", "ratio", "in auto_reset", ""], rows)
    sys.exit(int(any(row[-1] == "missed" for row in rows)))


if __name__ == "__main__":
    main()
