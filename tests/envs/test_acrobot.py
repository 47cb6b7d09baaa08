import numpy as np
import pytest
from gymnasium.envs.classic_control import AcrobotEnv
from support.physics import assert_uniform, largest_error, our_step, reference_step

import fpga_gym

ID = "Acrobot-v1"
FIELDS = ("theta1_turns", "theta2_turns", "theta1_dot", "theta2_dot")
UNITS = np.array([2 * np.pi, 2 * np.pi, 1, 1])
TOP_SPEEDS = np.array([4 * np.pi, 9 * np.pi])
DOCUMENTED_ERROR = 4.55e-5  # whatever rounds to the 4.5e-5 of docs/envs/envs.md


def states_of(obs):
    obs = obs.astype(np.float64)
    return np.column_stack([np.arctan2(obs[:, 1:4:2], obs[:, 0:4:2]), obs[:, 4:]])


def step_from(states, actions):
    return our_step(ID, dict(zip(FIELDS, (states / UNITS).T, strict=True)), actions)


def played_states(count, rng):
    """From policies that pump energy in at the elbow, or rock the shoulder, some of them noisily.

    Half of the sample is the fastest of a million states.
    """
    lanes = 2_000
    envs = fpga_gym.make_vec(ID, lanes)
    obs, _ = envs.reset(seed=0)
    rocking, noise = rng.uniform(0, 2, lanes) ** 2, rng.uniform(-0.3, 0.5, lanes)
    seen = []
    for _ in range(500):
        actions = np.where(obs[:, 5] > rocking * obs[:, 4], 2, 0)
        actions = np.where(rng.random(lanes) < noise, rng.integers(3, size=lanes), actions)
        obs, *_ = envs.step(actions)
        seen.append(obs)
    states = states_of(np.concatenate(seen))
    by_speed = np.argsort(-(abs(states[:, 2:]) / TOP_SPEEDS).max(axis=1))
    fastest, others = np.split(by_speed, [count // 2])
    return states[np.concatenate([fastest, rng.choice(others, count // 2)])]


def batched_reference_step(states, actions):
    """Runge-Kutta on Gymnasium's own equations of motion, for all states at once."""

    def slope(at):
        return np.column_stack(AcrobotEnv()._dsdt(np.column_stack([at, actions - 1]).T)[:4])

    k1 = slope(states)
    k2 = slope(states + 0.1 * k1)
    k3 = slope(states + 0.1 * k2)
    k4 = slope(states + 0.2 * k3)
    after = states + 0.2 / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    trig = [function(after[:, link]) for link in (0, 1) for function in (np.cos, np.sin)]
    return np.column_stack([*trig, np.clip(after[:, 2:], -TOP_SPEEDS, TOP_SPEEDS)])


def test_one_step_matches_gymnasium_wherever_energetic_play_reaches():
    rng = np.random.default_rng(0)
    states, actions = played_states(100_000, rng), rng.integers(3, size=100_000)
    print("top speeds:", abs(states[:, 2:]).max(axis=0))
    assert (abs(states[:, 2:]).max(axis=0) > [7, 15]).all()
    ours, expected = step_from(states, actions), reference_step(ID, states, actions)
    assert largest_error("observation", ours.obs, expected.obs) < DOCUMENTED_ERROR

    theta1, theta2 = states_of(expected.obs).T[:2]
    clear = abs(np.cos(theta1) + np.cos(theta1 + theta2) + 1) > 1e-4
    assert expected.terminated[clear].sum() > 1_000
    np.testing.assert_array_equal(ours.terminated[clear], expected.terminated[clear])
    np.testing.assert_array_equal(ours.reward[clear], expected.reward[clear])


@pytest.mark.parametrize(
    ("at_top_speed", "share", "worst"), [(False, 0.9995, 0.0105), (True, 0.99, 0.0245)]
)
def test_nothing_wraps_anywhere_in_the_legal_range(at_top_speed, share, worst):
    rng = np.random.default_rng(1)
    states = rng.uniform(-1, 1, (200_000, 4)) * [np.pi, np.pi, *TOP_SPEEDS]
    if at_top_speed:
        states[:, 2:] = np.sign(states[:, 2:]) * TOP_SPEEDS
    actions = rng.integers(3, size=len(states))
    found, expected = step_from(states, actions).obs, batched_reference_step(states, actions)
    assert (abs(expected[:, 4:]) == TOP_SPEEDS).any(axis=0).all()
    assert (abs(found - expected).max(axis=1) < 1e-3).mean() > share
    # A few steps out here multiply rounding errors by 100,000. A wrap-around would show as tens.
    assert largest_error("observation", found, expected) < worst


def test_hangs_still_without_torque():
    np.testing.assert_array_equal(step_from(np.zeros((1, 4)), [1]).obs, [[1, 0, 1, 0, 0, 0]])


@pytest.mark.parametrize("options", [{}, {"low": -3, "high": 2}])
def test_start_states_are_uniform_and_independent(options):
    obs, _ = fpga_gym.make_vec(ID, 20_000).reset(seed=0, options=options)
    assert_uniform(states_of(obs).T, [(options.get("low", -0.1), options.get("high", 0.1))] * 4)


@pytest.mark.parametrize("at", [-4 * np.pi, 5, 4 * np.pi])
def test_start_angles_go_round_the_circle(at):
    obs, _ = fpga_gym.make(ID).reset(options={"low": at, "high": at})
    np.testing.assert_allclose(obs, [np.cos(at), np.sin(at)] * 2 + [at, at], atol=1e-6)
