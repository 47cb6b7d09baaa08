"""What a learner offers whatever its algorithm: checkpoints, exports and clear errors."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium.vector.utils import iterate
from scipy import stats
from support.tic_tac_toe import FOLDER as TIC_TAC_TOE

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.inputs import inputs_of

SMALL = {
    "es": {"pairs": 4, "member_episodes": 1},
    "ppo": {"envs": 8, "rollout_steps": 8, "width": 16},
    "q-table": {"envs": 8, "rollout_steps": 8},
    "n-step-q": {"workers": 1, "envs_per_worker": 4},
}


def trained(env_id, algo, **settings):
    learner = Learner(
        env_id, algo, seed=0, eval_episodes=2, eval_ticks=30, **SMALL[algo] | settings
    )
    learner.train(200, threads=1)
    return learner


def observations(env_id, count=200):
    envs = fpga_gym.make_vec(env_id, count, seed=0)
    envs.action_space.seed(0), envs.reset()
    return envs, [envs.step(envs.action_space.sample()) for _ in range(3)][-1][0]


@pytest.mark.parametrize("algo", ["es", "ppo"])
def test_a_checkpoint_does_not_fit_another_width(algo, tmp_path):
    trained("CartPole-v1", algo).save(tmp_path / "a")
    with pytest.raises(fpga_gym.Error, match="do not fit this network"):
        Learner.load(tmp_path / "a", width=3)


@pytest.mark.parametrize(
    ("env_id", "algo", "settings"),
    [
        ("MountainCar-v0", "es", {}),
        ("Blackjack-v1", "es", {}),
        ("Taxi-v4", "q-table", {}),
        ("Pendulum-v1", "ppo", {"standardise": 1}),
        ("MiniRTS-v0", "n-step-q", {"options": {"max_episode_steps": 200}}),
        ("Breakout-v1", "ppo", {"anchor": 0}),
    ],
)
def test_the_torch_module_acts_as_the_learner_does(env_id, algo, settings):
    learner, (envs, obs) = trained(env_id, algo, **settings), observations(env_id)
    if not isinstance(envs.single_observation_space, spaces.Box):
        space = envs.single_observation_space
        given = [spaces.flatten(space, one) for one in iterate(envs.observation_space, obs)]
    else:
        given = obs
    outputs = learner.to_torch()(torch.tensor(np.array(given)).float()).detach().numpy()
    if env_id == "Pendulum-v1":
        np.testing.assert_allclose(outputs, learner.act(obs), atol=1e-6)
    else:
        found = torch.tensor(outputs).softmax(1) if algo == "ppo" else outputs
        np.testing.assert_allclose(found, learner.scores(obs), atol=1e-5)


@pytest.mark.parametrize("env_id", ["MountainCarContinuous-v0", "Taxi-v4", "ConnectFour-v0"])
def test_the_policy_acts_as_the_learner_does(env_id):
    learner = trained(env_id, "ppo", channels=0, standardise=1, learning_rate=1e-4)
    expected = learner.act(obs := observations(env_id)[1])
    assert len(np.unique(expected)) > 1
    assert np.isclose(learner.to_policy().act(obs), expected, atol=1e-4).mean() > 0.98


@pytest.mark.parametrize(
    ("algo", "settings"), [("ppo", {}), ("ppo", {"channels": 0, "anchor": 0}), ("n-step-q", {})]
)
def test_a_network_with_more_than_dense_layers_is_no_policy(algo, settings):
    with pytest.raises(fpga_gym.Error, match="only Linear layers"):
        Learner("Breakout-v1", algo, **settings).to_policy()


def test_inputs_are_in_gymnasiums_order():
    parts = {"b": spaces.MultiDiscrete([2, 3], start=[5, 0]), "a": spaces.Box(-1, 3, (2, 2))}
    space = spaces.Dict(parts | {"c": spaces.MultiBinary(2)}, seed=0)
    one, inputs = space.sample(), inputs_of(space)
    np.testing.assert_array_equal(inputs.pack(one), spaces.flatten(space, one))
    assert sorted(zip(inputs.centre, inputs.spread, strict=True)) == [(0, 1)] * 7 + [(1, 2)] * 4


def test_a_table_learns_the_values_of_the_shortest_way():
    options = {"desc": ["SFFG"], "is_slippery": False}
    learner = Learner("FrozenLake-v1", "q-table", options=options, discount=0.5, seed=0)
    learner.train(1)
    np.testing.assert_allclose(learner.scores([0, 1, 2])[:, 2], [0.25, 0.5, 1], atol=1e-6)
    np.testing.assert_allclose(learner.scores([0, 1, 2])[:, 0], [0.125, 0.125, 0.25], atol=1e-6)


def test_alphazero_learns_to_beat_random_play_without_its_search():
    settings = {"envs": 128, "rollout_steps": 8, "simulations": 16, "width": 64, "minibatch": 128}
    settings |= {"eval_opponent": 0, "play_simulations": 0, "eval_episodes": 400, "seed": 0}
    learner = Learner(TIC_TAC_TOE, "alphazero", options={"players": 2}, **settings)
    assert learner.evaluate(400, seed=0).losses > 80
    learner.train(25_000, threads=1)
    assert learner.curve[-1].losses < 25


@pytest.mark.parametrize("algo", ["ppo", "n-step-q"])
def test_an_atari_game(algo, tmp_path):
    options = {"max_episode_steps": 120, "img_height": 16, "img_width": 16, "stack_num": 2}
    fewer = {"envs": 2} if algo == "ppo" else {"envs_per_worker": 2}
    trained("ALE/Pong-v5", algo, options=options, **fewer).save(tmp_path / "a")
    learner = Learner.load(tmp_path / "a")
    assert learner.steps >= 200
    assert learner.scores(np.zeros((3, 2, 16, 16), np.uint8)).shape == (3, 6)


@pytest.mark.parametrize("episodes", [2, 3, 20, 2000, 10**6])
def test_the_interval_is_students(episodes):
    expected = stats.t.interval(0.95, episodes - 1, 5, 2 / episodes**0.5)
    assert Evaluation(0, episodes, 5, 2).interval() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("env_id", "algo", "keywords", "message"),
    [
        ("CartPole-v1", "es", {"workers": 2}, "es has no setting 'workers'"),
        ("CartPole-v1", "es", {"device": "cpu"}, "es has no keyword 'device'"),
        ("CartPole-v1", "ppo", {"exploration": max}, "ppo has no keyword 'exploration'"),
        ("CartPole-v1", "ppo", {"device": "cuda:99"}, "cannot use the device 'cuda:99'"),
        ("CartPole-v1", "ppo", {"device": "gpu"}, "cannot use the device 'gpu'"),
        ("CartPole-v1", "ppo", {"anchor": 0}, "anchor=0 needs observations of rows"),
        ("Seaquest-v1", "ppo", {"envs": 2**16, "rollout_steps": 4096}, "GB of memory"),
        ("Othello-v0", "es", {"options": {"players": 2}}, "has 2 players. ppo can"),
        ("ALE/Pong-v5", "es", {}, "in a pool alone"),
        ("CartPole-v1", "q-table", {}, "observations and actions are Discrete"),
        ("ConnectFour-v0", "alphazero", {"eval_opponent": 0}, "needs two rivals"),
        ("Hanabi-v0", "alphazero", {}, "needs two rivals"),
        ("CartPole-v1", "ppo", {"shaping_steps": 9}, "needs a shaped_reward"),
        ("CartPole-v1", "ppo", {"central_critic": 1}, "needs a team"),
        ("CartPole-v1", "ppo", {"recurrent": 1, "depth": 0}, "needs the default network"),
    ],
)
def test_bad_learners(env_id, algo, keywords, message):
    with pytest.raises(fpga_gym.Error, match=message):
        Learner(env_id, algo, **keywords)


@pytest.mark.parametrize("algo", ["es", "ppo", "n-step-q"])
def test_bad_observations(algo):
    with pytest.raises(fpga_gym.Error, match=r"obs must end in the shape \(4,\)"):
        Learner("CartPole-v1", algo).act(np.zeros((2, 5)))
