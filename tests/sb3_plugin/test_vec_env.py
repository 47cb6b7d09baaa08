"""The VecEnv against SB3's own DummyVecEnv of the Gymnasium plugin's envs, call for call."""

import copy
import pickle

import numpy as np
import pygame
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import TaxiEnv
from gymnasium.wrappers import TransformObservation
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecFrameStack, VecNormalize
from support.catalogue import DESIGN_IDS, IDS, solo
from support.libraries import Duel, NamedBlackjack, error_without

import fpga_gym

LANES = 6
HANDS = spaces.MultiDiscrete([32, 11, 2])


def make(env_id="CartPole-v1", **keywords):
    return fpga_gym.make_vec(env_id, LANES, library="sb3", **keywords)


def make_pair(env_id, **keywords):
    """Ours and a DummyVecEnv, both with seeds for their next reset."""

    def single():
        env = fpga_gym.make(env_id, **keywords)
        if env_id == "Blackjack-v1":
            env = TransformObservation(env, np.array, HANDS)
        return Monitor(env)

    ours, dummy = make(env_id, **keywords), DummyVecEnv([single] * LANES)
    dummy._seeds = ours.seed(3)
    return ours, dummy


def plain(value):
    """Comparable with ==, dtypes included. An episode's wall time is left out."""
    if isinstance(value, dict):
        return {key: key == "t" or plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.tolist()
    return value


def play_both(ours, dummy, steps=60):
    """Compares only at the end, so whatever a later step overwrote differs. Returns the infos."""
    ours.action_space.seed(0)
    found, expected = [ours.reset()], [dummy.reset()]
    for _ in range(steps):
        actions = np.array([ours.action_space.sample() for _ in range(LANES)])
        found.append(ours.step(actions))
        expected.append(copy.deepcopy(dummy.step(actions)))
        assert plain(ours.unwrapped.reset_infos) == plain(dummy.unwrapped.reset_infos)
    assert plain(found) == plain(expected)
    return [info for *_, infos in found[1:] for info in infos]


@pytest.mark.parametrize("env_id", solo(IDS))
def test_equals_a_dummy_vec_env_of_monitors(env_id):
    ours, dummy = make_pair(env_id, max_episode_steps=15)
    assert isinstance(ours, VecEnv)
    assert ours.observation_space == dummy.observation_space
    assert ours.action_space == dummy.action_space
    assert sum("episode" in info for info in play_both(ours, dummy)) >= 4 * LANES


def test_an_episode_that_terminates_at_the_limit_is_not_truncated():
    infos = play_both(*make_pair("CartPole-v1", max_episode_steps=15), steps=200)
    at_limit = [info for info in infos if info.get("episode", {}).get("l") == 15]
    assert {info["TimeLimit.truncated"] for info in at_limit} == {False, True}


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1"])
def test_under_frame_stack_and_normalize(env_id):
    pair = make_pair(env_id, max_episode_steps=15, frame_skip=2)
    play_both(*(VecNormalize(VecFrameStack(envs, 3)) for envs in pair))


def test_dict_observations(add_plugin):
    add_plugin(envs=[NamedBlackjack])
    infos = play_both(*make_pair("NamedBlackjack-v0"))
    assert any("total" in info.get("terminal_observation", ()) for info in infos)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Taxi-v3"])
def test_no_two_infos_are_one_dict(env_id):
    envs = make(env_id)
    envs.reset()
    infos = [info for _ in range(3) for info in envs.step(np.zeros(LANES, int))[3]]
    assert len({id(info) for info in infos + envs.reset_infos}) == 4 * LANES


def test_seeds_and_options_apply_to_the_next_reset_alone():
    envs = make()
    assert envs.seed(5) == fpga_gym.lane_seeds(5, LANES)
    options = {"low": 0.1, "high": 0.2}
    envs.set_options([options] * LANES)
    reference = fpga_gym.make_vec("CartPole-v1", LANES)
    assert np.array_equal(envs.reset(), reference.reset(seed=5, options=options)[0])
    assert np.array_equal(envs.reset(), reference.reset()[0])
    drawn = envs.seed()
    assert drawn != envs.seed()
    envs.seed(drawn[0])
    assert np.array_equal(envs.reset(), reference.reset(seed=drawn)[0])


def test_attributes_are_the_options():
    envs = make("Pendulum-v1", g=3.0)
    assert envs.get_attr("g") == [3.0] * LANES
    assert envs.get_attr("max_episode_steps", np.int64(-1)) == [200]
    assert envs.env_method("get_wrapper_attr", "render_mode", indices=[0, 2]) == ["rgb_array"] * 2
    assert not envs.has_attr("action_masks")
    envs.set_attr("g", 20.0, range(LANES))
    envs.env_method("configure", max_episode_steps=5)
    envs.seed(3)
    play_both(envs, make_pair("Pendulum-v1", g=20.0, max_episode_steps=5)[1])


@pytest.mark.parametrize(
    "assign",
    [setattr, lambda e, *a: e.set_attr(*a), lambda e, *a: e.env_method("set_wrapper_attr", *a)],
)
def test_an_assigned_option_takes_effect(assign):
    ours, dummy = make("Pendulum-v1"), make_pair("Pendulum-v1", g=3.0)[1]
    assign(ours, "g", 3.0)
    assign(ours, "render_mode", None)
    ours.seed(3)
    play_both(ours, dummy, steps=2)
    assert (ours.g, ours.get_attr("render_mode", 0)) == (3.0, [None])


@pytest.mark.parametrize(
    ("env_id", "name", "value"), [("CartPole-v1", "state", [1, 0, 0.125, 0]), ("Taxi-v4", "s", 328)]
)
def test_an_assigned_state_takes_effect(env_id, name, value):
    ours, dummy = make_pair(env_id)
    zeros = np.zeros(LANES, int)
    for envs in (ours, dummy):
        envs.reset()
        envs.env_method("set_wrapper_attr", name, value, indices=[1, 4])
    assert np.array_equal(ours.get_attr(name, [4, 1]), [value] * 2)
    assert plain(ours.step(zeros)) == plain(dummy.step(zeros))
    assert plain(ours.get_attr(name)) == plain(dummy.get_attr(name))
    setattr(ours, name, [value] * LANES)
    dummy.env_method("set_wrapper_attr", name, value)
    assert plain(ours.step(zeros)) == plain(dummy.step(zeros))


def test_text_and_the_envs_own_functions():
    ours, dummy = make_pair("Taxi-v4", render_mode="ansi")
    play_both(ours, dummy, steps=2)
    for call in (["render"], ["encode", 3, 1, 2, 0]):
        assert ours.env_method(*call, indices=[2, 0]) == dummy.env_method(*call, indices=[2, 0])


REFUSED = {
    r"options\[5\] \(lane 5\)": lambda e: e.set_options([{}] * 5 + [{"x_init": 1}]),
    "one dict for each of 6": lambda e: e.set_options([{}]),
    "Did you mean 'x_init'": lambda e: e.set_options({"xinit": 1}),
    "render_mode cannot be set for 2 of 6": lambda e: e.set_attr("render_mode", None, [0, 1]),
    "in lane 1, g must be a number": lambda e: e.set_attr("g", 301, [1, 2]),
    "g must be a number": lambda e: e.set_attr("g", "low"),
    "no attribute 'gravity'": lambda e: e.set_attr("gravity", 1.0),
    "max_torque cannot be changed": lambda e: setattr(e, "max_torque", 9.0),
    "state must have a row for each of 6": lambda e: setattr(e, "state", [0.0, 0.0]),
    "state must have shape": lambda e: e.set_attr("state", [0.0], 1),
    "state cannot take that value": lambda e: e.set_attr("state", [0.0, np.nan], 1),
    "no attribute 'mass'": lambda e: e.get_attr("mass"),
    "no method 'jump'": lambda e: e.env_method("jump"),
    "indices must be an integer from -6 to 5": lambda e: e.get_attr("g", [6]),
    "seed must be an integer": lambda e: e.seed(-1),
    r"\(lane 0\) must be a number": lambda e: e.step(np.full((LANES, 1), np.nan)),
    "call step_async": lambda e: e.step_wait(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refused_call_changes_nothing(message):
    ours, dummy = make_pair("Pendulum-v1")
    assert np.array_equal(ours.reset(), dummy.reset())
    with pytest.raises(fpga_gym.Error, match=message):
        REFUSED[message](ours)
    play_both(ours, dummy, steps=2)


def test_resetting_some_envs():
    ours, dummy = make_pair("Taxi-v3", max_episode_steps=5)
    play_both(ours, dummy, steps=3)
    for envs in (ours, dummy):
        envs.results = [envs.env_method("reset", seed=9, indices=[4, 1])]
        envs.results += [envs.step(np.zeros(LANES, int)) for _ in range(6)]
    assert plain(ours.results) == plain(dummy.results)


def test_action_masks_follow_the_observations():
    envs = make("Taxi-v3", max_episode_steps=2)
    taxi = TaxiEnv()
    envs.reset()
    for action in range(4):
        states = envs.step(np.full(LANES, action))[0]
        expected = [taxi.action_mask(state).astype(bool) for state in states]
        assert plain(envs.env_method("action_masks")) == plain(expected)
        assert plain(envs.get_attr("action_masks", 2)[0]()) == plain(expected[2])


@pytest.mark.parametrize("env_id", solo(DESIGN_IDS))
def test_images(env_id):
    ours, dummy = make_pair(env_id, render_mode="rgb_array")
    play_both(ours, dummy, steps=1)
    assert np.array_equal(ours.render(), dummy.render())


def test_images_need_a_render_mode():
    with pytest.warns(UserWarning, match="rgb_array"):
        assert make(render_mode=None).get_images() == [None] * LANES


def test_human_mode_opens_a_window():
    envs = make(render_mode="human")
    envs.reset()
    assert envs.render() is None
    assert pygame.display.get_surface().get_size() == (600, 400)
    envs.close()
    assert not pygame.display.get_init()


def test_restore_and_pickle_resume_the_episodes():
    envs = make("Blackjack-v1")
    assert envs.restore(envs.snapshot()) is None
    first, saved, twin = envs.reset(), envs.snapshot(), pickle.loads(pickle.dumps(envs))

    def play(envs):
        return plain([envs.step(np.ones(LANES, int)) for _ in range(9)])

    expected = play(envs)
    assert np.array_equal(envs.restore(saved), first)
    assert play(envs) == play(twin) == expected
    assert envs.runs_on == "cpu"


def test_two_players_are_refused(add_plugin):
    add_plugin(envs=[Duel])
    with pytest.raises(fpga_gym.Error, match="Duel-v0 has 2 players"):
        make("Duel-v0")


def test_a_missing_extra_gives_the_install_command():
    assert 'pip install ".[sb3]"' in error_without("stable_baselines3", "sb3")


def test_a_numeric_option_can_be_set_for_some_envs():
    envs = fpga_gym.make_vec("CartPole-v1", 4, library="sb3")
    envs.set_attr("length", 1.0, indices=[-1, 1])
    envs.env_method("configure", length=fpga_gym.per_lane([2, 3]), indices=[2, 1])
    envs.env_method("set_wrapper_attr", "masspole", 0.2, indices=0)
    assert envs.get_attr("length") == [0.5, 3, 2, 1]
    assert envs.get_attr("total_mass", [1, 0]) == [1.1, 1.2]
