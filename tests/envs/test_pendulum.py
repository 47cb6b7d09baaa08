import numpy as np
import pytest
from scipy import stats
from support.physics import assert_uniform, largest_error, our_step, reference_step

import fpga_gym

ID = "Pendulum-v1"


def check_one_step(count, torques, **keywords):
    states = np.random.default_rng(0).uniform(-1, 1, (count, 2)) * [np.pi, 8]
    states[:6] = [(theta, speed) for theta in (-np.pi, 0) for speed in (-8, 0, 8)]
    actions = np.resize(torques, (count, 1)).astype(np.float32)
    fields = {"theta_turns": states[:, 0] / (2 * np.pi), "theta_dot": states[:, 1]}
    ours = our_step(ID, fields, actions, **keywords)
    expected = reference_step(ID, states, actions, **keywords)
    documented = 2.95e-6 if abs(keywords.get("g", 10)) > 20 else 4.85e-7  # to its last digit
    assert largest_error("observation", ours.obs, expected.obs) < documented
    assert largest_error("reward", ours.reward, expected.reward) < 9.25e-6
    assert ours.reward.max() <= 0
    assert not ours.terminated.any()


def test_one_step_matches_gymnasium_from_any_state():
    check_one_step(100_000, np.random.default_rng(1).uniform(-2.5, 2.5, 100_000))


def test_torques_of_any_size_are_clipped():
    sizes = np.array([0, 1e-40, 1e-9, 2, 127.9, 128, 256, 1e30, np.inf])
    check_one_step(500, np.concatenate([sizes, -sizes]))


@pytest.mark.parametrize("g", [0, 9.81, -300, 300])
def test_gravity(g):
    check_one_step(3_000, [-2, 0.3, 2], g=g)


@pytest.mark.parametrize("options", [{}, {"x_init": 0.2, "y_init": 8}])
def test_start_states_are_uniform_and_independent(options):
    obs, _ = fpga_gym.make_vec(ID, 20_000).reset(seed=0, options=options)
    x, y = options.get("x_init", np.pi), options.get("y_init", 1)
    assert_uniform([np.arctan2(obs[:, 1], obs[:, 0]), obs[:, 2]], [(-x, x), (-y, y)])


@pytest.mark.parametrize("x_init", [4, 100])
def test_start_angles_go_round_the_circle(x_init):
    obs, _ = fpga_gym.make_vec(ID, 20_000).reset(seed=0, options={"x_init": x_init})
    expected = np.cos(np.linspace(-x_init, x_init, 200_000))
    assert stats.ks_2samp(obs[:, 0], expected).pvalue > 1e-3
