"""Small rules with all that takes a card further passes: a memory, chained loads and loops."""

import sys
from dataclasses import dataclass

import numpy as np

import fpga_gym_core as core

CELLS = 270  # of a byte each, so that their words are no whole number of beats
TOLLS = (0, 0, 1, 1, 1, 2, 2, 3)  # by the fuel. Only a state that is written can have more


def reset(state, options, random):
    for cell in range(CELLS):
        # It reads the last episode's cells, so that a seed must clear them.
        while state.cells[cell] < 40 and cell % 9 == 8:
            state.cells[cell] = random.below(256)
        state.cells[cell] = (state.cells[cell] + random.below(256)) % 256
    state.place, state.fuel = random.below(CELLS), 3 + sum(options.bits)


def tick(state, action, random):
    first = state.cells[state.place]
    second = state.cells[first + action]
    state.cells[state.place] = state.cells[second + 9] ^ action
    state.cells[(state.place + 1) % CELLS] = second
    state.cells[first] = (state.cells[first] + 1) % 256
    state.place, hops = (state.place + second) % CELLS, 0
    while hops < 5 and state.cells[state.place] & 1:
        state.cells[state.place] -= 1
        state.place, hops = random.below(CELLS), hops + 1
    state.fuel = max(state.fuel - hops, 0)
    return hops - TOLLS[state.fuel], state.fuel == 0


def observe(state):
    here = state.cells[state.place]
    return [here, state.cells[here], state.cells[CELLS - 1]], {"fuel": state.fuel}


@dataclass(frozen=True)
class Maze(core.EnvCore):
    variants = (core.Variant("Maze-v0", max_episode_steps=20),)
    design = core.Design(
        name="maze",
        interface=1,
        rules=sys.modules[__name__],
        state=core.Struct(
            cells=core.UInt(8, np.uint8)[CELLS], place=core.Discrete(CELLS), fuel=core.UInt(4)
        ),
        options=core.Struct(bits=core.Bool()[4]),
        action=core.Discrete(4),
        obs=core.UInt(8, np.uint8)[3],
        info=core.Struct(fuel=core.UInt(4)),
        reward=core.Int(4),
    )

    def option_values(self):
        return {"bits": [True, False, True, False]}
