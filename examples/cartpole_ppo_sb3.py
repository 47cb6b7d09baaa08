"""PPO balances CartPole, in Stable-Baselines3."""

from common import Run, learn_with_sb3, parse_arguments
from stable_baselines3 import PPO

import fpga_gym

ENV_ID, NUM_ENVS = "CartPole-v1", 256
STEPS, EVALUATE_EVERY = 500_000, 16_384
SETTINGS = {
    "n_steps": 32,  # of each env: the default of 2,048 suits a single one
    "batch_size": 1024,
    "n_epochs": 4,
    "learning_rate": 0.01,
}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, steps=STEPS)
    envs = fpga_gym.make_vec(ENV_ID, NUM_ENVS, library="sb3", runs_on=arguments.runs_on)
    model = PPO("MlpPolicy", envs, seed=arguments.seed, device="cpu", **SETTINGS)
    run = Run(ENV_ID, steps=arguments.steps, every=EVALUATE_EVERY)
    run.finish(learn_with_sb3(model, run), arguments)
