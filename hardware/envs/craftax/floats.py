"""The rules, with Craftax's own observation of 1,345 floats."""

from typing import Any

import numpy as np

from fpga_gym_hardware.envs.craftax import sight
from fpga_gym_hardware.envs.craftax.blocks import STEPS, Block
from fpga_gym_hardware.envs.craftax.player import FULL
from fpga_gym_hardware.envs.craftax.rules import reset, tick

__all__ = ["observe", "reset", "tick"]

SIZE = 1345
TENTHS = (np.arange(FULL + 1, dtype=np.float16) * np.float16(0.1)).tolist()  # as Craftax rounds


def observe(state: Any, elapsed: int, time_limit: int) -> tuple[list[float], dict[str, float]]:
    obs, herds = [], sight.herds(state)
    for cell, block in enumerate(sight.blocks(state)):
        obs += flags([False, *[block == each for each in Block], *[cell in herd for herd in herds]])
    obs += [TENTHS[count] for count in sight.counts(state)]
    obs += flags([state.facing == way for way in range(len(STEPS))])
    return [*obs, state.light, *flags([state.asleep])], sight.infos(state, elapsed, time_limit)


def flags(truths: list[bool]) -> list[float]:
    return [1.0 if truth else 0.0 for truth in truths]
