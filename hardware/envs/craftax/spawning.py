"""Where and when creatures appear."""

from typing import Any, NamedTuple

from fpga_gym_hardware.envs.craftax.blocks import Block, block_at, number, place_of
from fpga_gym_hardware.envs.craftax.creatures import NOWHERE, RANGE, everyone

GUESSES = 24
SPAN = 2 * RANGE + 1
COW_CHANCE, SKELETON_CHANCE = 0.1, 0.05
ZOMBIE_CHANCE, ZOMBIE_NIGHT_CHANCE = 0.02, 0.1


class Kind(NamedTuple):
    health: int
    nearest: int  # to the player, that it appears
    ground: tuple[Block, Block]  # that it appears on


COW = Kind(3, 4, (Block.GRASS, Block.GRASS))
ZOMBIE = Kind(5, 10, (Block.GRASS, Block.PATH))
SKELETON = Kind(3, 10, (Block.PATH, Block.PATH))
KINDS = (COW, ZOMBIE, SKELETON)


def clear(state: Any) -> None:
    """They wait in the map's corner, with the health that Craftax gives them there."""
    for herd, health in ((state.zombies, 1), (state.cows, COW.health), (state.skeletons, 0)):
        for creature in herd:
            creature.present, creature.mark = False, NOWHERE
            creature.row, creature.column, creature.health, creature.cooldown = 0, 0, health, 0
    for arrow in state.arrows:
        arrow.present, arrow.row, arrow.column, arrow.down, arrow.across = False, 0, 0, 1, 1


def spawn(state: Any, random: Any) -> None:
    zombie_chance = ZOMBIE_CHANCE + ZOMBIE_NIGHT_CHANCE * (1 - state.light) ** 2
    due = [random.chance(chance) for chance in (COW_CHANCE, zombie_chance, SKELETON_CHANCE)]
    herds, marks = (state.cows, state.zombies, state.skeletons), [NOWHERE] * len(KINDS)
    for i, herd in enumerate(herds):
        if all(creature.present for creature in herd):  # Craftax then marks its first anew
            due[i], marks[i] = False, number(herd[0].row, herd[0].column)
    # A few guesses mostly find a place. Either way, each one that suits is as likely.
    for _ in range(GUESSES):
        if not any(due):
            break
        turn, taken = next_turn(state, due, marks)
        if place := guessed(state, KINDS[turn], taken, random):
            due[turn], marks[turn] = False, place
    for _ in range(len(KINDS)):
        if not any(due):
            break
        turn, taken = next_turn(state, due, marks)
        due[turn], marks[turn] = False, searched(state, KINDS[turn], taken, random)
    for kind, herd, mark in zip(KINDS, herds, marks, strict=True):
        enter(kind, herd, mark)


def next_turn(state: Any, due: list[bool], marks: list[int]) -> tuple[int, list[int]]:
    """The first kind that is due, and the places that are taken by then."""
    turn = 0 if due[0] else 1 if due[1] else 2
    earlier = [mark if i < turn else NOWHERE for i, mark in enumerate(marks[:-1])]
    return turn, [creature.mark for creature in everyone(state)] + earlier


def guessed(state: Any, kind: Kind, taken: list[int], random: Any) -> int:
    """The places at one distance from the player make a diamond, with four sides of that length."""
    luck = random.word()
    distance = kind.nearest + ((luck >> 17) * (RANGE + 1 - kind.nearest) >> 15)
    a = (luck & 0x7FFF) * RANGE >> 15
    b = distance - a
    down, across = ((a, b), (b, -a), (-a, -b), (-b, a))[luck >> 15 & 3]
    row, column = state.row + down, state.column + across
    suits = b > 0 and block_at(state, row, column) in kind.ground
    return number(row, column) if suits and number(row, column) not in taken else NOWHERE


def searched(state: Any, kind: Kind, taken: list[int], random: Any) -> int:
    """Goes through the rows in range. Each displaces the last choice by its share of the places."""
    total, chosen, start, left = 0, 0, NOWHERE, state.column - RANGE
    for down in range(-RANGE, RANGE + 1):
        row, first = state.row + down, number(state.row + down, left)
        suits = sum((block_at(state, row, left + i) in kind.ground) << i for i in range(SPAN))
        suits &= middle(RANGE - abs(down)) & ~middle(kind.nearest - 1 - abs(down))
        for place in taken:
            suits &= ~(1 << place - first if 0 <= place - first < SPAN else 0)
        total += suits.bit_count()
        if random.below(total) < suits.bit_count():
            chosen, start = suits, first
    return int(start + random.pick(chosen)) if chosen else NOWHERE


def middle(reach: int) -> int:
    """The bits of a row that are at most this far from its middle."""
    return (2 << RANGE + reach) - (1 << RANGE - reach) if reach >= 0 else 0


def enter(kind: Kind, herd: Any, mark: int) -> None:
    if all(creature.present for creature in herd):
        herd[0].mark = mark
    is_waiting = mark != NOWHERE
    for creature in herd:
        if is_waiting and not creature.present:
            creature.present, creature.mark, creature.health = True, mark, kind.health
            creature.row, creature.column = place_of(mark)
            is_waiting = False
