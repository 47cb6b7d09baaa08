"""What the rules of all games for two share: turns, illegal moves and the built-in opponent.

A state is seen from the side of the player to move, whose pieces are `own`. A set of points or
of actions is an int with a bit for each.
"""

from collections.abc import Callable
from typing import Any

State = Any


def rules(
    *,
    actions: int,
    start: Callable[[State], None],
    legal: Callable[[State], int],
    play: Callable[[State, int], bool],
    outcome: Callable[[State, Any], int],
    planes: Callable[[State], Any],
) -> tuple[Callable[..., Any], ...]:
    """`reset`, `tick` and `observe`, from the parts that differ between games.

    `start` sets up the board, `legal` gives the set of legal actions, and `planes` the
    observation. `play` makes a legal move for `own`, and returns whether it ended the game.
    `outcome` is then 1, 0 or -1, for the player who would have moved next.
    """

    def move(state: State, action: int) -> None:
        state.over = play(state, action)
        change_sides(state)

    def reset(state: State, options: Any, random: Any) -> None:
        start(state)
        state.player = 0 if random.chance(options.first) else 1
        state.second = state.over = False
        if options.players == 1 and state.player == 1:
            move(state, random.pick(legal(state)))

    def tick(state: State, options: Any, action: int, random: Any) -> tuple[list[int], bool]:
        if not legal(state) >> action & 1:
            state.over = True
            return rewards(state.player, -1), True
        move(state, action)
        if options.players == 1 and not state.over:
            move(state, random.pick(legal(state)))
        result = rewards(state.player, outcome(state, options) if state.over else 0)
        if options.players == 1 and state.player == 1:
            change_sides(state)  # a lone player sees the last position from its own side too
        return result, state.over

    def observe(state: State) -> tuple[Any, dict[str, int]]:
        # Never an empty mask, over which a policy's probabilities could not sum to 1.
        mask = (1 << actions) - 1 if state.over else legal(state)
        return planes(state), {"player": state.player, "action_mask": mask}

    return reset, tick, observe


def change_sides(state: State) -> None:
    state.own, state.other = state.other, state.own
    state.player = 1 - state.player
    state.second = state.second ^ True  # JAX traces this too, and cannot trace `not`


def rewards(player: int, outcome: int) -> list[int]:
    """Both players' rewards, from one's outcome."""
    return [outcome, -outcome] if player == 0 else [-outcome, outcome]
