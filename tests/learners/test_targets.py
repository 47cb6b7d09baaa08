"""Targets and losses against cases worked out step by step, with a discount of 0.5."""

import math

import numpy as np
import pytest
import torch
from scipy import stats
from torch import nn

from fpga_gym_learners.asynchronous.exploration import epsilon_greedy, softmax
from fpga_gym_learners.asynchronous.shared import Shared
from fpga_gym_learners.asynchronous.workers import WORKERS, Rollout
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.settings import WorkerSettings


class Scaled(nn.Module):
    """An observation x is worth x with action 0, and 2x with action 1."""

    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor([1.0, 2.0]))

    def forward(self, obs):
        return obs * self.scale


class Critic(Scaled):
    def forward(self, obs):
        return super().forward(obs), 3 * obs


def worker_of(algo, exploration=None, **changes):
    network = Critic() if algo == "actor-critic" else Scaled()
    settings = WorkerSettings(discount=0.5, **changes)
    shared = Shared(network, torch.optim.SGD(network.parameters(), lr=0.01), settings)
    return WORKERS[algo](shared, settings, exploration, np.random.default_rng(0))


def rollout():
    """Three steps of four lanes. In the middle one, lane 1 terminates, 2 is truncated, 3 both."""

    def each_lane(*values):
        return torch.tensor(values)[:, None].repeat(1, 4)

    def middle(*flags):
        return torch.tensor([[False] * 4, flags, [False] * 4], dtype=torch.bool)

    return Rollout(
        obs=each_lane(1.0, 1.0, 1.0)[..., None],
        action=each_lane(0, 0, 0),
        reward=each_lane(1.0, 2.0, 4.0),
        terminated=middle(0, 1, 0, 1),
        truncated=middle(0, 0, 1, 1),
        final_obs=each_lane(10.0, 20.0, 40.0)[..., None],
        next_action=each_lane(0, 1, 0),
    )


@pytest.mark.parametrize(
    ("algo", "lanes"),
    [
        # The best values are 20, 40 and 80.
        ("one-step-q", [[11, 22, 44], [11, 2, 44], [11, 22, 44], [11, 2, 44]]),
        # Those of the next actions are 10, 40 and 40; after truncation, the policy's is 20.
        ("one-step-sarsa", [[6, 22, 24], [6, 2, 24], [6, 12, 24], [6, 2, 24]]),
        # Lane 0: 4 + 80/2, 2 + 44/2, 1 + 24/2. Lane 2: 2 + 40/2, 1 + 22/2.
        ("n-step-q", [[13, 24, 44], [2, 2, 44], [12, 22, 44], [2, 2, 44]]),
        # The critic's values are 30, 60 and 120.
        ("actor-critic", [[18, 34, 64], [2, 2, 64], [17, 32, 64], [2, 2, 64]]),
    ],
)
def test_targets(algo, lanes):
    worker = worker_of(algo, lambda scores, *_: np.zeros(len(scores), int))
    with torch.no_grad():
        worker.network.scale.mul_(100)  # action values must come from the target network
        assert worker.targets(rollout()).T.tolist() == lanes


def test_the_actor_critics_loss():
    logits = torch.tensor([[0.0, 0.0], [0.0, math.log(3)]])
    outputs = logits, torch.tensor([[1.0], [1.0]])
    worker = worker_of("actor-critic", entropy_bonus=0.1)
    loss = worker.loss(outputs, torch.tensor([0, 1]), torch.tensor([2.0, 4.0]))
    # The errors are 1 and 3, so the advantages are -1 and 1.
    entropies = math.log(2) - 0.25 * math.log(0.25) - 0.75 * math.log(0.75)
    gains = -math.log(0.5) + math.log(0.75) + 0.1 * entropies
    assert loss.item() == pytest.approx((0.5 + 4.5 - gains) / 2)


@pytest.mark.parametrize(("limit", "moved"), [(1000, 0.01 * 2 * (268 / 12 - 1)), (5, 0.05)])
def test_an_update_reaches_the_shared_network_and_then_the_target(limit, moved):
    """One-step Q's twelve targets sum to 268, and each prediction is 1."""
    worker = worker_of("one-step-q", target_sync_interval=2, gradient_limit=limit)
    shared = worker.shared
    worker.learn(rollout())
    assert shared.network.scale.tolist() == pytest.approx([1 + moved, 2])
    assert worker.network.scale.tolist() == shared.network.scale.tolist()
    assert shared.target.scale.tolist() == [1, 2]
    worker.learn(rollout())
    assert shared.target.scale.tolist() == shared.network.scale.tolist()


def test_the_default_explorations_draw_as_they_say():
    rng, scores = np.random.default_rng(0), np.tile(np.log([1, 3]), (40_000, 1))
    assert softmax(scores, 0, rng).mean() == pytest.approx(0.75, abs=0.01)
    last = 0.4 * 0.1 + 0.3 * 0.01 + 0.3 * 0.5
    for steps, epsilon in (0, 0.7), (50, (0.7 + last) / 2), (1000, last):
        greedy = epsilon_greedy(100)(scores, steps, rng).mean()
        assert greedy == pytest.approx(1 - epsilon / 2, abs=0.01)


@pytest.mark.parametrize("episodes", [2, 3, 4, 5, 20, 1000])
def test_the_interval_is_students(episodes):
    expected = stats.t.interval(0.95, episodes - 1, 0, 3 / math.sqrt(episodes))
    assert Evaluation(0, episodes, 0, 3).interval() == pytest.approx(expected, rel=0.002)


@pytest.mark.parametrize("algo", ["one-step-q", "n-step-q"])
def test_q_targets_leave_out_illegal_actions(algo):
    """Action 1 is worth twice as much, so without it the values that follow are halved."""
    steps = rollout()
    only_first = torch.tensor([True, False]).expand(3, 4, 2)
    found = worker_of(algo).targets(steps._replace(final_legal=only_first))
    assert found.equal(worker_of(algo).targets(steps._replace(final_obs=steps.final_obs / 2)))


def test_an_actor_learns_nothing_from_forced_moves():
    steps, worker = rollout(), worker_of("actor-critic")
    worker.learn(steps._replace(legal=nn.functional.one_hot(steps.action, 2).bool()))
    assert worker.shared.network.scale.tolist() == [1, 2]
    worker.learn(steps)
    assert worker.shared.network.scale.tolist() != [1, 2]
