"""How `solve` learns an env, and when a run has got there."""

import dataclasses
from typing import NamedTuple

from gymnasium import spaces

from fpga_gym_core import Preset
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.settings import settings_for
from fpga_gym_learners.task import Task

_MOST_EVOLVED_INPUTS = 16  # with more, gradients find the weights sooner
_EVOLVED_STEPS = 100_000_000
_LEAST_SCREEN = 10_000  # inputs. Such envs are slow and large, so there are few of them
_FOR_SCREENS = {"envs": 16, "rollout_steps": 128, "minibatch": 256, "learning_rate": 5e-4}
_FOR_SCREENS |= {"channels": 32, "width": 256, "depth": 1, "eval_episodes": 8}


class Goal(NamedTuple):
    level: float
    of_wins: bool = False  # their share, rather than the mean return
    is_strict: bool = False  # the whole 95% interval must reach it, so that luck cannot

    def is_met(self, result: Evaluation) -> bool:
        if self.of_wins:
            return result.win_interval()[0] >= self.level
        if result.cut and result.mean < 0:  # where playing on costs, a cut flatters the score
            return False
        return (result.interval()[0] if self.is_strict else result.mean) >= self.level

    def __str__(self) -> str:
        what = f"{self.level:.0%} wins" if self.of_wins else f"a mean return of {self.level:g}"
        return f"{what}, with 95% confidence" if self.is_strict else what


def preset_for(task: Task, algo: str | None) -> Preset:
    """The env's own, or one to suit its spaces. Another `algo` gets the same task and test."""
    preset = task.preset or _to_suit(task)
    if algo in (None, preset.algo):
        return preset
    settings = vars(settings_for(preset.algo, dict(preset.settings)))
    test = {name: value for name, value in settings.items() if name.startswith("eval_")}
    return dataclasses.replace(preset, algo=algo, settings=test)


def _to_suit(task: Task) -> Preset:
    seen = task.observation_space
    inputs = spaces.flatdim(seen)
    if inputs <= _MOST_EVOLVED_INPUTS and seen.dtype == "float32" and task.players == 1:
        return Preset("es", steps=_EVOLVED_STEPS)
    return Preset("ppo", settings=_FOR_SCREENS if inputs >= _LEAST_SCREEN else {})
