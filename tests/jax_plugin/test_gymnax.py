"""`fpga_gym_jax.gymnax`. `nox -s in_jax` also runs this under gymnax 0.0.9."""

import copy
import pickle

import gymnax as theirs
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import serialization
from gymnax.wrappers.purerl import FlattenObservationWrapper, LogWrapper
from support.faces import KEY, assert_fields_make_the_state, differences_from_gymnax, stepped
from support.in_jax import assert_same

import fpga_gym_jax
from fpga_gym_jax import gymnax


@pytest.fixture(scope="module")
def pole():
    env, params = gymnax.make("CartPole-v1")
    return env, params, env.reset(KEY, params)[1]


def types_of(env, params):
    def play(key):
        obs, state = env.reset(key, params)
        _, _, *results = env.step(key, state, env.action_space(params).sample(key), params)
        return obs, results

    return jax.tree.map(lambda leaf: (leaf.shape, leaf.dtype), jax.eval_shape(play, KEY))


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", "Freeway-MinAtar"])
def test_it_has_gymnaxs_classes_types_and_limits(env_id):
    (env, params), (real, real_params) = gymnax.make(env_id), theirs.make(env_id)
    state, real_state = (jax.eval_shape(one.reset, KEY)[1] for one in (env, real))
    for ours, wanted in (env, real), (params, real_params), (state, real_state):
        assert isinstance(ours, type(wanted))
    assert vars(params) == vars(real_params)
    assert types_of(env, params) == types_of(real, real_params)
    assert (env.name, env.num_actions, env.obs_shape) == (
        real.name,
        real.num_actions,
        real.obs_shape,
    )


def test_episodes_are_those_of_make_even_where_the_params_are_traced(pole):
    def play(env, params):
        def step(state, key):
            obs, state, reward, done, _ = stepped(env, key, state, 1, params)
            return state, (obs, reward, done)

        return jax.lax.scan(step, env.reset(KEY, params)[1], jax.random.split(KEY, 40))[1]

    ours = jax.jit(play, static_argnums=0)(LogWrapper(pole[0]), pole[1])
    assert_same(ours, play(*fpga_gym_jax.make("CartPole-v1")))
    assert ours[2].sum() > 2


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Breakout-MinAtar"])
def test_the_fields_mean_what_gymnaxs_do(env_id):
    assert differences_from_gymnax(env_id, lanes=8, steps=30) == {}
    assert_fields_make_the_state(env_id, lanes=8, steps=30)


def test_replace_keeps_the_structure_and_the_other_bits(pole):
    _, _, state = pole
    moved = state.replace(x=1.25, time=7)
    assert (moved.x, moved.time, moved.theta) == (1.25, 7, state.theta)
    assert jax.tree.structure(moved) == jax.tree.structure(state)
    assert_same(moved.replace(x=state.x, time=0).lane, state.lane)


@pytest.mark.parametrize("change", [{"x": 1e6}, {"theta": 3.0}, {"time": -1}, {"x_dot": np.nan}])
def test_a_state_that_cannot_be_is_refused_or_in_a_trace_spoils_the_reward(pole, change):
    env, params, state = pole
    with pytest.raises(ValueError, match=f"{next(iter(change))} would be out of range"):
        state.replace(**change)
    assert np.isnan(env.step(KEY, jax.jit(lambda: state.replace(**change))(), 0, params)[2])


def test_fields_that_must_agree_are_checked():
    env, params = gymnax.make("MiniGrid-DoorKey-5x5-v0")
    obs, state = env.reset(KEY, params)
    assert (obs.dtype, obs.shape) == (np.float32, env.observation_space(params).shape)
    assert env.state_space(params).contains(state)
    turned = state.replace(direction=(state.direction + 1) % 4)
    assert_same(env.get_obs(turned), env.step(KEY, state, 1, params)[0])
    with pytest.raises(ValueError, match="two things must not share a cell"):
        state.replace(things_x=1, things_y=1)
    with pytest.raises(TypeError, match="which a trace cannot check"):
        jax.jit(lambda state: state.replace(x=1))(state)


