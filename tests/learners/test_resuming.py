"""A seeded run that is stopped and resumed, against one that is not."""

import signal

import numpy as np
import pytest

import fpga_gym
from fpga_gym_learners import Learner, checkpoint
from fpga_gym_learners.on_policy.ppo import Ppo

ROLLOUTS = {"envs": 8, "rollout_steps": 8, "width": 8, "channels": 0, "minibatch": 32}
RIVALS = {"options": {"players": 2}}
RUNS = [
    ("CartPole-v1", "es", {"pairs": 2, "member_episodes": 1, "attempt_steps": 300}),
    ("Taxi-v4", "q-table", {"envs": 8, "rollout_steps": 8}),
    ("Pendulum-v1", "ppo", ROLLOUTS | {"standardise": 1}),
    ("Breakout-v1", "ppo", ROLLOUTS | {"anchor": 0, "recurrent": 1}),
    ("Hanabi-v0", "ppo", ROLLOUTS | {"central_critic": 1, "recurrent": 1}),
    ("ConnectFour-v0", "ppo", ROLLOUTS | RIVALS | {"version_interval": 100}),
    ("ConnectFour-v0", "alphazero", ROLLOUTS | RIVALS | {"simulations": 3, "play_simulations": 2}),
]


def new(env_id, algo, settings):
    return Learner(
        env_id, algo, seed=0, eval_episodes=2, eval_interval=100, eval_ticks=50, **settings
    )


def ending(learner, path, steps=640, **keywords):
    learner.train(steps, threads=1, **keywords)
    learner.save(path)
    return checkpoint.load(path)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run[0]}-{run[1]}")
def test_from_a_checkpoint_that_was_saved_on_the_way(run, tmp_path):
    learner = new(*run)

    def measure(_):
        if len(learner.curve) == 2:
            learner.save(tmp_path / "middle")

    expected = ending(learner, tmp_path / "end", measure=measure)
    resumed = Learner.load(tmp_path / "middle")
    assert 0 < resumed.steps < expected.state.steps
    np.testing.assert_equal(ending(resumed, tmp_path / "end"), expected)


@pytest.mark.parametrize("round_", [3, 4])  # an evaluation is due after the fourth
def test_after_ctrl_c_in_the_middle_of_a_round(round_, tmp_path, monkeypatch):
    expected, learner, loss = ending(new(*RUNS[2]), tmp_path / "a"), new(*RUNS[2]), Ppo._loss

    def interrupted(self, *arguments):
        if self.steps == 64 * (round_ - 1):
            monkeypatch.undo()
            signal.raise_signal(signal.SIGINT)
        return loss(self, *arguments)

    monkeypatch.setattr(Ppo, "_loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        learner.train(640, threads=1)
    learner.save(tmp_path / "b")
    assert learner.steps == 64 * round_
    np.testing.assert_equal(ending(Learner.load(tmp_path / "b"), tmp_path / "b"), expected)


@pytest.mark.parametrize("changes", [{"envs": 3}, {"options": {"g": 1.0}}, {"seed": 1}])
def test_other_envs_begin_new_episodes(changes, tmp_path):
    ending(new(*RUNS[2]), tmp_path / "a", steps=64)
    learner = Learner.load(tmp_path / "a", **changes)
    saved = ending(learner, tmp_path / "b", steps=65).state.arrays["play.envs"]
    envs = fpga_gym.Snapshot.from_bytes(saved.tobytes())
    assert (envs.lanes["elapsed"] == 8).all()
    assert envs.options["g"] == learner.options["g"]
