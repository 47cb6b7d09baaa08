"""Acrobot-v1."""

import math
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core import (
    Design,
    Discrete,
    Fixed,
    Float32,
    Int,
    Legend,
    Preset,
    Struct,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.arithmetic import clipped, lesser
from fpga_gym_hardware.envs.classic_control.env import ClassicControl

ANGLE = Fixed(32, frac=32)
NUMBER = Fixed(32, frac=21)
MAX_SPEED1, MAX_SPEED2 = 4 * math.pi, 9 * math.pi
G = 9.8
# For each stage of the step: its TORQUE_FRAC, and the greatest change of a link's speed in it.
STAGES = {"most1": (20, 40), "most2": (19, 65), "most3": (16, 155), "most4": (11, 8000)}
PRESET = Preset("es", -98, 100_000_000, {"width": 8, "member_episodes": 2, "eval_episodes": 200})


@dataclass(frozen=True)
class Acrobot(ClassicControl):
    """Swing the tip of a two-link chain above a line."""

    LINK_LENGTH_1: float = 1.0
    LINK_LENGTH_2: float = 1.0  # only for the picture, as in Gymnasium
    LINK_MASS_1: float = 1.0
    LINK_MASS_2: float = 1.0
    LINK_COM_POS_1: float = 0.5
    LINK_COM_POS_2: float = 0.5
    LINK_MOI: float = 1.0
    dt: float = 0.2

    variants = (
        Variant("Acrobot-v1", max_episode_steps=500, reward_threshold=-100.0, preset=PRESET),
    )
    design = Design(
        name="acrobot",
        sources=(Path(__file__).with_name("acrobot.sv"),),
        state=Struct(theta1_turns=ANGLE, theta2_turns=ANGLE, theta1_dot=NUMBER, theta2_dot=NUMBER),
        options=Struct(
            turns_per_speed=ANGLE,
            sixth=Fixed(32, frac=30),
            **dict.fromkeys(("k", "k_a", "k_b", "k_a_b"), Fixed(32, frac=24)),
            **dict.fromkeys(("motor", "weight1", "weight2"), Fixed(32, frac=20)),
            **{name: Fixed(32, frac=frac) for name, (frac, _) in STAGES.items()},
            low=NUMBER,
            high=NUMBER,
        ),
        action=Discrete(3),
        obs=Float32()[6],
        reward=Int(2),
        reset_random_bits=96,
    )
    ranges = MappingProxyType(
        dict.fromkeys(("LINK_LENGTH_1", "LINK_LENGTH_2", "LINK_MASS_1", "LINK_MASS_2"), (0.5, 2.0))
        | {"LINK_COM_POS_1": (0.25, 1.0), "LINK_COM_POS_2": (0.25, 1.0), "LINK_MOI": (0.5, 2.0)}
        | {"dt": (0.05, 0.4)}
    )
    render_fps = 15
    stands_for = "classic_control:AcrobotEnv"
    vector = tuple(design.state.members)

    def observation_space(self) -> spaces.Space[Any]:
        high = np.array([1, 1, 1, 1, MAX_SPEED1, MAX_SPEED2], np.float32)
        return spaces.Box(-high, high)

    def option_values(self, low: float = -0.1, high: float = 0.1) -> dict[str, Any]:
        low, high = checks.bounds(low, high, -MAX_SPEED1, MAX_SPEED1)
        m1, m2, inertia = self.LINK_MASS_1, self.LINK_MASS_2, self.LINK_MOI
        length, centre1, centre2 = self.LINK_LENGTH_1, self.LINK_COM_POS_1, self.LINK_COM_POS_2
        # The equations in acrobot.sv are the links' own, times this.
        scale = 0.5 / (m2 * length * centre2)
        a = scale * (m1 * centre1 * centre1 + m2 * length * length + inertia)
        b = scale * (m2 * centre2 * centre2 + inertia)
        k = clipped(lesser(2.25 / a, 1.25 / b), 0, 1)
        sixth = self.dt / 6
        least_effort = k * (a * b - 0.25) / sixth  # that changes a speed by 1
        return {
            "turns_per_speed": sixth / math.tau,
            "sixth": sixth,
            "k": k,
            "k_a": k * a,
            "k_b": k * b,
            "k_a_b": k * a * b,
            "motor": scale,
            "weight1": scale * G * (m1 * centre1 + m2 * length),
            "weight2": -0.5 * G / length,
            **{
                name: clipped(change * least_effort, 0, 2 ** (31 - frac) - 1)
                for name, (frac, change) in STAGES.items()
            },
            "low": low,
            "high": high,
        }

    def state_limits(self) -> dict[str, tuple[float, float]]:
        # The core's formats are sized for these speeds, which it rounds.
        slack = 1e-6
        return {
            "theta1_dot": (-MAX_SPEED1 - slack, MAX_SPEED1 + slack),
            "theta2_dot": (-MAX_SPEED2 - slack, MAX_SPEED2 + slack),
        }

    ended_state_limits = state_limits

    def legend(self) -> Legend:
        return Legend(actions=("torque -1", "no torque", "torque +1"))
