"""The ids, keywords and spaces of a MinAtar game."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import MappingProxyType, ModuleType
from typing import Any, ClassVar

from gymnasium import spaces

from fpga_gym_core import (
    Bool,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    Int,
    Legend,
    Preset,
    Struct,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.minatar.rules import ALL_ACTIONS, SIZE

ACTION = Discrete(len(ALL_ACTIONS))
ACTION_NAMES = ("wait", "left", "up", "right", "down", "fire")
PLACE = Discrete(SIZE)  # a row or a column
OPTIONS = Struct(
    use_minimal_action_set=Bool(), difficulty_ramping=Bool(), sticky_action_prob=Fixed(32, frac=30)
)
# Plane 0 marks the player. Centred on it, a small dense network learns sooner than convolutions.
LEARNING = {"anchor": 0, "channels": 0, "width": 64, "depth": 1, "learning_rate": 0.008}
LEARNING |= {"epochs": 1, "eval_interval": 500_000, "eval_episodes": 100}


def variants_of(game: str, goal: float, **settings: Any) -> tuple[Variant, ...]:
    """Version 0 has all six actions, and version 1 only those that the game uses.

    The goals are the scores that Pgx publishes for PPO after 20 million steps.
    """
    preset = Preset("ppo", goal, settings=LEARNING | settings)
    return tuple(
        Variant(f"{namespace}{game}-v{version}", keywords=keywords, preset=preset)
        for namespace in ("", "MinAtar/")
        for version, keywords in enumerate([{}, {"use_minimal_action_set": True}])
    )


def design_of(name: str, rules: ModuleType, state: Struct) -> Design:
    """For a game whose rules are in Python, and which pays at most 1 on a tick."""
    return Design(
        name=name,
        rules=rules,
        state=state,
        options=OPTIONS,
        action=ACTION,
        obs=Bool()[SIZE, SIZE, rules.CHANNELS],
        reward=Int(2),
    )


@dataclass(frozen=True)
class MinAtarGame(EnvCore):
    sticky_action_prob: float = 0.1
    difficulty_ramping: bool = True
    use_minimal_action_set: bool = False
    display_time: int = 50  # milliseconds for each frame in "human" mode

    listed_under = "MinAtar"
    minimal_actions: ClassVar[Sequence[int]] = ALL_ACTIONS
    ranges = MappingProxyType({"sticky_action_prob": (0, 1)})

    def __post_init__(self) -> None:
        checks.number("display_time", self.display_time, 1, 1000)

    @property
    def render_fps(self) -> int:  # type: ignore[override]
        return round(1000 / self.display_time)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(self._actions))

    def legend(self) -> Legend:
        actions = [ACTION_NAMES[action] for action in self._actions]
        return Legend(actions=actions, values={"last_action": ACTION_NAMES})

    @property
    def _actions(self) -> Sequence[int]:
        return self.minimal_actions if self.use_minimal_action_set else ALL_ACTIONS
