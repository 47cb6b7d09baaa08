import copy
import dataclasses
import pickle

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec
from support.high_card import PATH, HighCard
from support.libraries import error_without

import fpga_gym
from fpga_gym_core import Struct, UInt, Variant, View
from fpga_gym_kit import players
from fpga_gym_pettingzoo import parallel_env

GAMES = [
    (PATH, {}),
    ("MiniRTS-v0", {}),
    ("MiniRTS-v0", {"obs_type": "planes", "max_episode_steps": 500}),
    ("Overcooked-v0", {"layout": "asymm_advantages", "max_episode_steps": 50}),
]
AGENTS = ["player_0", "player_1"]
MOVE = {"player_0": 0, "player_1": 4}


@pytest.fixture
def env():
    env = parallel_env(PATH, seed=1, render_mode="rgb_array")
    env.reset()
    return env


@pytest.mark.filterwarnings("error", "ignore:.*ignores the reset option 'options'")
@pytest.mark.parametrize(("env_id", "keywords"), GAMES)
def test_pettingzoos_own_tests(env_id, keywords):
    parallel_api_test(parallel_env(env_id, **keywords))
    parallel_seed_test(lambda: parallel_env(env_id, **keywords))


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice on spaces
def test_it_converts_to_turns():
    api_test(parallel_to_aec(parallel_env(PATH)), num_cycles=10)


@pytest.mark.parametrize(("env_id", "keywords"), GAMES)
def test_each_agent_gets_its_row_of_the_plain_env(env_id, keywords):
    env = fpga_gym.make_vec(env_id, library="pettingzoo", **keywords)
    plain = fpga_gym.make(env_id, **env.snapshot().options)
    plain.action_space.seed(0)

    def check(observations, infos, observation, info):
        for player, agent in enumerate(AGENTS):
            assert observations[agent] in env.observation_space(agent)
            np.testing.assert_equal(observations[agent], observation[player])
            np.testing.assert_equal(infos[agent], {k: v[player] for k, v in info.items()})

    for seed in (7, None):
        check(*env.reset(seed=seed), *plain.reset(seed=seed))
        while env.agents:
            action = plain.action_space.sample()
            ours = env.step({"player_1": action[1], "player_0": action[0]})
            observation, reward, terminated, truncated, info = plain.step(action)
            check(ours[0], ours[4], observation, info)
            assert ours[1] == dict(zip(AGENTS, reward, strict=True))
            assert ours[2:4] == (
                dict.fromkeys(AGENTS, terminated),
                dict.fromkeys(AGENTS, truncated),
            )
            assert env.agents == ([] if terminated or truncated else AGENTS)


@pytest.mark.parametrize(
    ("whole", "second"),
    [
        (spaces.MultiDiscrete([3, 4], start=[0, 1]), spaces.Discrete(4, start=1)),
        (spaces.MultiDiscrete([[2, 3], [4, 5]]), spaces.MultiDiscrete([4, 5])),
        (spaces.Box(0, np.float32([1, 2])), spaces.Box(0, 2, ())),
        (spaces.Box(0, 1, (2, 3), bool), spaces.Box(0, 1, (3,), bool)),
        (spaces.MultiBinary(2), spaces.Discrete(2)),
        (spaces.MultiBinary([2, 5]), spaces.MultiBinary([5])),
        (spaces.Tuple([spaces.MultiBinary(2)]), spaces.Tuple([spaces.Discrete(2)])),
        (spaces.Dict(a=spaces.MultiBinary(2)), spaces.Dict(a=spaces.Discrete(2))),
    ],
)
def test_a_players_share_of_a_space(whole, second):
    assert players.share(whole, 1) == second


