"""How `solve` learns each family."""

from collections.abc import Mapping
from typing import Any

from fpga_gym_core import Preset

# Most inputs never change, and drown the few that matter unless they are standardised.
LEARNING: dict[str, float] = {
    "channels": 0,
    "width": 64,
    "standardise": 1,
    "envs": 256,
    "epochs": 1,
}
LEARNING |= {
    "discount": 0.97,
    "entropy_bonus": 0.03,
    "decay_steps": 6_000_000,
    "eval_episodes": 100,
}
# By the start of an id, the first that fits. With less entropy, it stands still among balls.
CHANGES: dict[str, dict[str, float]] = {
    "Memory": {"recurrent": 1, "discount": 0.99, "gae_lambda": 0.95},
    "Dynamic-Obstacles": {"entropy_bonus": 0.2},
    "RedBlueDoors": {"entropy_bonus": 0.01},
    "KeyCorridor": {"entropy_bonus": 0.01},
    "": {},
}
# Likewise. A reward falls with the share of the limit used.
GOALS = {"DoorKey": 0.95, "FourRooms": 0.5, "RedBlueDoors": 0.8, "MultiRoom-N2": 0.8}
GOALS |= {"MultiRoom": 0.5, "": 0.9}


def preset_for(name: str) -> Preset:
    goal, settings = _first_for(name, GOALS), LEARNING | _first_for(name, CHANGES)
    return Preset("ppo", goal, settings=settings, options={"obs_type": "one_hot"})


def _first_for(name: str, by_start: Mapping[str, Any]) -> Any:
    return next(value for start, value in by_start.items() if name.startswith(start))
