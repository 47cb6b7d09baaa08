"""Wall time for RLlib's PPO to reach 475 on CartPole, on these envs and on Gymnasium's.

The time includes building the algorithm, and leaves out Ray's start and the evaluations. Name
seeds to use others than 0, 1 and 2.
"""

import math
import statistics
import sys
from pathlib import Path

from fpga_gym_core.terminal import print_table

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import cartpole_ppo_rllib as example
import loopback
from common import Run


def usual(seed: int):
    """Two remote runners with one env each, and 4,000 steps to a batch."""
    from ray.rllib.algorithms.ppo import PPOConfig

    return PPOConfig().environment(example.ENV_ID).debugging(seed=seed)


CONTENDERS = {
    ("fpga-gym", "the example's"): lambda seed: example.configure(seed, backend="fpga"),
    ("Gymnasium", "the example's"): example.configure,
    ("Gymnasium", "PPO's defaults"): usual,
}


def time_to_score(config, budget: int = example.STEPS) -> tuple[float, int]:
    """Seconds, which are infinite if the budget runs out, and env steps."""
    run = Run(example.ENV_ID, steps=budget, every=1)  # so after each iteration
    run.task = run.task._replace(stop_at=run.task.score)
    example.train(config, run)
    return run.seconds if run.curve[-1][1] >= run.task.score else math.inf, run.steps


def main() -> None:
    loopback.start_ray(num_cpus=2)
    time_to_score(example.configure(0, backend="fpga"), budget=1)  # the first use imports more
    results = {name: [] for name in CONTENDERS}
    for seed in map(int, sys.argv[1:] or "012"):
        for name, configure in CONTENDERS.items():
            results[name].append(time_to_score(configure(seed)))
    rows = []
    for name, runs in results.items():
        seconds, steps = zip(*runs, strict=True)
        medians = f"{statistics.median(seconds):.1f}", f"{statistics.median(steps):,.0f}"
        rows.append([*name, *medians, " ".join(f"{one:.1f}" for one in seconds)])
    headers = ["measured, envs", "settings", "median s", "env steps", "s by seed"]
    print_table(headers, rows, numbers=headers[2:])


if __name__ == "__main__":
    main()
