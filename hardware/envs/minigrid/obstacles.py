"""Dynamic-Obstacles: an empty room, in which balls wander."""

from typing import Any

from fpga_gym_hardware.envs.minigrid import rules
from fpga_gym_hardware.envs.minigrid.building import anywhere, fill, put, put_goal
from fpga_gym_hardware.envs.minigrid.generators import start
from fpga_gym_hardware.envs.minigrid.things import Action, Colour, Kind, Where, ahead, kind_at

SIDE, MOST_BALLS = 16, 8
PENALTY = -1
AROUND = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)]


def generate(level: Any, options: Any, random: Any) -> None:
    room = 1, 1, options.width - 2, options.height - 2
    fill(level, Kind.EMPTY, *room)
    put_goal(level, options.width - 2, options.height - 2)
    start(level, options, random)
    for number in range(1, MOST_BALLS + 1):
        put(
            level,
            number,
            Kind.BALL,
            Colour.BLUE,
            *anywhere(level, random, room, (level.x, level.y)),
        )
    for number, ball in enumerate(level.things[1:]):
        ball.where = Where.GRID if number < options.balls else Where.NOWHERE


def tick(
    state: Any, options: Any, action: int, random: Any, elapsed: int, time_limit: int
) -> tuple[float, bool]:
    """To walk into a wall counts as a crash too, and so does a ball that then moves away."""
    crashes = action == Action.FORWARD and kind_at(state, *ahead(state)) not in (
        Kind.EMPTY,
        Kind.GOAL,
    )
    for ball in state.things[1:]:
        wander(state, options, ball, random)
    reward, terminated = rules.tick(state, action, elapsed, time_limit)
    return (PENALTY, True) if crashes else (reward, terminated)


def wander(state: Any, options: Any, ball: Any, random: Any) -> None:
    """To any empty cell of the eight around it."""
    free = 0b111_111_111
    free &= ~(0b000_000_111 * (ball.x <= 1) | 0b111_000_000 * (ball.x >= options.width - 2))
    free &= ~(0b001_001_001 * (ball.y <= 1) | 0b100_100_100 * (ball.y >= options.height - 2))
    others = [(it.x, it.y, it.where == Where.GRID) for it in state.things]
    for x, y, is_there in [*others, (state.x, state.y, True)]:
        i, j = x - ball.x + 1, y - ball.y + 1
        if is_there and 0 <= i < 3 and 0 <= j < 3:
            free &= ~(1 << 3 * i + j)
    across, down = AROUND[random.pick(free)]
    if free and ball.where == Where.GRID:
        ball.x, ball.y = (ball.x + across) % SIDE, (ball.y + down) % SIDE
