import gymnasium
import numpy as np
import pytest
from support.physics import assert_uniform, largest_error, reference_step
from support.states import set_state

import fpga_gym

FIELDS = ("x", "x_dot", "theta", "theta_dot")
THRESHOLDS = {0: 2.4, 2: np.radians(12)}
TOLERANCE = 1e-5


def played_states(count, rng):
    """States from Gymnasium's own env under noisy controllers, some of which drift off the end."""
    envs = gymnasium.make_vec("CartPole-v1", 256)
    obs, _ = envs.reset(seed=0)
    noise, lean = rng.uniform(0, 0.5, 256), rng.uniform(-0.15, 0.15, 256)
    seen = []
    for _ in range(count // 200):
        balance = obs[:, 2] + 0.3 * obs[:, 3] > lean
        obs, _, terminated, _, _ = envs.step((balance ^ (rng.random(256) < noise)).astype(int))
        seen.append(obs[~terminated])
    return np.concatenate(seen)[:count]


def check_one_step(states, rng, **keywords):
    actions = rng.integers(2, size=len(states))
    envs = fpga_gym.make_vec("CartPole-v1", len(states), **keywords)
    envs.reset()
    set_state(envs, **dict(zip(FIELDS, states.T, strict=True)))
    obs, reward, terminated, _, _ = envs.step(actions)
    expected_obs, expected_reward, expected_end = reference_step(
        "CartPole-v1", states, actions, **keywords
    )

    documented = 9.15e-6 if abs(states).max() > 10 else 1.15e-6  # to its last digit
    assert largest_error("the observation", obs, expected_obs) < documented
    margin = np.min([abs(abs(expected_obs[:, i]) - at) for i, at in THRESHOLDS.items()], axis=0)
    clear = margin > TOLERANCE
    assert 0 < expected_end[clear].mean() < 1
    np.testing.assert_array_equal(terminated[clear], expected_end[clear])
    np.testing.assert_array_equal(reward[clear], expected_reward[clear])


def test_one_step_matches_gymnasium_wherever_play_reaches():
    rng = np.random.default_rng(0)
    played = played_states(50_000, rng)
    assert abs(played[:, 0]).max() > 2.39
    box = rng.uniform(-1, 1, (50_000, 4)) * [2.4, 5, np.radians(12), 5]
    assert (abs(played).max(axis=0) <= abs(box).max(axis=0) + 1e-3).all()
    check_one_step(np.concatenate([played, box]), rng)


def test_one_step_matches_gymnasium_from_any_state_that_restore_takes():
    rng = np.random.default_rng(1)
    check_one_step(rng.uniform(-1, 1, (10_000, 4)) * [3, 16, 0.5, 16], rng)


def test_sutton_barto_reward():
    rng = np.random.default_rng(2)
    states = rng.uniform(-1, 1, (2_000, 4)) * [2.4, 3, 0.21, 3]
    check_one_step(states, rng, sutton_barto_reward=True)


@pytest.mark.parametrize("options", [{}, {"low": -0.5, "high": 0.5}, {"low": np.array(0.01)}])
def test_start_states_are_uniform_and_independent(options):
    obs, _ = fpga_gym.make_vec("CartPole-v1", 20_000).reset(seed=0, options=options)
    low, high = float(options.get("low", -0.05)), options.get("high", 0.05)
    assert_uniform(obs.T, [(low, high)] * 4)
