"""PPO swings the pendulum up with continuous torques, in Stable-Baselines3."""

from common import Run, learn_with_sb3, parse_arguments
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import fpga_gym

ENV_ID, NUM_ENVS = "Pendulum-v1", 256
STEPS, EVALUATE_EVERY = 1_500_000, 32_768
SETTINGS = {
    "n_steps": 32,  # of each env: the default of 2,048 suits a single one
    "batch_size": 1024,
    "n_epochs": 8,
    "learning_rate": 3e-3,
    "gamma": 0.95,
    "gae_lambda": 0.9,
}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, steps=STEPS)
    envs = fpga_gym.make_vec(ENV_ID, NUM_ENVS, library="sb3", runs_on=arguments.runs_on)
    envs = VecNormalize(envs, norm_obs=False, gamma=SETTINGS["gamma"])  # scales the rewards
    model = PPO("MlpPolicy", envs, seed=arguments.seed, device="cpu", **SETTINGS)
    run = Run(ENV_ID, steps=arguments.steps, every=EVALUATE_EVERY)
    run.finish(learn_with_sb3(model, run), arguments)
