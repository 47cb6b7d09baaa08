"""Envs, params and states through `copy`, `pickle` and flax's checkpoints."""

import copy
import pickle
import subprocess
import sys

import jax
import numpy as np
import pytest
from flax import serialization
from support import tic_tac_toe
from support.in_jax import assert_same

import fpga_gym
import fpga_gym_jax

KEY = jax.random.key(5)


def unpickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("copied", [copy.deepcopy, unpickled])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("FrozenLake-v1", {"map_name": "8x8", "success_rate": 0.5}),
        ("MinAtar/Breakout-v1", {"split_done": True}),
        (tic_tac_toe.FOLDER, {}),
    ],
)
def test_copies_play_as_their_originals_and_with_them(copied, env_id, options):
    env, params = fpga_gym_jax.make(env_id, **options)
    env.default_params = params = params.replace(max_episode_steps=1)
    _, state = env.reset(KEY)
    other_env, other_params, other_state = copied((env, params, state))
    assert other_params == params
    wanted = env.step(KEY, state, 1)
    assert_same(other_env.step(KEY, other_state, 1), wanted)
    assert_same(env.step(KEY, other_state, 1, other_params), wanted)


def test_an_env_by_a_relative_path_is_found_from_another_process(monkeypatch, tmp_path):
    monkeypatch.chdir(tic_tac_toe.FOLDER)
    saved = pickle.dumps(fpga_gym_jax.make("./"))
    script = (
        "import jax, pickle, sys; env, params = pickle.load(sys.stdin.buffer); "
        "env.reset(jax.random.key(0), params)"
    )
    subprocess.run([sys.executable, "-c", script], input=saved, cwd=tmp_path, check=True)


def test_flax_restores_states_and_every_option():
    env, defaults = fpga_gym_jax.make("FrozenLake-v1")
    params = defaults.replace(
        success_rate=np.array([0.1, 1]), max_episode_steps=np.array([1, 9]), frame_skip=2
    )
    state = jax.vmap(env.reset, (None, 0))(KEY, params)[1]
    target = {"state": env.reset(KEY)[1], "params": defaults}
    saved = serialization.to_bytes({"state": state, "params": params})
    loaded = serialization.from_bytes(target, saved)
    assert loaded["params"] == params
    step = jax.vmap(env.step, (None, 0, None, 0))
    assert_same(step(KEY, loaded["state"], 1, loaded["params"]), step(KEY, state, 1, params))


def test_flax_refuses_another_envs():
    made = map(fpga_gym_jax.make, ["CartPole-v1", "Acrobot-v1"])
    for saved, target in zip(*((env.reset(KEY)[1], params) for env, params in made), strict=True):
        with pytest.raises(fpga_gym.Error, match=r"(?i)words of cartpole.*of acrobot"):
            serialization.from_bytes(target, serialization.to_bytes(saved))
