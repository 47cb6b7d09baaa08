import os
import signal
import threading
import time

import numpy as np
import pytest
import torch
from torch import nn

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_learners.asynchronous.workers import WORKERS, OneStepSarsa

SMALL = {"workers": 3, "envs_per_worker": 4, "update_interval": 2, "eval_episodes": 3, "seed": 0}
FOR_EVER = 10**12


@pytest.fixture(autouse=True)
def _no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


def weights(learner):
    return torch.cat([values.flatten() for values in learner.network.state_dict().values()])


@pytest.mark.parametrize("algo", WORKERS)
def test_each_learns_the_way_across_a_small_lake(algo):
    options = {"desc": ["SFH", "HFF", "HHG"], "is_slippery": False, "max_episode_steps": 12}
    settings = {"discount": 0.7, "target_sync_interval": 5, "eval_interval": 2000}
    learner = Learner("FrozenLake-v1", algo, seed=0, options=options, **settings)
    assert learner.evaluate(1).mean == 0
    learner.train(100_000, measure=lambda result: result.mean == 1, threads=1)
    assert learner.act([0, 1, 4, 5]).tolist() == [2, 1, 2, 1]


def test_one_thread_repeats_itself_and_another_seed_does_not():
    def run(seed):
        learner = Learner("CartPole-v1", "one-step-sarsa", **SMALL | {"seed": seed})
        learner.train(200, threads=1)
        return weights(learner).tolist(), learner.curve

    before = torch.get_rng_state()
    assert run(1) == run(1) != run(2)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("runs_on", ["cpu", "sim:0"])
def test_every_worker_learns_from_each_of_its_steps_once_and_in_order(monkeypatch, runs_on):
    seen = {}
    monkeypatch.setattr(OneStepSarsa, "learn", lambda w, r: seen.setdefault(w, []).append(r))
    options = {"max_episode_steps": 5}
    learner = Learner("CartPole-v1", "one-step-sarsa", options=options, runs_on=runs_on, **SMALL)
    learner.train(2000, threads=2)
    assert len(seen) >= 2  # the system may hold up one thread, and its worker, throughout
    for rollouts in seen.values():
        obs, action, _, _, truncated, final_obs, next_action = map(
            torch.cat, zip(*(rollout[:7] for rollout in rollouts), strict=True)
        )
        assert torch.equal(next_action[:-1], action[1:])
        assert truncated[:, 0].tolist() == [step % 5 == 4 for step in range(len(obs))]
        assert torch.equal((final_obs[:-1] != obs[1:]).any(-1), truncated[:-1])


def test_measure_stops_training_and_the_network_is_the_one_measured(monkeypatch):
    learner = Learner("CartPole-v1", "one-step-q", eval_interval=100, **SMALL)
    played, moved_on, play = [], [], learner._algorithm._player
    monkeypatch.setattr(
        learner._algorithm, "_player", lambda n, *rest: played.append(n) or play(n, *rest)
    )

    def measure(result):
        if len(learner.curve) < 3:
            return False
        start = learner.steps
        while learner.steps < start + 100:  # the other threads are still learning
            time.sleep(0.001)
        moved_on.append(weights(learner))
        return True

    learner.train(FOR_EVER, measure=measure, threads=3)
    assert [result.episodes for result in learner.curve] == [3, 3, 3]
    assert np.diff([result.steps for result in learner.curve]).min() > 0
    assert not torch.equal(weights(learner), moved_on[0])
    assert torch.equal(learner.network.last.weight, played[-1].last.weight)


def fail(*_):
    raise ZeroDivisionError("mine")


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("where", ["exploration", "measure"])
def test_an_exception_stops_the_run_and_surfaces(where, workers):
    keywords = SMALL | {"workers": workers, "exploration": fail if where == "exploration" else None}
    learner = Learner("CartPole-v1", "n-step-q", eval_interval=20, **keywords)
    with pytest.raises(ZeroDivisionError, match="mine"):
        learner.train(FOR_EVER, measure=fail, threads=3)


