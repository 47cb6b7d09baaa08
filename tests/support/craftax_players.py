"""Players of Craftax, and states for them to start from, for rules that run under CPython."""

from collections import deque
from itertools import product
from types import SimpleNamespace

import numpy as np

from fpga_gym_hardware.envs.craftax import INSIDE, STATE, creatures, player, rules
from fpga_gym_hardware.envs.craftax.blocks import FLOOR, SIDE, STEPS, Block, block_at, number, put
from fpga_gym_hardware.envs.craftax.player import ACHIEVEMENTS, RECIPES, Action, Item
from fpga_gym_tools.checking.cpython import Draws, as_python

SOURCES = {Item.WOOD: Block.TREE} | {item: ore for ore, (item, _) in player.ORES.items()}


def blank():
    state = as_python(STATE, {f.name: np.zeros(f.shape, f.scalar.dtype) for f in STATE.fields()})
    state.map = [list(row) for row in state.map]  # which is quicker than a Grid
    return state


def new_game(world):
    state = blank()
    rules.reset(state, SimpleNamespace(first_world=world, worlds=1), Draws([1, 2, 3, 4]))
    return state


def crowded(seed, elapsed):
    """Blocks, items and creatures of every kind, close together, often at the map's edge."""
    rng, state = np.random.default_rng(seed), blank()
    shares = dict.fromkeys(range(Block.WATER, Block.RIPE_PLANT), 1.0)
    shares |= {Block.GRASS: 15, Block.PATH: 10 * (seed % 3), Block.LAVA: 0.2, Block.WOOD: 0}
    blocks = np.array(state.map)
    chances = np.array([*shares.values()]) / sum(shares.values())
    blocks[INSIDE] = rng.choice([*shares], (SIDE, SIDE), p=chances)
    blocks[INSIDE][-1] = blocks[INSIDE][:, -1] = Block.GRASS  # the package wraps round to these
    state.map = blocks.tolist()
    state.row, state.column = rng.choice([0, 2, 30, 61, 63], 2).tolist()
    put(state, state.row, state.column, Block.GRASS)

    def near(reach):
        offsets = rng.integers(-reach, reach + 1, 2)
        return np.add(offsets, (state.row, state.column)).clip(0, SIDE - 2).tolist()

    for block in [Block.DIAMOND, Block.IRON, Block.COAL, Block.TABLE, Block.FURNACE] * (seed % 2):
        if (place := near(1)) != [state.row, state.column]:
            put(state, *place, block)
    state.health, state.light = player.FULL, rules.daylight(elapsed)
    state.food, state.drink, state.energy = rng.integers(0, 10, 3).tolist()
    state.inventory = (
        rng.integers(0, 10, len(Item)) * (rng.random(len(Item)) < 0.6 + seed % 2)
    ).tolist()
    for creature in creatures.everyone(state):
        creature.row, creature.column = near(4)
        creature.health = int(rng.integers(4))
        creature.present = creature.health > 0 and rng.random() < 0.6
        creature.mark = number(creature.row, creature.column) * creature.present
    places = {tuple(near(3)) for _ in range(40)} - {(state.row, state.column)}
    for i, place in enumerate(sorted(places)[: rng.choice([0, 3, 9, 10])]):
        put(state, *place, Block.PLANT)
        player.sow(state, *place, elapsed - player.RIPENING + 3 * i, is_new=True)
    player.grow(state, elapsed - 1)
    return state


def at_random(seed, restless=False):
    """A restless player mostly walks and strikes."""
    rng = np.random.default_rng(seed)
    actions = [*Action, *[*range(Action.LEFT, Action.DO), *[Action.DO] * 3] * 3 * restless]
    return lambda _: rng.choice(actions)


def scripted(state):
    """Stays alive, and works through the achievements."""
    return next(action for action in _wishes(state) if action is not None)


def _wishes(state):
    def lacks(name):
        return not state.achievements >> ACHIEVEMENTS.index(name) & 1

    def hunt(herd, reach=creatures.RANGE):
        near = [it for it in herd if it.present and creatures.distance(state, it) <= reach]
        return _go(state, places={(it.row, it.column) for it in near}) if near else None

    ahead, has = block_at(state, *player.ahead(state)), state.inventory
    yield Action.NOOP if state.asleep else hunt([*state.zombies, *state.skeletons], 1)
    if state.drink < (9 if ahead == Block.WATER else 4):
        yield _go(state, Block.WATER)
    if state.food < 6:
        yield hunt(state.cows)
    if state.energy < 6 and state.light > 0.8:
        yield Action.SLEEP
    if lacks("place_plant") and ahead == Block.GRASS:
        yield Action.PLACE_PLANT if has[Item.SAPLING] else Action.DO
    if lacks("eat_plant") and state.sown > state.unripe:
        yield _go(state, Block.RIPE_PLANT)
    if lacks("place_stone") and has[Item.STONE] and ahead in FLOOR:
        yield Action.PLACE_STONE
    for action in sorted(RECIPES, key=lambda action: len(RECIPES[action][1])):
        if lacks(action.name.lower()):
            yield _make(state, action, ahead)
    if lacks("collect_diamond"):
        yield _go(state, Block.DIAMOND)
    if lacks("defeat_skeleton"):
        yield hunt(state.skeletons)
    yield Action.NOOP


def _make(state, action, ahead):
    parts = RECIPES[action][1]
    offsets = product((-1, 0, 1), repeat=2)
    near = [block_at(state, state.row + i, state.column + j) for i, j in offsets]
    stations = [Action.PLACE_TABLE, Action.PLACE_FURNACE][: 1 + (Item.IRON in parts)]
    missing = [placing for placing in stations if player.BUILDINGS[placing][0] not in near]
    needs = dict.fromkeys(parts, 1)
    for _, cost, item, _ in map(player.BUILDINGS.get, missing):
        needs[item] += cost
    for item, count in needs.items():
        if state.inventory[item] < count:
            return _go(state, SOURCES[item])
    if not missing:
        return action
    return (
        missing[0] if ahead in FLOOR else _go(state, Block.STONE if len(parts) > 1 else Block.TREE)
    )


def _go(state, block=None, places=()):
    """Along a shortest way to strike the block or a place, through what can be dug."""
    ores = [ore for ore, (_, tool) in player.ORES.items() if state.inventory[tool]]
    passable = {*FLOOR, Block.TREE, *ores}
    queue, seen = deque([(state.row, state.column, None)]), set()
    while queue:
        row, column, first = queue.popleft()
        for way, (down, across) in enumerate(STEPS):
            if (place := (row + down, column + across)) in seen:
                continue
            seen.add(place)
            there, turn = block_at(state, *place), way if first is None else first
            if there == block or place in places:
                ahead = player.ahead(state)
                is_blocked = block_at(state, *ahead) not in FLOOR or creatures.is_marked(
                    state, *ahead
                )
                return Action.DO if turn == state.facing and is_blocked else Action.LEFT + turn
            if there in passable:
                queue.append((*place, turn))
    return None
