"""Hanabi: build five fireworks in order, from cards that only the others can see.

A held card has `possible` and `told` in the bits of `MARKS`: what the hints leave open, and what
they have named. Hands close up to the left, and the deck is dealt from its end.
"""

from typing import Any

from fpga_gym_hardware.envs.hanabi.cards import (
    ANY_COLOUR,
    ANY_RANK,
    COLOURS,
    COPIES,
    DECK,
    KINDS,
    LIVES,
    MARKS,
    NO_CARD,
    RANKS,
    SEATS,
    SLOTS,
    TOKENS,
    Move,
    action_count,
    hand_size,
    seat_after,
)
from fpga_gym_hardware.envs.hanabi.sight import codes

ACTIONS = action_count(SEATS)


def reset(state: Any, options: Any, random: Any) -> None:
    deck, size = list(DECK), hand_size(options.players)
    for last in range(len(deck) - 1, 0, -1):  # `shuffle`, but with the cards packed in words
        other = random.below(last + 1)
        rest = deck[: last + 1]
        card, rest[other] = rest[other], rest[last]
        deck[: last + 1] = [*rest[:last], card]
    state.deck, state.left = deck, len(deck) - options.players * size
    for seat, hand in enumerate(state.hands):
        for slot, held in enumerate(hand):
            card = (
                deck[-1 - seat * SLOTS - slot]
                if size == SLOTS
                else deck[-1 - seat * (SLOTS - 1) - slot]
            )
            take(held, card if seat < options.players and slot < size else NO_CARD)
    state.fireworks, state.discards = [0] * COLOURS, [0] * KINDS
    state.tokens, state.lives, state.player, state.last_turns = TOKENS, LIVES, 0, 0
    begin(state.last, Move.NONE, 0)


def tick(state: Any, options: Any, action: int) -> tuple[int, bool]:
    score, size, others = sum(state.fireworks), hand_size(options.players), options.players - 1
    hint = action - 2 * size
    if not legal(state, options) >> action & 1:
        state.lives = 0
    elif hint < 0:
        give_up(state, Move.DISCARD if action < size else Move.PLAY, action % size, size)
    else:
        is_rank = hint >= COLOURS * others
        nearer, value = divmod(hint - COLOURS * others * is_rank, COLOURS)
        tell(state, seat_after(state.player, max(nearer, 0) + 1, options.players), is_rank, value)
    state.player = seat_after(state.player, 1, options.players)
    if not state.left:
        state.last_turns = min(state.last_turns + 1, SEATS + 1)
    if not state.lives:
        return -score, True
    now = sum(state.fireworks)
    return now - score, now == KINDS or state.last_turns > options.players


def legal(state: Any, options: Any) -> int:
    """A bit for each action."""
    size, others = hand_size(options.players), options.players - 1
    is_short = state.hands[state.player][size - 1].card == NO_CARD
    cards, shown = (1 << size - is_short) - 1, [marks_in(hand) for hand in state.hands]
    colours = ranks = 0
    for nearer in range(SEATS - 1):
        marks = (
            shown[seat_after(state.player, nearer + 1, options.players)] if nearer < others else 0
        )
        colours |= (marks & ANY_COLOUR) << COLOURS * nearer
        ranks |= marks >> COLOURS << RANKS * nearer
    hints = colours | ranks << COLOURS * max(others, 0) if state.tokens else 0
    discards = cards if state.tokens < TOKENS else 0
    legal: int = discards | cards << size | hints << 2 * size
    return legal % (1 << ACTIONS)


def marks_in(hand: list[Any]) -> int:
    marks = 0
    for held in hand:
        marks |= MARKS[held.card]
    return marks


def give_up(state: Any, move: int, slot: int, size: int) -> None:
    """Plays or discards a card, and draws another."""
    card = min(state.hands[state.player][slot].card, KINDS - 1)
    colour, rank = divmod(card, RANKS)
    begin(last := state.last, move, state.player)
    last.card, last.slots = card, 1 << slot
    last.scored = move == Move.PLAY and state.fireworks[colour] == rank
    last.gained_token = last.scored and rank == RANKS - 1 and state.tokens < TOKENS
    if last.scored:
        state.fireworks[colour] = rank + 1
    else:
        state.discards[card] = min(state.discards[card] + 1, max(COPIES))
        state.lives = max(state.lives - (move == Move.PLAY), 0)
    state.tokens = min(state.tokens + (move == Move.DISCARD or last.gained_token), TOKENS)
    drawn = state.deck[state.left - 1] if state.left else NO_CARD
    state.left = max(state.left - 1, 0)
    for seat, hand in enumerate(state.hands):
        for i, held in enumerate(hand):
            if seat == state.player and i == size - 1:
                take(held, drawn)
            elif seat == state.player and slot <= i < SLOTS - 1:
                after = hand[i + 1]
                held.card, held.possible, held.told = after.card, after.possible, after.told


def tell(state: Any, target: int, is_rank: bool, value: int) -> None:
    begin(last := state.last, Move.RANK if is_rank else Move.COLOUR, state.player)
    last.target, last.value, state.tokens = target, value, max(state.tokens - 1, 0)
    mark, rest = (1 << COLOURS + value, ANY_COLOUR) if is_rank else (1 << value, ANY_RANK)
    for seat, hand in enumerate(state.hands):
        for slot, held in enumerate(hand):
            if seat == target and MARKS[held.card] & mark:
                held.possible, held.told = held.possible & (mark | rest), held.told | mark
                last.slots |= 1 << slot
            elif seat == target:
                held.possible &= ~mark


def take(held: Any, card: int) -> None:
    held.card, held.possible, held.told = card, (card != NO_CARD) * (ANY_COLOUR | ANY_RANK), 0


def begin(last: Any, move: int, player: int) -> None:
    last.move, last.player, last.card = move, player, NO_CARD
    last.target = last.value = last.slots = last.scored = last.gained_token = 0


def observe(state: Any, options: Any) -> tuple[list[int], dict[str, int]]:
    return codes(state, options), {"player": state.player, "action_mask": legal(state, options)}
