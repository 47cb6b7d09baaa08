"""Space Invaders: a cannon in the bottom row shoots at waves of aliens, which drop bombs.

A wave keeps its formation, so it is stored as four ranks, of which the first is in row `top`.
A rank is an integer with bit `x` set for an alien in column `x`.
"""

from typing import Any

from fpga_gym_hardware.envs.minatar.rules import (
    FIRE,
    LAST,
    LEFT,
    RIGHT,
    SIZE,
    WAIT,
    Grid,
    empty_grid,
    steer,
    take,
)

ACTIONS = (WAIT, LEFT, RIGHT, FIRE)
CHANNELS = 6
CANNON, ALIEN, GOING_LEFT, GOING_RIGHT, SHOT, BOMB = range(CHANNELS)

RANKS, FULL_RANK, ROW = 4, 0b0011111100, 0b1111111111
TOP_LEVEL = 6

# Ticks between the aliens' marches at level 0, between their bombs, and between the cannon's shots.
MARCH_GAP, BOMB_GAP, SHOT_GAP = 12, 10, 5


def reset(state: Any) -> None:
    state.cannon, state.level, state.rightward = 5, 0, False
    state.march_due, state.bomb_due, state.reload = MARCH_GAP, BOMB_GAP, 0
    state.bomb.present = False
    for shot in state.shots:
        shot.present = False
    start_wave(state)


def tick(state: Any, options: Any, action: int, random: Any) -> tuple[int, bool]:
    action = take(state, options, action, random, ACTIONS)

    state.cannon = steer(state.cannon, action)
    if action == FIRE and state.reload == 0:
        state.reload = SHOT_GAP
        fire(state)
    state.reload = max(state.reload - 1, 0)

    bomb = state.bomb
    fly(bomb, 1)
    for shot in state.shots:
        fly(shot, -1)
    lost = bomb.present and bomb.y == LAST and bomb.x == state.cannon

    lost |= has_alien(state, LAST, state.cannon)
    if state.march_due == 0:
        aliens = sum(rank.bit_count() for rank in state.ranks)
        state.march_due = min(aliens, MARCH_GAP - state.level)
        lost |= march(state)
        lost |= has_alien(state, LAST, state.cannon)
    state.march_due = max(state.march_due - 1, 0)

    if state.bomb_due == 0:
        state.bomb_due = BOMB_GAP
        drop_bomb(state)
    state.bomb_due -= 1

    killed = False  # the shots are too far apart for both to hit
    for shot in state.shots:
        number = rank_in(state, shot.y)
        if shot.present and number < RANKS and state.ranks[number] >> shot.x & 1:
            state.ranks[number] &= ~(1 << shot.x)
            shot.present, killed = False, True

    if not columns(state):
        start_wave(state)
        if options.difficulty_ramping:
            state.level = min(state.level + 1, TOP_LEVEL)
    return int(killed), lost


def start_wave(state: Any) -> None:
    state.top, state.ranks = 0, [FULL_RANK] * RANKS


def fire(state: Any) -> None:
    """A shot has left the grid by the time that the second after it is fired."""
    newer, older = state.shots
    older.present, older.y, older.x = newer.present, newer.y, newer.x
    newer.present, newer.y, newer.x = True, LAST, state.cannon


def fly(missile: Any, rows: int) -> None:
    y = missile.y + rows
    if 0 <= y <= LAST:
        missile.y = y
    else:
        missile.present = False


def march(state: Any) -> bool:
    """Moves the wave sideways or, at an edge, down. True if an alien has passed the bottom row."""
    if columns(state) >> (LAST if state.rightward else 0) & 1:
        state.rightward = not state.rightward
        state.top = wrapped(state.top + 1)
        return rank_at(state, 0) != 0
    state.ranks = [rank << 1 & ROW if state.rightward else rank >> 1 for rank in state.ranks]
    return False


def drop_bomb(state: Any) -> None:
    """It starts on the lowest alien of the column nearest to the cannon, or the left one of two."""
    bomb, occupied, nearest = state.bomb, columns(state), SIZE
    for x in range(SIZE):
        if occupied >> x & 1 and abs(x - state.cannon) < nearest:
            bomb.x, nearest = x, abs(x - state.cannon)
    bomb.present, bomb.y = True, 0
    for number, rank in enumerate(state.ranks):
        if rank >> bomb.x & 1:
            bomb.y = max(bomb.y, wrapped(state.top + number))


def columns(state: Any) -> int:
    """A bit for each column that has an alien."""
    occupied = 0
    for rank in state.ranks:
        occupied |= rank
    return occupied


def has_alien(state: Any, y: int, x: int) -> bool:
    return rank_at(state, y) >> x & 1 == 1


def rank_at(state: Any, y: int) -> int:
    number = rank_in(state, y)
    return int(state.ranks[number]) if number < RANKS else 0


def rank_in(state: Any, y: int) -> int:
    """How many rows `y` lies below the wave's top."""
    return wrapped(y + SIZE - state.top)


def wrapped(y: int) -> int:
    """Aliens that pass the bottom row show in the top one, in an episode's last observation."""
    return y - SIZE if y >= SIZE else y


def observe(state: Any) -> Grid:
    grid = empty_grid(CHANNELS)
    for y, row in enumerate(grid):
        aliens = rank_at(state, y)
        left, right = (0, aliens) if state.rightward else (aliens, 0)
        for x, cell in enumerate(row):
            cell[ALIEN] = aliens >> x & 1 == 1
            cell[GOING_LEFT] = left >> x & 1 == 1
            cell[GOING_RIGHT] = right >> x & 1 == 1
    for shot in state.shots:
        if shot.present:
            grid[shot.y][shot.x][SHOT] = True
    if state.bomb.present:
        grid[state.bomb.y][state.bomb.x][BOMB] = True
    grid[LAST][state.cannon][CANNON] = True
    return grid
