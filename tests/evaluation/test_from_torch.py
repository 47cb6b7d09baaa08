"""`Policy.from_torch` against torch and against SB3's own `predict`."""

import pickle

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecFrameStack, VecMonitor, VecNormalize
from torch import nn
from torch.nn.utils import parametrizations, prune

import fpga_gym
from fpga_gym import Policy
from fpga_gym_core import Batch

pytestmark = pytest.mark.filterwarnings("error::fpga_gym.PrecisionWarning")

OBS = np.random.default_rng(0).normal(size=(1000, 4)).astype(np.float32)


class Handmade(nn.Module):
    def __init__(self):
        super().__init__()
        self.last, self.first = nn.Linear(9, 3), nn.Linear(4, 9, bias=False)

    def forward(self, x):
        return torch.softmax(self.last(nn.functional.relu(self.first(x))), -1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Linear(4, 3),
        Handmade,
        lambda: nn.Sequential(
            nn.Flatten(), nn.Linear(4, 5), nn.Linear(5, 8), nn.Tanh(), nn.Dropout(), nn.Linear(8, 3)
        ),
        lambda: nn.Sequential(
            nn.Linear(4, 64), nn.ReLU(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 5)
        ),
    ],
)
def test_a_plain_module(make):
    torch.manual_seed(0)
    module = make().eval()
    expected = module(torch.from_numpy(OBS)).argmax(1).numpy()
    assert len(set(expected)) > 1
    assert (Policy.from_torch(module).act(OBS) == expected).mean() > 0.99


class Residual(Handmade):
    def forward(self, x):
        return self.first(x)[:, :4] + x


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Sequential(nn.Linear(4, 4), nn.GELU(), nn.Linear(4, 2)), "not gelu"),
        (Residual(), "a chain of layers, which add breaks"),
        (lambda x: x, "a torch module or an SB3 model"),
    ],
)
def test_what_is_no_mlp_is_refused(module, message):
    with pytest.raises(fpga_gym.Error, match=message):
        Policy.from_torch(module)


def test_a_little_rounding_is_warned_of_and_much_is_refused():
    torch.manual_seed(0)
    module = nn.Linear(4, 2, bias=False)
    with pytest.warns(fpga_gym.PrecisionWarning, match="of its choices change"):
        Policy.from_torch(module, observations=OBS * 5e-3)
    tiny = OBS * 1e-3 / 2
    with pytest.raises(fpga_gym.Error, match=r"cannot match .* in 16 bits"):
        Policy.from_torch(module, observations=tiny)
    Policy.from_torch(module, observations=tiny, observation_space=spaces.Box(-0.01, 0.01, (4,)))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "wrap",
    [
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        parametrizations.weight_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.3),
    ],
)
def test_weights_that_each_call_computes_are_those_of_the_next_call(wrap):
    torch.manual_seed(0)
    module, saved = (nn.Sequential(wrap(nn.Linear(4, 5)), nn.Dropout()) for _ in range(2))
    module.load_state_dict(saved.state_dict())
    policy = Policy.from_torch(module)
    assert all(part.training for part in module.modules())
    expected = module.eval()(torch.from_numpy(OBS)).argmax(1).numpy()
    assert (policy.act(OBS) == expected).mean() > 0.99


@pytest.mark.parametrize(
    "alter",
    [
        lambda module: module[0].register_forward_pre_hook(lambda _, given: given[0].abs()),
        lambda module: module[0].register_forward_hook(lambda _, __, outputs: -outputs),
        lambda module: setattr(module[1], "forward", torch.cos),
        lambda module: module.append(nn.Softmax(0)),
    ],
)
def test_a_module_that_does_more_than_its_layers_is_refused(alter):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(4, 16), nn.Tanh(), nn.Linear(16, 3))
    alter(module)
    with pytest.raises(fpga_gym.Error, match="does more than its layers show"):
        Policy.from_torch(module)


def played(model, env_id, seed=0):
    """The returns of 300 episodes under `predict`, and its observations and actions."""
    envs = fpga_gym.make_vec(env_id, 300, library="sb3", seed=seed, max_episode_steps=200)
    normalise = getattr(model.get_vec_normalize_env(), "normalize_obs", lambda obs: obs)
    obs, returns, running, steps = envs.reset(), 0, np.ones(300, bool), []
    while running.any():
        actions, _ = model.predict(normalise(obs), deterministic=True)
        steps.append((obs[running], actions[running]))
        obs, rewards, dones, _ = envs.step(actions)
        returns += rewards * running
        running &= ~dones
    return returns, *map(np.concatenate, zip(*steps, strict=True))


@pytest.mark.parametrize(
    ("algorithm", "env_id", "normalised"),
    [
        (sb3.PPO, "CartPole-v1", True),
        (sb3.PPO, "Pendulum-v1", False),
        (sb3.A2C, "Blackjack-v1", False),
        (sb3.DQN, "Acrobot-v1", False),
        (sb3.SAC, "Pendulum-v1", True),
        (sb3.TD3, "MountainCarContinuous-v0", False),
        (MaskablePPO, "FrozenLake-v1", False),
    ],
)
def test_an_sb3_model_keeps_its_actions_and_its_return(algorithm, env_id, normalised):
    envs = fpga_gym.make_vec(env_id, 64, library="sb3", seed=0)
    envs = VecNormalize(envs) if normalised else envs
    settings = {"n_steps": 32, "batch_size": 1024} if algorithm is sb3.PPO else {}
    model = algorithm("MlpPolicy", envs, seed=0, policy_kwargs={"net_arch": [64, 64]}, **settings)
    if algorithm in (sb3.PPO, sb3.SAC):
        model.learn(4096)
    policy, (returns, obs, actions) = Policy.from_torch(model), played(model, env_id)
    assert np.isclose(policy.act(obs), actions, atol=5e-3).mean() > 0.995
    found = fpga_gym.evaluate(env_id, policy, 300, seed=0, max_episode_steps=200).returns
    assert found.mean() == pytest.approx(returns.mean(), rel=0.01)


