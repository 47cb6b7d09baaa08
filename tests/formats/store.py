"""Adds the stored files that are missing, as for a new env: python tests/formats/store.py

It never replaces one. They stand for what users have saved, so once released they do not change.
"""

import hashlib
import json
import pickle
import sys
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box, flatten

import fpga_gym
import fpga_gym_learners
from fpga_gym.conformance import episodes
from fpga_gym_kit.sampling import RandomPlay, legal_choice

STORED = Path(__file__).with_name("stored")
LANES = 2
ALGOS = ["one-step-q", "actor-critic", "es", "ppo"]  # one for each kind of network
PROBES = np.random.RandomState(0).uniform(-1, 1, (64, 4)).astype(np.float32)

# An env of each library that can be pickled. Each holds a snapshot.
PICKLED = {
    "vector": lambda: fpga_gym.make_vec("Taxi-v4", LANES, seed=0, autoreset_mode="same_step"),
    "single": lambda: fpga_gym.make("CartPole-v1", seed=0, render_mode="rgb_array"),
    "sb3": lambda: fpga_gym.make_vec("Blackjack-v1", LANES, seed=0, library="sb3"),
    "torchrl": lambda: fpga_gym.make_vec("Pendulum-v1", LANES, seed=0, library="torchrl"),
    "pettingzoo": lambda: fpga_gym.make_vec("MiniRTS-v0", seed=0, library="pettingzoo"),
}
PER_LANE = {"length": fpga_gym.per_lane([0.3, 0.9]), "frame_skip": fpga_gym.per_lane([1, 3])}
FALL = 10  # the step at which seed 0's pole falls, if the cart is always pushed right
ENDINGS = [(True, False), (True, True), (False, True)]  # terminated and truncated
EPISODES = STORED / "episodes.json"


def paths(name, version):
    """A stored file, and what it must give."""
    stem = f"{name.replace('/', '-')}.format{version}"
    return STORED / f"{stem}.npz", STORED / f"{stem}.expected.npz"


def stored_snapshots(env_id):
    """In the format of the release that brought the env."""
    every = (paths(env_id, version + 1) for version in range(fpga_gym.Snapshot.version))
    return [pair for pair in every if pair[0].exists()]


def store_per_lane_snapshot():
    path, _ = paths("per-lane", 2)
    if not path.exists():
        with fpga_gym.make_vec("CartPole-v1", LANES, seed=0, **PER_LANE) as envs:
            envs.reset()
            envs.snapshot().save(path)
        print("wrote", path)


def ended_in_every_way():
    """A TorchRL env and its last step. One pole falls before its limit, one at it, one after."""
    keywords = {"seed": [0] * 3, "max_episode_steps": fpga_gym.per_lane([99, FALL, FALL - 1])}
    env = fpga_gym.make_vec("CartPole-v1", 3, library="torchrl", **keywords)
    now = env.reset()
    for _ in range(FALL):
        now["action"] = env.action_spec.zero()
        now["action"][:, 1] = 1
        now = env.step(now)["next"].exclude("reward")
    return env, now


def flags(tensordict):
    columns = (tensordict[key].flatten().tolist() for key in ("terminated", "truncated"))
    return list(zip(*columns, strict=True))


def store_endings_snapshot():
    path, _ = paths("endings", 2)
    if not path.exists():
        ended_in_every_way()[0].snapshot().save(path)
        print("wrote", path)


def store_returns_snapshot():
    path, _ = paths("returns", 2)
    if not path.exists():
        envs = fpga_gym.make_vec("CartPole-v1", LANES, seed=0, library="sb3", max_episode_steps=2)
        envs.reset()
        envs.step([1, 1])
        envs.snapshot().save(path)
        print("wrote", path)


def store_snapshot(env_id):
    path, expected = paths(env_id, fpga_gym.Snapshot.version)
    if not stored_snapshots(env_id):
        with fpga_gym.make_vec(env_id, LANES, seed=0, max_episode_steps=999) as envs:
            (obs, infos), choose = envs.reset(), RandomPlay(envs.action_space, 0)
            for _ in range(6):
                obs, *_, infos = envs.step(choose(infos.get("action_mask")))
            envs.snapshot().save(path)
            np.savez_compressed(expected, obs=flatten(envs.observation_space, obs))
        print("wrote", path)


def store_checkpoint(algo, version=1, **settings):
    path, expected = paths(algo, version)
    if not path.exists():
        learner = fpga_gym_learners.Learner("CartPole-v1", algo, seed=0, **settings)
        learner.train(60_000, threads=1)
        learner.save(path)
        np.savez_compressed(expected, actions=learner.act(PROBES), steps=learner.steps)
        print("wrote", path)


def store_pickle(kind):
    path = STORED / f"{kind}.format1.pickle"
    if not path.exists():
        env = PICKLED[kind]()
        env.reset()
        path.write_bytes(pickle.dumps(env))
        print("wrote", path)


def store_policy():
    path, expected = paths("policy", 2)
    if not path.exists():
        rng, (seen, acted) = np.random.RandomState(0), (Box(-1, 1, (n,)) for n in (4, 2))
        layers = [(rng.randn(b, a) / 3, rng.randn(b) / 3) for a, b in ((4, 9), (9, 5), (5, 2))]
        policy = fpga_gym.Policy(
            layers, ["relu", "tanh"], observation_space=seen, action_space=acted
        )
        policy.save(path)
        np.savez_compressed(expected, actions=policy.act(PROBES))
        print("wrote", path)


def episodes_digest(env_id):
    """Of all that seeded play returns. The actions come from a generator that NumPy has frozen."""
    digest, rng = hashlib.sha256(), np.random.RandomState(0)
    with fpga_gym.make_vec(env_id, 32, runs_on="cpu") as envs:
        space = envs.single_action_space
        _, infos = envs.reset(seed=0)
        # An illegal move ends a board game. Taxi's hashes were released without regard to its mask.
        is_masked = "action_mask" in infos and not env_id.startswith("Taxi")
        for _ in range(600):
            if is_masked:
                actions = legal_choice(infos["action_mask"], rng.rand(32))
            elif hasattr(space, "nvec"):
                actions = rng.randint(space.nvec, size=(32, *space.shape))
            elif space.shape:
                actions = rng.uniform(-2, 2, (32, 1))
            else:
                actions = rng.randint(space.n, size=32)
            obs, *results, infos = envs.step(actions)
            for array in (*(obs.values() if isinstance(obs, dict) else [obs]), *results):
                digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()


def store_episodes(path, play):
    known = json.loads(path.read_text()) if path.exists() else {}
    new = {i: play(i) for i in fpga_gym.list_envs() if i not in known}
    path.write_text(json.dumps(known | new, indent=2) + "\n")


if __name__ == "__main__":
    sys.path.append(str(STORED.parents[1]))
    from support.catalogue import IDS

    for env_id in IDS:
        store_snapshot(env_id)
    store_per_lane_snapshot()
    store_endings_snapshot()
    store_returns_snapshot()
    for algo in ALGOS:
        store_checkpoint(algo)
    store_checkpoint("ppo", 2, width=8, envs=16)
    for kind in PICKLED:
        store_pickle(kind)
    store_policy()
    store_episodes(EPISODES, episodes_digest)
    store_episodes(episodes.STORED, lambda env_id: episodes.play(env_id, "cpu"))
