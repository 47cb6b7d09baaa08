"""What Gymnasium's users expect: the checker, the registry, wrappers, copies and rendering."""

import copy
import pickle
import subprocess
import sys
from unittest import mock

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from support.catalogue import DESIGN_IDS, IDS, frame_skip_of

import fpga_gym


def rollout(envs, steps=40):
    envs.action_space.seed(0)
    return [envs.step(envs.action_space.sample()) for _ in range(steps)]


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.filterwarnings("ignore:.*(Box observation space m|normalized space|out of date)")
@pytest.mark.filterwarnings("error::UserWarning:gymnasium.utils.env_checker")
def test_passes_gymnasiums_checker(env_id):
    check_env(fpga_gym.make(env_id), skip_render_check=env_id not in DESIGN_IDS)


def test_the_module_prefix_is_all_that_a_new_process_needs():
    script = """
import gymnasium
envs = gymnasium.make_vec("fpga_gym:FPGA/CartPole-v1", num_envs=5)
print(envs.runs_on, envs.reset()[0].shape)
"""
    printed = subprocess.check_output([sys.executable, "-P", "-c", script], text=True)
    assert printed == "cpu (5, 4)\n"


def test_make_vec_passes_keywords_and_a_spec_makes_the_same_again():
    keywords = {"max_episode_steps": 7, "autoreset_mode": AutoresetMode.SAME_STEP, "seed": 1}
    direct = fpga_gym.make_vec("CartPole-v1", 4, sutton_barto_reward=True, **keywords)
    others = [
        gymnasium.make_vec("FPGA/CartPole-v1", 4, sutton_barto_reward=True, **keywords),
        gymnasium.make_vec(direct.spec),
    ]
    expected = direct.reset(), rollout(direct)
    for envs in others:
        assert data_equivalence((envs.reset(), rollout(envs)), expected, exact=True)


@pytest.mark.parametrize(
    ("make", "length"),
    [
        (lambda: fpga_gym.make("CartPole-v0"), 200),
        (lambda: fpga_gym.make("CartPole-v1", max_episode_steps=-1), None),
        (lambda: gymnasium.make("FPGA/CartPole-v1"), 500),
        (lambda: gymnasium.make("FPGA/CartPole-v1", max_episode_steps=700), 700),
    ],
)
def test_time_limits(make, length):
    env = make()
    obs, _ = env.reset(seed=0)
    for step in range(1, 1000):
        obs, _, terminated, truncated, _ = env.step(int(obs @ [0.1, 0.3, 2, 1] > 0))
        assert (terminated, truncated) == (False, step == length)
        if truncated:
            break


def test_the_limit_of_gymnasium_make_counts_ticks():
    def steps(env):
        env.reset(seed=0)
        return next(step for step in range(1, 999) if env.step([0.0])[3])

    assert steps(gymnasium.make("FPGA/Pendulum-v1", frame_skip=4)) == 50
    env = gymnasium.make("FPGA/Pendulum-v1", max_episode_steps=30)
    for skip in (3, 2, 1):
        env.unwrapped.frame_skip = skip
        assert steps(env) == 30 // skip
    env.unwrapped.configure(frame_skip=2, max_episode_steps=60)
    with pytest.raises(ValueError, match="would still end episodes after 30 steps"):
        env.unwrapped.configure(frame_skip=1)


def test_stock_wrappers_see_what_they_see_in_a_sync_vector_env():
    def wrapped(envs):
        envs = wrappers.RecordEpisodeStatistics(envs)
        envs = wrappers.ClipReward(wrappers.NormalizeReward(envs), -1, 1)
        envs = wrappers.DtypeObservation(wrappers.FlattenObservation(envs), np.float64)
        envs = wrappers.DictInfoToList(wrappers.NormalizeObservation(envs))
        steps = [envs.reset(seed=[4, 5, 6]), *rollout(envs, 80)]
        episodes = [info["episode"] for step in steps for info in step[-1] if info]
        return [step[:-1] for step in steps], [(e["r"], e["l"]) for e in episodes]

    found = wrapped(fpga_gym.make_vec("CartPole-v1", 3))
    expected = wrapped(gymnasium.make_vec("FPGA/CartPole-v1", 3, vectorization_mode="sync"))
    assert found[1]
    assert data_equivalence(found, expected, exact=True)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))])
