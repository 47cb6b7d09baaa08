"""The rules that MinAtar's games share: the grid, and how an action is taken.

The grid is 10x10. `x` counts columns from the left, and `y` rows from the top.
"""

from collections.abc import Sequence
from typing import Any

SIZE = 10
LAST = SIZE - 1

ALL_ACTIONS = range(6)
WAIT, LEFT, UP, RIGHT, DOWN, FIRE = ALL_ACTIONS

Grid = list[list[list[bool]]]
"""An observation, indexed by row, column and channel."""


def empty_grid(channels: int) -> Grid:
    return [[[False] * channels for _ in range(SIZE)] for _ in range(SIZE)]


def take(state: Any, options: Any, action: int, random: Any, minimal: Sequence[int]) -> int:
    """The action that is carried out. The last one may stick, even from the episode before."""
    if not random.chance(options.sticky_action_prob):
        padded = [*minimal, *[WAIT] * len(ALL_ACTIONS)]  # the action space keeps to the first
        state.last_action = padded[action] if options.use_minimal_action_set else action
    return int(state.last_action)


def steer(x: int, action: int) -> int:
    """The player's column after that action."""
    return clamp(x + (action == RIGHT) - (action == LEFT), 0, LAST)


def clamp(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


def heading(forward: bool) -> int:
    """One step along an axis: to the right or down, or else the other way."""
    return 1 if forward else -1
