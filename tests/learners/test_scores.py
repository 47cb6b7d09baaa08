"""An evaluation scores whole episodes by the game's own score, or says how many it cut."""

import json

import numpy as np
import pytest

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_learners import Learner


def always(action, env_id, **keywords):
    learner = Learner(env_id, "one-step-q", seed=0, **keywords)
    learner.network.last.bias.data[action] = 1e6
    return learner


def test_freeway_is_played_to_its_end_whatever_the_checkpoint_says(tmp_path, capsys):
    envs = fpga_gym.make_vec("MinAtar/Freeway-v1", 2, seed=0)
    envs.reset()
    steps = [envs.step([1, 1]) for _ in range(2501)]
    assert steps[-1][2].all()
    expected = sum(step[1] for step in steps).mean()
    assert expected > 0

    result = always(1, "MinAtar/Freeway-v1").evaluate(2, seed=0)
    assert (result.mean, result.cut) == (expected, 0)
    always(1, "MinAtar/Freeway-v1", eval_ticks=1000).save(tmp_path / "a")
    assert main(["eval", str(tmp_path / "a"), "--episodes=2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"mean": expected, "cut": 0}.items()


@pytest.mark.parametrize("algo", ["es", "one-step-q"])
def test_episodes_that_never_end_are_counted_as_cut(algo, tmp_path, capsys):
    env_id = "CliffWalking-v1"
    upwards = Learner(env_id, "es") if algo == "es" else always(0, env_id)
    upwards.save(tmp_path / "a")
    command = ["eval", str(tmp_path / "a"), "--episodes=3", "--eval-ticks=20"]
    assert main(command) == 0
    assert "3 of 3 episodes had not ended after 20 ticks" in capsys.readouterr().out
    for flag, cut in ("frame_skip=1", 3), ("frame_skip=3", 3), ("max_episode_steps=20", 0):
        assert main([*command, "--json", "--set", flag]) == 0
        assert json.loads(capsys.readouterr().out).items() >= {"mean": -20, "cut": cut}.items()


def test_an_atari_game_is_scored_unclipped_over_all_of_its_lives():
    options = {"img_height": 8, "img_width": 8, "max_episode_steps": 1600}
    env_id, rewards, lives = "ALE/Asterix-v5", [], set()
    with fpga_gym.make_pool(env_id, 1, 1, seed=0, reward_clipping=False, **options) as pool:
        last = pool.recv()
        while not (last.terminated | last.truncated):
            pool.send([0], [0])
            last = pool.recv()
            rewards.append(last.reward[0])
            lives.add(last.final_info["lives"][0])
    assert max(rewards) > 1
    assert len(lives) > 1
    learner = always(0, env_id, options=options | {"episodic_life": True})
    assert learner.evaluate(1, seed=0).mean == sum(rewards)
    assert learner.options == options | {"episodic_life": True}


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("ppo", {"envs": 8, "rollout_steps": 8, "width": 4}),
        ("n-step-q", {"workers": 1, "envs_per_worker": 64}),
    ],
)
def test_evaluations_keep_to_their_grid(algo, settings):
    learner = Learner("CartPole-v1", algo, seed=0, eval_interval=100, eval_episodes=1, **settings)
    learner.train(500, threads=1)
    np.testing.assert_array_equal(
        [one.steps for one in learner.curve[:5]], [128, 256, 320, 448, 512]
    )
