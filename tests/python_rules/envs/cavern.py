"""The largest that is promised: 128x128 bytes, and a reset of 100,000 draws. Lines can go wrong."""

import sys
from dataclasses import asdict, dataclass

import numpy as np

import fpga_gym_core as core

SIDE = 128


def reset(state, options, random):
    for _ in range(options.draws):
        state.map[random.below(SIDE)][random.below(SIDE)] = options.rock
    state.row = 0
    while state.map[state.row][0] == 0 and options.draws:  # reset
        state.row = random.below(options.rows)


def tick(state, options, action):
    total = 0.0
    for column in range(SIDE - options.margin + action):
        total += state.map[state.row][column] / 256  # index
    state.mean = total / SIDE
    if action == 1:
        state.map[state.row][0] += 40  # fit
    return 0, False


def observe(state):
    return state.map[state.row][:4]


@dataclass(frozen=True)
class Cavern(core.EnvCore):
    draws: int = 50_000
    rows: int = SIDE
    rock: int = 200
    margin: int = 2

    variants = (core.Variant("Cavern-v0", max_episode_steps=5),)
    design = core.Design(
        name="cavern",
        rules=sys.modules[__name__],
        state=core.Struct(
            map=core.UInt(8)[SIDE, SIDE], row=core.Discrete(SIDE), mean=core.Fixed(24, frac=20)
        ),
        options=core.Struct(
            draws=core.Discrete(50_001),
            rows=core.Discrete(SIDE + 1),
            rock=core.UInt(8),
            margin=core.UInt(2),
        ),
        action=core.Discrete(4),
        obs=core.UInt(8, np.uint8)[4],
        reward=core.Int(2),
    )

    def option_values(self):
        return asdict(self)
