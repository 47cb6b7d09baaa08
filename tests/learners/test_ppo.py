"""PPO: its arithmetic against Stable-Baselines3's, its networks, and what it learns."""

import copy

import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer
from torch import nn

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_learners.inputs import inputs_of
from fpga_gym_learners.networks import ActorAndCritic, Centre, Trunk
from fpga_gym_learners.neural import Scaler
from fpga_gym_learners.on_policy.rollout import Collector, lambda_returns
from fpga_gym_learners.settings import PpoSettings

SMALL = {"envs": 8, "rollout_steps": 4, "eval_episodes": 2, "eval_ticks": 20, "width": 8, "seed": 0}


@pytest.fixture
def rollouts(monkeypatch):
    """Each that is collected, with the rival that it met."""
    found, collect = [], Collector.collect

    def noted(self, choose, rival, **keywords):
        found.append((collect(self, choose, rival, **keywords), copy.deepcopy(rival)))
        return found[-1][0]

    monkeypatch.setattr(Collector, "collect", noted)
    return found


class Constant(nn.Module):
    """Always goes right, and values the lake's cell n at n + 1."""

    def __init__(self):
        super().__init__()
        self.logits = nn.Parameter(torch.tensor([-99.0, -99, 0, -99]))

    def forward(self, obs):
        return self.logits.expand(len(obs), 4), obs.argmax(1, keepdim=True) + 1.0


def test_returns_are_those_of_stable_baselines3():
    rng, settings = np.random.default_rng(0), PpoSettings(discount=0.9, gae_lambda=0.8)
    rewards, values = rng.normal(size=(9, 5)).astype("f"), rng.normal(size=(10, 5)).astype("f")
    ended = rng.random((9, 5)) < 0.3
    theirs = RolloutBuffer(9, spaces.Discrete(2), spaces.Discrete(2), "cpu", 0.8, 0.9, 5)
    theirs.rewards, theirs.values, theirs.episode_starts[1:] = rewards, values[:-1], ended[:-1]
    theirs.compute_returns_and_advantage(torch.tensor(values[-1]), ended[-1])
    parts = rewards, ended, values, np.ones((10, 5), bool)
    ours, known = lambda_returns(*(torch.tensor(it)[..., None] for it in parts), settings)
    np.testing.assert_allclose(ours[..., 0], theirs.returns, atol=1e-6)
    assert known.all()


def test_a_players_step_runs_up_to_their_next_move():
    """Player 1 moves twice and ends the game. The next is cut off while player 1 is shown."""
    movers, values = [0, 1, 1, 0, 0, 1, 0, 1], [10.0, 20, 30, 40, 50, 60, 70, 80]
    rewards = [[1, 0], [0, 2], [-4, 4], [np.nan] * 2, [0, 0], [1, 3], [0, 5]]
    returns, known = lambda_returns(
        torch.tensor(rewards)[:, None],
        (torch.arange(7) == 2)[:, None, None],
        torch.tensor(values)[:, None, None],
        torch.tensor(movers)[:, None, None] == torch.arange(2),
        PpoSettings(discount=0.5, gae_lambda=0),
    )
    assert returns[known].tolist() == [1 - 4, 2 + 15, 4, 1 + 35, 3 + 5 + 40]
    assert known.any(2).flatten().tolist() == [True, True, True, False, True, True, False]


@pytest.mark.parametrize(
    ("lake", "expected"),
    [
        ("SFFG", [1, 1.5]),  # time runs out on cell 2, whose value counts
        ("SFHG", [1, 0]),  # a hole there, just as time runs out, has none
    ],
)
def test_a_time_limit_is_bootstrapped_and_an_end_is_not(lake, expected, rollouts):
    options = {"desc": [lake], "is_slippery": False, "max_episode_steps": 2}
    settings = {"discount": 0.5, "gae_lambda": 0, "rollout_steps": 6, "envs": 1}
    Learner("FrozenLake-v1", "ppo", options=options, network=Constant(), **settings).train(1)
    ((rollout, _),) = rollouts
    assert rollout.weights.tolist() == [1.5, 1.5, 0] * 2  # the step that resets teaches nothing
    assert rollout.returns[rollout.weights > 0].tolist() == expected * 2


def test_choices_are_drawn_from_the_legal_ones_by_their_probability():
    agent = Learner("FrozenLake-v1", "ppo")._algorithm._agent
    luck = torch.Generator().manual_seed(0)
    logits = torch.tensor([9.0, 1, 3, 9]).log().expand(20_000, 4)
    legal = torch.tensor([False, True, True, False]).expand(20_000, 4)
    choices = agent.sample(logits, legal, agent.noise((20_000,), luck))
    assert set(choices.tolist()) == {1, 2}
    assert (choices == 2).float().mean() == pytest.approx(0.75, abs=0.01)
    reference = torch.distributions.Categorical(torch.tensor([0, 0.25, 0.75, 0]))
    expected = reference.log_prob(choices), reference.entropy().expand(20_000)
    torch.testing.assert_close(agent.judge(logits, legal, choices), expected)


