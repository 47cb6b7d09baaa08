"""Runs `fpga-gym solve` on each env, or those named, and plays 2,000 fresh episodes.

It fails if a run misses its score, or if a physics agent does otherwise in Gymnasium's own env.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_learners.evaluation import summary

EPISODES, SEARCHED_EPISODES, GYMNASIUM_EPISODES, FRESH = 2000, 200, 200, 2027
SEEDS = [0, 1, 2, 100, 101]  # no preset was tuned on the last two
PHYSICS = {
    "CartPole-v1": 475,
    "Acrobot-v1": -100,
    "MountainCar-v0": -110,
    "MountainCarContinuous-v0": 90,
    "Pendulum-v1": -200,
}
TOY_TEXT = {"FrozenLake-v1": 0.68, "CliffWalking-v1": -15, "Taxi-v4": 7.5, "Blackjack-v1": -0.06}
MINATAR = {
    "Asterix-v1": 22,
    "Breakout-v1": 50,
    "Freeway-v1": 64,
    "Seaquest-v1": 54,
    "SpaceInvaders-v1": 145,
}
GRIDS = {"MiniGrid-DoorKey-8x8-v0": 0.95, "MiniGrid-MemoryS7-v0": 0.9, "Overcooked-v0": 200}
OTHERS = {  # for a game with a winner, the share of wins
    "FrozenLake8x8-v1": 0.8,
    "CliffWalkingSlippery-v1": -85,
    "2048-v0": 4000,
    "Craftax-Classic-Symbolic-v1": 4.5,
    "Hanabi-v0": 2.8,
    "Go9x9-v0": 0.8,
    "ConnectFour-v0": 0.7,
    "Othello-v0": 0.7,
    "CaptureTheFlag-v0": 0.7,
    "TowerDefense-v0": 0.7,
    "MiniRTS-v0": 0.9,  # against each script
}
RUNS = [(PHYSICS | TOY_TEXT, SEEDS), (MINATAR | GRIDS, SEEDS[2:]), (OTHERS, SEEDS[3:4])]
RIVALS = {"MiniRTS-v0": [{"opponent": name} for name in ("simple", "hit_and_run", "garrison")]}


def in_gymnasium(learner):
    envs = gymnasium.make_vec(learner.env_id, GYMNASIUM_EPISODES, "sync")
    (obs, _), returns = envs.reset(seed=FRESH), np.zeros(envs.num_envs)
    running = np.ones(envs.num_envs, bool)
    while running.any():
        obs, rewards, terminated, truncated, _ = envs.step(learner.act(obs))
        returns, running = returns + rewards * running, running & ~(terminated | truncated)
    return summary(0, returns)


def solved(env_id, seed, least, flags):
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "agent.npz"), time.perf_counter()
        command = [sys.executable, "-m", "fpga_gym", "solve", env_id, f"--seed={seed}", "-o", path]
        passed = subprocess.run([*command, *flags], stdout=subprocess.DEVNULL).returncode == 0
        seconds = time.perf_counter() - start
        learners = [Learner.load(path, options=each) for each in RIVALS.get(env_id, [{}])]
    episodes = SEARCHED_EPISODES if learners[0].model else EPISODES
    results = [learner.evaluate(episodes, seed=FRESH) for learner in learners]
    scores = [each.score for each in results]
    passed &= min(scores) >= least
    line = f"{env_id} seed {seed}: {' '.join(f'{score:.4g}' for score in scores)}"
    line += f" after {learners[0].steps / 1e6:.1f} M steps and {seconds:.1f} s"
    if env_id in PHYSICS:
        theirs = in_gymnasium(learners[0])
        lows, highs = zip(results[0].interval(), theirs.interval(), strict=True)
        passed &= max(lows) <= min(highs)
        line += f"; {theirs.mean:.4g} in Gymnasium"
    print(line, "" if passed else "FAILED", flush=True)
    return passed


def show_random_play(env_id):
    returns = fpga_gym.evaluate(env_id, "random", EPISODES, seed=FRESH, progress=False).returns
    print(
        f"{env_id} at random: a mean of {returns.mean():.4g}, {(returns > 0).mean():.1%} positive"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `solve`.")
    parser.add_argument("envs", nargs="*")
    arguments, flags = parser.parse_known_args()
    passed = []
    for scores, seeds in RUNS:
        for env_id in (one for one in scores if one in (arguments.envs or scores)):
            passed += [solved(env_id, seed, scores[env_id], flags) for seed in seeds]
            if env_id in MINATAR | OTHERS and not env_id.startswith("Cliff"):  # it has no limit
                show_random_play(env_id)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