def test_ctrl_c_stops_even_an_endless_evaluation():
    def explore(scores, steps, rng):
        if steps == 40:  # the other thread has been evaluating since step 4
            os.kill(os.getpid(), signal.SIGINT)
        return scores.argmax(axis=1)

    keywords = SMALL | {"workers": 1, "options": {"max_episode_steps": 2**30}}
    learner = Learner(
        "CliffWalking-v1", "n-step-q", exploration=explore, eval_interval=1, **keywords
    )
    with pytest.raises(KeyboardInterrupt):
        learner.train(FOR_EVER)
    assert learner.curve == []


def test_divergence_is_reported_before_it_reaches_the_network():
    learner = Learner("CartPole-v1", "one-step-q", **SMALL)
    learner._algorithm.shared.target.last.bias.data.fill_(torch.nan)
    with pytest.raises(ValueError, match="diverged"):
        learner.train(1000)
    assert weights(learner).isfinite().all()


def test_users_bring_a_network_an_optimiser_and_an_exploration(tmp_path):
    def mine():
        return {
            "network": nn.Sequential(nn.Linear(4, 5), nn.BatchNorm1d(5), nn.Linear(5, 2)),
            "optimizer": lambda parameters: torch.optim.RMSprop(parameters, 0.01),
            "exploration": lambda scores, steps, rng: np.ones(len(scores), int),
        }

    keywords = mine()
    before = keywords["network"][2].bias.tolist()
    learner = Learner("CartPole-v1", "one-step-q", **keywords, **SMALL)
    learner.train(200)
    after = keywords["network"][2].bias.tolist()
    assert (after[0], after[1] != before[1]) == (before[0], True)  # action 0 was never tried
    assert keywords["network"][1].running_mean.any()

    learner.save(tmp_path / "mine")
    assert torch.equal(weights(Learner.load(tmp_path / "mine", **mine())), weights(learner))
    with pytest.raises(ValueError, match="a network of your own"):
        Learner.load(tmp_path / "mine")


@pytest.mark.parametrize(
    "env_id", ["Blackjack-v1", "CliffWalking-v1", "MinAtar/Seaquest-v0", "Taxi-v3"]
)
def test_every_kind_of_observation(env_id):
    learner = Learner(env_id, "actor-critic", eval_ticks=100, **SMALL)
    before = weights(learner)
    learner.train(60)
    assert not torch.equal(weights(learner), before)
    envs = fpga_gym.make_vec(env_id, 5)
    assert learner.act(envs.reset()[0]) in envs.action_space


def test_an_evaluation_is_each_lanes_first_episode():
    learner = Learner("CartPole-v1", "actor-critic", seed=0)
    returns = []
    for seed in fpga_gym.lane_seeds(4, 6):
        env, total, over = fpga_gym.make("CartPole-v1"), 0, False
        obs, _ = env.reset(seed=seed)
        while not over:
            obs, reward, terminated, truncated, _ = env.step(learner.act(obs[None])[0])
            total, over = total + reward, terminated or truncated
        returns.append(total)
    expected = 0, 6, np.mean(returns), np.std(returns, ddof=1), None, None, 0
    assert learner.evaluate(6, seed=4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("env_id", "algo", "keywords", "message"),
    [
        ("Pendulum-v1", "n-step-q", {}, "Discrete actions.*fpga-gym solve"),
        ("CartPole-v1", "one-step-Q", {}, "Did you mean 'one-step-q'"),
        ("CartPole-v1", "n-step-q", {"worker": 1}, "Did you mean 'workers'"),
        ("CartPole-v1", "n-step-q", {"discount": 2}, "discount must be a number from 0 to 1"),
        ("CartPole-v1", "n-step-q", {"options": {"g": 1}}, "no option 'g'"),
        ("CartPole-v1", "n-step-q", {"network": nn.Linear}, "must be a torch.nn.Module"),
        ("CartPole-v1", "n-step-q", {"network": nn.Linear(5, 2)}, r"tensor of shape \(3, 4\)"),
        ("CartPole-v1", "actor-critic", {"network": nn.Linear(4, 2)}, r"\(3, 2\), \(3, 1\)"),
    ],
)
def test_bad_learners(env_id, algo, keywords, message):
    with pytest.raises(fpga_gym.Error, match=message):
        Learner(env_id, algo, **keywords)
