"""Othello in words."""

from typing import Any

import numpy as np

from fpga_gym_core import Legend
from fpga_gym_hardware.envs.legends import State, by_colour
from fpga_gym_hardware.envs.othello.rules import SIZE
from fpga_gym_hardware.tabletop import sides

SQUARES = [column + row for row in "12345678" for column in "abcdefgh"]
CENTRE = {27, 28, 35, 36}  # taken from the start
COLOURS = "black", "white"


def _unpack(state: State) -> State:
    discs = [state["own"].sum(), state["other"].sum()]
    return {**by_colour(state, *COLOURS), "discs": discs[::-1] if state["player"] else discs}


def _reply(before: State | None, action: Any, after: State) -> str:
    """A reply may turn the agent's new disc over, so colours do not tell whose a new one was."""
    placed = _taken(after) - (_taken(before) if before else CENTRE)
    if replies := placed - {action}:
        return SQUARES[replies.pop()]
    # With no new disc, a pass that stood before the step is not this step's.
    return "pass" if before and after["passed"] and (placed or not before["passed"]) else ""


def _taken(state: State) -> set[int]:
    return set(np.flatnonzero(state["own"] | state["other"]).tolist())


LEGEND = Legend(
    actions=(*SQUARES, "pass"),
    board=(SIZE, SIZE),
    unpack=_unpack,
    sides=sides(*COLOURS),
    reply=_reply,
    tally="discs",
)
