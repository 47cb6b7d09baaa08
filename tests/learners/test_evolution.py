"""Evolution strategies, which need no PyTorch."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_learners.evolution import utilities

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "matplotlib"]))
from fpga_gym.cli import main
sys.exit(
    main(["solve", "CartPole-v1", "--seed=0", "-o", "a.npz"])
    or main(["eval", "a.npz"])
    or main(["record", "--checkpoint", "a.npz", "--html", "--max-frames=501"])
)
"""


def test_it_solves_evaluates_and_records_with_no_extra(tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "goal reached: a mean return of 475" in result.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"a.npz", "CartPole-v1.html"}


def test_what_it_learns_holds_in_gymnasiums_own_env():
    learner = Learner("MountainCarContinuous-v0", "es", seed=0)
    learner.train(10**7, measure=lambda result: result.mean > 90)
    env, total, over = gymnasium.make("MountainCarContinuous-v0"), 0, False
    obs, _ = env.reset(seed=0)
    while not over:
        obs, reward, terminated, truncated, _ = env.step(learner.act(obs[None])[0])
        total, over = total + reward, terminated or truncated
    assert total > 85


def test_utilities_follow_rank_and_ties_share():
    merits = utilities(returns := np.array([[5.0], [-1e9], [7], [5], [1e9], [0]]))
    assert merits.sum() == pytest.approx(0)
    assert merits[4] > merits[2] > merits[0] == merits[3] > merits[5] == merits[1]
    with_a_flat_episode = np.hstack([np.zeros((6, 1)), returns])
    np.testing.assert_allclose(utilities(with_a_flat_episode), merits / 2, atol=1e-15)


def test_a_new_attempt_does_not_lose_the_last_ones_network():
    learner = Learner("Acrobot-v1", "es", seed=0, attempt_steps=4_000_000, eval_episodes=50)
    learner.train(3_500_000)
    learner.train(4_000_000)
    assert not learner._algorithm._mean.any()
    assert learner.curve[-1].mean > -200


def test_the_simulated_card_learns_what_the_cpu_does():
    small = {"pairs": 2, "member_episodes": 2, "eval_episodes": 2, "seed": 0, "depth": 0}
    learners = [Learner("CartPole-v1", "es", runs_on=on, **small) for on in ("cpu", "sim")]
    for learner in learners:
        learner.train(200)
    np.testing.assert_equal(*(learner.network.layers for learner in learners))
    assert learners[0].network.layers[0][0].any()


def test_it_keeps_to_masks_and_counts_wins():
    learner = Learner("ConnectFour-v0", "es", seed=0, depth=0, pairs=32, eval_episodes=200)
    learner.train(40_000)
    assert learner.curve[-1].wins > 140
    obs, _ = fpga_gym.make_vec("ConnectFour-v0", 7).reset(seed=0)
    only = np.eye(7, dtype=bool)
    assert learner.act(obs, only).tolist() == [*range(7)]
    assert (np.isfinite(learner.scores(obs, only)) == only).all()
