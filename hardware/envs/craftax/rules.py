"""Craftax-Classic: gather, craft and survive, in a new world every time.

`floats` and `compact` each add an `observe` to these.
"""

import math
from typing import Any

from fpga_gym_hardware.envs.craftax import creatures, player, world
from fpga_gym_hardware.envs.craftax.blocks import Block, block_at, put
from fpga_gym_hardware.envs.craftax.player import FULL, Action

DAY = 300  # ticks
HEALTH_REWARD = 0.1


def reset(state: Any, options: Any, random: Any) -> None:
    state.world = (options.first_world + random.below(options.worlds)) & world.WORD
    world.generate(state)
    state.row = state.column = world.START
    state.facing = Action.UP - Action.LEFT
    state.health = state.food = state.drink = state.energy = FULL
    state.hunger = state.thirst = state.fatigue = state.recovery = state.achievements = 0
    state.asleep, state.light = False, daylight(0)
    state.inventory = [0] * len(player.Item)
    state.sown, state.unripe, state.ripening = 0, 0, [0] * player.PLANTS
    creatures.clear(state)


def tick(state: Any, action: int, random: Any, elapsed: int) -> tuple[float, bool]:
    health, achievements = state.health, state.achievements
    if state.asleep:
        action = Action.NOOP
    act(state, action, random.chance(player.SAPLING_CHANCE), elapsed)
    is_burnt = block_at(state, state.row, state.column) == Block.LAVA
    creatures.move(state, random)
    player.grow(state, elapsed)
    creatures.spawn(state, random)
    player.live(state, action)
    state.health = 0 if is_burnt else max(state.health, 0)
    state.light = daylight(elapsed + 1)

    feats = (state.achievements ^ achievements).bit_count()
    return feats + HEALTH_REWARD * (state.health - health), state.health == 0


def act(state: Any, action: int, finds_sapling: bool, elapsed: int) -> None:
    player.craft(state, action)
    walks = Action.LEFT <= action <= Action.DOWN
    if walks:
        state.facing = action - Action.LEFT
    row, column = player.ahead(state)
    block, is_taken = block_at(state, row, column), creatures.is_marked(state, row, column)
    if walks:
        player.walk(state, block, is_taken)
    has_hit = creatures.strike(state, row, column, action == Action.DO)
    in_reach = block if action == Action.DO and not has_hit else Block.OUTSIDE
    new = player.gather(state, in_reach, finds_sapling)
    new |= player.build(state, action, Block.OUTSIDE if is_taken else block)
    if new:
        put(state, row, column, new)
    if new == Block.PLANT:
        player.sow(state, row, column, elapsed, is_new=block == Block.GRASS)


def daylight(ticks: int) -> float:
    return 1 - abs(math.cos(math.pi * (ticks % DAY / DAY + 0.3))) ** 3
