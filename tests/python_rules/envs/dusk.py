"""An env that tells the time, with MiniGrid's reward and Craftax's daylight."""

import math
import sys
from dataclasses import dataclass

import fpga_gym_core as core

DAY = 300


def reset(state):
    state.elapsed = 0


def tick(state, options, action, elapsed, time_limit):
    state.elapsed = elapsed % 8  # fields may have the same names
    if action == options.time_limit:
        return 1 - 0.9 * (elapsed + 1) / max(time_limit, elapsed + 1), True
    return 0, False


def observe(elapsed, time_limit):
    daylight = 1 - abs(math.cos(math.pi * (elapsed % DAY / DAY + 0.3))) ** 3
    return [daylight], {"elapsed": elapsed, "limit": time_limit}


@dataclass(frozen=True)
class Dusk(core.EnvCore):
    time_limit: int = 7

    variants = (core.Variant("Dusk-v0", max_episode_steps=20),)
    design = core.Design(
        name="dusk",
        rules=sys.modules[__name__],
        state=core.Struct(elapsed=core.UInt(3)),
        options=core.Struct(time_limit=core.UInt(3)),
        action=core.Discrete(8),
        obs=core.Float32()[1],
        info=core.Struct(elapsed=core.UInt(31), limit=core.UInt(31)),
        reward=core.Fixed(18, frac=16),
    )
