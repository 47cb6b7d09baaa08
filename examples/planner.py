"""Balances CartPole with no learning: before each move, it tries many futures in a pool.

The real env's state is cloned into every lane. Each group opens with one of the actions and then
plays at random, and the action whose lanes earn the most is taken.
"""

import argparse

import numpy as np

import fpga_gym
from fpga_gym_pool import Arrival, Pool

ENV_ID = "CartPole-v1"
FUTURES = 512  # for each action
HORIZON = 40


def plan(
    pool: Pool, groups: list[Arrival], root: fpga_gym.Snapshot, rng: np.random.Generator
) -> int:
    """Takes every group as held, and leaves them so."""
    for action, group in enumerate(groups):
        pool.restore(root, group.env_ids, rng=False)  # the planner must not know the real luck
        pool.send(np.full(FUTURES, action), group.env_ids)

    returns, depths = np.zeros(len(groups)), np.zeros(len(groups), int)
    alive = np.ones((len(groups), FUTURES), bool)
    for _ in range(HORIZON * len(groups)):
        batch = pool.recv()
        opening = batch.env_ids[0] // FUTURES
        returns[opening] += batch.reward @ alive[opening]
        alive[opening] &= ~(batch.terminated | batch.truncated)
        depths[opening] += 1
        if depths[opening] < HORIZON:
            pool.send(rng.integers(len(groups), size=FUTURES), batch.env_ids)
    return int(returns.argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs-on", help="a device from `fpga-gym devices`, or auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=500, help="the episode's time limit")
    arguments = parser.parse_args()

    keywords = {"runs_on": arguments.runs_on, "max_episode_steps": arguments.steps}
    env = fpga_gym.make(ENV_ID, **keywords)
    env.reset(seed=arguments.seed)
    rng, actions = np.random.default_rng(arguments.seed), env.action_space.n
    with fpga_gym.make_pool(
        ENV_ID, actions * FUTURES, FUTURES, seed=arguments.seed + 1, **keywords
    ) as pool:
        groups = [pool.recv() for _ in range(actions)]
        total, terminated, truncated = 0.0, False, False
        while not (terminated or truncated):
            _, reward, terminated, truncated, _ = env.step(plan(pool, groups, env.snapshot(), rng))
            total += reward
    print(f"{ENV_ID}: a return of {total:.0f} out of {arguments.steps}")


if __name__ == "__main__":
    main()
