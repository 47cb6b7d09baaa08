"""Keys, params, snapshots, spaces and refusals."""

import pickle
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support.in_jax import assert_same, assert_same_lanes, batch_of, play_both

import fpga_gym
import fpga_gym_jax

TESTS = Path(__file__).parents[1]
KEY = jax.random.key(5)
KEYS = jax.random.split(KEY, 6)


@pytest.fixture(scope="module")
def pole():
    return fpga_gym_jax.make("CartPole-v1")


@pytest.fixture(scope="module")
def lake():
    return fpga_gym_jax.make("FrozenLake-v1")


def test_a_key_is_a_seed(pole):
    env, _ = pole
    wanted, _ = fpga_gym.make("CartPole-v1", runs_on="cpu").reset(seed=5)
    for key in (KEY, jax.random.PRNGKey(5)):
        assert_same(env.reset(key)[0], wanted)


@pytest.mark.parametrize("kernel", [True, False])
def test_a_steps_key_enters_the_stream_as_it_did_when_released(kernel):
    env, _ = fpga_gym_jax.make("CartPole-v1", kernel=kernel)
    _, state = env.reset(jax.random.key(1))
    state = env.step(jax.random.key(2**31 - 5), state, 1)[1]
    rng = env.snapshot(state).lanes["rng"]
    assert rng.tolist() == [[2205984723, 1065196698, 3892856501, 1923044442]]


def test_neighbouring_keys_give_independent_steps(lake):
    env, _ = lake
    _, state = env.reset(KEY)
    keys = jax.vmap(jax.random.key)(jnp.arange(3000))  # among them that of the reset
    results = [
        jax.vmap(one.step, (0, None, None))(keys, state, 1)
        for one in (env, fpga_gym_jax.make("FrozenLake-v1", kernel=False)[0])
    ]
    assert_same(*jax.device_get(results))
    obs, states = results[0][:2]
    np.testing.assert_allclose(np.bincount(obs)[[0, 1, 4]], 1000, atol=100)
    assert len(np.unique(env.snapshot(states).lanes["rng"], axis=0)) == 3000


def test_a_state_can_be_used_again(pole):
    env, _ = pole
    _, state = env.reset(KEY)
    first, second = jax.jit(lambda state: [env.step(None, state, 1)[0] for _ in "ab"])(state)
    assert_same([first, env.step(None, state, 1)[0]], [np.asarray(second)] * 2)


@pytest.mark.parametrize("kernel", [True, False])
def test_vmap_over_params_is_per_lane(kernel):
    rates = np.linspace(0.1, 1, 37)
    env, params = fpga_gym_jax.make("FrozenLake-v1", kernel=kernel)
    params = params.replace(success_rate=rates, max_steps_in_episode=np.arange(1, 38))
    options = {"success_rate": rates, "max_episode_steps": np.arange(1, 38)}
    batch = batch_of("FrozenLake-v1", 37, **{k: fpga_gym.per_lane(v) for k, v in options.items()})
    assert play_both(env, params, batch, 12, params_axis=0) > 0


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Acrobot-v1", "FrozenLake-v1"])
def test_a_traced_option_is_encoded_as_on_the_host(env_id):
    _, params = fpga_gym_jax.make(env_id)
    ranges, rng = batch_of(env_id, 1).core.ranges, np.random.default_rng(0)
    values = {name: rng.uniform(*ranges[name], 50).astype(np.float32) for name in [*ranges][::2]}
    traced = jax.jit(jax.vmap(lambda params, values: params.replace(**values), (None, 0)))
    assert values
    assert_same(traced(params, values), params.replace(**values))


def test_a_traced_option_outside_its_range_is_nan_and_so_is_the_reward(lake):
    env, params = lake

    def play(rate):
        changed = params.replace(success_rate=rate)
        return changed.success_rate, env.step(KEY, env.reset(KEY, changed)[1], 1, changed)[2]

    rates, rewards = jax.vmap(play)(jnp.array([-3, 0, 0.25, 1, 7, np.nan]))
    np.testing.assert_array_equal(rates, [np.nan, 0, 0.25, 1, np.nan, np.nan])
    np.testing.assert_array_equal(rewards, [np.nan, 0, 0, 0, np.nan, np.nan])


def test_the_ends_of_a_range_may_be_rounded_to_float32(pole):
    ends = {name: np.array(ends) for name, ends in batch_of("CartPole-v1", 1).core.ranges.items()}
    traced = jax.jit(lambda values: pole[1].replace(**values))(ends)
    assert any((np.float32(pair) != pair).any() for pair in ends.values())
    for name, pair in ends.items():
        np.testing.assert_allclose(getattr(traced, name), pair, 2**-24)


def test_gymnaxs_name_for_the_time_limit_is_never_minus_one(pole):
    _, params = fpga_gym_jax.make("Breakout-v1")
    mixed = params.replace(max_episode_steps=np.array([-1, 7]))
    for unlimited in (params, mixed):
        with pytest.raises(AttributeError, match=r"no time limit.*max_episode_steps=1000"):
            unlimited.max_steps_in_episode  # noqa: B018
    assert jax.vmap(lambda one: one.max_steps_in_episode)(mixed).tolist() == [2**31 - 1, 7]
    assert params.replace(max_steps_in_episode=9).max_steps_in_episode == 9
    assert (params.max_episode_steps, pole[1].max_steps_in_episode) == (-1, 500)