def test_a_range_grows_to_hold_real_observations_and_none_is_clipped():
    torch.manual_seed(0)
    module, wide = nn.Linear(4, 2), OBS * 100
    for space in spaces.Box(-np.inf, np.inf, (4,)), spaces.Box(-1, 1, (4,)):
        policy = Policy.from_torch(module, observations=wide, observation_space=space)
        assert (policy.act(wide) == module(torch.from_numpy(wide)).argmax(1).numpy()).mean() > 0.99
        with pytest.raises(fpga_gym.Error, match="16 bits cover"):
            policy.act(wide * 100)


def sb3_envs(env_id="CartPole-v1"):
    return fpga_gym.make_vec(env_id, 16, library="sb3", seed=0)


def wandered(envs):
    """The observations of random play, before any `VecNormalize`."""
    envs.action_space.seed(0)
    envs.reset()
    seen = []
    for _ in range(100):
        obs = envs.step(np.array([envs.action_space.sample() for _ in range(envs.num_envs)]))[0]
        seen.append(envs.get_original_obs() if hasattr(envs, "get_original_obs") else obs)
    return np.concatenate(seen)


WRAPPED = {
    "flags": lambda: VecNormalize(sb3_envs("Breakout-v1")),
    "a tight clip": lambda: VecNormalize(sb3_envs(), clip_obs=1),
    "a wide clip": lambda: VecNormalize(sb3_envs(), clip_obs=1e6),
    "no clip": lambda: VecMonitor(VecNormalize(sb3_envs(), clip_obs=np.inf)),
    "frames": lambda: VecFrameStack(sb3_envs("Acrobot-v1"), 4),
    "normalised frames": lambda: VecNormalize(VecFrameStack(sb3_envs(), 3)),
    "a game with masks": lambda: sb3_envs("ConnectFour-v0"),
}


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
@pytest.mark.parametrize("name", WRAPPED)
def test_wrappers_are_matched_and_left_as_they_were(name):
    envs = WRAPPED[name]()
    model, obs = sb3.PPO("MlpPolicy", envs, seed=0), wandered(envs)
    normalization = model.get_vec_normalize_env()

    def state():
        return pickle.dumps((Batch.of(envs.unwrapped).read(), getattr(normalization, "obs_rms", 0)))

    before, policy = state(), Policy.from_torch(model)
    assert state() == before
    given = normalization.normalize_obs(obs) if normalization else obs
    assert (policy.act(obs) == model.predict(given, deterministic=True)[0]).mean() > 0.99


def test_state_dependent_exploration_clips_sacs_mean():
    model = sb3.SAC("MlpPolicy", sb3_envs("Pendulum-v1"), use_sde=True, buffer_size=64, seed=0)
    model.actor.mu[0].weight.data *= 10
    obs = wandered(model.get_env())
    expected = model.predict(obs, deterministic=True)[0]
    assert abs(expected).max() == pytest.approx(2 * np.tanh(2))
    np.testing.assert_allclose(Policy.from_torch(model).act(obs), expected, atol=0.04)


@pytest.mark.parametrize("make", [sb3_envs, lambda: gymnasium.make("CartPole-v1")])
def test_a_model_is_compared_on_real_play(make):
    """It goes wrong only near the upright pole, where made-up observations seldom are."""
    model = sb3.PPO("MlpPolicy", make(), n_steps=64, n_epochs=1, seed=0).learn(1)
    model.policy.features_extractor.register_forward_hook(
        lambda _, __, obs: torch.where(abs(obs).amax(1, keepdim=True) < 0.25, -obs, obs)
    )
    with pytest.raises(fpga_gym.Error, match=r"does more than .* real observations"):
        Policy.from_torch(model)


def test_a_normalisation_that_cannot_be_folded_or_was_lost_is_refused(tmp_path):
    for outer in (lambda envs: VecFrameStack(envs, 2), VecNormalize):
        with pytest.raises(fpga_gym.Error, match="around a VecNormalize"):
            Policy.from_torch(sb3.PPO("MlpPolicy", outer(VecNormalize(sb3_envs()))))
    envs = VecNormalize(sb3_envs())
    sb3.A2C("MlpPolicy", envs, seed=0).learn(1).save(tmp_path / "model")
    loaded = sb3.A2C.load(tmp_path / "model")
    with pytest.raises(fpga_gym.Error, match="trained under a VecNormalize"):
        Policy.from_torch(loaded)
    assert Policy.from_torch(loaded, normalization=envs).inputs == 4


def test_a_trained_pole_balancer_keeps_its_choices():
    """It plays right on the line between its two actions, so each input's last bit counts."""
    envs = fpga_gym.make_vec("CartPole-v1", 256, library="sb3")
    settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 4, "learning_rate": 0.01}
    model = sb3.PPO("MlpPolicy", envs, seed=0, **settings).learn(120_000)
    returns, obs, actions = played(model, "CartPole-v1")
    assert returns.mean() > 190
    assert (Policy.from_torch(model).act(obs) == actions).mean() > 0.995
