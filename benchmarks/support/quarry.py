"""A game of mining among a dozen creatures, written with no thought for speed, in two sizes."""

import sys
from dataclasses import dataclass

import numpy as np

import fpga_gym_core as core

EDGE, GRASS, WATER, STONE, TREE, PATH, COAL, IRON, DIAMOND, TABLE, FURNACE, SAND, LAVA = range(13)
KINDS = CREATURE = 17  # as many as Craftax has, so that a cell takes a byte
FLOOR = (GRASS, PATH, SAND)
STEPS = [(0, -1), (0, 1), (-1, 0), (1, 0)]
YIELDS = {TREE: (0, GRASS), STONE: (1, PATH), COAL: (2, PATH), IRON: (3, PATH), DIAMOND: (4, PATH)}
STRIKE, BUILDINGS = 5, {6: (1, STONE), 7: (0, TABLE), 8: (1, FURNACE)}
BY_HEIGHT = [*[WATER] * 4, SAND, *[GRASS] * 3, TREE, GRASS, STONE, STONE, COAL, IRON, LAVA, DIAMOND]
HILL = 8  # cells between two random heights


def reset(state, random):
    side = len(state.map)
    posts = range(side // HILL + 1)
    heights = [[random.uniform(0, 1) for _ in posts] for _ in posts]
    for row in range(side):
        for column in range(side):
            (i, down), (j, across) = divmod(row, HILL), divmod(column, HILL)
            upper = heights[i][j] * (HILL - across) + heights[i][j + 1] * across
            lower = heights[i + 1][j] * (HILL - across) + heights[i + 1][j + 1] * across
            height = upper * (HILL - down) + lower * down
            state.map[row][column] = BY_HEIGHT[min(int(height * 16 / HILL**2), 15)]
    state.row = state.column = side // 2
    state.map[side // 2][side // 2] = GRASS
    state.facing, state.health, state.bag = 0, 9, [0] * 5
    for creature in state.creatures:
        creature.row, creature.column, creature.health = random.below(side), random.below(side), 3


def cell(state, row, column):
    side = len(state.map)
    return state.map[row][column] if 0 <= row < side and 0 <= column < side else EDGE


def act(state, action):
    walks = 1 <= action <= 4
    if walks:
        state.facing = action - 1
    down, across = STEPS[state.facing]
    row, column = state.row + down, state.column + across
    ahead = cell(state, row, column)
    met = [it.health > 0 and (it.row, it.column) == (row, column) for it in state.creatures]
    is_free, reward = ahead in FLOOR and not any(met), 0
    if walks and is_free:
        state.row, state.column = row, column
    elif action == STRIKE and any(met):
        for creature, is_hit in zip(state.creatures, met, strict=True):
            creature.health -= is_hit
    elif action == STRIKE and ahead in YIELDS:
        item, state.map[row][column] = YIELDS[ahead]
        reward = state.bag[item] == 0
        state.bag[item] = min(state.bag[item] + 1, 9)
    elif action in BUILDINGS:
        item, building = BUILDINGS[action]
        if is_free and state.bag[item] > 0:
            state.bag[item] -= 1
            state.map[row][column] = building
    return reward


def tick(state, action, random):
    reward = act(state, action)
    for creature in state.creatures:
        down, across = STEPS[random.below(4)]
        row, column = creature.row + down, creature.column + across
        if creature.health == 0:
            continue
        if (row, column) == (state.row, state.column):
            state.health = max(state.health - 1, 0)
        elif cell(state, row, column) in FLOOR:
            creature.row, creature.column = row, column
    return reward, state.health == 0


def observe(state):
    top, left = state.row - 3, state.column - 4
    window = [[cell(state, top + i, left + j) for j in range(9)] for i in range(7)]
    for creature in state.creatures:
        i, j = creature.row - top, creature.column - left
        if creature.health > 0 and 0 <= i < 7 and 0 <= j < 9:
            window[i][j] = CREATURE
    return {"window": window, "counts": [*state.bag, state.health, state.facing]}


def design_for(side):
    place, count = core.Discrete(side), core.Discrete(10, np.uint8)
    return core.Design(
        name=f"quarry{side}",
        rules=sys.modules[__name__],
        state=core.Struct(
            map=core.Discrete(KINDS)[side, side],
            row=place,
            column=place,
            facing=core.Discrete(4),
            health=count,
            bag=count[5],
            creatures=core.Struct(row=place, column=place, health=core.Discrete(4))[12],
        ),
        action=core.Discrete(9),
        obs=core.Struct(window=core.Discrete(KINDS + 1, np.uint8)[7, 9], counts=count[7]),
        reward=core.Int(4),
    )


@dataclass(frozen=True)
class Small(core.EnvCore):
    variants = (core.Variant("Quarry16-v0", max_episode_steps=10_000),)
    design = design_for(16)


@dataclass(frozen=True)
class Large(core.EnvCore):
    variants = (core.Variant("Quarry64-v0", max_episode_steps=10_000),)
    design = design_for(64)
