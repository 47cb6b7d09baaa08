"""Craftax-Classic under random play on one core, resets included, beside the `craftax` package.

Also the time from an edit of its rules to the first step.
"""

import os
import sys

import edit_to_step
from support.steady import steady_play

from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import race

ID, LANES = "Craftax-Classic-Symbolic-v1", 4096
WARM_UP_STEPS = 600  # so that episodes end at their steady rate
LEAD, COMPACT_RATE, EDIT_SECONDS = 100, 6e6, 30
# The package's batch, and how many envs share each new world. It makes worlds in every step, so
# its baselines share one among 16. One in 146 ends in a step, so 64 is about the most that serves.
SETTINGS = [(64, 64), (256, 64), (1024, 64)]


def theirs(count, sharing):
    """Its steps cost the same in any state, so it needs no warming up."""
    import jax
    from craftax.craftax_env import make_craftax_env_from_name

    env = make_craftax_env_from_name(ID, auto_reset=False)

    def reset(key, count):
        return jax.vmap(env.reset)(jax.random.split(key, count))

    def step(key, state):
        key, acting, stepping, resetting = jax.random.split(key, 4)
        actions = jax.random.randint(acting, (count,), 0, env.num_actions)
        obs, state, reward, done, info = jax.vmap(env.step)(
            jax.random.split(stepping, count), state, actions
        )
        ended = jax.numpy.flatnonzero(done, size=count // sharing, fill_value=count)
        fresh = reset(resetting, count // sharing)
        obs, state = jax.tree.map(lambda old, new: old.at[ended].set(new), (obs, state), fresh)
        return key, state, (obs, reward, done, info)

    step, key = jax.jit(step, donate_argnums=1), jax.random.PRNGKey(0)
    one = jax.jit(env.reset)(key)[1]
    state = jax.tree.map(lambda x: jax.numpy.repeat(x.astype(x.dtype)[None], count, 0), one)

    def call():
        nonlocal key, state
        key, state, results = step(key, state)
        return jax.block_until_ready(results)

    call()
    return call


def main():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # before JAX starts its threads
    forms = "floats", "compact"
    plays = {(LANES, it): steady_play(ID, LANES, WARM_UP_STEPS, obs_type=it) for it in forms}
    plays |= {(n, f"craftax, a world for each {k}"): theirs(n, k) for n, k in SETTINGS}
    rates = {name: name[0] / timing.median for name, timing in race(plays, seconds=4).items()}
    headers = ["measured on one core", "envs", "steps/s"]
    rows = [[name, f"{count:,}", f"{rate:,.0f}"] for (count, name), rate in rates.items()]
    print_table(headers, rows, numbers=headers[1:])

    floats, compact, *others = rates.values()
    lead = floats / max(others)
    (edit, _), _ = edit_to_step.medians(ID, "craftax/rules.py", "DAY = ", "DAY = 1 + ", rounds=3)
    print(f"\nfloats: {lead:.0f}x the package's best; target {LEAD}x")
    print(f"compact: {compact / 1e6:.1f} M steps/s; target {COMPACT_RATE / 1e6:g} M")
    print(f"from an edit to the first step: {edit:.0f} s; target {EDIT_SECONDS} s")
    return lead >= LEAD and compact >= COMPACT_RATE and edit < EDIT_SECONDS


if __name__ == "__main__":
    sys.exit(not main())
