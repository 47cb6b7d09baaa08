"""`restore` renews the fields that follow from edited ones, or refuses."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from support.states import set_state
from support.strategy_games import CARRY, FLAG, TOWERS, road_in_range

import fpga_gym
from fpga_gym_kit.sampling import legal_choice

GO = "Go9x9-v0"


def started(env_id, count=1, **keywords):
    envs = fpga_gym.make_vec(env_id, count, seed=0, **keywords)
    envs.reset()
    return envs


def play(envs, steps):
    """What each of some random legal moves gives. The seed is always the same."""
    rng, infos, results = np.random.default_rng(0), envs.restore(envs.snapshot())[1], []
    everything = np.ones((envs.num_envs, envs.single_action_space.n), bool)
    for _ in range(steps):
        actions = legal_choice(infos.get("action_mask", everything), rng.random(envs.num_envs))
        results.append(envs.step(actions))
        infos = results[-1][-1]
    return results


@pytest.mark.parametrize(
    "env_id", [GO, "Othello-v0", "ConnectFour-v0", "2048-v0", "Blackjack-v1", FLAG, TOWERS]
)
def test_a_state_that_play_has_reached_is_restored_as_it_is(env_id):
    envs = started(env_id, 200)
    for steps in (9, 20, 30):
        play(envs, steps)
        saved = envs.snapshot()
        envs.restore(saved)
        assert_equal(envs.snapshot().state, saved.state)


@pytest.mark.parametrize("moves", [30, 100])
def test_stones_that_are_set_by_hand_behave_as_those_that_were_played(moves):
    played, edited = (started(GO, 100, players=2) for _ in range(2))
    play(played, moves)
    play(edited, 60)
    saved, stale = played.snapshot(), edited.snapshot().state
    saved.state.update(names=stale["names"], atari=stale["atari"])
    edited.restore(saved)
    assert_equal(play(edited, 60), play(played, 60))


def test_a_stone_that_is_set_in_atari_is_captured():
    envs = started(GO, players=2)
    saved = envs.snapshot()
    saved.state["other"][0, 0, 0, 0] = saved.state["own"][0, 0, 0, 1] = True
    envs.restore(saved)
    white = envs.step([9])[0][0, :, :, 0]
    assert not white.any()


@pytest.mark.parametrize("env_id", ["ConnectFour-v0", "Othello-v0", GO, "2048-v0"])
def test_a_game_that_is_resumed_is_not_over(env_id):
    envs = started(env_id, 50)
    masks = play(envs, 5)[-1][-1]["action_mask"]
    set_state(envs, over=True)
    assert not envs.snapshot().state["over"].any()
    assert_array_equal(set_state(envs)[1]["action_mask"], masks)


def test_a_hand_that_is_no_longer_21_is_no_natural():
    envs = started("Blackjack-v1")
    hand = {"player.hard": 12, "player.has_ace": False, "is_natural": True}
    set_state(envs, **hand, shown_card=10, hidden_card=10)
    assert envs.step([0])[1] == -1


def test_a_tower_that_is_set_by_hand_reaches_the_road():
    envs = started(TOWERS, 100)
    saved = envs.snapshot()
    state, games = saved.state, np.arange(100)
    cells = legal_choice(state["sites"].reshape(100, -1), np.random.default_rng(0).random(100))
    y, x = state["towers.y"][:, 0], state["towers.x"][:, 0] = np.divmod(cells, 20)
    state["built"][:], state["sites"][games, y, x] = 1, False
    envs.restore(saved)
    expected = road_in_range(state["road"])[games, cells]
    assert_array_equal(envs.snapshot().state["towers.reach"][:, 0], expected)


@pytest.mark.parametrize(
    ("env_id", "edits", "message"),
    [
        (GO, {"own": True, "other": False}, "every chain of stones must have a liberty"),
        ("Othello-v0", {"own": True}, "own and other must not both have a piece on one point"),
        ("ConnectFour-v0", {"player": 1}, "player must be 0"),
        (TOWERS, {"south": False}, "road must lead through the maze"),
        (TOWERS, {"sites": True}, "sites must be the maze's walls that have no tower"),
        (FLAG, {"flag.holder": 0}, "flag.holder must be the side of the one athlete"),
        (
            FLAG,
            {"flag.holder": 0, "athletes.duty": [[CARRY, 0, 0, 0, 0], [0] * 5]},
            "the flag must be where its carrier is",
        ),
    ],
)
def test_fields_that_contradict_each_other_are_refused(env_id, edits, message):
    envs = started(env_id, 3)
    saved, before = envs.snapshot(), envs.snapshot().state
    saved.lanes["ended"][0] = True
    for name, value in edits.items():
        saved.state[name][2] = value
    with pytest.raises(fpga_gym.Error, match=f"in lane 2, {message}"):
        envs.restore(saved)
    assert_equal(envs.snapshot().state, before)
