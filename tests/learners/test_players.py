"""An evaluation's seats, against the same games played move by move."""

import numpy as np
import pytest

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_learners.task import task_for

LANES = 15


def leftmost(masks):
    return np.argmax(masks, axis=-1)


def rightmost(masks):
    return masks.shape[-1] - 1 - leftmost(masks[..., ::-1])


def maker(choose):
    return lambda *_: lambda sight: choose(sight.masks)


def by_hand(env_id, lane, choices, **options):
    """Each player's return, and the number of moves."""
    env, returns, moves = fpga_gym.make(env_id, **options), 0, 0
    (_, info), is_over = env.reset(seed=fpga_gym.lane_seeds(0, LANES)[lane]), False
    while not is_over:
        _, reward, *ends, info = env.step(choices[info["player"]](info["action_mask"]))
        returns, moves, is_over = returns + reward, moves + 1, any(ends)
    return returns, moves


def played(env_id, ours, theirs, **options):
    return task_for(env_id, options, None).play(LANES, ours, theirs, 1000, seed=0)


@pytest.mark.parametrize("env_id", ["ConnectFour-v0", "Othello-v0"])
def test_each_lane_gets_its_own_seats_result(env_id):
    found = played(env_id, maker(leftmost), maker(rightmost), players=2)
    for lane in range(LANES):
        choices = {lane % 2: leftmost, 1 - lane % 2: rightmost}
        returns, moves = by_hand(env_id, lane, choices, players=2)
        assert found.returns[lane] == found.verdicts[lane] == returns[lane % 2]
        assert found.lengths[lane] == moves
    assert len(set(found.returns)) > 1


def test_a_team_is_all_ours():
    found = played("Hanabi-v0", maker(leftmost), None, players=3)
    expected = [by_hand("Hanabi-v0", lane, [leftmost] * 3, players=3) for lane in range(LANES)]
    assert found.lengths.tolist() == [moves for _, moves in expected]


def test_players_who_act_at_once_each_see_their_own_side():
    seen = {0: [], 1: []}

    def doing(action):
        return lambda *_: lambda sight: seen[action].append(sight.obs) or action

    task = task_for("CaptureTheFlag-v0", {"players": 2, "max_episode_steps": 400}, None)
    task.play(1, doing(1), doing(0), 1000, seed=0)
    envs = fpga_gym.make_vec("CaptureTheFlag-v0", 1, players=2, seed=0)
    obs, _ = envs.reset()
    for ours, theirs in zip(seen[1], seen[0], strict=True):
        np.testing.assert_array_equal(obs, np.stack([ours, theirs], axis=1))
        obs = envs.step([[1, 0]])[0]
    assert len(seen[0]) > 3


def test_a_search_is_a_harder_opponent_than_random_play():
    def wins(**settings):
        keywords = {"options": {"players": 2}, "seed": 0, "play_simulations": 30, "width": 8}
        return Learner("ConnectFour-v0", "alphazero", **keywords, **settings).evaluate(40, seed=0)

    assert wins(eval_opponent=0).score > 0.7 > 0.3 > wins(eval_opponent=500).score


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (("ConnectFour-v0", 1), ("ConnectFour-v0", 2), "no seat for a rival"),
        (("ConnectFour-v0", 2), ("Othello-v0", 2), "its rival .'Othello-v0'"),
    ],
)
def test_a_rival_must_fit(ours, theirs, message):
    one, other = (Learner(it, "ppo", options={"players": n}) for it, n in (ours, theirs))
    with pytest.raises(fpga_gym.Error, match=message):
        one.evaluate(against=other)
