"""Craftax-Classic: gather, craft and survive, in a new world every time.

`floats` and `compact` each add an `observe` to these.
"""

import math
from typing import Any

from fpga_gym_hardware.envs.craftax import creatures, player, spawning, world
from fpga_gym_hardware.envs.craftax.blocks import FLOOR, SIDE, STEPS, Block, block_at, is_among, put
from fpga_gym_hardware.envs.craftax.noise import WORD
from fpga_gym_hardware.envs.craftax.player import FULL, Action

DAY = 300  # ticks
HEALTH_REWARD = 0.1
AROUND = ((0, 0), *STEPS, (-1, -1), (-1, 1), (1, -1), (1, 1))


def reset(state: Any, options: Any, random: Any) -> None:
    state.world = (options.first_world + random.below(options.worlds)) & WORD
    world.generate(state)
    state.row = state.column = world.START
    state.facing = Action.UP - Action.LEFT
    state.health = state.food = state.drink = state.energy = FULL
    state.hunger = state.thirst = state.fatigue = state.recovery = state.achievements = 0
    state.asleep, state.light = False, daylight(0)
    state.inventory = [0] * len(player.Item)
    state.sown, state.unripe, state.ripening = 0, 0, [0] * player.PLANTS
    spawning.clear(state)


def tick(state: Any, action: int, random: Any, elapsed: int) -> tuple[float, bool]:
    health, achievements = state.health, state.achievements
    if state.asleep:
        action = Action.NOOP
    underfoot = act(state, action, random.chance(player.SAPLING_CHANCE), elapsed)
    creatures.move(state, random)
    player.grow(state, elapsed)
    spawning.spawn(state, random)
    player.live(state, action)
    state.health = 0 if underfoot == Block.LAVA else max(state.health, 0)
    state.light = daylight(elapsed + 1)

    feats = (state.achievements ^ achievements).bit_count()
    return feats + HEALTH_REWARD * (state.health - health), state.health == 0


def act(state: Any, action: int, finds_sapling: bool, elapsed: int) -> int:
    """Returns the block that the player ends up on."""
    underfoot, *near = [block_at(state, state.row + i, state.column + j) for i, j in AROUND]
    player.craft(state, action, near)
    walks = Action.LEFT <= action <= Action.DOWN
    if walks:
        state.facing = action - Action.LEFT
    row, column = player.ahead(state)
    block, is_taken = near[state.facing], creatures.is_marked(state, row, column)
    if walks and (block == Block.LAVA or (is_among(block, FLOOR) and not is_taken)):
        state.row, state.column, underfoot = row % SIDE, column % SIDE, block
    # Nothing can be done to what is OUTSIDE. That takes fewer operators than branches would.
    has_hit = creatures.strike(state, row, column, action == Action.DO)
    in_reach = block if action == Action.DO and not has_hit else Block.OUTSIDE
    new = player.gather(state, in_reach, finds_sapling)
    new |= player.build(state, action, Block.OUTSIDE if is_taken else block)
    if new:
        put(state, row, column, new)
    if new == Block.PLANT:
        player.sow(state, row, column, elapsed, is_new=block == Block.GRASS)
    return underfoot


def daylight(ticks: int) -> float:
    return 1 - abs(math.cos(math.pi * (ticks % DAY / DAY + 0.3))) ** 3
