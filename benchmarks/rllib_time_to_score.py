"""Wall time for RLlib's PPO to reach 475 on CartPole, on these envs and on Gymnasium's.

The time includes building the algorithm, and leaves out Ray's start and the evaluations. Name
seeds to use others than 0, 1 and 2.
"""

import sys
from pathlib import Path

from support.scores import Name, Outcome, compare, until_score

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


def time_to_score(name: Name, seed: int, budget: int = example.STEPS) -> Outcome:
    config = CONTENDERS[name](seed)
    run = Run(example.ENV_ID, steps=budget, every=1)  # so after each iteration
    return until_score(run, lambda: example.train(config, run))


def main() -> None:
    loopback.start_ray(num_cpus=2)
    time_to_score(next(iter(CONTENDERS)), 0, budget=1)  # the first use imports more
    compare(["measured, envs", "settings"], CONTENDERS, time_to_score)


if __name__ == "__main__":
    main()
