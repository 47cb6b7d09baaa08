"""SB3's algorithms, evaluation and callbacks on the VecEnv."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import is_masking_supported
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support.catalogue import DESIGN_IDS, has, solo

import fpga_gym

LANES = 4
SMALL = {"policy_kwargs": {"net_arch": [16]}, "seed": 0, "device": "cpu"}
SHORT_PPO = SMALL | {"n_steps": 16, "batch_size": 64, "n_epochs": 1}


def make(env_id, **keywords):
    return fpga_gym.make_vec(env_id, LANES, library="sb3", max_episode_steps=12, **keywords)


@pytest.mark.parametrize(
    ("algorithm", "settings"), [(PPO, SHORT_PPO), (DQN, SMALL | {"buffer_size": 1000})]
)
def test_learns_the_same_weights_as_on_a_dummy_vec_env(algorithm, settings):
    def weights(envs):
        model = algorithm("MlpPolicy", envs, **settings)
        envs._seeds = fpga_gym.lane_seeds(0, LANES)  # in place of DummyVecEnv's 0, 1, 2...
        return model.learn(256).policy.parameters_to_vector()

    singles = [lambda: Monitor(fpga_gym.make("CartPole-v1", max_episode_steps=12))] * LANES
    assert np.array_equal(weights(make("CartPole-v1")), weights(DummyVecEnv(singles)))


@pytest.mark.parametrize("env_id", solo(DESIGN_IDS))
def test_ppo_trains_and_is_evaluated(env_id):
    options = {"image_only": True} if has(env_id, "image_only") else {}
    evaluation = EvalCallback(make(env_id, **options), eval_freq=16, verbose=0)
    model = PPO("MlpPolicy", make(env_id, **options), **SHORT_PPO).learn(64, evaluation)
    assert len(model.ep_info_buffer) >= LANES
    assert np.isfinite(evaluation.best_mean_reward)
    assert all(torch.isfinite(weights).all() for weights in model.policy.parameters())


@pytest.mark.filterwarnings("error")
def test_evaluate_policy_sees_past_normalised_rewards():
    envs = VecNormalize(make("CartPole-v1"))
    model = PPO("MlpPolicy", envs, **SHORT_PPO)
    returns, lengths = evaluate_policy(model, envs, 10, return_episode_rewards=True)
    assert len(returns) == 10
    assert returns == lengths


@pytest.mark.parametrize(
    "taxi",
    [
        lambda: make("Taxi-v3"),
        lambda: fpga_gym.make("Taxi-v3"),
        lambda: make_vec_env("FPGA/Taxi-v3", 2),
    ],
    ids=["batch", "single", "make_vec_env"],
)
def test_maskable_ppo_makes_no_illegal_move_in_taxi(taxi):
    settings = SHORT_PPO | {"batch_size": 16}

    def worst_reward(**keywords):
        rewards = []

        def note(variables, _):
            rewards.append(variables["rewards"].min())
            return True

        MaskablePPO("MlpPolicy", taxi(), **settings).learn(64, note, **keywords)
        return min(rewards)

    assert worst_reward() == -1
    assert worst_reward(use_masking=False) == -10


def test_a_single_env_without_a_mask_claims_none():
    assert not is_masking_supported(fpga_gym.make("CartPole-v1"))
