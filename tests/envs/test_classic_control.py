"""What the physics envs have in common: registration, limits and pictures."""

import gymnasium
import numpy as np
import pytest

import fpga_gym

CARS = ["MountainCar-v0", "MountainCarContinuous-v0"]

# Gymnasium's state from an observation.
STATES = {
    "CartPole-v1": lambda obs: obs,
    "Pendulum-v1": lambda obs: (np.arctan2(obs[1], obs[0]), obs[2]),
    "Acrobot-v1": lambda obs: (*np.arctan2(obs[1:4:2], obs[0:4:2]), *obs[4:]),
} | dict.fromkeys(CARS, lambda obs: obs)


@pytest.mark.parametrize("env_id", ["CartPole-v0", *STATES])
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_is_described_as_gymnasium_describes_it(env_id):
    def description(env):
        limits = (env.spec.max_episode_steps, env.spec.reward_threshold)
        return env.observation_space, env.action_space, limits, env.metadata["render_fps"]

    assert description(fpga_gym.make(env_id)) == description(gymnasium.make(env_id))


@pytest.mark.parametrize("env_id", STATES)
def test_frames_are_gymnasiums(env_id):
    ours = fpga_gym.make(env_id, render_mode="rgb_array")
    reference = gymnasium.make(env_id, render_mode="rgb_array")
    obs, _ = ours.reset(seed=0)
    reference.reset()
    ours.action_space.seed(0)
    frames = []
    for _ in range(3):
        frames.append(ours.render())
        reference.unwrapped.state = np.array(STATES[env_id](obs.astype(np.float64)))
        np.testing.assert_array_equal(frames[-1], reference.render(), strict=True)
        action = ours.action_space.sample()
        for _ in range(3):
            obs, *_ = ours.step(action)
        reference.step(action)  # Pendulum draws the last torque
    assert (frames[0] != frames[-1]).any()


@pytest.mark.parametrize(
    ("env_id", "keywords", "options", "message"),
    [
        ("Pendulum-v1", {"g": 301}, {}, "g must be a number from -300 to 300"),
        ("Pendulum-v1", {"g": "10"}, {}, "g must be a number"),
        ("Pendulum-v1", {}, {"x_init": 101}, "x_init must be a number from 0 to 100"),
        ("Pendulum-v1", {}, {"y_init": -1}, "y_init must be a number from 0 to 8"),
        ("Acrobot-v1", {}, {"high": 13}, "high must be a number from -12.5664 to 12.5664"),
        ("Acrobot-v1", {}, {"low": 0.2}, "must not be above high"),
        *((car, {}, {"low": -1.3}, "low must be a number from -1.2 to 0.6") for car in CARS),
        *((car, {"goal_velocity": np.nan}, {}, "goal_velocity must be a number") for car in CARS),
    ],
)
def test_options_beyond_the_hardware_are_refused(env_id, keywords, options, message):
    with pytest.raises(fpga_gym.Error, match=message):
        fpga_gym.make(env_id, **keywords).reset(options=options)
