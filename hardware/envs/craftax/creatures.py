"""How zombies, cows, skeletons and their arrows move and fight.

Craftax has two habits that shape play, so they are kept. A creature that is not `present` still
wanders unseen, and any blow by the player brings back all those that have health. And what stands
in the way is not a creature but its `mark`, which goes when any creature leaves that place.
"""

from typing import Any

from fpga_gym_hardware.envs.craftax import player
from fpga_gym_hardware.envs.craftax.blocks import (
    FLOOR,
    OPEN,
    SIDE,
    STEPS,
    Block,
    Place,
    block_at,
    clamp,
    is_among,
    number,
    put,
)

RANGE = 13  # creatures appear up to this far from the player, and vanish beyond it
NOWHERE = 0
STRAY = 16  # a spent arrow is followed this far off the map
CUNNING = round(0.15 * 2**29)  # how often a skeleton follows its plan, in 29 bits


def everyone(state: Any) -> list[Any]:
    return [*state.zombies, *state.cows, *state.skeletons]


def is_marked(state: Any, row: int, column: int) -> bool:
    return number(row, column) in [creature.mark for creature in everyone(state)]


def unmark(state: Any, place: int) -> None:
    for creature in everyone(state):
        if creature.mark == place:
            creature.mark = NOWHERE


def is_taken(state: Any, row: int, column: int) -> bool:
    return number(row, column) == number(state.row, state.column) or is_marked(state, row, column)


def distance(state: Any, creature: Any) -> int:
    return int(abs(state.row - creature.row) + abs(state.column - creature.column))


def strike(state: Any, row: int, column: int, strikes: bool) -> bool:
    """The player's blow, if there is one. Returns whether it hit anything."""
    place, harm = number(row, column), player.strength(state)
    hits_zombie, kills_zombie = wound(state.zombies, place, harm, strikes)
    hits_cow, kills_cow = wound(state.cows, place, harm, strikes)
    hits_skeleton, kills_skeleton = wound(state.skeletons, place, harm, strikes)
    if kills_zombie:
        player.achieve(state, "defeat_zombie")
    if kills_cow:
        player.achieve(state, "eat_cow")
        player.eat(state, 6)
    if kills_skeleton:
        player.achieve(state, "defeat_skeleton")
    unmark(state, place if kills_zombie or kills_cow or kills_skeleton else NOWHERE)
    return hits_zombie or hits_cow or hits_skeleton


def wound(herd: Any, place: int, harm: int, strikes: bool) -> tuple[bool, bool]:
    """Whether the blow hits one of the herd, and whether it kills that."""
    hits = kills = False
    for creature in herd:
        is_there = creature.present and number(creature.row, creature.column) == place
        if strikes and is_there and not hits:
            creature.health = max(creature.health - harm, 0)
            hits, kills = True, creature.health == 0
        if strikes:
            creature.present = creature.health > 0
    return hits, kills


def move(state: Any, random: Any) -> None:
    luck = random.word()  # each takes a few of its bits
    for zombie in state.zombies:
        move_zombie(state, zombie, luck)
        luck >>= 5
    for cow in state.cows:
        step = STEPS[luck & 3]
        settle(state, cow, step, luck >> 2 & 1 == 0 and can_take(state, cow, step))
        luck >>= 3
    for skeleton in state.skeletons:
        move_skeleton(state, skeleton, random.word())
    for arrow in state.arrows:
        fly(state, arrow)


def move_zombie(state: Any, zombie: Any, luck: int) -> None:
    gap = distance(state, zombie)
    is_chasing = gap < 10 and luck >> 3 & 3 != 0
    step = towards(state, zombie, luck >> 2 & 1) if is_chasing else STEPS[luck & 3]
    bites = zombie.present and gap == 1 and zombie.cooldown == 0
    if bites:
        if state.asleep:
            player.achieve(state, "wake_up")
        state.health -= 7 if state.asleep else 2
        state.asleep = False
    zombie.cooldown = 5 if bites else max(zombie.cooldown - 1, 0)
    settle(state, zombie, step, not bites and can_take(state, zombie, step))


def move_skeleton(state: Any, skeleton: Any, luck: int) -> None:
    gap, aim = distance(state, skeleton), towards(state, skeleton, luck >> 2 & 1)
    step = STEPS[luck & 3]
    if luck >> 3 < CUNNING:
        step = aim if gap >= 10 else (-aim[0], -aim[1]) if gap <= 3 else step
    is_free = can_take(state, skeleton, step)
    shoots = skeleton.present and skeleton.cooldown == 0 and gap <= 5 and (gap > 3 or not is_free)
    is_nocked = shoots
    for arrow in state.arrows:
        if is_nocked and not arrow.present:
            arrow.present, arrow.row, arrow.column = True, skeleton.row, skeleton.column
            (arrow.down, arrow.across), is_nocked = aim, False
    skeleton.cooldown = 4 if shoots else max(skeleton.cooldown - 1, 0)
    settle(state, skeleton, step, is_free and not shoots)


def towards(state: Any, creature: Any, coin: int) -> Place:
    """A step to the player, along the axis on which that is further."""
    down, across = state.row - creature.row, state.column - creature.column
    if abs(down) > abs(across) - 1 + coin:
        return clamp(down, -1, 1), 0
    return 0, clamp(across, -1, 1)


def can_take(state: Any, creature: Any, step: Place) -> bool:
    row, column = creature.row + step[0], creature.column + step[1]
    return is_among(block_at(state, row, column), FLOOR) and not is_taken(state, row, column)


def settle(state: Any, creature: Any, step: Place, moves: bool) -> None:
    unmark(state, number(creature.row, creature.column) if creature.present else NOWHERE)
    creature.present = creature.present and distance(state, creature) <= RANGE
    if moves:
        creature.row = (creature.row + step[0]) % SIDE
        creature.column = (creature.column + step[1]) % SIDE
    creature.mark = number(creature.row, creature.column) if creature.present else NOWHERE


def fly(state: Any, arrow: Any) -> None:
    row = arrow.row = clamp(arrow.row + arrow.down, -STRAY, SIDE + STRAY)
    column = arrow.column = clamp(arrow.column + arrow.across, -STRAY, SIDE + STRAY)
    if arrow.present:
        block = block_at(state, row, column)
        if (row, column) == (state.row, state.column):
            state.health, state.asleep = state.health - 2, False
        if block in (Block.TABLE, Block.FURNACE):
            put(state, row, column, Block.PATH)
        arrow.present = is_among(block, (*OPEN, Block.WATER)) and not is_taken(state, row, column)
