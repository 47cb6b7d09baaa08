"""SB3's `make_vec_env` with our `vec_env_cls`, and our `make_vec` with SB3's keywords."""

import pickle
import weakref
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import ClipReward
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor, load_results

import fpga_gym
from fpga_gym_gymnasium import single
from fpga_gym_sb3 import BatchedVecEnv

LANES = 6


def batched(env="CartPole-v1", **keywords):
    return make_vec_env(env, LANES, vec_env_cls=BatchedVecEnv, **keywords)


def episodes(envs):
    """The return and the length of each that ends."""
    envs.reset()
    infos = [info for _ in range(30) for info in envs.step(np.ones(LANES, int))[3]]
    return sorted(
        [info["episode"]["r"], info["episode"]["l"]] for info in infos if "episode" in info
    )


@pytest.mark.parametrize("prefix", ["", "FPGA/"])
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("CartPole-v1", {"sutton_barto_reward": True, "max_episode_steps": 7}),
        ("FrozenLake8x8-v1", {"is_slippery": False}),
        ("Blackjack-v1", {}),
    ],
)
def test_it_is_the_batch_that_make_vec_gives(prefix, env_id, keywords):
    found = batched(prefix + env_id, seed=5, env_kwargs=keywords, vec_env_kwargs={"runs_on": "cpu"})
    expected = fpga_gym.make_vec(env_id, n_envs=LANES, library="sb3", seed=5, **keywords)
    assert found.snapshot().options == expected.snapshot().options
    assert found.render_mode == expected.render_mode == "rgb_array"
    assert np.array_equal(found.reset(), expected.reset())
    assert episodes(found) == episodes(expected)


def test_the_action_space_is_seeded_as_usual():
    ours, stock = batched("Pendulum-v1", seed=5), make_vec_env("Pendulum-v1", seed=5)
    assert ours.action_space.sample() == stock.action_space.sample()


def test_a_function_may_configure_our_envs():
    def make():
        env = gymnasium.make("FPGA/Pendulum-v1")
        env.unwrapped.configure(g=3.0, max_episode_steps=9)
        return env

    envs = batched(make)
    assert envs.get_attr("g", 0) + envs.get_attr("max_episode_steps", 0) == [3.0, 9]


@pytest.mark.parametrize("files", [1, LANES])
def test_monitor_dir(files, tmp_path):
    folder = tmp_path / "new"
    if files == 1:
        envs = fpga_gym.make_vec("CartPole-v1", LANES, library="sb3", monitor_dir=folder)
    else:
        envs = batched(monitor_dir=str(folder))
    expected = episodes(pickle.loads(pickle.dumps(envs)))
    assert sorted(load_results(folder)[["r", "l"]].to_numpy().tolist()) == expected
    lengths = [len(path.read_text().splitlines()) for path in folder.iterdir()]
    assert len(lengths) == files
    assert min(lengths) > 2  # the header's lines


def heavy_pendulum():
    env = gymnasium.make("Pendulum-v1")
    env.unwrapped.m = 2.0
    return env


def pendulums(*gravities):
    return BatchedVecEnv([lambda g=g: gymnasium.make("Pendulum-v1", g=g) for g in gravities])


def test_envs_that_differ_in_a_number_become_one_batch():
    assert pendulums(1.0, 1.0, 3.0).get_attr("g") == [1, 1, 3]


def partly_logged():
    env = gymnasium.make("CartPole-v1")
    return BatchedVecEnv([lambda: env, lambda: Monitor(env, "log")])


REFUSED = {
    "ClipReward wraps a single env": lambda: batched(wrapper_class=lambda e: ClipReward(e, 0, 1)),
    "no info_keywords": lambda: batched(monitor_kwargs={"info_keywords": ("prob",)}),
    "m was changed": lambda: batched(heavy_pendulum),
    "cannot be batched": lambda: batched(gymnasium.envs.classic_control.CartPoleEnv),
    "env 1 is .*Acrobot.*, but env 0 is": lambda: BatchedVecEnv(
        [lambda i=i: gymnasium.make(i) for i in ("CartPole-v1", "Acrobot-v1")]
    ),
    "at least one env": pendulums,
    "every env or none": partly_logged,
    "n_envs is 2, but num_envs is 3": lambda: fpga_gym.make_vec(
        "CartPole-v1", 3, library="sb3", n_envs=2
    ),
    "monitor_dir cannot be": lambda: fpga_gym.make_vec(
        "CartPole-v1", library="sb3", monitor_dir=__file__
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_a_batch_would_leave_out_is_refused(message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fpga_gym.Error, match=message):
        REFUSED[message]()


def test_the_slow_route_is_pointed_out_once(monkeypatch, caplog):
    monkeypatch.setattr(single, "_hinted", False)
    monkeypatch.setattr(single, "_singles", weakref.WeakSet())
    batched("FPGA/CartPole-v1")
    make_vec_env("FPGA/Pendulum-v1", 2)
    assert not caplog.text
    make_vec_env("FPGA/CartPole-v1", 16)
    assert caplog.text.count("vec_env_cls=fpga_gym_sb3.BatchedVecEnv") == 1


@pytest.mark.parametrize("where", ["env_kwargs", "vec_env_kwargs"])
def test_make_vec_env_keeps_the_seed_keyword(where):
    found = batched("FPGA/CartPole-v1", **{where: {"seed": 5}}).reset()
    assert np.array_equal(found, batched(seed=5).reset())


def test_an_episode_that_was_restored_is_reported_whole_or_not_at_all(tmp_path):
    def first_endings(envs):
        infos = [envs.step(np.zeros((2, 1)))[3] for _ in range(3)][-1]
        assert all("terminal_observation" in info for info in infos)
        return [(info["episode"]["r"], info["episode"]["l"]) for info in infos if "episode" in info]

    make = partial(fpga_gym.make_vec, "Pendulum-v1", 2, max_episode_steps=5, seed=0)
    original, foreign = make(library="sb3"), make()
    for envs in original, foreign:
        envs.reset()
        envs.step(np.zeros((2, 1)))
        envs.step(np.zeros((2, 1)))
    restored = make(library="sb3", monitor_dir=tmp_path)
    restored.restore(foreign.snapshot())
    assert first_endings(restored) == []
    restored.restore(fpga_gym.Snapshot.from_bytes(original.snapshot()[::-1].to_bytes()))
    assert first_endings(restored) == first_endings(original)[::-1]
    assert load_results(tmp_path)["l"].tolist() == [5, 5]
