"""What the two mountain cars have in common."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core import Design, Fixed, Float32, Int, Layout, Struct, checks
from fpga_gym_hardware.envs.arithmetic import clipped
from fpga_gym_hardware.envs.classic_control.env import ClassicControl

NUMBER = Fixed(32, frac=30)
LEFT, RIGHT = -1.2, 0.6
MAX_SPEED = 0.07
PUSHES = (0, 0.02)  # the range of the engine's and of gravity's
RANGES = {"goal_velocity": (-math.inf, math.inf), "gravity": PUSHES}


def design_of(source: Path, action: Layout, reward: Int | Fixed) -> Design:
    return Design(
        name=source.stem,
        sources=(Path(__file__).with_name("car.sv"), source),
        state=Struct(position=NUMBER, velocity=NUMBER),
        options=Struct(
            engine=NUMBER, gravity=NUMBER, goal_velocity=NUMBER, low=NUMBER, high=NUMBER
        ),
        action=action,
        obs=Float32()[2],
        reward=reward,
        reset_random_bits=24,
    )


@dataclass(frozen=True)
class Car(ClassicControl):
    goal_velocity: float = 0
    gravity: float = 0.0025

    vector = ("position", "velocity")

    @property
    @abstractmethod
    def engine(self) -> float:
        """What full throttle adds to the velocity."""

    def observation_space(self) -> spaces.Space[Any]:
        low, high = np.array([[LEFT, -MAX_SPEED], [RIGHT, MAX_SPEED]], np.float32)
        return spaces.Box(low, high)

    def option_values(self, low: float = -0.6, high: float = -0.4) -> dict[str, Any]:
        low, high = checks.bounds(low, high, LEFT, RIGHT)
        return {
            "engine": self.engine,
            "gravity": self.gravity,
            "goal_velocity": clipped(self.goal_velocity, -1, 1),  # all beyond top speed are alike
            "low": low,
            "high": high,
        }

    def state_limits(self) -> dict[str, tuple[float, float]]:
        # A little wide: the core's own limits are these, rounded.
        slack = 1e-7
        return {
            "position": (LEFT - slack, RIGHT + slack),
            "velocity": (-MAX_SPEED - slack, MAX_SPEED + slack),
        }

    ended_state_limits = state_limits