def test_it_takes_gymnaxs_own_states_and_params(pole):
    real, params = theirs.make("CartPole-v1")
    params, state = params.replace(gravity=5.0), real.reset(KEY)[1]
    found, wanted = (stepped(env, KEY, state, 1, params)[0] for env in (pole[0], real))
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_step_env_passes_the_limit_and_holds_still_after_the_end(pole):
    env, params, state = pole
    params, history = params.replace(max_steps_in_episode=2), []
    for _ in range(14):
        obs, state, reward, done, _ = env.step_env(KEY, state, 1, params)
        history.append((int(state.time), float(reward), bool(state.terminal), *obs.tolist()))
    end = next(n for n, row in enumerate(history) if row[2])
    assert [row[:2] for row in history[: end + 1]] == [(n + 1, 1.0) for n in range(end + 1)]
    assert 2 < end < 12
    assert history[-1] == (end + 1, 0.0, True, *history[end][3:])
    assert done


def test_params_may_differ_between_envs(pole):
    env, params, state = pole

    def play(length, limit):
        own = params.replace(
            length=length, polemass_length=0.1 * length, max_steps_in_episode=limit
        )
        return env.step_env(KEY, state, 1, own)[0], *stepped(env, KEY, state, 1, own)[2:4]

    obs, rewards, dones = jax.vmap(play)(jnp.array([0.3, 0.9, 50, 0.5]), jnp.array([1, 2, 2, 0]))
    assert abs(obs[0, 3]) > 2 * abs(obs[1, 3])
    np.testing.assert_array_equal(rewards, [1, 1, np.nan, np.nan])
    assert dones[:2].tolist() == [True, False]


def test_the_end_of_a_range_is_allowed_though_float32_rounds_it(pole):
    env, params, state = pole
    assert env.step(KEY, state, 1, params.replace(tau=0.005))[2] == 1


def test_params_that_we_cannot_follow_are_refused(pole):
    env, params, state = pole
    with pytest.raises(ValueError, match=r"x_threshold is fixed at 2\.4.*can change: gravity"):
        params.replace(x_threshold=3.0)
    with pytest.raises(ValueError, match="length"):
        params.replace(length=50.0)
    with pytest.raises(ValueError, match="total_mass is fixed"):
        env.step(KEY, state, 0, theirs.make("CartPole-v1")[1].replace(total_mass=3.0))
    assert np.isnan(
        jax.jit(lambda x: env.step(KEY, state, 0, params.replace(x_threshold=x)))(3.0)[2]
    )
    with pytest.raises(TypeError, match="params must be those of CartPole-v1"):
        env.step(KEY, state, 0, theirs.make("Pendulum-v1")[1])


def test_an_option_that_cannot_be_traced_passes_through_wrappers():
    env, params = gymnax.make("Asterix-MinAtar")
    env, still = FlattenObservationWrapper(env), params.replace(ramping=False)
    state = env.reset(KEY, params)[1]
    assert [env.step(KEY, state, 0, one)[1].ramp_timer for one in (params, still)] == [99, 100]


def test_all_of_it_can_be_copied_pickled_and_checkpointed(pole):
    wanted = pole[0].step(KEY, pole[2], 1, pole[1])[0]
    for env, params, state in copy.deepcopy(pole), pickle.loads(pickle.dumps(pole)):
        assert_same(env.step(KEY, state, 1, params)[0], wanted)
    blank = pole[1].replace(gravity=1.0), pole[2].replace(x=1.0)
    params, state = serialization.from_bytes(blank, serialization.to_bytes(pole[1:]))
    assert_same(pole[0].step(KEY, state, 1, params)[0], wanted)


@pytest.mark.parametrize(
    ("env_id", "message"),
    [
        ("Catch-bsuite", "gymnax has Catch-bsuite, but fpga-gym does not"),
        ("Overcooked-v0", "one player"),
        ("Breakout-v1", "Give it max_episode_steps"),
        ("CartPol-v1", "there is no env"),
    ],
)
def test_an_id_that_it_cannot_make(env_id, message):
    with pytest.raises(ValueError, match=message):
        gymnax.make(env_id)


def test_other_names_are_gymnaxs_own():
    assert gymnax.environments is theirs.environments
    assert {"Seaquest-MinAtar", "FrozenLake-misc"} < set(gymnax.registered_envs)
