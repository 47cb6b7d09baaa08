"""Stepping in SB3 and TorchRL beside each one's own vector env, all with default settings.

Name env ids to measure only those.
"""

import copy
import itertools
import sys
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torchrl.envs import EnvBase, GymWrapper

import fpga_gym
from fpga_gym.timing import race
from fpga_gym_core.terminal import print_table

NUM_ENVS = 4096
TARGET = 100
ACTION_BATCHES = 61  # random ones, drawn before the timing and then taken in turn
ENV_IDS = [
    "CartPole-v1",
    "Acrobot-v1",
    "MountainCar-v0",
    "MountainCarContinuous-v0",
    "Pendulum-v1",
    "Blackjack-v1",
    "CliffWalking-v1",
    "FrozenLake-v1",
    "Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3",
]

Step = Callable[[], object]


def sb3_step(envs: VecEnv) -> Step:
    space = gymnasium.vector.utils.batch_space(envs.action_space, NUM_ENVS)
    actions = itertools.cycle([np.asarray(space.sample()) for _ in range(ACTION_BATCHES)])
    envs.reset()
    return lambda: envs.step(next(actions))


def torchrl_step(env: EnvBase) -> Step:
    actions = itertools.cycle([env.action_spec.rand() for _ in range(ACTION_BATCHES)])
    state = env.reset()

    def step() -> None:
        nonlocal state
        _, state = env.step_and_maybe_reset(state.set("action", next(actions)))

    return step


def row(env_id: str, name: str, ours: Step, baseline: Step) -> list[str]:
    timings = race({"ours": ours, "baseline": baseline})
    fast, slow = (NUM_ENVS / timing.median for timing in timings.values())
    ratio = f"{fast / slow:,.0f}x{'' if fast / slow >= TARGET else ' MISSED'}"
    return [env_id, name, f"{fast / 1e6:.1f}", f"{slow / 1e3:.0f}", ratio]


class FloatProb(gymnasium.Wrapper):
    """FrozenLake's `prob` is an int after a reset and a float later, which breaks GymWrapper."""

    def reset(self, **keywords):
        obs, info = self.env.reset(**keywords)
        return obs, {"prob": float(info["prob"])}


def makers(env: gymnasium.Env) -> list[Callable[[], gymnasium.Env]]:
    """Copies of one env that share its transition table: thousands of Taxi's take gigabytes."""
    table = getattr(env.unwrapped, "P", None)
    return [lambda: copy.deepcopy(env, {id(table): table})] * NUM_ENVS


def rows(env_id: str) -> list[list[str]]:
    ours, env = partial(fpga_gym.make_vec, env_id, NUM_ENVS), gymnasium.make(env_id)
    steps = sb3_step(ours(library="sb3")), sb3_step(DummyVecEnv(makers(env)))
    found = [row(env_id, "SB3", *steps)]
    if env_id == "Blackjack-v1":  # GymWrapper does not take its tuples
        return found
    # Nor can it make a vector env's observations one-hot, so there it gets the easier task.
    discrete = isinstance(env.observation_space, gymnasium.spaces.Discrete)
    if env_id == "FrozenLake-v1":
        env = FloatProb(env)
    sync = SyncVectorEnv(makers(env), autoreset_mode=AutoresetMode.SAME_STEP)
    theirs = torchrl_step(GymWrapper(sync, categorical_action_encoding=discrete))
    found.append(row(env_id, "TorchRL", torchrl_step(ours(library="torchrl")), theirs))
    if discrete:
        indices = ours(library="torchrl", categorical_action_encoding=True)
        found.append(row(env_id, "TorchRL, categorical", torchrl_step(indices), theirs))
    return found


def main() -> None:
    headers = [f"measured, {NUM_ENVS:,} envs", "library", "M steps/s", "its own, k", "ratio"]
    table = [found for env_id in sys.argv[1:] or ENV_IDS for found in rows(env_id)]
    print_table(headers, table, numbers=headers[2:])


if __name__ == "__main__":
    main()
