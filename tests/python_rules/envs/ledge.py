"""A walk off a ledge: each function can go wrong, in a way that its options and actions choose."""

import sys
from dataclasses import dataclass

import fpga_gym_core as core

VIEWS = (5, 6, 7, 8, 9, 10, 11, 12)


def reset(state, options):
    state.place = 6 // options.divisor % 6  # reset


def tick(state, action):
    state.place += action  # tick
    return 1, action == 0


def observe(state, options):
    return VIEWS[state.place + options.offset]  # observe


@dataclass(frozen=True)
class Ledge(core.EnvCore):
    divisor: int = 1
    offset: int = 0

    variants = (core.Variant("Ledge-v0", max_episode_steps=20),)
    design = core.Design(
        name="ledge",
        rules=sys.modules[__name__],
        state=core.Struct(place=core.Discrete(6)),
        options=core.Struct(divisor=core.UInt(2), offset=core.UInt(3)),
        action=core.Discrete(4),
        obs=core.Discrete(13),
        reward=core.Int(2),
    )
