"""Between MiniGrid's own envs and our fields, and a search for a level's solution."""

import heapq
import itertools

import gymnasium
import minigrid  # noqa: F401
import numpy as np

import fpga_gym
from fpga_gym_hardware.envs.minigrid.things import STEPS, Action, Kind, Status, Task, Where

IDS = [env_id for env_id in fpga_gym.list_envs() if env_id.startswith("MiniGrid-")]
TASKS = {"Unlock-": Task.OPEN, "Pickup": Task.FETCH, "KeyCorridor": Task.FETCH}
TASKS |= {"RedBlue": Task.OPEN_IN_ORDER, "Memory": Task.MATCH}


def reference(env_id, seed, **keywords):
    env = gymnasium.make(env_id, disable_env_checker=True, **keywords).unwrapped
    env.reset(seed=seed)
    return env


def _leading(env):
    """The things that our rules find by their numbers."""
    if hasattr(env, "success_pos"):
        ends = env.success_pos, env.failure_pos
        return [env.grid.get(x, y + (1 if y > env.height // 2 else -1)) for x, y in ends]
    if hasattr(env, "obstacles"):
        return [env.grid.get(env.width - 2, env.height - 2), *env.obstacles]
    return [getattr(env, it) for it in ("obj", "door", "blue_door", "red_door") if hasattr(env, it)]


def inject(envs, references):
    """Gives each lane the level of one of those, which have just been reset."""
    envs.reset()
    saved = envs.snapshot()
    for rows in saved.state.values():
        rows[:] = 0
    for lane, env in enumerate(references):
        state = {name: rows[lane : lane + 1] for name, rows in saved.state.items()}
        kinds = env.grid.encode()[..., 0]
        for layer, cells in zip(
            state["terrain"][0], (kinds != Kind.WALL, kinds == Kind.LAVA), strict=False
        ):
            layer[: env.width, : env.height] = cells
        places = {
            env.grid.get(x, y): (x, y)
            for x, y in np.argwhere(~np.isin(kinds, (Kind.EMPTY, Kind.WALL, Kind.LAVA)))
        }
        for number, thing in enumerate(dict.fromkeys([*_leading(env), *places])):
            values = Where.GRID, *thing.encode(), *places[thing]
            for name, value in zip(
                ("where", "kind", "colour", "status", "x", "y"), values, strict=True
            ):
                state[f"things.{name}"][0, number] = value
        state["x"][0], state["y"][0], state["direction"][0] = *env.agent_pos, env.agent_dir
        state["sees_through_walls"][0] = env.see_through_walls
        state["task"][0] = next((task for part, task in TASKS.items() if part in env.spec.id), 0)
    return envs.restore(saved)


class Search:
    """Best first on MiniGrid's full grid, over whole moves: walk up to a cell, and use it."""

    def __init__(self, grid, env_id, under=(Kind.EMPTY, 0, 0)):
        cells = {place: tuple(grid[place].tolist()) for place in np.ndindex(grid.shape[:2])}
        ((place, (*_, direction)),) = (it for it in cells.items() if it[1][0] == Kind.AGENT)
        cells[place] = under
        self._floor = {
            place for place, cell in cells.items() if cell[0] not in (Kind.WALL, Kind.LAVA)
        }
        things = {place: cells[place] for place in self._floor if cells[place][0] != Kind.EMPTY}
        self._start, self._id = ((place, direction), None, frozenset(things.items())), env_id
        self._cue = next((it for (x, _), it in things.items() if x == 1), None)

    def solution(self):
        """The actions, or None."""
        order = itertools.count()
        queue, seen = [((0, 0), 0, self._start, [])], set()
        while queue:
            *_, state, actions = heapq.heappop(queue)
            for after, more, wins in self._moves(*state):
                if wins:
                    return actions + more
                if after not in seen:
                    seen.add(after)
                    heapq.heappush(
                        queue,
                        (
                            (self._lack(after), len(actions + more)),
                            next(order),
                            after,
                            actions + more,
                        ),
                    )
        return None

    def _lack(self, state):
        _, held, things = state
        shut = [status for _, (kind, _, status) in things if kind == Kind.DOOR]
        has_key = held is not None and held[0] == Kind.KEY
        return 2 * sum(shut) - (has_key and Status.LOCKED in shut)

    def _moves(self, pose, held, things):
        things = dict(things)
        for (place, direction), walk in self._poses(pose, things).items():
            ahead = tuple(a + b for a, b in zip(place, STEPS[direction], strict=True))
            if "Memory" in self._id:
                yield self._start, walk, things.get(ahead) == self._cue and ahead[0] > 1
                continue
            for action, new_held, there, wins in self._uses(ahead, held, things):
                changed = frozenset(it for it in (things | {ahead: there}).items() if it[1])
                yield ((place, direction), new_held, changed), [*walk, action], wins

    def _uses(self, ahead, held, things):
        kind, colour, status = thing = things.get(ahead, (None, 0, 0))
        if kind is None and held and ahead in self._floor:
            yield Action.DROP, None, held, False
        if kind == Kind.GOAL:
            yield Action.FORWARD, held, thing, True
        if kind in (Kind.KEY, Kind.BALL, Kind.BOX) and not held:
            yield (
                Action.PICKUP,
                thing,
                None,
                kind == (Kind.BALL if "Corridor" in self._id else Kind.BOX),
            )
        if (
            kind == Kind.DOOR
            and status
            and (status == Status.CLOSED or held == (Kind.KEY, colour, 0))
        ):
            is_blue = "RedBlue" in self._id and colour == 2
            if not is_blue or (Kind.DOOR, 0, Status.OPEN) in things.values():
                yield (
                    Action.TOGGLE,
                    held,
                    (kind, colour, Status.OPEN),
                    is_blue or "Unlock-" in self._id,
                )

    def _poses(self, start, things):
        """The shortest walk to each."""
        free = {
            it for it in self._floor if things.get(it, (Kind.DOOR, 0, 0))[::2] == (Kind.DOOR, 0)
        }
        walks, queue = {start: []}, [start]
        for pose in queue:
            (x, y), direction = pose
            ahead = x + STEPS[direction][0], y + STEPS[direction][1]
            turns = ((x, y), (direction - 1) % 4), ((x, y), (direction + 1) % 4)
            for action, after in enumerate([*turns, *[(ahead, direction)] * (ahead in free)]):
                if after not in walks:
                    walks[after] = [*walks[pose], action]
                    queue.append(after)
        return walks


def dodge(grid):
    """For Dynamic-Obstacles: a step towards the goal that cannot crash."""
    ((x, y),) = np.argwhere(grid[..., 0] == Kind.AGENT)
    direction = grid[x, y, 2]
    ahead = grid[x + STEPS[direction][0], y + STEPS[direction][1], 0]
    if direction < 2 and ahead in (Kind.EMPTY, Kind.GOAL):
        return Action.FORWARD
    return Action.LEFT if direction in (1, 2) else Action.RIGHT


def solve_levels(env_id, count):
    """Each plan is carried out in our env."""
    envs = fpga_gym.make_vec(
        env_id, count, seed=0, obs_type="full", image_only=True, max_episode_steps=10_000
    )
    grids, _ = envs.reset()
    plans = None if "Obstacles" in env_id else [Search(grid, env_id).solution() for grid in grids]
    returns, running = np.zeros(count), np.ones(count, bool)
    while running.any():
        chosen = (plans[i].pop(0) if plans else dodge(grids[i]) for i in np.flatnonzero(running))
        actions = np.zeros(count, int)
        actions[running] = [*chosen]
        grids, rewards, terminated, truncated, _ = envs.step(actions)
        returns += rewards * running
        running &= ~(terminated | truncated)
    assert (returns > 0).all()
