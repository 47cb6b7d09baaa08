"""What the physics envs' options cost: by default, set for each lane, and changed in ended lanes.

    python benchmarks/per_lane.py [--envs ID ...]

All run on one core through the public `step`, and take turns.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from support.builds import keep_to_one_core
from support.workloads import seeded

import fpga_gym
from fpga_gym_core.registry import registry
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.peers import random_actions

IDS = ["CartPole-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Acrobot-v1"]
LANES = (4096, 65_536)
ENDED = 0.05  # of the lanes in each step, as in CartPole under random actions
ROUNDS, SECONDS = 41, 0.006

Timer = Callable[[], float]


def timer(call: Callable[[int], object]) -> Timer:
    """Gives the processor's seconds for one call, over a round."""

    def one_round() -> float:
        call(0)
        start, count = time.process_time(), 0
        while (seconds := time.process_time() - start) < SECONDS:
            for turn in range(8):
                call(turn)
            count += 8
        return seconds / count

    return one_round


def stepping(env_id: str, lanes: int, **options: object) -> Timer:
    envs = seeded(env_id, lanes, **options)
    envs.reset()
    actions = random_actions(envs.action_space)
    return timer(lambda turn: envs.step(actions[turn]))


def drawn(env_id: str, count: int) -> dict[str, np.ndarray]:
    """Every real option, from half to twice its default."""
    env, rng = registry().envs[env_id].env, np.random.default_rng(0)
    return {name: getattr(env, name) * 2 ** rng.uniform(-1, 1, count) for name in env.ranges}


def for_each_lane(env_id: str, lanes: int) -> dict[str, object]:
    return {name: fpga_gym.per_lane(values) for name, values in drawn(env_id, lanes).items()}


def changing(env_id: str, lanes: int, how_many: int | None) -> Timer:
    """That many of the options, or all, in the lanes of a mask."""
    ended = np.random.default_rng(0).random(lanes) < ENDED
    names = list(drawn(env_id, 1))[:how_many]
    every, new = for_each_lane(env_id, lanes), drawn(env_id, ended.sum())
    envs = fpga_gym.make_vec(env_id, lanes, runs_on="cpu", **{k: every[k] for k in names})
    return timer(lambda _: envs.configure(**{k: fpga_gym.per_lane(new[k], ended) for k in names}))


def rounds_of(env_id: str, lanes: int) -> dict[str, np.ndarray]:
    timers = {
        "default": stepping(env_id, lanes),
        "each": stepping(env_id, lanes, **for_each_lane(env_id, lanes)),
        "one": changing(env_id, lanes, 1),
        "all": changing(env_id, lanes, None),
    }
    rounds = [[one_round() for one_round in timers.values()] for _ in range(ROUNDS)]
    return dict(zip(timers, np.transpose(rounds), strict=True))


def row(env_id: str, lanes: int) -> list[str]:
    seconds = rounds_of(env_id, lanes)

    def ratio(top: str, bottom: str, least: float = 0) -> str:
        value = float(np.median(seconds[top] / seconds[bottom]))
        return f"{value:.2f}" + " MISSED" * (value < least)

    return [
        env_id,
        f"{lanes:,}",
        f"{lanes / np.median(seconds['default']) / 1e6:.0f}",
        ratio("default", "each", 0.5),
        ratio("one", "each"),
        ratio("all", "each"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--envs", nargs="+", default=IDS, metavar="ID")
    arguments = parser.parse_args()
    keep_to_one_core()
    rows = [row(env_id, lanes) for env_id in arguments.envs for lanes in LANES]
    headers = ["env", "lanes", "M steps/s", "per lane", "change one", "change all"]
    print_table(headers, rows, numbers=headers[1:])
    print("The speed per lane is over the default's, and must be at least 0.5.")
    print(f"A change is of one option or all in {ENDED:.0%} of the lanes, and is in steps.")


if __name__ == "__main__":
    main()
