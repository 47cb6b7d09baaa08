"""What the player does and needs, and the achievements that come of it."""

from enum import IntEnum
from typing import Any

from fpga_gym_hardware.envs.craftax.blocks import (
    OPEN,
    SIDE,
    STEPS,
    Block,
    Place,
    is_among,
    put,
)

FULL = 9  # the most of any item or vital sign
PLANTS = 10  # as in Craftax, any further ones never ripen
RIPENING, CALENDAR = 600, 1024  # ticks until a plant is ripe, and until dates repeat
SAPLING_CHANCE = 0.1
# Hunger, thirst and recovery are counted in halves, since sleep halves them.
HUNGRY, THIRSTY, HEALED, HARMED = 50, 40, 50, -30
TIRED, RESTED = 30, -10


class Action(IntEnum):
    NOOP = 0
    LEFT = 1
    RIGHT = 2
    UP = 3
    DOWN = 4
    DO = 5
    SLEEP = 6
    PLACE_STONE = 7
    PLACE_TABLE = 8
    PLACE_FURNACE = 9
    PLACE_PLANT = 10
    MAKE_WOOD_PICKAXE = 11
    MAKE_STONE_PICKAXE = 12
    MAKE_IRON_PICKAXE = 13
    MAKE_WOOD_SWORD = 14
    MAKE_STONE_SWORD = 15
    MAKE_IRON_SWORD = 16


class Item(IntEnum):
    WOOD = 0
    STONE = 1
    COAL = 2
    IRON = 3
    DIAMOND = 4
    SAPLING = 5
    WOOD_PICKAXE = 6
    STONE_PICKAXE = 7
    IRON_PICKAXE = 8
    WOOD_SWORD = 9
    STONE_SWORD = 10
    IRON_SWORD = 11


ACHIEVEMENTS = (
    *("collect_wood", "place_table", "eat_cow", "collect_sapling", "collect_drink"),
    *("make_wood_pickaxe", "make_wood_sword", "place_plant", "defeat_zombie", "collect_stone"),
    *("place_stone", "eat_plant", "defeat_skeleton", "make_stone_pickaxe", "make_stone_sword"),
    *("wake_up", "place_furnace", "collect_coal", "collect_iron", "collect_diamond"),
    *("make_iron_pickaxe", "make_iron_sword"),
)
FOR_GAINING = {
    item: ("collect_" if item <= Item.SAPLING else "make_") + item.name.lower() for item in Item
}

# What a block yields, and the tool that it takes.
ORES = {
    Block.STONE: (Item.STONE, Item.WOOD_PICKAXE),
    Block.COAL: (Item.COAL, Item.WOOD_PICKAXE),
    Block.IRON: (Item.IRON, Item.STONE_PICKAXE),
    Block.DIAMOND: (Item.DIAMOND, Item.IRON_PICKAXE),
}
# What an action builds, how many of which item that costs, and what it can be built on.
BUILDINGS = {
    Action.PLACE_STONE: (Block.STONE, 1, Item.STONE, (*OPEN, Block.WATER)),
    Action.PLACE_TABLE: (Block.TABLE, 2, Item.WOOD, OPEN),
    Action.PLACE_FURNACE: (Block.FURNACE, 1, Item.STONE, OPEN),
    Action.PLACE_PLANT: (Block.PLANT, 1, Item.SAPLING, (Block.GRASS,)),
}
# Every tool is made at a table, and those with iron in them need a furnace too.
RECIPES = {
    Action.MAKE_WOOD_PICKAXE: (Item.WOOD_PICKAXE, [Item.WOOD]),
    Action.MAKE_STONE_PICKAXE: (Item.STONE_PICKAXE, [Item.WOOD, Item.STONE]),
    Action.MAKE_IRON_PICKAXE: (Item.IRON_PICKAXE, [Item.WOOD, Item.STONE, Item.COAL, Item.IRON]),
    Action.MAKE_WOOD_SWORD: (Item.WOOD_SWORD, [Item.WOOD]),
    Action.MAKE_STONE_SWORD: (Item.STONE_SWORD, [Item.WOOD, Item.STONE]),
    Action.MAKE_IRON_SWORD: (Item.IRON_SWORD, [Item.WOOD, Item.STONE, Item.COAL, Item.IRON]),
}
SWORDS = {Item.WOOD_SWORD: 2, Item.STONE_SWORD: 3, Item.IRON_SWORD: 5}  # the harm that each does


def achieve(state: Any, name: str) -> None:
    state.achievements |= 1 << ACHIEVEMENTS.index(name)


