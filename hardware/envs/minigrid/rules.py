"""What an action does, in every family."""

from typing import Any

from fpga_gym_hardware.envs.minigrid.things import (
    Action,
    Kind,
    Status,
    Task,
    Where,
    ahead,
    is_at,
    kind_at,
)

WALKABLE = (Kind.EMPTY, Kind.FLOOR, Kind.GOAL, Kind.LAVA)
PORTABLE = (Kind.KEY, Kind.BALL, Kind.BOX)


def tick(state: Any, action: int, elapsed: int, time_limit: int) -> tuple[float, bool]:
    if state.task == Task.MATCH and action == Action.PICKUP:
        action = Action.TOGGLE
    x, y = ahead(state)
    entered = walk(state, x, y) if action == Action.FORWARD else Kind.EMPTY
    handle(state, action, x, y)
    state.direction = (state.direction + (action == Action.RIGHT) - (action == Action.LEFT)) % 4

    has_won, has_lost = verdict(state)
    has_won = has_won or entered == Kind.GOAL
    reward = prize(elapsed + 1, time_limit) if has_won else 0
    return reward, has_won or has_lost or entered == Kind.LAVA


def walk(state: Any, x: int, y: int) -> int:
    """Returns what was ahead."""
    kind, last = kind_at(state, x, y), len(state.terrain[0]) - 1
    is_open = any(is_at(it, x, y) and it.status == Status.OPEN for it in state.things)
    if kind in WALKABLE or (kind == Kind.DOOR and is_open):
        state.x, state.y = min(max(x, 0), last), min(max(y, 0), last)
    return kind


def handle(state: Any, action: int, x: int, y: int) -> None:
    """Picks up, drops or toggles."""
    held = [thing.where == Where.HELD for thing in state.things]
    pairs = zip(state.things, held, strict=True)
    keys = sum(1 << thing.colour if has and thing.kind == Kind.KEY else 0 for thing, has in pairs)
    drops, last = (
        action == Action.DROP and kind_at(state, x, y) == Kind.EMPTY,
        len(state.terrain[0]) - 1,
    )
    for thing, is_held in zip(state.things, held, strict=True):
        is_ahead = is_at(thing, x, y)
        if is_held and drops:
            thing.where, thing.x, thing.y = Where.GRID, min(max(x, 0), last), min(max(y, 0), last)
        if is_ahead and action == Action.PICKUP and thing.kind in PORTABLE and not any(held):
            thing.where = Where.HELD
        if is_ahead and action == Action.TOGGLE:
            toggle(thing, keys >> thing.colour & 1)


def toggle(thing: Any, has_key: int) -> None:
    if thing.kind == Kind.BOX:
        thing.where = Where.NOWHERE
    if thing.kind == Kind.DOOR and (thing.status != Status.LOCKED or has_key):
        thing.status = Status.CLOSED if thing.status == Status.OPEN else Status.OPEN


def verdict(state: Any) -> tuple[bool, bool]:
    """Whether the level's task has succeeded, and whether it is over."""
    first, second = state.things[:2]
    is_open = first.status == Status.OPEN
    match state.task:
        case Task.OPEN:
            return is_open, False
        case Task.FETCH:
            return first.where == Where.HELD, False
        case Task.OPEN_IN_ORDER:
            return is_open and second.status == Status.OPEN, is_open
        case Task.MATCH:
            return is_beside(state, first), is_beside(state, second)
    return False, False


def is_beside(state: Any, thing: Any) -> bool:
    return bool(abs(state.x - thing.x) + abs(state.y - thing.y) == 1)


def prize(ticks: int, time_limit: int) -> float:
    return 1 - 0.9 * min(ticks / max(time_limit, 1), 1) if time_limit else 1
