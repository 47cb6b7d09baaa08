"""Trains an SB3 agent on CartPole, and scores it over a million episodes to find its rare falls."""

import argparse
import time

import numpy as np
from cartpole_ppo_sb3 import ENV_ID, NUM_ENVS, SETTINGS
from stable_baselines3 import PPO

import fpga_gym

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000, help="to train for")
    parser.add_argument("--episodes", type=int, default=1_000_000)
    parser.add_argument("--runs-on", help="a device from `fpga-gym devices`, or auto")
    arguments = parser.parse_args()

    envs = fpga_gym.make_vec(ENV_ID, NUM_ENVS, library="sb3")
    model = PPO("MlpPolicy", envs, seed=0, device="cpu", **SETTINGS).learn(arguments.steps)

    policy, start = fpga_gym.Policy.from_torch(model), time.perf_counter()
    played = fpga_gym.evaluate(
        ENV_ID, policy, arguments.episodes, seed=0, runs_on=arguments.runs_on
    )
    seconds, worst = time.perf_counter() - start, played.returns.argmin()
    print(f"{played.lengths.sum():,} steps in {seconds:.1f} s on {played.runs_on}")
    print(f"a mean return of {played.returns.mean():.2f}; {np.sum(played.lengths < 500):,} fell")
    seed = fpga_gym.lane_seeds(0, worst + 1)[worst]
    print(f"the worst scored {played.returns[worst]:.0f}. To replay it, reset with seed={seed}")
