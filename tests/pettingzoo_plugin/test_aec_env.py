import copy
import pickle

import numpy as np
import pytest
from pettingzoo.classic import tictactoe_v3
from pettingzoo.test import api_test, seed_test
from support.board_games import PGX_IDS, other_side
from support.catalogue import IDS, RELAY, design_of
from support.tic_tac_toe import FOLDER, TicTacToe

import fpga_gym
import fpga_gym_pettingzoo
from fpga_gym_core import EnvCore, Struct, UInt, View

GAMES = [FOLDER, RELAY, *(env_id for env_id in IDS if design_of(env_id).turns)]
AGENTS = ["player_0", "player_1"]


def started(*moves, **keywords):
    env = fpga_gym_pettingzoo.env(FOLDER, **keywords)
    env.reset(seed=0)
    for move in moves:
        env.step(move)
    return env


def farewells(env):
    """Each agent's reward and flags, once the game is over."""
    last = {}
    for agent in env.agent_iter():
        last[agent] = env.last()[1:4]
        env.step(None)
    return last


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice, which its own board games waive
@pytest.mark.parametrize("env_id", GAMES, ids=lambda name: name.rpartition("/")[2])
def test_pettingzoos_own_tests(env_id):
    api_test(fpga_gym_pettingzoo.env(env_id), num_cycles=200)
    seed_test(lambda: fpga_gym_pettingzoo.env(env_id), num_cycles=20)


def test_games_go_as_in_pettingzoos_own_tic_tac_toe():
    ours, theirs, rng = started(), tictactoe_v3.env(), np.random.default_rng(0)
    for _ in range(40):
        ours.reset()
        theirs.reset()
        while not any(theirs.terminations.values()):
            (seen, *outcome, _), (expected, *wanted, _) = ours.last(), theirs.last()
            assert (ours.agents.index(ours.agent_selection), outcome) == (
                theirs.agents.index(theirs.agent_selection),
                wanted,
            )
            np.testing.assert_equal(seen, expected)
            move = rng.choice(np.flatnonzero(seen["action_mask"]))
            ours.step(move)
            theirs.step(move)
            for agent, twin in zip(AGENTS, theirs.possible_agents, strict=True):
                boards = ours.observe(agent), theirs.observe(twin)
                np.testing.assert_array_equal(*(board["observation"] for board in boards))
        ends = [[end for _, end in sorted(farewells(env).items())] for env in (ours, theirs)]
        assert ends[0] == ends[1]


def test_an_agent_that_waits_may_not_move():
    env = started(4, 0, 8)
    assert not env.observe("player_0")["action_mask"].any()
    env.last()[0]["action_mask"][:] = 0  # it is the caller's own
    assert env.last()[0]["action_mask"].sum() == 6


@pytest.mark.parametrize("env_id", PGX_IDS)
def test_each_agent_sees_the_present_position_from_its_own_side(env_id):
    makers, rng = (fpga_gym_pettingzoo.env, fpga_gym.make), np.random.default_rng(0)
    env, plain = (make(env_id, players=2, max_episode_steps=42) for make in makers)

    def compare(obs, info):
        seen = [env.observe(AGENTS[info["player"] ^ side])["observation"] for side in (0, 1)]
        np.testing.assert_array_equal(seen, [obs, other_side(obs)])

    env.reset()
    (obs, info), ends = plain.reset(), []
    while not any(ends):
        compare(obs, info)
        env.step(move := rng.choice(np.flatnonzero(info["action_mask"])))
        obs, _, *ends, info = plain.step(move)
    compare(obs, info)
    env.restore(env.snapshot())
    compare(obs, info)


def test_the_infos_of_an_agent_that_waits_are_the_present_ones(add_plugin):
    class Counting(View):
        def show(self, columns):
            return *columns, columns[0][..., 0].sum(axis=(1, 2))

    class Counted(TicTacToe):
        def view(self):
            parts = {name: getattr(self.design, name) for name in ("action", "obs", "players")}
            info = Struct(**self.design.info.members, marks=UInt(4))
            return Counting(**parts, info=info, turns=True)

    add_plugin(envs=[Counted])
    env = fpga_gym_pettingzoo.env("TicTacToe-v0")
    env.reset()
    for move in range(3):
        env.step(move)
    assert env.infos == {"player_0": {"marks": 2}, "player_1": {"marks": 1}}


