"""The numbers that steer a learner. Each is a keyword of `Learner` and a flag of `train`."""

import dataclasses
from typing import Any

from fpga_gym_core import UnknownNameError, checks
from fpga_gym_pool.pool import MAX_GROUPS, MAX_HISTORY

MAX_STEPS = 2**62
MAX_THREADS = 256
MAX_ENVS = 2**16  # for one worker


def _setting(default: float, low: float, high: float, about: str) -> Any:
    return dataclasses.field(default=default, metadata={"range": (low, high), "about": about})


@dataclasses.dataclass(frozen=True)
class Settings:
    workers: int = _setting(4, 1, MAX_GROUPS, "workers, each with its own group of envs")
    envs_per_worker: int = _setting(64, 1, MAX_ENVS, "envs in a group")
    update_interval: int = _setting(2, 1, MAX_HISTORY, "a group's steps in each update")
    target_sync_interval: int = _setting(20, 1, MAX_STEPS, "updates between target networks")
    learning_rate: float = _setting(1e-3, 0, 10, "of the default optimiser, Adam")
    discount: float = _setting(0.99, 0, 1, "for each step")
    gradient_limit: float = _setting(40.0, 1e-9, 1e9, "the greatest norm of an update's gradient")
    exploration_steps: int = _setting(200_000, 1, MAX_STEPS, "env steps over which epsilon falls")
    entropy_bonus: float = _setting(0.01, 0, 1e3, "the weight of the actor's entropy")
    eval_interval: int = _setting(10_000, 1, MAX_STEPS, "env steps between evaluations")
    eval_episodes: int = _setting(20, 1, MAX_ENVS, "episodes in an evaluation")

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            check = checks.integer if field.type is int else checks.number
            value = check(field.name, getattr(self, field.name), *field.metadata["range"])
            object.__setattr__(self, field.name, value)


DEFAULTS = {
    "one-step-q": Settings(),
    "one-step-sarsa": Settings(),
    "n-step-q": Settings(update_interval=5, envs_per_worker=32),
    "actor-critic": Settings(
        workers=2, envs_per_worker=128, update_interval=8, learning_rate=3e-3, discount=0.98
    ),
}


def settings_for(algo: str, changes: dict[str, Any]) -> Settings:
    if not isinstance(algo, str) or algo not in DEFAULTS:
        raise UnknownNameError(
            f"there is no algo {algo!r}.{checks.hint(algo, DEFAULTS)} Known: {', '.join(DEFAULTS)}."
        )
    checks.keywords("Learner", "setting", changes, vars(DEFAULTS[algo]))
    return dataclasses.replace(DEFAULTS[algo], **changes)