@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_a_copy_in_mid_episode_goes_on_alike_and_apart(env_id, duplicate):
    envs = fpga_gym.make_vec(env_id, 9, autoreset_mode="SameStep")
    envs.reset()
    envs.configure(frame_skip=frame_skip_of(env_id), max_episode_steps=25)
    rollout(envs, 5)
    twin = duplicate(envs)
    expected = rollout(envs)
    envs.close()
    assert data_equivalence(rollout(twin), expected, exact=True)


def test_a_single_env_can_be_copied_before_and_after_its_first_reset():
    env = fpga_gym.make("CartPole-v1", seed=3)
    twin = copy.deepcopy(env)
    with pytest.raises(fpga_gym.Error, match="call reset first"):
        twin.step(0)
    assert data_equivalence(twin.reset(), env.reset(), exact=True)
    assert data_equivalence(pickle.loads(pickle.dumps(env)).step(1), env.step(1), exact=True)


def test_reset_options_apply_to_that_reset_and_its_lanes_alone():
    envs = fpga_gym.make_vec("CartPole-v1", 4, max_episode_steps=1)
    before, _ = envs.reset()
    options = {"low": 0.1, "high": 0.1, "reset_mask": np.array([True, False, True, False])}
    obs, _ = envs.reset(options=options)
    assert "reset_mask" in options  # RecordEpisodeStatistics reads it afterwards
    np.testing.assert_allclose(obs[::2], 0.1, atol=1e-7)
    np.testing.assert_array_equal(obs[1::2], before[1::2])
    assert abs(rollout(envs, 2)[-1][0]).max() <= 0.05


def test_configure_takes_effect_in_mid_episode():
    envs = fpga_gym.make_vec("CartPole-v1", 2)
    envs.reset()
    assert envs.step([0, 1])[1].tolist() == [1, 1]
    envs.configure(sutton_barto_reward=True, max_episode_steps=2)
    _, reward, _, truncated, _ = envs.step([0, 1])
    assert (reward.tolist(), truncated.tolist()) == ([0, 0], [True, True])


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_a_lane_is_drawn_as_its_single_env_is(env_id):
    envs = fpga_gym.make_vec(env_id, 2, render_mode="rgb_array", seed=[1, 2])
    env = fpga_gym.make(env_id, render_mode="rgb_array", seed=2)
    envs.reset(), env.reset()
    frames = envs.render()
    assert len(frames) == 2
    assert frames[1].std() > 0
    np.testing.assert_array_equal(frames[1], env.render())


def test_the_window_keeps_to_the_render_fps_in_the_metadata():
    with fpga_gym.make("CartPole-v1", render_mode="human") as env:
        env.reset()
        env._screen._clock = clock = mock.Mock()
        env.metadata["render_fps"] = 7
        env.step(0)
    clock.tick.assert_called_once_with(7)


def test_human_mode_shows_the_first_lane_in_a_window():
    import pygame

    with fpga_gym.make_vec("CartPole-v1", 2, render_mode="human", seed=1) as envs:
        env = fpga_gym.make("CartPole-v1", render_mode="rgb_array", seed=1)
        envs.reset(), env.reset()
        envs.step([1, 0]), env.step(1)
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        np.testing.assert_array_equal(shown, env.render())
    assert not pygame.display.get_init()


def test_under_gymnasium_make_a_step_after_the_end_repeats_it_with_a_warning():
    env = gymnasium.make("FPGA/FrozenLake-v1", is_slippery=False)
    env.reset()
    env.unwrapped.s = 14
    assert env.step(2)[:4] == (15, 1, True, False)
    with pytest.warns(UserWarning, match="the episode has ended"):
        assert env.step(0)[:4] == (15, 0, True, False)
    env.close()
    with pytest.raises(fpga_gym.Error, match="closed"):
        env.step(0)


def test_the_entry_point_may_be_called_without_gymnasium_make():
    spec = gymnasium.spec("FPGA/CartPole-v1")
    env = gymnasium.envs.registration.load_env_creator(spec.entry_point)(**spec.kwargs)
    assert env.snapshot().options["max_episode_steps"] == -1