def test_equal_params_are_equal(pole, lake):
    params = pole[1].replace(gravity=9.0)
    same = [pole[1].replace(gravity=9.0), jax.device_put(params)]
    others = [pole[1], params.replace(frame_skip=2), params.replace(gravity=np.full(1, 9.0))]
    assert len({params, *same}) == 1
    assert params not in [*others, lake[1], None]


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.uint8])
def test_leaves_of_another_type_are_refused(pole, dtype):
    (env, params), (_, state) = pole, pole[0].reset(KEY)
    cast_state, cast_params = jax.tree.map(lambda leaf: leaf.astype(dtype), (state, params))
    for call in (
        lambda: env.step(KEY, cast_state, 1, params),
        lambda: jax.jit(env.step)(KEY, state, 1, cast_params),
        lambda: env.snapshot(state, cast_params),
        lambda: cast_params.replace(gravity=9.0),
        lambda: cast_params.gravity,
    ):
        with pytest.raises(fpga_gym.Error, match=f"must stay uint32, not become {dtype.__name__}"):
            call()


def test_nested_vmaps(lake):
    env, params = lake

    def walk(key, params):
        state = env.reset(key, params)[1]
        return jax.lax.scan(lambda s, _: env.step(None, s, 1, params)[1::-1], state, length=4)[1]

    many = params.replace(success_rate=np.array([0.0, 0.5, 1.0]))
    inner = jax.vmap(jax.vmap(walk, (0, None)), (None, 0))(KEYS, many)
    outer = jax.vmap(jax.vmap(walk, (None, 0)), (0, None), 1)(KEYS, many)
    np.testing.assert_array_equal(inner, outer)
    assert inner[2].tolist() == [[4, 8, 0, 4]] * 6
    assert inner[0].tolist() != inner[2].tolist()


def test_snapshots_go_both_ways(lake):
    env, _ = lake
    batch = batch_of("FrozenLake-v1", 6, success_rate=fpga_gym.per_lane(np.arange(6) / 5))
    batch.reset()
    state, params = env.restore(batch.snapshot())
    obs, state, *_ = jax.vmap(env.step, (None, 0, None, 0))(None, state, 2, params)
    assert_same(obs, batch.step_then_reset(np.full(6, 2)).columns[0])

    other = batch_of("FrozenLake-v1", 6)
    other.restore(pickle.loads(pickle.dumps(env.snapshot(state, params))))
    for each in (batch, other):
        each.step_then_reset(np.full(6, 1))
    assert_same_lanes(other.snapshot(), batch.snapshot())


def test_no_gradient_passes_through_a_step():
    env, _ = fpga_gym_jax.make("Pendulum-v1")
    _, state = env.reset(KEY)
    reward = env.step(None, state, 0.5)[2]
    assert jax.grad(lambda torque: torque * env.step(None, state, torque)[2])(0.5) == reward


def test_gymnaxs_own_wrappers_and_spaces():
    from gymnax.wrappers import purerl

    env, params = fpga_gym_jax.make("Breakout-v1", split_done=True, max_episode_steps=1)
    env = purerl.LogWrapper(purerl.FlattenObservationWrapper(env))
    _, state = env.reset(KEY, params)
    obs, _, _, _, truncated, info = env.step(
        KEY, state, env.action_space(params).sample(KEY), params
    )
    assert obs.shape == env.observation_space(params).shape == (400,)
    assert (truncated, info["returned_episode_lengths"], env.num_actions) == (True, 1, 3)

    both = fpga_gym_jax.make("MiniRTS-v0", players=2)[0].action_space()
    assert jax.vmap(both.sample)(jax.random.split(KEY, 200)).max(0).tolist() == both.high.tolist()


def test_refusals(pole, lake):
    (env, params), (_, state) = pole, pole[0].reset(KEY)
    _, other_state = lake[0].reset(KEY)
    rates = np.array([0.5, 2])
    calls = {
        "written in C, which JAX cannot run": lambda: fpga_gym_jax.make(
            TESTS / "support/high_card"
        ),
        "no option 'gravty'": lambda: params.replace(gravty=1),
        "lane 1, success_rate must be": lambda: lake[1].replace(success_rate=rates),
        "share their frame_skip": lambda: params.replace(frame_skip=np.array([1, 2])),
        "frame_skip cannot be traced": lambda: jax.jit(lambda n: params.replace(frame_skip=n))(2),
        "would change the observation_space": lambda: lake[1].replace(map_name="8x8"),
        "action must be from 0 to 1, not 2": lambda: env.step(KEY, state, 2),
        "action must hold integers": lambda: env.step(KEY, state, 0.5),
        r"shape \(\), not \(6,\).*vmap": lambda: env.step(KEY, state, np.zeros(6, int)),
        "key must be one key": lambda: env.reset(KEYS),
        "params must be one env's": lambda: lake[0].reset(
            KEY, lake[1].replace(success_rate=rates / 2)
        ),
        "not for CartPole-v1, which runs": lambda: env.step(KEY, other_state, 0),
        "are not for CartPole-v1": lambda: env.reset(KEY, lake[1]),
        "state must come from `reset`": lambda: env.step(KEY, None, 0),
        "outside of jit": lambda: jax.jit(env.snapshot)(state),
        "snapshot is of FrozenLake-v1": lambda: env.restore(lake[0].snapshot(other_state)),
    }
    for message, call in calls.items():
        with pytest.raises(fpga_gym.Error, match=message):
            call()
