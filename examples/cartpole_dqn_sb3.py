"""DQN balances CartPole, in Stable-Baselines3."""

from common import Run, learn_with_sb3, parse_arguments
from stable_baselines3 import DQN

import fpga_gym

ENV_ID, NUM_ENVS = "CartPole-v1", 256
STEPS, EVALUATE_EVERY = 1_000_000, 16_384
SETTINGS = {
    "train_freq": 4,  # steps of all the envs
    "gradient_steps": 16,  # the default of 1 would hardly use 1,024 new transitions
    "target_update_interval": 1024,
    "batch_size": 256,
    "learning_rate": 2e-3,
    "learning_starts": 4096,
    "buffer_size": 200_000,
    "n_steps": 5,
    "exploration_fraction": 0.05,
}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, steps=STEPS)
    envs = fpga_gym.make_vec(ENV_ID, NUM_ENVS, library="sb3", runs_on=arguments.runs_on)
    model = DQN("MlpPolicy", envs, seed=arguments.seed, device="cpu", **SETTINGS)
    run = Run(ENV_ID, steps=arguments.steps, every=EVALUATE_EVERY)
    run.finish(learn_with_sb3(model, run), arguments)
