"""Wall time for each library's PPO to reach 475 on CartPole, on these envs and on Gymnasium's.

The time includes making the envs and the model, and leaves out Ray's start and the evaluations.
RLlib pins an older Gymnasium than the others are measured with, so it has a run of its own.
"""

import argparse
import math
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
from gymnasium.vector import AutoresetMode

import fpga_gym
from fpga_gym_kit.terminal import print_table

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from common import Run, learn_with_sb3

ENV_ID = "CartPole-v1"
BUDGET = 500_000
# Env steps between evaluations, by settings: once for each update, or two of the tutorial's.
EVALUATE_EVERY = {"the example's": 8192, "PPO's defaults": 2048, "its PPO tutorial's": 2000}

Name = tuple[str, str, str]  # the library, the envs and the settings
Contenders = dict[Name, Callable[[Run, int], None]]  # each trains from a seed


def in_sb3() -> Contenders:
    from cartpole_ppo_sb3 import NUM_ENVS, SETTINGS
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    def train(make: Callable, count: int, settings: dict, run: Run, seed: int) -> None:
        model = PPO("MlpPolicy", make(ENV_ID, count), seed=seed, device="cpu", **settings)
        learn_with_sb3(model, run)

    ours = partial(fpga_gym.make_vec, library="sb3")
    return {
        ("SB3", "fpga-gym", "the example's"): partial(train, ours, NUM_ENVS, SETTINGS),
        ("SB3", "DummyVecEnv", "the example's"): partial(train, make_vec_env, NUM_ENVS, SETTINGS),
        ("SB3", "one env", "PPO's defaults"): partial(train, make_vec_env, 1, {}),
    }


def in_torchrl() -> Contenders:
    import cartpole_ppo_torchrl as example
    from torchrl.envs import GymEnv, GymWrapper

    def train(make: Callable, settings: example.Settings, run: Run, seed: int) -> None:
        example.train(make(ENV_ID), run, seed, settings)

    def wrapped(env_id: str) -> GymWrapper:
        mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
        return GymWrapper(gymnasium.make_vec(env_id, example.NUM_ENVS, "sync", vector_kwargs=mode))

    ours = partial(fpga_gym.make_vec, num_envs=example.NUM_ENVS, library="torchrl")
    tutorial = example.Settings(frames_per_batch=1000, minibatch=64, epochs=10, learning_rate=3e-4)
    return {
        ("TorchRL", "fpga-gym", "the example's"): partial(train, ours, example.Settings()),
        ("TorchRL", "GymWrapper", "the example's"): partial(train, wrapped, example.Settings()),
        ("TorchRL", "one GymEnv", "its PPO tutorial's"): partial(train, GymEnv, tutorial),
    }


def in_rllib() -> Contenders:
    import cartpole_ppo_rllib as example
    import loopback

    def train(configure: Callable, run: Run, seed: int) -> None:
        example.train(configure(seed), run)

    def usual(seed: int):
        """Two remote runners with one env each, and 4,000 steps to a batch."""
        from ray.rllib.algorithms.ppo import PPOConfig

        return PPOConfig().environment(ENV_ID).debugging(seed=seed)

    loopback.start_ray(num_cpus=2)
    ours = partial(example.configure, backend="fpga")
    return {
        ("RLlib", "fpga-gym", "the example's"): partial(train, ours),
        ("RLlib", "Gymnasium", "the example's"): partial(train, example.configure),
        ("RLlib", "Gymnasium", "PPO's defaults"): partial(train, usual),
    }


def time_to_score(name: Name, train: Callable, seed: int, budget: int) -> tuple[float, int]:
    """Seconds, which are infinite if the budget runs out, and env steps."""
    library, _, settings = name
    every = 1 if library == "RLlib" else EVALUATE_EVERY[settings]  # so after each iteration
    run = Run(ENV_ID, steps=budget, every=every)
    run.task = run.task._replace(stop_at=run.task.score)
    train(run, seed)
    return run.seconds if run.curve[-1][1] >= run.task.score else math.inf, run.steps


def row(name: Name, outcomes: list[tuple[float, int]]) -> list[str]:
    seconds, steps = zip(*outcomes, strict=True)
    medians = f"{statistics.median(seconds):.1f}", f"{statistics.median(steps):,.0f}"
    return [*name, *medians, " ".join(f"{one:.1f}" for one in seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seeds", nargs="*", type=int, default=[0, 1, 2], metavar="SEED")
    parser.add_argument("--rllib", action="store_true", help="in place of SB3 and TorchRL")
    arguments = parser.parse_args()
    contenders = in_rllib() if arguments.rllib else in_sb3() | in_torchrl()
    for name, train in contenders.items():
        if "fpga-gym" in name:
            time_to_score(name, train, 0, budget=1)  # each library imports more on its first use
    outcomes = {name: [] for name in contenders}
    for seed in arguments.seeds:
        for name, train in contenders.items():
            outcomes[name].append(time_to_score(name, train, seed, BUDGET))
    headers = ["measured", "envs", "settings", "median s", "env steps", "s by seed"]
    print_table(headers, [row(*each) for each in outcomes.items()], numbers=headers[3:])


if __name__ == "__main__":
    main()
