"""Random play on one core, from when episodes end at their steady rate."""

import itertools

import fpga_gym


def steady_play(env_id, lanes, warm_up, **options):
    """Each call of the result takes a step."""
    envs = fpga_gym.make_vec(env_id, lanes, seed=0, runs_on="cpu", threads=1, **options)
    envs.reset()
    envs.action_space.seed(0)
    actions = itertools.cycle([envs.action_space.sample() for _ in range(251)])
    for _ in range(warm_up):
        envs.step(next(actions))
    return lambda: envs.step(next(actions))


def endings_of(env_id):
    """The share of random steps that end an episode, counting the one that resets."""
    return 1 / (1 + fpga_gym.evaluate(env_id, "random", 500, seed=0, runs_on="cpu").lengths.mean())
