"""TicTacToe-v0, for tests of turns and masks. Cells count from 0 to 8, a row at a time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium import spaces

import fpga_gym_core as core

FOLDER = str(Path(__file__).parent)
"""Stands for an id wherever one is taken."""


@dataclass(frozen=True)
class TicTacToe(core.EnvCore):
    players: int = 1

    variants = (core.Variant("TicTacToe-v0"),)
    design = core.Design(
        name="tic_tac_toe",
        sources=[Path(__file__).with_name("tic_tac_toe.sv")],
        state=core.Struct(marks=core.Bool()[2, 9], player=core.UInt(1), over=core.Bool()),
        options=core.Struct(players=core.UInt(2)),
        action=core.UInt(4),
        obs=core.Bool()[3, 3, 2],  # the mover's marks, and then the other's
        info=core.Struct(player=core.UInt(1), action_mask=core.Bool()[9]),
        reward=core.Int(2),
        players=2,
        turns=True,
        tick_random_bits=32,
    )
    has_winner = True

    def __post_init__(self):
        core.checks.integer("players", self.players, 1, 2)

    def view(self):
        return core.View.first_player(self.design) if self.players == 1 else None

    def turned_to(self, state, player):
        return {"player": player}

    def action_space(self):
        return spaces.Discrete(9)

    def observation_space(self):
        return spaces.Box(0, 1, (3, 3, 2), bool)

    def text(self, state, action):
        return "".join("".join(".XO"[cell] for cell in row) + "\n" for row in _cells(state))

    def draw(self, state):
        colours = np.array([(255, 255, 255), (200, 40, 40), (40, 40, 200)], np.uint8)
        return colours[_cells(state)].repeat(16, axis=0).repeat(16, axis=1)


def _cells(state):
    return (state["marks"][0] + 2 * state["marks"][1]).reshape(3, 3)
