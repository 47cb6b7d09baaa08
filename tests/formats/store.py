"""Adds the stored files that are missing, as for a new env: python tests/formats/store.py

It never replaces one. They stand for what users have saved, so once released they do not change.
"""

from pathlib import Path

import numpy as np
from gymnasium.spaces import flatten

import fpga_gym
import fpga_gym_learners

STORED = Path(__file__).with_name("stored")
LANES = 2
ALGOS = ["one-step-q", "actor-critic"]  # one for each kind of network
PROBES = np.random.RandomState(0).uniform(-1, 1, (64, 4)).astype(np.float32)


def paths(name, version):
    """A stored file, and what it must give."""
    stem = f"{name.replace('/', '-')}.format{version}"
    return STORED / f"{stem}.npz", STORED / f"{stem}.expected.npz"


def store_snapshot(env_id):
    path, expected = paths(env_id, fpga_gym.Snapshot.version)
    if not path.exists():
        with fpga_gym.make_vec(env_id, LANES, seed=0, max_episode_steps=999) as envs:
            envs.reset()
            envs.action_space.seed(0)
            obs, *_ = [envs.step(envs.action_space.sample()) for _ in range(6)][-1]
            envs.snapshot().save(path)
            np.savez_compressed(expected, obs=flatten(envs.observation_space, obs))
        print("wrote", path)


def store_checkpoint(algo):
    path, expected = paths(algo, 1)
    if not path.exists():
        learner = fpga_gym_learners.Learner("CartPole-v1", algo, seed=0)
        learner.train(60_000, threads=1)
        learner.save(path)
        np.savez_compressed(expected, actions=learner.act(PROBES), steps=learner.steps)
        print("wrote", path)


if __name__ == "__main__":
    for env_id in fpga_gym.list_envs():
        store_snapshot(env_id)
    for algo in ALGOS:
        store_checkpoint(algo)
