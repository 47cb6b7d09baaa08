"""A code for each part of the table, from which `features` looks up what a player observes.

Seats count from the player to move or, if everyone observes, from player 0.
"""

import math
from typing import Any

from fpga_gym_hardware.envs.hanabi.cards import (
    COLOURS,
    COPIES,
    NO_CARD,
    RANKS,
    SEATS,
    SLOTS,
    Move,
    is_held,
    seat_after,
)

# Counts of one colour's ranks are digits, each with its own base. These are their worths.
WORTHS = [math.prod(copies + 1 for copies in COPIES[:rank]) for rank in range(RANKS + 1)]
MIXES = WORTHS[-1]
HELD = [(seat, slot) for seat in range(SEATS) for slot in range(SLOTS) if is_held(seat, slot)]
NAMES = [
    *((part, *place) for place in HELD for part in ("card", "told", *range(COLOURS))),
    *(("short", seat) for seat in range(SEATS)),
    *((part, colour) for part in ("firework", "discards") for colour in range(COLOURS)),
    *("left", "tokens", "lives", "player", "move", "target", "hint", "slots", "card", "outcome"),
]
"""Of the codes. A colour names a card's chances in it: a mix of counts, and their total."""


def codes(state: Any, options: Any) -> list[int]:
    first = 0 if options.everyone_observes else state.player
    hands = [state.hands[seat_after(first, seat, options.players)] for seat in range(SEATS)]
    unseen = unplayed(state)
    found = []
    for seat, slot in HELD:
        held = hands[seat][slot]
        # Or a search would tell positions apart by what their player cannot see.
        is_hidden = seat == 0 and not (options.everyone_observes or options.global_state)
        found += [NO_CARD if is_hidden else held.card, held.told, *chances(held.possible, unseen)]
    last_slot = SLOTS - 1 if options.players < 4 else SLOTS - 2
    found += [hand[last_slot].card == NO_CARD for hand in hands]
    found += [
        *state.fireworks,
        *(mix(state.discards[RANKS * it :][:RANKS]) for it in range(COLOURS)),
    ]
    return [
        *found,
        state.left,
        state.tokens,
        state.lives,
        *last_move(state.last, first, options.players),
    ]


def unplayed(state: Any) -> list[list[int]]:
    """The copies of each card that are neither discarded nor in a firework."""
    return [
        [
            max(copies - state.discards[RANKS * colour + rank] - (rank < height), 0)
            for rank, copies in enumerate(COPIES)
        ]
        for colour, height in enumerate(state.fireworks)
    ]


def mix(counts: list[int]) -> int:
    return sum(count * worth for count, worth in zip(counts, WORTHS, strict=False))


def chances(possible: int, unseen: list[list[int]]) -> list[int]:
    """One sum gives a colour's mix, and above it the count."""
    sums = []
    for colour, counts in enumerate(unseen):
        terms = [count * (256 + worth) for count, worth in zip(counts, WORTHS, strict=False)]
        total = sum(
            term if possible >> COLOURS + rank & 1 else 0 for rank, term in enumerate(terms)
        )
        sums.append(total if possible >> colour & 1 else 0)
    return [MIXES * sum(it >> 8 for it in sums) + (each & 255) for each in sums]


def last_move(last: Any, first: int, players: int) -> list[int]:
    """A seat is 0 if there is none, and else one more."""
    is_hint = last.move in (Move.COLOUR, Move.RANK)
    player, target = [
        seat_after(it, max(players - first, 0), players) + 1 for it in (last.player, last.target)
    ]
    return [
        player * (last.move != Move.NONE),
        last.move,
        target * is_hint,
        (1 + last.value + COLOURS * (last.move == Move.RANK)) * is_hint,
        last.slots << SLOTS * (not is_hint),
        last.card,
        last.scored + 2 * last.gained_token,
    ]
