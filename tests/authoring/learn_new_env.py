"""PPO in Stable-Baselines3 learns the installed env of `fpga-gym new Walk`. nox runs this."""

import sys

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

import fpga_gym

model = PPO(
    "MlpPolicy",
    fpga_gym.make_vec("Walk-v0", 64, library="sb3"),
    n_steps=32,
    batch_size=512,
    learning_rate=3e-3,
    seed=0,
)
trial = fpga_gym.make_vec("Walk-v0", 100, library="sb3", seed=1)
before, _ = evaluate_policy(model, trial, 1000)
after, _ = evaluate_policy(model.learn(40_000), trial, 1000)
goal = gymnasium.spec("FPGA/Walk-v0").reward_threshold
print(f"mean return {before:.2f} before and {after:.2f} after {model.num_timesteps:,} steps")
sys.exit(f"that is below {goal}" if after < goal else 0)
