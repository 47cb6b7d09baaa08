"""Draws a state of Seaquest."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

CELL = 8  # dots along a cell's side
ZOOM = 5  # pixels along a dot's

SKY, SEA, PANEL = (168, 216, 240), (16, 58, 112), (24, 26, 34)
COLOURS = {
    "diver": (110, 230, 140),
    "fish": (255, 130, 90),
    "sub": (190, 196, 210),
    "torpedo": (255, 70, 90),
    "shot": (255, 255, 255),
    "player": (255, 208, 40),
    "oxygen": (90, 200, 255),
}

# Each faces right, and has a byte for each row of dots.
SHAPES = {
    "diver": "00 00 03 9b 7c 8a 00 00",
    "fish": "00 00 9c fa ff 9c 00 00",
    "sub": "00 18 10 be ff be 00 00",
    "torpedo": "00 00 00 00 3c 00 00 00",
    "shot": "00 00 00 3c 00 00 00 00",
    "player": "0c 08 1c be eb ff be 00",
    "oxygen": "ff ff 00 00 00 00 00 00",
}


def picture(state: Mapping[str, Any]) -> NDArray[np.uint8]:
    dots = np.empty((10 * CELL, 10 * CELL, 3), np.uint8)
    dots[:], dots[: CELL // 2], dots[9 * CELL :] = SEA, SKY, PANEL
    for kind, (rightward, y, x) in _things(state):
        shape = np.unpackbits(np.frombuffer(bytes.fromhex(SHAPES[kind]), np.uint8))
        shape = shape.reshape(CELL, CELL)[:, :: 1 if rightward else -1]
        if y < 10 and x < 10:  # an edited snapshot can hold any position
            dots[y * CELL :, x * CELL :][np.nonzero(shape)] = COLOURS[kind]
    return dots.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)


def _things(state: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """The kind and the pose (rightward, y, x) of all that shows, from back to front."""
    axes = ("rightward", "at.y", "at.x")
    for kind, group in (("diver", "divers"), ("shot", "shots")):
        for i in np.flatnonzero(state[f"{group}.present"]):
            yield kind, [state[f"{group}.pose.{axis}"][i] for axis in axes]
    for kind, group, x in (
        ("fish", "fish", "x"),
        ("sub", "subs", "x"),
        ("torpedo", "torpedoes", "torpedo_x"),
    ):
        poses = [_by_slot(state[f"enemies.{axis}"]) for axis in ("rightward", "y", x)]
        for slot in np.flatnonzero(_by_slot(state[f"enemies.{group}"])):
            yield kind, [values[slot] for values in poses]
    yield "player", [state[f"player.{axis}"] for axis in axes]
    yield from (("oxygen", [True, 9, bar]) for bar in range(state["oxygen"] // 20))
    yield from (("diver", [True, 9, 8 - seat]) for seat in range(min(state["aboard"], 6)))


def _by_slot(words: Any) -> NDArray[np.int64]:
    """The value in each of the crowd's slots, from a word for each of the values' bits."""
    bits = np.atleast_1d(words)[:, None] >> np.arange(32) & 1
    return np.asarray(2 ** np.arange(len(bits)) @ bits)
