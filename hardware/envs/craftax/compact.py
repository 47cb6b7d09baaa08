"""The rules, with an observation of 93 bytes that tells what the floats do."""

from typing import Any

from fpga_gym_hardware.envs.craftax import sight
from fpga_gym_hardware.envs.craftax.blocks import STEPS, Block
from fpga_gym_hardware.envs.craftax.player import FULL
from fpga_gym_hardware.envs.craftax.rules import reset, tick

__all__ = ["observe", "reset", "tick"]

BRIGHTEST = 255
HIGHS = [
    *[max(Block)] * sight.CELLS,
    *[sight.UNSEEN] * 11,
    *[FULL] * 16,
    len(STEPS) - 1,
    BRIGHTEST,
    1,
]


def observe(state: Any, elapsed: int, time_limit: int) -> tuple[list[int], dict[str, float]]:
    cells = [cell for herd in sight.herds(state) for cell in herd]
    light = min(max(int(state.light * (BRIGHTEST + 1)), 0), BRIGHTEST)
    obs = [*sight.blocks(state), *cells, *sight.counts(state), state.facing, light, state.asleep]
    return obs, sight.infos(state, elapsed, time_limit)
