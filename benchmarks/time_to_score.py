"""Wall time for PPO to reach 475 on CartPole, on these envs and on Gymnasium's.

The time includes making the envs and the model, and leaves out the evaluations. Name seeds to use
others than 0, 1 and 2.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from support.scores import Name, Outcome, compare, until_score
from torchrl.envs import GymEnv, GymWrapper

import fpga_gym

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import cartpole_ppo_sb3 as sb3
import cartpole_ppo_torchrl as torchrl
from common import Run, learn_with_sb3

ENV_ID = "CartPole-v1"
BUDGET = 500_000
# Env steps between evaluations, by settings: once for each update, or two of the tutorial's.
EVALUATE_EVERY = {"the example's": 8192, "PPO's defaults": 2048, "its PPO tutorial's": 2000}
TUTORIAL = torchrl.Settings(frames_per_batch=1000, minibatch=64, epochs=10, learning_rate=3e-4)


def with_sb3(make_envs: Callable, settings: dict, run: Run, seed: int) -> None:
    learn_with_sb3(PPO("MlpPolicy", make_envs(), seed=seed, device="cpu", **settings), run)


def with_torchrl(make_env: Callable, settings: torchrl.Settings, run: Run, seed: int) -> None:
    torchrl.train(make_env(), run, seed, settings)


def wrapped_sync_envs() -> GymWrapper:
    mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
    return GymWrapper(gymnasium.make_vec(ENV_ID, torchrl.NUM_ENVS, "sync", vector_kwargs=mode))


# By library, envs and settings.
CONTENDERS: dict[Name, Callable[[Run, int], None]] = {
    ("SB3", "fpga-gym", "the example's"): partial(
        with_sb3, lambda: fpga_gym.make_vec(ENV_ID, sb3.NUM_ENVS, library="sb3"), sb3.SETTINGS
    ),
    ("SB3", "DummyVecEnv", "the example's"): partial(
        with_sb3, lambda: make_vec_env(ENV_ID, sb3.NUM_ENVS), sb3.SETTINGS
    ),
    ("SB3", "one env", "PPO's defaults"): partial(with_sb3, lambda: make_vec_env(ENV_ID), {}),
    ("TorchRL", "fpga-gym", "the example's"): partial(
        with_torchrl,
        lambda: fpga_gym.make_vec(ENV_ID, torchrl.NUM_ENVS, library="torchrl"),
        torchrl.Settings(),
    ),
    ("TorchRL", "GymWrapper", "the example's"): partial(
        with_torchrl, wrapped_sync_envs, torchrl.Settings()
    ),
    ("TorchRL", "one GymEnv", "its PPO tutorial's"): partial(
        with_torchrl, lambda: GymEnv(ENV_ID), TUTORIAL
    ),
}


def time_to_score(name: Name, seed: int, budget: int = BUDGET) -> Outcome:
    run = Run(ENV_ID, steps=budget, every=EVALUATE_EVERY[name[2]])
    return until_score(run, lambda: CONTENDERS[name](run, seed))


def main() -> None:
    for name in CONTENDERS:
        if "fpga-gym" in name:
            time_to_score(name, 0, budget=1)  # each library imports more on its first use
    compare(["measured", "envs", "settings"], CONTENDERS, time_to_score)


if __name__ == "__main__":
    main()
