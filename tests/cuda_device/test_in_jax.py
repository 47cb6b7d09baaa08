"""The kernel inside JAX."""

import jax
import numpy as np
import pytest
from support import gpu
from support.catalogue import ALL_IDS, FORMS, PLANES, each
from support.in_jax import assert_same, batch_of, compare, exported, play_both

import fpga_gym
import fpga_gym_jax
from fpga_gym_jax.on_gpu import TARGET

FEW = [("Pendulum-v1", {}), ("Taxi-v4", {}), ("ConnectFour-v0", {"players": 2}), PLANES[-1]]
EVERY = [*((env_id, {}) for env_id in ALL_IDS), *(form for form in FORMS if form[1]), *PLANES]


@pytest.fixture
def machine():
    with gpu.with_jax() as state:
        yield state


@each(EVERY if gpu.IS_REAL else FEW)
def test_it_equals_cpu(env_id, options, machine):
    before = machine and machine.launches
    assert compare(env_id, lanes=70, steps=12, max_episode_steps=9, **options) > 0
    assert not machine or (machine.launches - before, machine.last_stream) == (13, gpu.STREAM)


@pytest.mark.usefixtures("machine")
def test_options_that_differ_between_lanes():
    env, _ = fpga_gym_jax.make("CartPole-v1")
    batch = batch_of("CartPole-v1", 40, length=fpga_gym.per_lane(np.linspace(0.3, 1, 40)))
    assert play_both(env, env.restore(batch.snapshot())[1], batch, 25, params_axis=0) > 0


@pytest.mark.usefixtures("machine")
def test_keys_are_stirred_in_a_scan_as_xla_stirs_them():
    def play(kernel):
        env, _ = fpga_gym_jax.make("FrozenLake-v1", kernel=kernel)

        def step(state, key):
            obs, state, *rest = env.step(key, state, 1)
            return state, (obs, rest)

        def episodes(keys):
            return jax.lax.scan(step, env.reset(keys[0])[1], keys)

        return jax.jit(jax.vmap(jax.vmap(episodes)))(
            jax.random.split(jax.random.key(0), (3, 23, 9))
        )

    assert_same(play(True), jax.device_get(play(False)))


def lowered_for_a_gpu(**keywords):
    env, _ = fpga_gym_jax.make("CartPole-v1", **keywords)
    jax.clear_caches()
    return jax.jit(env.reset).trace(jax.random.key(0)).lower(lowering_platforms=("cuda",)).as_text()


def test_a_gpu_gets_the_kernel_unless_it_is_refused_or_exported():
    with gpu.machine():
        assert TARGET in lowered_for_a_gpu()
        assert TARGET not in lowered_for_a_gpu(kernel=False)
        module = exported(*fpga_gym_jax.make("CartPole-v1"), ["cuda"]).mlir_module()
        assert "custom_call" not in module
    assert gpu.IS_REAL or TARGET not in lowered_for_a_gpu()
