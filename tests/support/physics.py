"""One step of a physics env beside Gymnasium's, from the same states."""

from typing import NamedTuple

import gymnasium
import numpy as np
from scipy import stats
from support.states import set_state

import fpga_gym


class Outcome(NamedTuple):
    obs: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray


def our_step(env_id, fields, actions, **keywords):
    """Also checks that the observations are in their space and that the new states are legal."""
    envs = fpga_gym.make_vec(env_id, len(actions), **keywords)
    envs.reset()
    set_state(envs, **fields)
    outcome = Outcome(*envs.step(actions)[:3])
    assert outcome.obs in envs.observation_space
    set_state(envs)
    return outcome


def reference_step(env_id, states, actions, **keywords):
    env = gymnasium.make(env_id, **keywords).unwrapped
    outcomes = []
    for state, action in zip(states, actions, strict=True):
        env.state, env.steps_beyond_terminated = state, None  # the latter is CartPole's
        outcomes.append(env.step(action)[:3])
    return Outcome(*map(np.array, zip(*outcomes, strict=True)))


def largest_error(name, found, expected):
    """`pytest -s` shows it."""
    error = np.abs(found - expected).max()
    print(f"largest error in {name} over {len(found):,} states: {error:.2g}")
    return error


def assert_uniform(columns, bounds):
    """Each column is uniform between its bounds, and independent of the others."""
    for column, (low, high) in zip(columns, bounds, strict=True):
        assert stats.kstest(column, stats.uniform(low, high - low).cdf).pvalue > 1e-3
    assert np.max(abs(np.corrcoef(columns) - np.eye(len(bounds)))) < 0.03
