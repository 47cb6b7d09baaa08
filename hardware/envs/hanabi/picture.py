"""Draws the table as the player to move sees it, with that player's own cards face down.

Fireworks, tokens, lives and the deck are at the top, with the discards to their right. Under each
held card are the colours and the ranks that its hints leave open.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs import shapes
from fpga_gym_hardware.envs.hanabi.cards import COLOURS, LIVES, NO_CARD, RANKS, TOKENS

Image = NDArray[np.uint8]
Colour = tuple[int, int, int]

WIDTH, HEIGHT, PITCH, ROW, MARGIN = 54, 60, 64, 112, 24  # of a card, and between cards and hands
TABLE, SLOT, BACK, INK, PALE = (
    (22, 28, 48),
    (36, 44, 70),
    (84, 92, 124),
    (20, 22, 30),
    (236, 238, 244),
)
FACES = [(232, 76, 72), (244, 208, 64), (72, 188, 104), (240, 240, 240), (84, 148, 244)]
PANEL = MARGIN + COLOURS * PITCH + 8


def picture(shown: Mapping[str, Any], possible: NDArray[Any]) -> Image:
    hands = shown["hands.card"]
    image = np.full((ROW * (1 + len(hands)), PANEL + 136, 3), TABLE, np.uint8)
    _board(image, shown)
    for (seat, slot), card in np.ndenumerate(hands):
        top, left = ROW * (1 + seat) + 8, MARGIN + PITCH * slot
        if card != NO_CARD:
            face = (
                (BACK, 0) if seat == shown["player"] else (FACES[card // RANKS], card % RANKS + 1)
            )
            _card(image[top:, left:], *face)
            _hints(image[top + HEIGHT + 4 :, left:], int(possible[seat, slot]))
    _paint(image[ROW * (1 + shown["player"]) + 30 :, 4:], shapes.disc(16, 0.45), PALE)
    return image


def _board(image: Image, shown: Mapping[str, Any]) -> None:
    for colour, height in enumerate(shown["fireworks"]):
        corner = image[12:, MARGIN + PITCH * colour :]
        _card(corner, FACES[colour] if height else SLOT, height)
        corner[HEIGHT - 4 : HEIGHT, :WIDTH] = FACES[colour]
    beads = [FACES[4] if i < shown["tokens"] else SLOT for i in range(TOKENS)]
    beads += [TABLE, *(FACES[0] if i < shown["lives"] else SLOT for i in range(LIVES))]
    for i, bead in enumerate(beads):
        _paint(image[HEIGHT + 22 :, MARGIN + 20 * i :], shapes.disc(16, 0.48), bead)
    _paint(image[HEIGHT + 22 :, MARGIN + 4 * PITCH + 12 :], shapes.digits(shown["left"], 3), PALE)
    for colour, counts in enumerate(shown["discards"]):
        for i, rank in enumerate(np.repeat(range(1, RANKS + 1), counts)[:10]):
            _paint(
                image[12 + 19 * colour :, PANEL + 13 * i :], shapes.digits(rank, 3), FACES[colour]
            )


def _card(corner: Image, face: Colour, number: int) -> None:
    corner[:HEIGHT, :WIDTH] = face
    if number:
        _paint(corner[10:, 15:], shapes.digits(number, 8), INK)


def _hints(corner: Image, possible: int) -> None:
    for i in range(COLOURS):
        corner[:10, 11 * i : 11 * i + 10] = FACES[i] if possible >> i & 1 else SLOT
        ink = PALE if possible >> COLOURS + i & 1 else SLOT
        _paint(corner[14:, 11 * i + 2 :], shapes.digits(i + 1, 2), ink)


def _paint(corner: Image, shape: shapes.Shape, colour: Colour) -> None:
    corner[np.nonzero(shape)] = colour
