"""The learner's seat at a game of several players, against the same game played move by move."""

import numpy as np
import pytest

import fpga_gym
from fpga_gym_learners.evaluation import play
from fpga_gym_learners.task import task_for

LANES = 16


def leftmost(masks):
    return np.argmax(masks, axis=-1)


def rightmost(masks):
    return masks.shape[-1] - 1 - leftmost(masks[..., ::-1])


def by_hand(env_id, lane, **options):
    """The learner's return, the last observation, and whether that is the learner's."""
    env, seat = fpga_gym.make(env_id, players=2, **options), lane % 2
    obs, info = env.reset(seed=fpga_gym.lane_seeds(0, LANES)[lane])
    while True:
        choose = leftmost if info["player"] == seat else rightmost
        obs, reward, terminated, truncated, info = env.step(choose(info["action_mask"]))
        if terminated or truncated:
            return reward[seat], obs, info["player"] == seat


def table_of(env_id, **options):
    task = task_for(env_id, {"players": 2, **options}, None)
    return task.table(LANES, lambda sight: rightmost(sight.masks), 1000, seed=0)


@pytest.mark.parametrize("env_id", ["ConnectFour-v0", "Othello-v0"])
def test_each_lane_gets_its_own_seats_result(env_id):
    returns, verdicts, _ = play(table_of(env_id), lambda sight: leftmost(sight.masks))
    assert returns.tolist() == verdicts.tolist() == [by_hand(env_id, n)[0] for n in range(LANES)]
    assert len(set(returns)) > 1


def test_a_game_cut_on_the_opponents_turn_counts_against_the_learner():
    table, found = table_of("ConnectFour-v0", max_episode_steps=3), {}
    table.start()
    for _ in range(2):
        for cut in table.step(leftmost(table.see().masks)).cuts:
            for lane, obs, sign in zip(*cut, strict=True):
                found.setdefault(lane, (obs, sign))
    assert {sign for _, sign in found.values()} == {-1, 1}
    for lane in range(LANES):
        _, obs, is_ours = by_hand("ConnectFour-v0", lane, max_episode_steps=3)
        np.testing.assert_equal(found[lane], (obs, 1 if is_ours else -1))


def test_players_who_act_at_once_sit_in_turn():
    task = task_for("CaptureTheFlag-v0", {"players": 2}, None)
    table = task.table(2, lambda sight: np.zeros(sight.games, int), 1000, seed=0)
    envs = fpga_gym.make_vec("CaptureTheFlag-v0", 2, players=2, seed=0)
    table.start(), envs.reset()
    for _ in range(9):
        outcome, (obs, rewards, *_) = table.step(np.ones(2, int)), envs.step(np.eye(2, dtype=int))
        np.testing.assert_array_equal(table.see().obs, obs[[0, 1], [0, 1]])
        np.testing.assert_array_equal(outcome.reward, rewards.diagonal())
