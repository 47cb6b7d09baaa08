"""`train` and `eval` on a game that has a winner."""

import json

import numpy as np
import pytest
from scipy import stats

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_learners import Learner
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.inputs import inputs_of

SCRIPTED = {"earliest_start": 3000, "latest_start": 3000, "max_episode_steps": 3000}


def test_eval_counts_wins_and_losses_and_neither_for_a_game_that_ran_out(tmp_path, capsys):
    envs = fpga_gym.make_vec("MiniRTS-v0", 64, seed=0, opponent="hit_and_run", **SCRIPTED)
    envs.reset()
    steps = [envs.step(np.zeros(64, int)) for _ in range(60)]
    first_end = np.argmax([step[2] | step[3] for step in steps], axis=0)
    verdicts = [steps[end][1][lane] for lane, end in enumerate(first_end)]
    wins, losses = verdicts.count(1), verdicts.count(-1)
    assert 0 < wins < losses < 64 - wins

    learner = Learner("MiniRTS-v0", "actor-critic", options=SCRIPTED, eval_episodes=2)
    learner.train(1, threads=1)
    learner.save(tmp_path / "a.npz")
    assert Learner.load(tmp_path / "a.npz").curve == learner.curve
    command = ["eval", str(tmp_path / "a.npz"), "--episodes=64", "--set=opponent=hit_and_run"]
    assert main(command) == 0
    assert f"won {wins / 64:.1%} of 64 games" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    expected = {"wins": wins, "losses": losses, "win_rate": wins / 64}
    assert json.loads(capsys.readouterr().out).items() >= expected.items()


@pytest.mark.parametrize(("wins", "games"), [(0, 1), (3, 10), (1400, 2000), (50, 50)])
def test_the_interval_is_wilsons(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert Evaluation(0, games, 0, 0, wins, 0).win_interval() == pytest.approx(expected, abs=1e-12)


def test_an_env_without_a_winner_has_no_win_rate():
    result = Learner("CartPole-v1", "actor-critic").evaluate(2)
    assert result.wins is result.losses is None
    with pytest.raises(fpga_gym.Error, match="no winner"):
        result.win_interval()


def test_integers_reach_a_network_as_shares_of_their_bounds():
    space = fpga_gym.make("MiniRTS-v0").observation_space
    *_, centre, spread = inputs_of(space)
    assert ((space.high - centre) / spread == 1).all()
    assert ((space.low - centre) / spread == 0).all()
