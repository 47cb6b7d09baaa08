"""What both forms of the observation are made of, and the infos."""

from typing import Any

from fpga_gym_hardware.envs.craftax.blocks import block_at
from fpga_gym_hardware.envs.craftax.player import ACHIEVEMENTS

REACH_UP, REACH_ACROSS = 3, 4
ROWS, COLUMNS = 2 * REACH_UP + 1, 2 * REACH_ACROSS + 1
CELLS = UNSEEN = ROWS * COLUMNS

PERCENT = 100.0
INFOS = tuple(f"Achievements/{name}" for name in ACHIEVEMENTS)
# Crafter's score is a geometric mean of the percentages, each raised by 1.
SCORES = [(PERCENT + 1) ** (count / len(INFOS)) - 1 for count in range(len(INFOS) + 1)]


def blocks(state: Any) -> list[int]:
    top, left = state.row - REACH_UP, state.column - REACH_ACROSS
    return [block_at(state, top + i, left + j) for i in range(ROWS) for j in range(COLUMNS)]


def herds(state: Any) -> list[list[int]]:
    """The cell of the view in which each zombie, cow, skeleton and arrow is seen."""
    return [
        [cell_of(state, thing, herd[i + 1 :]) for i, thing in enumerate(herd)]
        for herd in (state.zombies, state.cows, state.skeletons, state.arrows)
    ]


def cell_of(state: Any, thing: Any, later: list[Any]) -> int:
    """As in Craftax, a later one of its kind hides it, from its place or one view up or left."""
    row, column = thing.row - state.row + REACH_UP, thing.column - state.column + REACH_ACROSS
    is_hidden = any(
        thing.row - other.row in (0, ROWS) and thing.column - other.column in (0, COLUMNS)
        for other in later
    )
    is_seen = thing.present and 0 <= row < ROWS and 0 <= column < COLUMNS and not is_hidden
    return int(row * COLUMNS + column) if is_seen else UNSEEN


def counts(state: Any) -> list[int]:
    return [*state.inventory, state.health, state.food, state.drink, state.energy]


def infos(state: Any, elapsed: int, time_limit: int) -> dict[str, float]:
    """They are all 0 until the episode's last step."""
    has_ended = state.health == 0 or 0 < time_limit <= elapsed
    feats = state.achievements if has_ended else 0
    percentages = {name: PERCENT if feats >> i & 1 else 0.0 for i, name in enumerate(INFOS)}
    return {**percentages, "score": SCORES[feats.bit_count()]}
