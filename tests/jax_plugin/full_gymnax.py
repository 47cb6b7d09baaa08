"""Every env that gymnax has too, beside its own, and Craftax's interface."""

import subprocess
import sys
from pathlib import Path

import gymnax as theirs
import jax
import numpy as np
import pytest
from support.faces import KEY, assert_fields_make_the_state, differences_from_gymnax

from fpga_gym_jax import gymnax

SHARED = [name for name in gymnax.registered_envs if name in theirs.registered_envs]


@pytest.mark.parametrize("env_id", [name for name in SHARED if name != "FrozenLake-misc"])
def test_the_fields_mean_what_gymnaxs_do(env_id):
    assert differences_from_gymnax(env_id, lanes=16, steps=300) == {}


@pytest.mark.parametrize("env_id", gymnax.registered_envs)
def test_the_fields_make_the_state(env_id):
    assert_fields_make_the_state(env_id, lanes=16, steps=300)


@pytest.mark.parametrize("auto_reset", [True, False])
def test_craftaxs_interface(auto_reset):
    env = gymnax.make_craftax_env_from_name("Craftax-Classic-Symbolic-v1", auto_reset)
    params = env.default_params.replace(max_steps_in_episode=1)
    step = jax.jit(env.step, static_argnums=3)
    obs, state, _, done, info = step(KEY, env.reset(KEY, params)[1], 0, params)
    assert (obs.shape, bool(done), state.time) == ((1345,), True, 0 if auto_reset else 1)
    assert {"Achievements/collect_wood", "score", "discount"} < info.keys()
    changed = state.replace(map=state.map.at[35, 40].set(3), health=5)
    assert (changed.map != state.map).sum() == (state.map[35, 40] != 3)
    np.testing.assert_array_equal([changed.map[35, 40], changed.health], [3, 5])


def test_across_two_devices(monkeypatch):
    monkeypatch.setenv("JAX_NUM_CPU_DEVICES", "2")
    tests = Path(__file__).with_name("faces_on_two_devices.py")
    subprocess.run([sys.executable, "-m", "pytest", "-q", tests], check=True)
