"""CartPole-v0 and CartPole-v1."""

import math
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core import (
    Bool,
    Design,
    Fixed,
    Float32,
    Int,
    Legend,
    Preset,
    Struct,
    UInt,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.classic_control.env import ClassicControl

NUMBER = Fixed(32, frac=24)
BOUND = Fixed(25, frac=24)
MAX_ANGLE = 0.5  # as far as the core's series hold

EASE = ("ease0", "ease2", "ease4", "ease6")
_ANGLES = np.array([0.18, 0.37, 0.485])  # at which the cubic for the ease is exact, besides 0
_LEANS = (np.sin(_ANGLES) ** 2).tolist()
_FIT = np.linalg.inv(_ANGLES[:, None] ** [2, 4, 6]).round(6).tolist()  # the same on any machine
PRESET = Preset("es", settings={"width": 4, "eval_interval": 100_000, "eval_episodes": 200})


@dataclass(frozen=True)
class CartPole(ClassicControl):
    """Keep a pole upright by pushing its cart."""

    sutton_barto_reward: bool = False
    gravity: float = 9.8
    masscart: float = 1.0
    masspole: float = 0.1
    length: float = 0.5  # half of the pole's
    force_mag: float = 10.0
    tau: float = 0.02

    variants = (
        Variant("CartPole-v0", max_episode_steps=200, reward_threshold=195.0, preset=PRESET),
        Variant("CartPole-v1", max_episode_steps=500, reward_threshold=475.0, preset=PRESET),
    )
    design = Design(
        name="cartpole",
        sources=(Path(__file__).with_name("cartpole.sv"),),
        state=Struct(x=NUMBER, x_dot=NUMBER, theta=NUMBER, theta_dot=NUMBER),
        options=Struct(
            **dict.fromkeys(("tau", "push", "fall", "coupling", *EASE[:-1]), NUMBER),
            ease6=Fixed(32, frac=12),
            gap=UInt(13),  # so that each of those is a word
            sutton_barto_reward=Bool(),
            low=BOUND,
            high=BOUND,
        ),
        action=UInt(1),
        obs=Float32()[4],
        reward=Int(2),
        reset_random_bits=96,
    )
    ranges = MappingProxyType(
        {
            "gravity": (0, 40),
            "masscart": (0.5, 10),
            "masspole": (0, 0.2),
            "length": (0.25, 4),
            "force_mag": (0, 20),
            "tau": (0.005, 0.04),
        }
    )
    render_fps = 50
    stands_for = "classic_control:CartPoleEnv"
    vector = tuple(design.state.members)

    def observation_space(self) -> spaces.Space[Any]:
        high = np.array([4.8, np.inf, math.radians(24), np.inf], np.float32)
        return spaces.Box(-high, high)

    def option_values(self, low: float = -0.05, high: float = 0.05) -> dict[str, Any]:
        low, high = checks.bounds(low, high, -MAX_ANGLE, MAX_ANGLE)
        mass = self.masscart + self.masspole
        share = self.masspole / mass
        upright = 1 / (self.length * (4 / 3 - share))
        series = self._ease_series(share / (4 / 3 - share))
        return {
            "tau": self.tau,
            "push": self.tau * self.force_mag / mass,
            "fall": self.tau * self.gravity,
            "coupling": share * self.length,
            **{name: upright * term for name, term in zip(EASE, (1, *series), strict=True)},
            "gap": 0,
            "sutton_barto_reward": self.sutton_barto_reward,
            "low": low,
            "high": high,
        }

    def _ease_series(self, drag: float) -> list[float]:
        """The terms after the first of 1 / (1 + drag * sin(theta)**2), in powers of theta**2.

        Gymnasium's constants have a shorter series, on which the ids' seeded episodes depend.
        """
        a, b, c = (1 / (1 + drag * lean) - 1 for lean in _LEANS)
        fitted = [a * x + b * y + c * z for x, y, z in _FIT]
        short = (-drag, 0.953 * drag * (drag + 1 / 3), 0)
        is_usual = math.prod(getattr(self, name) == getattr(CartPole, name) for name in self.ranges)
        return [x + is_usual * (y - x) for x, y in zip(fitted, short, strict=True)]

    def state_limits(self) -> dict[str, tuple[float, float]]:
        # From within these an episode ends long before any number can overflow.
        wide = (-16, 16)
        return {"x": wide, "x_dot": wide, "theta": (-MAX_ANGLE, MAX_ANGLE), "theta_dot": wide}

    def ended_state_limits(self) -> dict[str, tuple[float, float]]:
        # One tick cannot treble any of them.
        return {name: (3 * low, 3 * high) for name, (low, high) in self.state_limits().items()}

    def attributes(self) -> dict[str, Any]:
        return super().attributes() | {
            "total_mass": float(self.masspole + self.masscart),
            "polemass_length": float(self.masspole * self.length),
        }

    def legend(self) -> Legend:
        return Legend(actions=("push left", "push right"))
