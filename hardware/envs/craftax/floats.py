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
    herds = [as_bits(herd) for herd in sight.herds(state)]
    obs: list[float] = []
    for cell, block in enumerate(sight.blocks(state)):
        obs += one_hot(block + 1, len(Block) + 1)
        obs += [herd >> cell & 1 for herd in herds]
    obs += [TENTHS[count] for count in sight.counts(state)]
    obs += [*one_hot(state.facing, len(STEPS)), state.light, state.asleep]
    return obs, sight.infos(state, elapsed, time_limit)


def as_bits(cells: list[int]) -> int:
    bits = 0
    for cell in cells:
        bits |= 1 << cell
    return bits


def one_hot(number: int, size: int) -> list[int]:
    bits = 1 << number
    return [bits >> i & 1 for i in range(size)]
