import numpy as np
import pytest
from support.physics import assert_uniform, largest_error, our_step, reference_step

import fpga_gym

DISCRETE, CONTINUOUS = "MountainCar-v0", "MountainCarContinuous-v0"
GOALS = {DISCRETE: 0.5, CONTINUOUS: 0.45}
both_cars = pytest.mark.parametrize("env_id", GOALS)


def random_actions(env_id, count):
    rng = np.random.default_rng(1)
    if env_id == DISCRETE:
        return rng.integers(3, size=count)
    return rng.uniform(-1.5, 1.5, (count, 1)).astype(np.float32)


def both_steps(env_id, actions, **keywords):
    """From all over the track. Outcomes too near a threshold to call are left out."""
    states = np.random.default_rng(0).uniform([-1.2, -0.07], [0.6, 0.07], (len(actions), 2))
    ours = our_step(
        env_id, {"position": states[:, 0], "velocity": states[:, 1]}, actions, **keywords
    )
    expected = reference_step(env_id, states, actions, **keywords)
    clear = abs(expected.obs[:, 0] - GOALS[env_id]) > 1e-6
    assert clear.mean() > 0.999
    np.testing.assert_array_equal(ours.terminated[clear], expected.terminated[clear])
    return (type(ours)(*(part[clear] for part in outcome)) for outcome in (ours, expected))


@both_cars
def test_one_step_matches_gymnasium_from_any_state(env_id):
    ours, expected = both_steps(env_id, random_actions(env_id, 100_000))
    assert largest_error("observation", ours.obs, expected.obs) < 1.25e-7  # as documented
    assert largest_error("reward", ours.reward, expected.reward) < 1.55e-5
    # The states include the goal, both ends of the track and both top speeds.
    assert ours.terminated.any()
    np.testing.assert_array_equal(ours.obs.min(axis=0), np.float32([-1.2, -0.07]))
    np.testing.assert_array_equal(ours.obs.max(axis=0), np.float32([0.6, 0.07]))


@both_cars
@pytest.mark.parametrize("goal_velocity", [-np.inf, -0.01, 0.03, 0.068, 5])
def test_goal_velocity(env_id, goal_velocity):
    ours, _ = both_steps(env_id, random_actions(env_id, 3_000), goal_velocity=goal_velocity)
    assert ours.terminated.any() == (goal_velocity < 1)


def test_the_throttle_is_clipped_but_its_cost_is_not():
    throttles = np.geomspace(1e-6, 500, 2_000) * np.resize([1, -1], 2_000)
    ours, expected = both_steps(CONTINUOUS, throttles.astype(np.float32)[:, None])
    assert largest_error("observation", ours.obs, expected.obs) < 1e-6
    # Past 1,024 a float32's own rounding is most of the error.
    np.testing.assert_allclose(ours.reward, expected.reward, atol=5e-5, rtol=2**-24)
    assert ours.reward.min() == pytest.approx(-25_000, abs=100)


@pytest.mark.parametrize("throttle", [500.1, -np.inf, np.nan])
def test_a_throttle_whose_cost_would_not_fit_is_refused(throttle):
    envs = fpga_gym.make_vec(CONTINUOUS, 2)
    envs.reset()
    with pytest.raises(fpga_gym.Error, match=r"lane 1\) must be a number from -500 to 500"):
        envs.step(np.float32([[0], [throttle]]))


@both_cars
@pytest.mark.parametrize("options", [{}, {"low": -1.2, "high": 0.6}])
def test_starts_at_rest_anywhere_between_the_bounds(env_id, options):
    obs, _ = fpga_gym.make_vec(env_id, 20_000).reset(seed=0, options=options)
    assert_uniform([obs[:, 0]], [(options.get("low", -0.6), options.get("high", -0.4))])
    assert not obs[:, 1].any()
