"""Actions of every type, and those that a trace cannot refuse."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support.in_jax import assert_same

import fpga_gym
import fpga_gym_jax


def stepper(env_id, **options):
    """From an action to the observation and the reward."""
    env, _ = fpga_gym_jax.make(env_id, **options)
    _, state = env.reset(jax.random.key(0))
    return lambda action: env.step(None, state, action)[:3:2]


@pytest.mark.parametrize(
    ("dtype", "actions"),
    [
        (np.int8, [-128, 0, 1, 127]),
        (np.int32, [-1, 0, 1, 2]),
        (np.uint32, [0, 1, 2**31, 2**32 - 1]),
        (np.int64, [1 - 2**32, 0, 1, 2**32]),
        (np.uint64, [0, 1, 2**32, 2**63]),
        (np.bool_, [0, 1]),
    ],
)
def test_a_traced_choice_outside_the_space_is_the_nearest_with_a_reward_of_nan(dtype, actions):
    with jax.enable_x64():
        step = jax.vmap(stepper("CartPole-v1"))
        obs, rewards = step(np.array(actions, dtype))
        assert_same(obs, step(np.array([min(max(action, 0), 1) for action in actions]))[0])
    wanted = np.float32([1 if action in (0, 1) else np.nan for action in actions])
    np.testing.assert_array_equal(rewards, wanted, strict=True)


@pytest.mark.parametrize("env_id", ["Pendulum-v1", "MountainCarContinuous-v0"])
def test_a_traced_real_has_a_reward_of_nan_just_where_a_known_one_is_refused(env_id):
    step, actions = stepper(env_id), np.float32([np.nan, 0, -3, 501, np.inf])
    obs, rewards = jax.vmap(step)(actions)
    for action, reward in zip(actions, rewards, strict=True):
        if np.isnan(reward):
            with pytest.raises(fpga_gym.Error, match="action"):
                step(action)
        else:
            assert step(action)[1] == reward
    assert obs[0].tolist() == obs[1].tolist()


def test_one_players_bad_action_marks_its_whole_lane():
    rewards = jax.vmap(stepper("MiniRTS-v0", players=2))(np.array([[0, 0], [0, 99]]))[1]
    assert np.isnan(rewards).tolist() == [[False, False], [True, True]]


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float16, jnp.float8_e4m3fn, jnp.int8])
def test_a_narrow_real_is_the_same_known_or_traced(dtype):
    step, torque = stepper("Pendulum-v1"), jnp.ones(1, dtype)
    assert_same([step(torque), jax.jit(step)(torque)], [step(np.ones(1))] * 2)
