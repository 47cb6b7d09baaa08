"""What the examples share: arguments, a progress bar, evaluation and the learning curve.

An example makes a `Run`, calls `advance` as it trains until that says to stop, and then `finish`.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from tqdm import tqdm

import fpga_gym

Policy = Callable[[np.ndarray], Any]
"""From a batch of observations to the best action for each."""

EPISODES = 100
# Apart from each other and from the seeds that people train with.
PERIODIC_SEED, FINAL_SEED = 1_000_000, 2_000_000


class Task(NamedTuple):
    score: float  # to reach in the final evaluation
    stop_at: float  # a periodic evaluation this good leaves a margin
    cap: int  # steps in an evaluation episode: CliffWalking has no limit of its own


TASKS = {
    "CartPole-v1": Task(score=475, stop_at=495, cap=500),
    "CliffWalking-v1": Task(score=-13, stop_at=-13, cap=100),
    "MiniRTS-v0": Task(score=60, stop_at=75, cap=30_000),
    "Overcooked-v0": Task(score=200, stop_at=210, cap=400),
    "Pendulum-v1": Task(score=-250, stop_at=-200, cap=200),
}


def parse_arguments(description: str, *, steps: int) -> argparse.Namespace:
    """`steps` is the example's budget of env steps."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs-on", help="a device from `fpga-gym devices`, or auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=steps, help="the most env steps to train for")
    parser.add_argument(
        "--curve",
        type=Path,
        default=Path("curves", Path(sys.argv[0]).stem + ".png"),
        help="where the learning curve goes (default: %(default)s)",
    )
    parser.add_argument("--check", action="store_true", help="fail unless the score is reached")
    return parser.parse_args()


def evaluate(policy: Policy, envs: gymnasium.vector.VectorEnv, seed: int) -> float:
    """The mean return of each env's first episode."""
    observations, _ = envs.reset(seed=seed)
    returns, running = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while running.any():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        returns += rewards * running
        running &= ~(terminated | truncated)
    return float(returns.mean())


class Run:
    """Follows one training, and evaluates its policy after each `every` env steps."""

    measure, judge = f"mean of {EPISODES} returns", "on Gymnasium's env"  # what a score is

    def __init__(self, env_id: str, *, steps: int, every: int) -> None:
        self.env_id, self.task = env_id, TASKS[env_id]
        self.steps, self.budget, self._every = 0, steps, every
        self.curve: list[tuple[int, float]] = []
        self.seconds = 0.0  # of training, without the evaluations
        self._envs = self.periodic_envs()
        self._bar = tqdm(total=steps, unit="step", unit_scale=True, disable=None)
        self._resumed = time.perf_counter()

    def advance(self, steps: int, policy: Policy) -> bool:
        """Takes the env steps so far, and says whether training should go on."""
        self.seconds += time.perf_counter() - self._resumed
        self._bar.update(steps - self.steps)
        going_on = steps < self.budget
        if steps // self._every > self.steps // self._every or not going_on:
            score = evaluate(policy, self._envs, PERIODIC_SEED)
            self.curve.append((steps, score))
            self._bar.set_postfix(score=f"{score:.1f}")
            going_on &= score < self.task.stop_at
        self.steps, self._resumed = steps, time.perf_counter()
        if not going_on:
            self._bar.close()
        return going_on

    def periodic_envs(self) -> gymnasium.vector.VectorEnv:
        return fpga_gym.make_vec(
            self.env_id, EPISODES, runs_on="cpu", max_episode_steps=self.task.cap
        )

    def final_envs(self) -> gymnasium.vector.VectorEnv:
        return gymnasium.make_vec(
            self.env_id, EPISODES, vectorization_mode="sync", max_episode_steps=self.task.cap
        )

    def final_score(self, policy: Policy) -> float:
        return evaluate(policy, self.final_envs(), FINAL_SEED)

    def finish(self, policy: Policy, arguments: argparse.Namespace) -> None:
        """Prints the final score and saves the learning curve."""
        score = self.final_score(policy)
        self._save_curve(arguments.curve)
        print(
            f"{self.env_id}: {score:.1f} {self.judge} (to reach: {self.task.score}), after "
            f"{self.steps:,} steps in {self.seconds:.1f} s. The curve is in {arguments.curve}."
        )
        if arguments.check and score < self.task.score:
            sys.exit("the score was not reached")

    def _save_curve(self, path: Path) -> None:
        from matplotlib.figure import Figure  # a second's import, so not before training starts

        figure = Figure(layout="constrained")
        axes = figure.subplots()
        axes.plot(*zip(*self.curve, strict=True), marker=".")
        axes.axhline(self.task.score, color="grey", linestyle="--")
        axes.set(title=self.env_id, xlabel="env steps", ylabel=self.measure)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)


def learn_with_sb3(model: Any, run: Run) -> Policy:
    """Trains a Stable-Baselines3 model until the run says to stop."""

    def policy(observations: np.ndarray) -> np.ndarray:
        return model.predict(observations, deterministic=True)[0]

    model.learn(run.budget, callback=lambda *_: run.advance(model.num_timesteps, policy))
    return policy
