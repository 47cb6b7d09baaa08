"""The cards and the moves. A card is its colour times five, plus its rank from 0."""

from enum import IntEnum

Move = IntEnum("Move", "PLAY DISCARD COLOUR RANK NONE", start=0)

COLOURS = RANKS = 5
COPIES = (3, 2, 2, 2, 1)  # of each rank, in a colour
KINDS = NO_CARD = COLOURS * RANKS
DECK = [card for card in range(KINDS) for _ in range(COPIES[card % RANKS])]
# For each card, and for none: a bit for its colour, and above those one for its rank.
MARKS = [*(1 << card // RANKS | 1 << COLOURS + card % RANKS for card in range(KINDS)), 0]
COLOUR_NAMES = ("red", "yellow", "green", "white", "blue")

SEATS, SLOTS = 5, 5
TOKENS, LIVES = 8, 3
ANY_COLOUR = (1 << COLOURS) - 1
ANY_RANK = (1 << RANKS) - 1 << COLOURS


def hand_size(players: int) -> int:
    return SLOTS if players < 4 else SLOTS - 1


def action_count(players: int) -> int:
    """The discards, the plays, each other player's colours, then their ranks, and a pass."""
    return 2 * hand_size(players) + (players - 1) * (COLOURS + RANKS) + 1


def seat_after(seat: int, places: int, players: int) -> int:
    later = seat + places
    return min(max(later - players, 0) if later >= players else later, SEATS - 1)


def is_held(seat: int, slot: int) -> bool:
    """Whether some number of players uses that slot."""
    return slot < hand_size(max(seat + 1, 2))
