"""Tower Defense: waves of attackers walk through a maze to the base, past towers on its walls.

Cells with two even coordinates are the maze's nodes, and each opens either south or east. So one
road leads from the base at (0, 0) to the attackers' yard in the far corner, and its cell number
`i` has x + y == i. A set of the road's cells is an integer with those bits set.
"""

from itertools import product
from typing import Any

from fpga_gym_hardware.rts import CELLS

NODES = CELLS // 2  # along the map's side
YARD = 14  # it is open ground where x and y are both at least this
ROAD = 32  # its length, which takes it to the yard whichever way it turns
WAIT = 0  # the action for the base's own cell

TOWERS, RANGE = 16, 3
MONEY, COST, BOUNTY = 100, 50, 10
HEALTH, BLOW = 100, 10
STRIDE, WAVE_GAP = 10, 200  # ticks for an attacker to cross a cell, and between waves
MOST_WAVES = WAVE_GAP // STRIDE  # a longer one would not be out of the yard before the next
MOST_MONEY = MONEY + BOUNTY * sum(range(MOST_WAVES + 1))

WIN, BLOW_REWARD = 1.0, -0.1
TOP = 31  # of an observation's entries


def reset(state: Any, random: Any) -> None:
    state.south = [row_of_nodes(y, random) for y in range(NODES)]
    state.sites = sum(
        is_wall(state.south, x, y) << CELLS * y + x for y, x in product(range(CELLS), repeat=2)
    )
    state.road = road_through(state.south)
    state.health, state.money = HEALTH, MONEY
    state.clock = state.wave = state.waiting = state.attackers = state.built = 0
    for tower in state.towers:
        tower.x = tower.y = tower.reach = tower.pause = 0


def row_of_nodes(y: int, random: Any) -> list[bool]:
    """Whether each opens south. None opens off the map."""
    coins = random.word()
    return [y < NODES - 1 and (x == NODES - 1 or coins >> x & 1 == 1) for x in range(NODES)]


def is_wall(south: Any, x: int, y: int) -> bool:
    if min(x, y) >= YARD:
        return False
    if x % 2 == y % 2:
        return x % 2 == 1
    return bool(south[y // 2][x // 2] != (y % 2 == 1))


def road_through(south: Any) -> list[int]:
    """The x of each of its cells."""
    road, x = [0] * ROAD, 0
    for leg in range(ROAD // 2):
        nodes = range(max(leg - NODES + 1, 0), min(leg + 1, NODES))  # that it may have come to
        east = any(x == node and not south[leg - node][node] for node in nodes)
        road[2 * leg], road[2 * leg + 1] = 2 * x, 2 * x + east
        x = min(x + east, NODES - 1)
    return road


def tick(state: Any, options: Any, action: int) -> tuple[float, bool]:
    if can_build(state) and state.sites >> action & 1:
        build(state, action)
    struck = march(state, options)
    for tower in state.towers:
        shoot(state, options, tower)

    reward = BLOW_REWARD if struck else 0.0
    if state.health == 0:
        return reward - WIN, True
    if state.wave >= options.waves and state.attackers == 0 and state.waiting == 0:
        return reward + WIN, True
    return reward, False


def can_build(state: Any) -> bool:
    return bool(state.money >= COST and state.built < TOWERS)


def buildable(state: Any) -> int:
    """A bit for each cell on which a tower can be built now."""
    return int(state.sites) if can_build(state) else 0


def build(state: Any, cell: int) -> None:
    y, x = divmod(cell, CELLS)
    tower = state.towers[state.built]
    tower.x, tower.y = x, y
    tower.reach = sum(reaches(x, y, i, there) << i for i, there in enumerate(state.road))
    state.sites &= ~(1 << cell)
    state.money -= COST
    state.built += 1


def reaches(x: Any, y: Any, i: Any, there: Any) -> Any:
    """Whether a tower has the road's cell `i` in range, whose x is `there`. Arrays will do too."""
    return (there - x) ** 2 + (i - there - y) ** 2 <= RANGE**2


def march(state: Any, options: Any) -> bool:
    """Attackers go in single file. True if one has reached the base, which it strikes, and dies."""
    state.clock = state.clock + 1 if state.clock + 1 < WAVE_GAP else 0
    if state.clock == 0 and state.wave < options.waves:
        state.wave = state.waiting = state.wave + 1
    if state.clock % STRIDE:
        return False
    state.attackers = state.attackers >> 1 | (state.waiting > 0) << ROAD - 1
    state.waiting = max(state.waiting - 1, 0)
    struck = state.attackers & 1 == 1
    if struck:
        state.attackers &= ~1
        state.health = max(state.health - BLOW, 0)
    return bool(struck)


def shoot(state: Any, options: Any, tower: Any) -> None:
    """A shot kills the attacker in range that is nearest to the base."""
    tower.pause = max(tower.pause - 1, 0)
    in_range = state.attackers & tower.reach
    if tower.pause == 0 and in_range:
        state.attackers ^= in_range & -in_range
        state.money = min(state.money + BOUNTY, MOST_MONEY)
        tower.pause = options.reload


def observe(state: Any) -> tuple[list[int], dict[str, int]]:
    status = [state.health // 10, min(state.money // 10, TOP), state.wave, state.clock // 10]
    attackers = [state.attackers >> i & 1 for i in range(ROAD)]
    towers = [entry for t in state.towers for entry in (t.x, t.y, (t.pause + 9) // 10)]
    maze = [south for row in state.south for south in row]
    mask = buildable(state) | 1 << WAIT
    return [*status, *state.road, *attackers, *towers, *maze], {"action_mask": mask}
