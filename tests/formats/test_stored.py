"""Files in every released format still open, and mean what they meant."""

import json
import pickle

import numpy as np
import pytest
from formats.store import (
    ALGOS,
    ENDINGS,
    EPISODES,
    LANES,
    PER_LANE,
    PICKLED,
    PROBES,
    STORED,
    episodes_digest,
    flags,
    paths,
    stored_snapshots,
)
from gymnasium.spaces import flatten
from support.catalogue import ALL_IDS, IDS

import fpga_gym
import fpga_gym_learners


@pytest.mark.parametrize("env_id", [i for i in ALL_IDS if i in IDS or stored_snapshots(i)])
def test_a_snapshot_of_each_env(env_id):
    assert stored_snapshots(env_id), "add it with: python tests/formats/store.py"
    ((path, expected),) = stored_snapshots(env_id)
    envs = fpga_gym.make_vec(env_id, LANES)
    obs, _ = envs.restore(fpga_gym.Snapshot.load(path))
    seen = flatten(envs.observation_space, obs)
    np.testing.assert_allclose(seen, np.load(expected)["obs"], atol=1e-5)

    again, stored = envs.snapshot(), np.load(path)
    assert again.options["max_episode_steps"] == 999
    for key in set(stored) - {"header"}:
        group, _, name = key.partition(".")
        np.testing.assert_allclose(getattr(again, group)[name], stored[key], rtol=0, atol=1e-6)
    envs.step(envs.action_space.sample())


def test_a_snapshot_with_options_for_each_lane():
    envs, fresh = (fpga_gym.make_vec("CartPole-v1", LANES, seed=0, **k) for k in ({}, PER_LANE))
    envs.restore(fpga_gym.Snapshot.load(paths("per-lane", 2)[0]))
    fresh.reset()
    np.testing.assert_array_equal(envs.step([1, 1])[0], fresh.step([1, 1])[0])


def test_a_snapshot_with_how_each_episode_ended():
    env = fpga_gym.make_vec("CartPole-v1", len(ENDINGS), library="torchrl")
    assert flags(env.restore(fpga_gym.Snapshot.load(paths("endings", 2)[0]))) == ENDINGS


def test_a_snapshot_with_each_episodes_return_so_far():
    envs = fpga_gym.make_vec("CartPole-v1", LANES, library="sb3")
    envs.restore(fpga_gym.Snapshot.load(paths("returns", 2)[0]))
    episode = envs.step([1, 1])[3][0]["episode"]
    assert (episode["r"], episode["l"]) == (2, 2)


@pytest.mark.parametrize(("algo", "version"), [*((algo, 1) for algo in ALGOS), ("ppo", 2)])
def test_a_checkpoint(algo, version):
    path, expected = paths(algo, version)
    learner, expected = fpga_gym_learners.Learner.load(path), np.load(expected)
    assert set(expected["actions"]) == {0, 1}
    np.testing.assert_array_equal(learner.act(PROBES), expected["actions"])
    assert learner.steps == expected["steps"]
    learner.train(learner.steps + 1000, threads=1)
    assert learner.steps > expected["steps"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_policy(version):
    path, expected = paths("policy", version)
    actions = fpga_gym.Policy.load(path).act(PROBES)
    np.testing.assert_array_equal(actions, np.load(expected)["actions"], strict=True)


def step(kind, env):
    """The observation after action 1, or a torque of 1, in each library's terms."""
    if kind == "torchrl":
        return env.step(env.full_action_spec.one())["next", "observation"]
    if kind == "pettingzoo":
        return env.step(dict.fromkeys(env.agents, 1))[0]["player_1"]
    return env.step(1 if kind == "single" else np.ones(LANES, int))[0]


@pytest.mark.parametrize("kind", PICKLED)
def test_a_pickled_env_of_format_1(kind):
    stored, fresh = pickle.loads((STORED / f"{kind}.format1.pickle").read_bytes()), PICKLED[kind]()
    fresh.reset()
    assert getattr(stored, "metadata", {}).keys() == getattr(fresh, "metadata", {}).keys()
    for _ in range(3):
        np.testing.assert_array_equal(step(kind, stored), step(kind, fresh))
    stored.close()


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_seeded_episodes_stay_the_same(env_id):
    assert episodes_digest(env_id) == json.loads(EPISODES.read_text())[env_id]