def test_snapshots_pickles_and_copies_go_on_alike(env):
    unstarted = parallel_env(PATH).snapshot()
    env.configure(stake=5)
    observations, *_, infos = env.step(MOVE)
    saved, clones = env.snapshot(), [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    ending = [env.step(MOVE), env.step(MOVE), env.render()]
    assert ending[0][1] == {"player_0": -20, "player_1": 20}
    ended = env.snapshot()

    np.testing.assert_equal(env.restore(saved), (observations, infos))
    for other in (env, *clones):
        assert (other.agents, other.runs_on) == (AGENTS, "cpu")
        np.testing.assert_equal([other.step(MOVE), other.step(MOVE), other.render()], ending)
    for idle in (ended, unstarted):
        env.reset()
        env.restore(idle)
        assert env.agents == []


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 1], "must be a dict by agent"),
        ({"player_0": 0}, "has none for player_1"),
        (MOVE | {"player_2": 0}, "no agent 'player_2'. Known: player_0, player_1"),
        (MOVE | {"player_1": [1]}, r"actions\['player_1'\] must have shape \(\)"),
        (MOVE | {"player_1": None}, r"actions\['player_1'\] must hold real numbers"),
        (MOVE | {"player_1": 0}, r"actions\[0, 1\].*must be an integer from \[0, 1\]"),
    ],
)
def test_bad_actions_change_nothing(env, actions, message):
    with pytest.raises(fpga_gym.Error, match=message):
        env.step(actions)
    assert (env.agents, env.snapshot().state["round"]) == (AGENTS, 0)


def test_a_finished_game_answers_no_actions_with_no_results():
    env = parallel_env(PATH, max_episode_steps=1)
    with pytest.raises(RuntimeError, match="call reset first"):
        env.step({})
    env.reset()
    env.step(MOVE)
    assert env.step({}) == ({}, {}, {}, {}, {})


def test_steps_need_an_episode():
    env = parallel_env(PATH, max_episode_steps=1)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="call reset first"):
            env.step(MOVE)
        env.reset()
        env.step(MOVE)


def test_reset_options_reach_the_env_and_unknown_ones_warn(add_plugin):
    class Raised(HighCard):
        def option_values(self, stake=1):
            return {"stake": stake}

    add_plugin(envs=[Raised])
    env = parallel_env("HighCard-v0")
    with pytest.warns(UserWarning, match="option 'steak'. Did you mean 'stake'"):
        env.reset(options={"steak": 1})
    with pytest.raises(ValueError, match="stake must be an integer from 0 to 255"):
        env.reset(options={"stake": -1})


def test_an_observation_without_the_axis_is_refused(add_plugin):
    class Pooled(View):
        def show(self, columns):
            return (columns[0].reshape(-1, 6),)

    @dataclasses.dataclass(frozen=True)
    class Open(HighCard):
        variants = (Variant("Open-v0"),)

        def view(self):
            obs = Struct(board=UInt(8, "u1")[6])
            return Pooled(action=self.design.action, obs=obs, players=2)

        def observation_space(self):
            return spaces.Dict(board=spaces.Box(0, 99, (6,), np.uint8))

    add_plugin(envs=[Open])
    with pytest.raises(
        ValueError, match=r"axis of 2 players .* Open-v0's obs.board has shape \(6,"
    ):
        parallel_env("Open-v0")


def test_one_player_and_several_lanes_are_refused():
    with pytest.raises(fpga_gym.Error, match="CartPole-v1 has one player"):
        parallel_env("CartPole-v1")
    with pytest.raises(fpga_gym.Error, match="MiniRTS-v0 has one player"):
        parallel_env("MiniRTS-v0", players=1)
    with pytest.raises(fpga_gym.Error, match="num_envs must be 1, not 2"):
        fpga_gym.make_vec(PATH, 2, library="pettingzoo")


def test_without_pettingzoo_the_rest_imports_and_the_extra_is_named():
    assert '".[pettingzoo]"' in error_without("pettingzoo", "pettingzoo")


def test_an_assignment_to_an_option_takes_effect():
    env = fpga_gym.make_vec("MiniRTS-v0", library="pettingzoo")
    env.reset(seed=0)
    env.max_episode_steps = 1
    assert all(env.step(dict.fromkeys(env.agents, 0))[3].values())
