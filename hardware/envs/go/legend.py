"""Go in words."""

from typing import Any

import numpy as np

from fpga_gym_core import Legend
from fpga_gym_hardware.envs.go.rules import SIZE
from fpga_gym_hardware.envs.legends import State, by_colour, from_planes
from fpga_gym_hardware.tabletop import sides

POINTS = [column + row for row in "987654321" for column in "ABCDEFGHJ"]
COLOURS = "black", "white"


def _unpack(state: State) -> State:
    fields = by_colour(state, *COLOURS) | {"names": from_planes(state["names"])}
    histories = {colour: fields.pop(colour) for colour in COLOURS}
    stones = {colour: history[0] for colour, history in histories.items()}
    return stones | fields | {f"earlier_{c}": history[1:] for c, history in histories.items()}


def _reply(before: State | None, action: Any, after: State) -> str:
    """A reply leaves its stone among the newest of `other`, whatever was captured."""
    if after["moves"] <= (before["moves"] + 1 if before else 0):
        return ""
    placed = np.flatnonzero(after["other"][0] & ~after["other"][1])
    return POINTS[placed[0]] if placed.size else "pass"


LEGEND = Legend(
    actions=(*POINTS, "pass"),
    board=(SIZE, SIZE),
    unpack=_unpack,
    sides=sides(*COLOURS),
    reply=_reply,
)
