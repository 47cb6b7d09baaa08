"""The rules of Go on 9x9 points. An action is a point, 9 * row + column, or a pass.

`own` and `other` hold the last eight positions, newest first. Tracing a chain takes as long as
the longest chain could, so the state also keeps what a move would otherwise trace: which chain
each stone is in, and which stones are in atari, with one liberty left.
"""

from typing import Any

from fpga_gym_hardware.tabletop import turns
from fpga_gym_hardware.tabletop.grid import points, stacked

SIZE = 9
PASS = SIZE * SIZE
HISTORY = 8
MAX_MOVES = 2 * SIZE * SIZE
NAME_BITS = 7  # a chain is named after its newest stone's point
LONGEST_WAY = 52  # in steps: a path that never runs beside itself has at most 53 points
PITCH = SIZE + 1  # of dealt rows, with a spare bit so that no step wraps around

ROW = points([0], range(9), SIZE)
BOARD = points(range(9), range(9), SIZE)
BUT_LEFT = points(range(9), range(1, 9), SIZE)
BUT_RIGHT = points(range(9), range(8), SIZE)


def start(state: Any) -> None:
    state.own = [0] * HISTORY
    state.other = [0] * HISTORY
    state.names = [0] * NAME_BITS
    state.atari = state.ko = state.moves = 0
    state.passed = state.repeated = False


def legal(state: Any) -> int:
    """A stone needs a liberty: its own, a spare one of a chain that it joins, or a capture's."""
    own, other = state.own[0], state.other[0]
    empty = BOARD & ~(own | other)
    breathing = beside(empty | own & ~state.atari | other & state.atari, empty)
    return int(breathing & ~state.ko | 1 << PASS)


def play(state: Any, action: int) -> bool:
    own, other = state.own[0], state.other[0]
    stone = 1 << action & BOARD  # none, for a pass
    neighbours = steps(stone, own | other)
    chains = [chain_at(state, neighbour) for neighbour in neighbours]
    touched = union(chains)
    joined = stone | touched & own
    captured = touched & other & state.atari
    surrounded = beside(stone, BOARD & ~other) == 0
    own, other = own | stone, other & ~captured

    # A chain in atari that borders on a capture gains a second liberty. Of the rest, only those
    # that the stone touches have changed.
    atari = state.atari & ~(flood(captured, own) | touched)
    empty = BOARD & ~(own | other)
    for chain in [joined] + [chain & other for chain in chains]:
        if is_single(beside(chain, empty)):
            atari |= chain
    state.atari = atari
    state.names = [
        plane | joined if action >> bit & 1 else plane & ~joined
        for bit, plane in enumerate(state.names)
    ]
    state.ko = captured if surrounded and is_single(captured) else 0
    return record(state, own, other, passed=action == PASS)


def record(state: Any, own: int, other: int, passed: bool) -> bool:
    """Adds a position to the history, and returns whether the game ends with it."""
    seen = any(state.own[age] == own and state.other[age] == other for age in range(HISTORY))
    both_passed = state.passed and passed
    state.own = [own, *state.own[:-1]]
    state.other = [other, *state.other[:-1]]
    state.moves = (state.moves + 1) % 256  # a game ends long before that, and this costs nothing
    state.passed = passed
    state.repeated = seen and not passed
    return bool(both_passed or state.repeated or state.moves >= MAX_MOVES)


def outcome(state: Any, options: Any) -> int:
    """Whoever repeated a position has lost. Otherwise the areas count, and white wins a tie."""
    own, other = state.own[0], state.other[0]
    empty = BOARD & ~(own | other)
    # An empty point that both colours reach counts for both, which is to say for neither.
    lead = flood(own, empty).bit_count() - flood(other, empty).bit_count()
    wins = -lead <= options.komi if state.second else lead > options.komi
    return 1 if wins or state.repeated else -1


def planes(state: Any) -> Any:
    history = [side[age] for age in range(HISTORY) for side in (state.own, state.other)]
    return stacked([*history, BOARD if state.second else 0], SIZE, SIZE)


def chain_at(state: Any, stone: int) -> int:
    """The stones that share that one's name. `names` has a set of points for each bit of a name."""
    chain: int = state.own[0] | state.other[0] if stone else 0
    for plane in state.names:
        chain &= plane if plane & stone else ~plane
    return chain


def flood(origins: int, within: int) -> int:
    """The origins, and all that can be reached from them through those points.

    Most of a tick is spent here, so the rows are first dealt out to three small ints. A step up
    or down then mostly leads to the same bit of another, and no step crosses a 32-bit word's end.
    """
    reached, allowed = dealt(origins), dealt(within)
    for _ in range(LONGEST_WAY):
        above = [reached[2] << PITCH, reached[0], reached[1]]
        below = [reached[1], reached[2], reached[0] >> PITCH]
        reached = [
            rows | (rows << 1 | rows >> 1 | above[i] | below[i]) & allowed[i]
            for i, rows in enumerate(reached)
        ]
    return union([(reached[y % 3] >> y // 3 * PITCH & ROW) << y * SIZE for y in range(SIZE)])


def dealt(stones: int) -> list[int]:
    """Rows 0, 3 and 6; rows 1, 4 and 7; and rows 2, 5 and 8."""
    return [
        union([(stones >> y * SIZE & ROW) << y // 3 * PITCH for y in range(first, SIZE, 3)])
        for first in range(3)
    ]


def beside(origins: int, within: int) -> int:
    """Those of the points `within` that are next to an origin."""
    return union(steps(origins, within))


def steps(origins: int, within: int) -> list[int]:
    """The same, apart for each direction."""
    return [
        origins >> SIZE & within,
        origins << SIZE & within,
        origins >> 1 & (within & BUT_RIGHT),
        origins << 1 & (within & BUT_LEFT),
    ]


def union(sets: list[int]) -> int:
    result = 0
    for one in sets:
        result |= one
    return result


def is_single(stones: int) -> bool:
    return stones != 0 and stones & stones - 1 == 0


reset, tick, observe = turns.rules(
    actions=PASS + 1, start=start, legal=legal, play=play, outcome=outcome, planes=planes
)
