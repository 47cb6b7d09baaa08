"""The rules of 2048. A cell holds its tile's exponent, or 0 if it is empty."""

from typing import Any

SIZE = 4
EXPONENTS = 31  # the planes of an observation
MOST_EXPONENT, MOST_SCORE = 22, 2**22 - 1  # no board that can be reached or restored gets there
LEFT, UP, RIGHT, DOWN = range(4)

Board = list[list[int]]


def reset(state: Any, random: Any) -> None:
    empty = [[0] * SIZE for _ in range(SIZE)]
    state.board = with_new_tile(with_new_tile(empty, random), random)
    state.over = False


def tick(state: Any, action: int, random: Any) -> tuple[int, bool]:
    if not legal(state.board)[action]:
        state.over = True
        return -1, True
    upright, backward = action in (UP, DOWN), action in (RIGHT, DOWN)
    rows = [slid(row) for row in mirrored(transposed(state.board, upright), backward)]
    board = transposed(mirrored([row for row, _ in rows], backward), upright)
    state.board = with_new_tile(board, random)
    state.over = not any(legal(state.board))
    return min(sum(score for _, score in rows), MOST_SCORE), state.over


def observe(state: Any) -> tuple[Any, dict[str, list[bool]]]:
    planes = [[1 << tile for tile in row] for row in state.board]
    # Never an empty mask, over which a policy's probabilities could not sum to 1.
    return planes, {"action_mask": [state.over or can for can in legal(state.board)]}


def legal(board: Board) -> list[bool]:
    """For each action, whether it would change the board."""
    columns = transposed(board, True)
    return [
        any(yields(line[i], line[i + 1]) for line in mirrored(lines, backward) for i in range(3))
        for backward in (False, True)
        for lines in (board, columns)
    ]


def yields(ahead: int, tile: int) -> bool:
    return tile != 0 and ahead in (0, tile)


def slid(row: list[int]) -> tuple[list[int], int]:
    """A row after a move to the left, and the sum of the tiles that merging made."""
    for i in reversed(range(SIZE - 1)):
        if row[i] == 0:
            row = [*row[:i], *row[i + 1 :], 0]
    score = 0
    for i in range(SIZE - 1):
        if row[i] != 0 and row[i] == row[i + 1]:
            merged = min(row[i] + 1, MOST_EXPONENT)
            score += 1 << merged
            row = [*row[:i], merged, *row[i + 2 :], 0]
    return row, score


def with_new_tile(board: Board, random: Any) -> Board:
    cell = random.pick([tile == 0 for row in board for tile in row])
    new = 2 if random.chance(0.1) else 1
    return [
        [new if cell == SIZE * y + x else board[y][x] for x in range(SIZE)] for y in range(SIZE)
    ]


def transposed(board: Board, wanted: bool) -> Board:
    return [[board[x][y] if wanted else board[y][x] for x in range(SIZE)] for y in range(SIZE)]


def mirrored(board: Board, wanted: bool) -> Board:
    return [[row[-1 - x] if wanted else row[x] for x in range(SIZE)] for row in board]
