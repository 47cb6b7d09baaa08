"""Deals the mover's hand and the deck anew, evenly among all the ways that the hints allow."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import seeds
from fpga_gym_hardware.envs.hanabi.cards import DECK, MARKS, NO_CARD, SLOTS

Cards = NDArray[np.int64]


def redealt(state: Mapping[str, Any], shuffled: Cards) -> dict[str, Any]:
    """All of a lane's luck comes from its row of `shuffled`."""
    own = np.arange(len(shuffled)), state["player"]
    hands, possible = state["hands.card"].copy(), state["hands.possible"][own]
    is_held = hands[own] != NO_CARD
    deck = np.where(np.arange(len(DECK)) < state["left"][:, None], state["deck"], NO_CARD)
    unseen = np.sort(np.hstack([hands[own], deck]))[:, : len(DECK)]  # so that no order is left
    marks = np.array(MARKS)[unseen][:, None]
    luck = seeds.mixed(
        shuffled.astype(np.uint64) * len(DECK) + np.arange(len(DECK), dtype=np.uint64)
    ).sum(axis=1)

    places = _apart((marks & possible[..., None] == marks) & (marks != 0), is_held, luck)
    hands[own] = np.where(is_held, np.take_along_axis(unseen, places, axis=1), NO_CARD)
    is_taken = ((places[..., None] == np.arange(len(DECK))) & is_held[..., None]).any(axis=1)
    keys = np.where(is_taken | (unseen == NO_CARD), 2, _shares(luck, 0, len(DECK)))
    order = keys.argsort(kind="stable")
    deck = np.where(np.sort(keys) < 2, np.take_along_axis(unseen, order, axis=1), 0)
    return {"deck": deck, "hands.card": hands}


def _apart(fits: NDArray[np.bool_], is_held: NDArray[np.bool_], luck: NDArray[np.uint64]) -> Cards:
    """Each slot takes any card that fits it, and a lane tries again until no two take the same."""
    places, counts = np.zeros(is_held.shape, np.int64), fits.cumsum(axis=-1, dtype=np.uint8)
    lanes, drawn = np.arange(len(luck)), len(DECK)
    while len(lanes):
        numbers = _shares(luck[lanes], drawn, SLOTS) * counts[lanes, :, -1]
        places[lanes] = (counts[lanes] > numbers[..., None]).argmax(axis=-1)
        taken = np.sort(np.where(is_held[lanes], places[lanes], -1 - np.arange(SLOTS)))
        lanes, drawn = lanes[~np.diff(taken).all(axis=1)], drawn + SLOTS
    return places


def _shares(luck: NDArray[np.uint64], first: int, count: int) -> NDArray[np.float64]:
    """Those of each lane's numbers from 0 up to 1."""
    steps = seeds.mixed(np.arange(first, first + count, dtype=np.uint64))
    return np.asarray((seeds.mixed(luck[:, None] + steps) >> 11) * 2.0**-53)
