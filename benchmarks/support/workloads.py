"""An env's work through each interface, on one thread, as `builds.py` times it.

Each public function sizes a workload here, so that every build gets the same one. The private ones
run in those builds, and so use only what the manual shows.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from support.builds import SLICE, Run, Workload
from support.populations import population

import fpga_gym
from fpga_gym_kit.sampling import RandomPlay

OPENING_STEPS, OPENING_SECONDS = 200, 0.2  # of play before the timing, so that episodes are ending
MOST_ACTIONS = 2**17  # of all lanes in a run; more would not stay in the cache
EPISODE_TICKS, FEWEST_EPISODES = 200, 64
ROLLOUT_BYTES, MOST_ROLLOUT_STEPS = 2**24, 32  # of observations; more would time the page faults


def seeded(env_id: str, lanes: int, **options: object):
    return fpga_gym.make_vec(env_id, lanes, runs_on="cpu", threads=1, seed=0, **options)


def _seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def stepping(env_id: str, lanes: int) -> Workload:
    """Gymnasium's `step`. A seed gives the same games in every build, so the actions are legal."""
    with seeded(env_id, lanes) as envs:
        sample, infos = RandomPlay(envs.action_space, 0), envs.reset()[1]

        def play(most_steps: int, most_seconds: float) -> list[np.ndarray]:
            nonlocal infos
            actions, end = [], time.process_time() + most_seconds
            while len(actions) < 2 or (len(actions) < most_steps and time.process_time() < end):
                actions.append(sample(infos.get("action_mask")))
                infos = envs.step(actions[-1])[-1]
            return actions

        opening = play(OPENING_STEPS, OPENING_SECONDS)
        return partial(_stepping, env_id, opening, play(MOST_ACTIONS // lanes, 4 * SLICE))


def _stepping(env_id: str, opening: Sequence[np.ndarray], timed: Sequence[np.ndarray]) -> Run:
    envs = seeded(env_id, len(opening[0]))
    envs.reset()
    for actions in opening:
        result = envs.step(actions)
    start = envs.snapshot()
    # A view has NumPy's own dtype object, as a caller's array does, and not an unpickled copy.
    first, *rest = (actions.view(actions.dtype.type) for actions in timed)

    def run() -> float:
        nonlocal result  # it is held across the next call, as a learner would hold it
        envs.restore(start)
        result = envs.step(first)  # which refills the caches
        began = time.process_time()
        for actions in rest:
            result = envs.step(actions)
        return (time.process_time() - began) / len(rest)

    return run


def evaluating(env_id: str) -> Workload:
    """`evaluate` of a small untrained network, on episodes enough to fill a slice."""
    layers = [(weights[0], biases[0]) for weights, biases in population(env_id, members=1)]
    episodes = FEWEST_EPISODES
    _evaluating(env_id, layers, 1)()  # which may compile something
    while _evaluating(env_id, layers, episodes)() < SLICE / 2:
        episodes *= 2
    return partial(_evaluating, env_id, layers, episodes)


def _evaluating(env_id: str, layers: Sequence[tuple[np.ndarray, ...]], episodes: int) -> Run:
    keywords = {"runs_on": "cpu", "threads": 1, "seed": 0, "max_episode_steps": EPISODE_TICKS}
    call = partial(fpga_gym.evaluate, env_id, fpga_gym.Policy(layers), episodes, **keywords)
    return partial(_seconds, call)


def scanning(env_id: str, lanes: int, *, kernel: bool = True) -> Workload:
    """JAX's `vmap(step)` in a `lax.scan`, with a key for each step and random legal actions."""
    return partial(_scanning, env_id, lanes, kernel)


def _scanning(env_id: str, lanes: int, kernel: bool) -> Run:
    import jax

    import fpga_gym_jax

    env, _ = fpga_gym_jax.make(env_id, kernel=kernel)
    with seeded(env_id, lanes) as envs:
        sample, infos = RandomPlay(envs.action_space, 0), envs.reset()[1]
        start, _ = env.restore(envs.snapshot())

    @jax.jit
    def step(state, move):
        keys, actions = move
        obs, state, reward, done, info = jax.vmap(env.step)(keys, state, actions)
        return state, (obs, reward, done, info.get("action_mask"))

    state, masks, moves, size = start, infos.get("action_mask"), [], 0
    for keys in jax.random.split(jax.random.key(0), (MOST_ROLLOUT_STEPS, lanes)):
        moves.append((keys, np.asarray(sample(masks))))
        state, (obs, *_, masks) = step(state, moves[-1])
        if (size := size + sum(leaf.nbytes for leaf in jax.tree.leaves(obs))) > ROLLOUT_BYTES:
            break
    stacked = jax.tree.map(lambda *each: jax.numpy.stack(each), *moves)
    rollout = jax.jit(partial(jax.lax.scan, step)).lower(start, stacked).compile()
    return partial(_seconds, lambda: jax.block_until_ready(rollout(start, stacked)))
