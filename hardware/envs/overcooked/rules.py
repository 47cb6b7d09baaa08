"""Overcooked: two cooks make onion soup. A place counts the kitchen's cells, row by row."""

from enum import IntEnum
from typing import Any

Action = IntEnum("Action", "UP DOWN RIGHT LEFT STAY INTERACT", start=0)
Item = IntEnum("Item", "NOTHING ONION PLATE SOUP", start=0)
# A counter is numbered as what lies on it.
Tile = IntEnum("Tile", "COUNTER ONION PLATE SOUP FLOOR ONION_PILE PLATE_PILE WINDOW POT", start=0)

PLAYERS, CELLS, MOST_POTS, FACINGS = 2, 128, 4, 4
EMPTY, FULL, READY = 23, 20, 0  # a pot's status falls with each onion, and then with each tick
DELIVERY, FOR_ONION, FOR_PLATE, FOR_SOUP = 20, 3, 3, 5
LAST_TICKS = 40

# `observe` gives two tiles to a byte, and then the place and the look of each pot and cook.
HURRY_IN_TILE, HURRY = 8, 32
POTS = CELLS // 2
COOKS = POTS + 2 * MOST_POTS
SEATS = COOKS + 2 * PLAYERS
CODES = SEATS + PLAYERS


def reset(state: Any, options: Any, random: Any) -> None:
    state.cells, state.plates, floor = list(options.cells), 0, options.floor
    for cook, start in zip(state.cooks, options.starts, strict=True):
        place, held = random.pick(floor), random.below(len(Item))
        floor &= ~(1 << place)
        cook.place, cook.held = (place, held) if options.random_reset else (start, Item.NOTHING)
        cook.facing, cook.shaped_reward = random.below(FACINGS), 0
    for pot, place in zip(state.pots, options.pots, strict=True):
        status = random.below(EMPTY + 1)
        pot.place, pot.status = place, status if options.random_reset and place < CELLS else EMPTY


def tick(state: Any, options: Any, action: list[int]) -> tuple[int, bool]:
    steps, reward = (-options.width, options.width, 1, -1), 0
    wanted = []
    for cook, chosen in zip(state.cooks, action, strict=True):
        if chosen < FACINGS:
            cook.facing = chosen
        ahead = (cook.place + steps[cook.facing]) % CELLS
        tile, cook.shaped_reward = state.cells[ahead], 0
        wanted.append(ahead if chosen < FACINGS and tile == Tile.FLOOR else cook.place)
        if chosen == Action.INTERACT:
            reward += DELIVERY * (tile == Tile.WINDOW and cook.held == Item.SOUP)
            tile = interact(state, cook, ahead, tile)
        state.cells[ahead] = tile
    first, second = state.cooks
    if wanted[0] != wanted[1] and wanted != [second.place, first.place]:
        first.place, second.place = wanted
    for pot in state.pots:
        if READY < pot.status <= FULL:
            pot.status -= 1
    return reward, False


def interact(state: Any, cook: Any, place: int, tile: int) -> int:
    """Returns what the tile becomes."""
    held, wants_plate = cook.held, needs_plate(state)
    if tile == Tile.POT:
        for pot in state.pots:
            if pot.place == place:
                use_pot(pot, cook)
    elif tile == Tile.WINDOW and held == Item.SOUP:
        cook.held = Item.NOTHING
    elif tile == Tile.ONION_PILE and held == Item.NOTHING:
        cook.held = Item.ONION
    elif tile == Tile.PLATE_PILE and held == Item.NOTHING:
        cook.held, cook.shaped_reward = Item.PLATE, FOR_PLATE * wants_plate
    elif tile < len(Item) and (tile == Tile.COUNTER) != (held == Item.NOTHING):
        cook.held = tile
        state.plates = (state.plates + (held == Item.PLATE) - (tile == Tile.PLATE)) % CELLS
        return int(held)
    return tile


def use_pot(pot: Any, cook: Any) -> None:
    if cook.held == Item.ONION and pot.status > FULL:
        pot.status, cook.held, cook.shaped_reward = pot.status - 1, Item.NOTHING, FOR_ONION
    elif cook.held == Item.PLATE and pot.status == READY:
        pot.status, cook.held, cook.shaped_reward = EMPTY, Item.SOUP, FOR_SOUP


def needs_plate(state: Any) -> bool:
    carried = sum(cook.held == Item.PLATE for cook in state.cooks)
    return not state.plates and carried < sum(pot.status != EMPTY for pot in state.pots)


def observe(state: Any, elapsed: int, time_limit: int) -> tuple[list[int], dict[str, Any]]:
    is_late = time_limit != 0 and time_limit - elapsed < LAST_TICKS
    tiles = [tile % HURRY_IN_TILE | HURRY_IN_TILE * is_late for tile in state.cells]
    codes = [first | second << 4 for first, second in zip(tiles[::2], tiles[1::2], strict=True)]
    for pot in state.pots:
        codes += [pot.place, pot.status | HURRY * is_late]
    for cook in state.cooks:
        codes += [cook.place, cook.facing * len(Item) + cook.held | HURRY * is_late]
    return [*codes, *range(PLAYERS)], {"shaped_reward": [it.shaped_reward for it in state.cooks]}