def test_inputs_follow_the_mean_and_deviation_of_all_that_was_seen():
    encoder = Scaler(inputs_of(spaces.Box(0, 10, (2,), np.uint8)), follows=True)
    seen = torch.tensor([[0, 5], [2, 5], [9, 5], [7, 5], [3, 5], [3, 5]])
    for number, rollout in enumerate(seen.split(2), start=1):
        encoder.follow(rollout, torch.tensor(1 / number))
    variance, mean = torch.var_mean(seen.float(), 0, correction=0)
    torch.testing.assert_close(encoder(seen), (seen - mean) / (variance + 1).sqrt())


def test_planes_are_rolled_to_the_anchor_which_stays():
    planes = np.random.default_rng(0).integers(2, size=(3, 4, 5, 2), dtype=np.uint8)
    planes[..., 1], places = 0, [(0, 0), (3, 1), (2, 4)]
    for one, place in zip(planes, places, strict=True):
        one[(*place, 1)] = 1
    rolled = Centre((4, 5, 2), 1)(torch.tensor(planes)).numpy()
    np.testing.assert_array_equal(rolled[..., 1], planes[..., 1])
    for found, one, (y, x) in zip(rolled, planes, places, strict=True):
        np.testing.assert_array_equal(found[..., 0], np.roll(one[..., 0], (-y, -x), (0, 1)))


@pytest.mark.parametrize(
    ("shape", "channels", "sides"),
    [((6, 7, 2), 2, (6, 7)), ((4, 4, 31), 31, (4, 4)), ((4, 84, 84), 4, (10, 10))],
)
def test_convolutions_find_the_channels_and_shrink_a_screen(shape, channels, sides):
    network = ActorAndCritic(shape, 3, Trunk(channels=5, convolutions=1))
    assert next(m for m in network.modules() if isinstance(m, nn.Conv2d)).in_channels == channels
    assert network.convolutions(torch.zeros(2, *shape)).shape == (2, *sides, 5)


@pytest.mark.parametrize(
    ("env_id", "settings", "level"),
    [
        ("CartPole-v1", {"width": 32}, 300),
        ("Pendulum-v1", {"width": 64, "discount": 0.9, "epochs": 4}, -400),
        (
            "ConnectFour-v0",
            {"width": 32, "depth": 1, "channels": 4, "options": {"players": 2}},
            0.8,
        ),
    ],
)
def test_it_learns(env_id, settings, level):
    quick = {"envs": 256, "rollout_steps": 16, "eval_interval": 12_000, "learning_rate": 5e-3}
    learner = Learner(env_id, "ppo", seed=0, eval_episodes=100, **quick, **settings)
    assert learner.evaluate(100, seed=0).mean < level
    learner.train(400_000, measure=lambda result: result.mean >= level, threads=1)
    assert learner.curve[-1].mean >= level


def test_play_stays_random_until_there_is_a_reward():
    options = {"desc": ["SFFF"], "max_episode_steps": 9}
    learner = Learner("FrozenLake-v1", "ppo", options=options, **SMALL)
    learner.train(32 * 30, threads=1)
    np.testing.assert_allclose(learner.scores([0, 1, 2, 3]), 0.25, atol=0.01)


def test_self_play_keeps_its_latest_versions_and_meets_them(rollouts, tmp_path):
    keywords = SMALL | {"options": {"players": 2}, "version_interval": 64, "past_versions": 3}
    learner = Learner("ConnectFour-v0", "ppo", **keywords)
    ppo, ours = learner._algorithm, torch.arange(32) % 2
    learner.train(32 * 21, threads=1)
    assert len({tuple(rival.network.actor.bias.tolist()) for _, rival in rollouts if rival}) > 3
    for rollout, rival in rollouts:
        learns_from_theirs = rollout.weights[rollout.sight.turn.int().argmax(1) != ours].any()
        assert learns_from_theirs == (rival is None)
    learner.save(tmp_path / "a")
    versions = Learner.load(tmp_path / "a")._algorithm._past
    assert len({tuple(one.network.actor.bias.tolist()) for one in [*versions, ppo._agent]}) == 4


def test_players_who_act_at_once():
    learner = Learner("CaptureTheFlag-v0", "ppo", options={"players": 2}, **SMALL)
    learner.train(32, threads=1)
    envs = fpga_gym.make_vec("CaptureTheFlag-v0", 3, players=2)
    obs, _ = envs.reset(seed=0)
    assert learner.act(obs) in envs.action_space
    swapped = learner.scores(obs[:, ::-1])
    np.testing.assert_allclose(swapped[:, ::-1], learner.scores(obs), atol=1e-6)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_divergence_is_reported_before_it_reaches_the_network():
    learner = Learner("CartPole-v1", "ppo", **SMALL)
    learner.network.critic.bias.data.fill_(torch.inf)
    with pytest.raises(ValueError, match="diverged"):
        learner.train(1)
    assert learner.network.actor.weight.isfinite().all()