@pytest.mark.parametrize(
    ("turned_to", "message"),
    [
        (EnvCore.turned_to, "Give Own a turned_to method"),
        (lambda *_: {}, "turned_to must make it player_1's turn"),
        (lambda *_: {"turn": 1}, "has no field state.turn"),
    ],
)
def test_a_game_that_cannot_show_a_waiting_agent_is_refused(add_plugin, turned_to, message):
    def look():
        env = fpga_gym_pettingzoo.env("TicTacToe-v0")
        env.reset()
        env.observe("player_1")

    add_plugin(envs=[type("Own", (TicTacToe,), {"turned_to": turned_to})])
    with pytest.raises(fpga_gym.Error, match=message):
        look()


def test_an_illegal_move_loses_and_a_time_limit_truncates():
    assert farewells(started(4, 4)) == {"player_0": (1, True, False), "player_1": (-1, True, False)}
    assert farewells(started(4, 0, max_episode_steps=2)) == dict.fromkeys(AGENTS, (0, False, True))


def test_an_agent_is_told_all_that_it_has_earned_since_its_last_move(add_plugin):
    class Wages(View):
        def show(self, columns):
            return columns

        def reward(self, reward):
            return reward + np.array([1, 10])

    class Paid(TicTacToe):
        def view(self):
            parts = ("action", "obs", "info", "players", "turns")
            return Wages(**{name: getattr(self.design, name) for name in parts})

    add_plugin(envs=[Paid])
    env = fpga_gym_pettingzoo.env("TicTacToe-v0")
    env.reset()
    assert [env.step(move) or env.last()[1] for move in range(4)] == [10, 2, 20, 2]


def test_snapshots_pickles_and_copies_go_on_alike():
    env = started(0, 3, 1, render_mode="ansi")
    saved, clones = env.snapshot(), [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    unstarted, seen = fpga_gym_pettingzoo.env(FOLDER).snapshot(), env.last()
    env.reset()
    env.restore(saved)
    for one in (env, *clones):
        np.testing.assert_equal(one.last(), seen)
        one.step(4)
        one.step(2)
        assert one.render() == "XXX\nOO.\n...\n"
        assert farewells(one) == {"player_0": (1, True, False), "player_1": (-1, True, False)}
    for idle in (env.snapshot(), unstarted):
        env.reset()
        env.restore(idle)
        assert env.agents == []


def test_it_draws():
    env = started(0, render_mode="rgb_array")
    assert env.render()[0, 0].tolist() == [200, 40, 40]


@pytest.mark.parametrize(
    ("action", "message"), [(9, "from 0 to 8"), ([1], r"shape \(\)"), (None, "real numbers")]
)
def test_a_bad_action_changes_nothing(action, message):
    env = started(4)
    before = env.last()
    with pytest.raises(fpga_gym.Error, match=message):
        env.step(action)
    np.testing.assert_equal(env.last(), before)


def test_calls_out_of_order():
    fresh, over = fpga_gym_pettingzoo.env(FOLDER), started(4, 4)
    for call in lambda: fresh.step(0), lambda: fresh.observe("player_0"), fresh.last:
        with pytest.raises(fpga_gym.Error, match="call reset first"):
            call()
    with pytest.raises(fpga_gym.Error, match="the game is over, so player_0's action must be None"):
        over.step(0)


def test_each_kind_of_game_is_sent_to_its_own_kind_of_env():
    with pytest.raises(fpga_gym.Error, match=r"take turns: use fpga_gym_pettingzoo\.env"):
        fpga_gym_pettingzoo.parallel_env(FOLDER)
    with pytest.raises(fpga_gym.Error, match=r"act at once: use fpga_gym_pettingzoo\.parallel_env"):
        fpga_gym_pettingzoo.env("MiniRTS-v0")
    with pytest.raises(fpga_gym.Error, match="TicTacToe-v0 has one player"):
        fpga_gym_pettingzoo.env(FOLDER, players=1)
    assert type(fpga_gym.make_vec(FOLDER, library="pettingzoo")) is type(started())
