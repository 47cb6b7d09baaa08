"""Holds an env against the tables and pictures of one of Gymnasium's toy-text envs."""

import inspect
from collections import Counter

import gymnasium
import numpy as np
from scipy import stats
from support.states import set_state

import fpga_gym

FALSE_ALARM = 1e-6


def assert_frequencies(outcomes, expected):
    """`outcomes` are draws from `expected`, which maps each outcome to its probability."""
    seen = Counter(outcomes)
    expected = {outcome: chance for outcome, chance in expected.items() if chance > 0}
    assert seen.keys() == expected.keys()
    counts = np.array([seen[outcome] for outcome in expected])
    means = np.array(list(expected.values())) * len(outcomes)
    assert _fits(counts, means, freedom=len(expected) - 1)


def _fits(counts, means, freedom):
    misfit = ((counts - means) ** 2 / means).sum()
    return freedom == 0 or stats.chi2.sf(misfit, freedom) > FALSE_ALARM


def check_transitions(env_id, reference, fields_of, samples, **keywords):
    """Takes every action `samples` times from every state, which `fields_of` makes fields of."""
    pairs = [(state, action) for state, row in reference.P.items() for action in row]
    states, actions = np.repeat(pairs, samples, axis=0).T
    envs = fpga_gym.make_vec(env_id, len(states), seed=0, **keywords)
    envs.reset()
    obs, _ = set_state(envs, **fields_of(states))
    np.testing.assert_array_equal(obs, states)
    obs, reward, terminated, _, info = envs.step(actions)
    found = np.stack([info["prob"], obs, reward, terminated], axis=1).reshape(len(pairs), -1, 4)

    counts, means, branches = [], [], []
    for (state, action), outcomes in zip(pairs, found, strict=True):
        expected = Counter()
        for prob, after, paid, ends in reference.P[state][action]:
            expected[prob, after, np.float32(paid), ends] += prob * samples
        expected = +expected
        hits = [(outcomes == outcome).all(axis=1).sum() for outcome in expected]
        assert sum(hits) == samples, (state, action, np.unique(outcomes, axis=0))
        assert all(hits), (state, action)
        counts += hits
        means += expected.values()
        branches += range(len(hits))
    assert _fits(np.array(counts), np.array(means), freedom=len(counts) - len(pairs))
    # Pooled over all states, a slight lean towards one branch shows too.
    assert _fits(np.bincount(branches, counts), np.bincount(branches, means), max(branches))


def check_starts(env_id, reference, **keywords):
    obs, info = fpga_gym.make_vec(env_id, 100_000, **keywords).reset(seed=0)
    assert_frequencies(obs.tolist(), dict(enumerate(reference.initial_state_distrib)))
    assert (info["prob"] == 1).all()


def check_interface(env_id, reference_id=None):
    """Spaces, limits, keywords, and the types of all that a step returns."""
    ours, reference = fpga_gym.make(env_id), gymnasium.make(reference_id or env_id)
    assert ours.observation_space == reference.observation_space
    assert ours.action_space == reference.action_space
    assert ours.spec.max_episode_steps == reference.spec.max_episode_steps
    assert ours.spec.reward_threshold == reference.spec.reward_threshold
    assert ours.metadata["render_fps"] == reference.metadata["render_fps"]

    parameters = inspect.signature(type(reference.unwrapped)).parameters
    keywords = {name: p.default for name, p in parameters.items()} | reference.spec.kwargs
    del keywords["render_mode"]
    keywords |= {"max_episode_steps": reference.spec.max_episode_steps or -1, "frame_skip": 1}
    assert ours.unwrapped.snapshot().options == keywords

    assert _kinds(ours) == _kinds(reference)


def _kinds(env):
    env.reset(seed=0)
    obs, _, terminated, truncated, info = env.step(0)
    values = {"obs": obs, "terminated": terminated, "truncated": truncated} | info
    return {name: (np.asarray(v).dtype, np.shape(v)) for name, v in values.items()}


def check_frames(env_id, actions, reference_id=None, **keywords):
    """Both envs take the same actions, none of them left to chance, from the same start."""
    ours = fpga_gym.make(env_id, render_mode="rgb_array", **keywords)
    reference = gymnasium.make(reference_id or env_id, render_mode="rgb_array", **keywords)
    reference.reset()
    reference.unwrapped.s, _ = ours.reset(seed=0)
    np.testing.assert_array_equal(ours.render(), reference.render())
    for action in actions:
        assert ours.step(action)[0] == reference.step(action)[0]
        np.testing.assert_array_equal(ours.render(), reference.render())
