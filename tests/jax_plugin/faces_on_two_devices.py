"""gymnax's and Pgx's interfaces across a mesh with explicit axes give what one device gives.

full_gymnax.py runs this in a process that has two devices.
"""

import contextlib

import jax
import numpy as np
import pytest
from support.faces import stepped

from fpga_gym_jax import gymnax, pgx

KEYS = jax.random.split(jax.random.key(0), 4)
LARGE = ["MiniGrid-DoorKey-5x5-v0", "Craftax-Classic-Symbolic-v1"]


@pytest.fixture(params=["set", "only in the arrays"])
def assert_same_across(request):
    mesh = jax.make_mesh((2,), ("envs",), (jax.sharding.AxisType.Explicit,))

    def check(play):
        wanted = jax.jit(jax.vmap(play))(KEYS)
        keys = jax.device_put(KEYS, jax.NamedSharding(mesh, jax.P("envs")))
        with jax.set_mesh(mesh) if request.param == "set" else contextlib.nullcontext():
            found = jax.jit(jax.vmap(play))(keys)
        assert len(found[0].sharding.device_set) == 2
        jax.tree.map(np.testing.assert_array_equal, found, wanted)

    return check


@pytest.mark.parametrize("env_id", [*gymnax.registered_envs, *LARGE])
def test_gymnax(assert_same_across, env_id):
    env, params = gymnax.make(env_id)
    action = np.asarray(env.action_space(params).sample(KEYS[0]))

    def play(key):
        def step(state, _):
            obs, state, *results, _ = stepped(env, key, state, action, params)
            return state, (obs, *results)

        state, results = jax.lax.scan(step, env.reset(key, params)[1], length=2)
        state = state.replace(time=state.time + 1)
        return *results, state.time, env.step_env(key, state, action, params)[0]

    assert_same_across(play)


@pytest.mark.parametrize("name", ["connect_four", "2048", "minatar-breakout"])
def test_pgx(assert_same_across, name):
    env = pgx.make(name)

    def play(key):
        state = env.step(env.init(key), 1, key)
        return state.observation, state.legal_action_mask, state.current_player, state.rewards

    assert_same_across(play)
