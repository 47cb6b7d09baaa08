"""Pendulum-v1."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import Design, Fixed, Float32, Legend, Preset, Struct, Variant, checks
from fpga_gym_hardware.envs.classic_control.env import ClassicControl
from fpga_gym_hardware.envs.reference import draw_as

NUMBER = Fixed(32, frac=24)
MAX_SPEED = 8.0
MAX_TORQUE = 2.0
MAX_GRAVITY = 300.0  # it multiplies the sine's error
MAX_START_ANGLE = 100.0
# One attempt in five learns only to spin, and never leaves that.
PRESET = Preset("es", -195, 100_000_000, {"noise_rate": 0, "attempt_steps": 7_000_000})


@dataclass(frozen=True)
class Pendulum(ClassicControl):
    """Swing a rod up and hold it there."""

    g: float = 10.0
    m: float = 1.0
    l: float = 1.0  # noqa: E741
    dt: float = 0.05

    variants = (Variant("Pendulum-v1", max_episode_steps=200, preset=PRESET),)
    design = Design(
        name="pendulum",
        sources=(Path(__file__).with_name("pendulum.sv"),),
        state=Struct(theta_turns=Fixed(32, frac=32), theta_dot=NUMBER, last_torque=NUMBER),
        options=Struct(
            speed_per_g=Fixed(32, frac=30),
            speed_per_torque=NUMBER,
            turns_per_speed=Fixed(32, frac=32),
            g=Fixed(32, frac=22),
            x_init_turns=NUMBER,
            y_init=NUMBER,
        ),
        action=Float32()[1],
        obs=Float32()[3],
        reward=Fixed(22, frac=16),
        reset_random_bits=48,
    )
    ranges = MappingProxyType(
        {"g": (-MAX_GRAVITY, MAX_GRAVITY), "m": (0.25, 10), "l": (0.5, 10), "dt": (0.005, 0.1)}
    )
    stands_for = "classic_control:PendulumEnv"
    vector = ("theta_turns", "theta_dot")

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Box(-MAX_TORQUE, MAX_TORQUE, (1,))

    def observation_space(self) -> spaces.Space[Any]:
        high = np.array([1, 1, MAX_SPEED], np.float32)
        return spaces.Box(-high, high)

    def option_values(self, x_init: float = math.pi, y_init: float = 1.0) -> dict[str, Any]:
        return {
            "speed_per_g": 1.5 * self.dt / self.l,
            "speed_per_torque": 3 * self.dt / (self.m * self.l * self.l),
            "turns_per_speed": self.dt / math.tau,
            "g": self.g,
            "x_init_turns": checks.number("x_init", x_init, 0, MAX_START_ANGLE) / math.tau,
            "y_init": checks.number("y_init", y_init, 0, MAX_SPEED),
        }

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"theta_dot": (-MAX_SPEED, MAX_SPEED), "last_torque": (-MAX_TORQUE, MAX_TORQUE)}

    ended_state_limits = state_limits

    def legend(self) -> Legend:
        return Legend(actions=("torque",))

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return draw_as(self.stands_for, state=self._read(state), last_u=state["last_torque"])