def gain(state: Any, item: Item) -> None:
    state.inventory[item] = min(state.inventory[item] + 1, FULL)
    achieve(state, FOR_GAINING[item])


def spend(state: Any, item: Item, count: int) -> None:
    state.inventory[item] = max(state.inventory[item] - count, 0)


def eat(state: Any, food: int) -> None:
    state.food, state.hunger = min(state.food + food, FULL), 0


def strength(state: Any) -> int:
    """As in Craftax, two swords of a kind do twice the harm."""
    return int(max(1, *[harm * state.inventory[sword] for sword, harm in SWORDS.items()]))


def ahead(state: Any) -> Place:
    down, across = STEPS[state.facing]
    return state.row + down, state.column + across


def craft(state: Any, action: int, near: list[int]) -> None:
    has_table, has_furnace = Block.TABLE in near, Block.FURNACE in near
    for making, (tool, parts) in RECIPES.items():
        is_equipped = has_table and (has_furnace or Item.IRON not in parts)
        if action == making and is_equipped and all(state.inventory[part] for part in parts):
            for part in parts:
                spend(state, part, 1)
            gain(state, tool)


def gather(state: Any, block: int, finds_sapling: bool) -> int:
    """Takes what a block has to give, and returns what it turns into, or 0 if it stays."""
    left = 0
    for ore, (item, tool) in ORES.items():
        if block == ore and state.inventory[tool]:
            gain(state, item)
            left = Block.PATH
    if block == Block.TREE:
        gain(state, Item.WOOD)
        left = Block.GRASS
    if block == Block.GRASS and finds_sapling:
        gain(state, Item.SAPLING)
    if block == Block.WATER:
        state.drink, state.thirst = min(state.drink + 1, FULL), 0
        achieve(state, "collect_drink")
    if block == Block.RIPE_PLANT:
        eat(state, 4)
        achieve(state, "eat_plant")
        left = Block.PLANT
    return left


def build(state: Any, action: int, block: int) -> int:
    """Returns what is built on the block, or 0."""
    built = 0
    for placing, (building, cost, item, ground) in BUILDINGS.items():
        if action == placing and state.inventory[item] >= cost and is_among(block, ground):
            spend(state, item, cost)
            achieve(state, placing.name.lower())
            built = building
    return built


def sow(state: Any, row: int, column: int, elapsed: int, is_new: bool) -> None:
    """A new plant, or one whose fruit was eaten, joins the queue of those that are ripening."""
    if is_new and state.sown == PLANTS:
        return
    state.sown = min(state.sown + is_new, PLANTS)
    due = (elapsed + RIPENING - 1) % CALENDAR
    state.ripening[min(state.unripe, PLANTS - 1)] = (due * SIDE + row % SIDE) * SIDE + column % SIDE
    state.unripe = min(state.unripe + 1, PLANTS)


def grow(state: Any, elapsed: int) -> None:
    due, place = divmod(state.ripening[0], SIDE**2)
    if state.unripe > 0 and due == elapsed % CALENDAR:
        put(state, place // SIDE, place % SIDE, Block.RIPE_PLANT)
        state.ripening[:] = [*state.ripening[1:], 0]
        state.unripe -= 1


def live(state: Any, action: int) -> None:
    """A tick's worth of sleep, hunger, thirst, fatigue and healing."""
    if state.asleep and state.energy == FULL:
        achieve(state, "wake_up")
    state.asleep = (state.asleep or action == Action.SLEEP) and state.energy < FULL
    pace = 1 if state.asleep else 2

    state.hunger += pace
    if state.hunger > HUNGRY:
        state.food, state.hunger = max(state.food - 1, 0), 0
    state.thirst += pace
    if state.thirst > THIRSTY:
        state.drink, state.thirst = max(state.drink - 1, 0), 0

    state.fatigue = min(state.fatigue - 1, 0) if state.asleep else state.fatigue + 1
    if state.fatigue > TIRED:
        state.energy, state.fatigue = max(state.energy - 1, 0), 0
    if state.fatigue < RESTED:
        state.energy, state.fatigue = min(state.energy + 1, FULL), 0

    if state.food and state.drink and (state.energy or state.asleep):
        state.recovery += 4 if state.asleep else 2
    else:
        state.recovery -= pace
    if state.recovery > HEALED:
        state.health, state.recovery = min(state.health + 1, FULL), 0
    if state.recovery < HARMED:
        state.health, state.recovery = state.health - 1, 0
