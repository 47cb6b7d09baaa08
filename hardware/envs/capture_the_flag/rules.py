"""Capture the Flag: two teams of five run for one flag, and fight over it on the way home.

Player 0's base is on the left. Every rule treats left and right alike, and all athletes act at
once, so neither side is favoured. Distances are Manhattan distances.
"""

from enum import IntEnum
from typing import Any

from fpga_gym_hardware import rts

Action = IntEnum("Action", "NONE GET ATTACK ESCORT PROTECT", start=0)
Duty = IntEnum("Duty", "IDLE FETCH FIGHT HOLD CARRY", start=0)  # the last two are the carrier's
Place = tuple[int, int]

SIDES, TEAM, CAPTURES = range(rts.SIDES), 5, 5
NOBODY = TEAM  # in place of an athlete's number
LOOSE = rts.SIDES  # in place of the side that has the flag

# Lengths are in 150ths of a cell, so that a carrier's stride is whole at every handicap.
CELL = 150
WIDTH = rts.CELLS * CELL
MIDDLE = WIDTH // 2
BASES = (3 * CELL // 2, MIDDLE), (WIDTH - 3 * CELL // 2, MIDDLE)
RANGE, TOUCH, SIGHT, BASE_SIGHT = CELL, 7 * CELL // 10, 3 * CELL, 5 * CELL

# An athlete has these times its strength, which is 5 plus its side's handicap.
HEALTH, ATTACK, SPEED, CARRYING_SPEED = 20, 2, 3, 1
STRENGTH = 5
RELOAD, REVIVAL = 15, 100  # in ticks

# The opponent's orders when player 0 has the flag, when it has, and when nobody has.
SCRIPT = (Action.ATTACK, Action.NONE), (Action.ESCORT, Action.PROTECT), (Action.GET, Action.NONE)

WIN, CAPTURE, PROGRESS = 1.0, 0.2, 0.01 / CELL


def reset(state: Any, options: Any, random: Any) -> None:
    state.flag.holder, state.flag.assailant = LOOSE, NOBODY
    state.flag.x = state.flag.y = MIDDLE
    state.script.holder, state.script.age = LOOSE, 0
    state.scores = [0, 0]
    for side in SIDES:
        for column, athlete in enumerate(state.athletes[side]):
            row = random.below(rts.CELLS - 2)  # any but the two that the bases are in
            athlete.x = mirrored(side, centre(column))
            athlete.y = centre(row if row < rts.CELLS // 2 - 1 else row + 2)
            athlete.health, athlete.pause = HEALTH * strength(options, side), 0
            athlete.duty, athlete.target = Duty.IDLE, 0


def tick(state: Any, options: Any, action: Any, random: Any) -> tuple[list[float], bool]:
    chosen = [[order == action[side] for order in Action] for side in SIDES]
    give_orders(state, 0, chosen[0])
    give_orders(state, 1, scripted(state, options) if options.players == 1 else chosen[1])

    places = [[place(athlete) for athlete in team] for team in state.athletes]
    victims = [
        [act(state, options, side, athlete, places[1 - side]) for athlete in state.athletes[side]]
        for side in SIDES
    ]
    for side in SIDES:
        take_blows(state, side, victims[1 - side], ATTACK * strength(options, 1 - side))
    progress = carry_flag(state)
    for side in SIDES:
        bury_and_revive(state, options, side)
    captured = capture(state, random)
    pick_up(state, random)
    end_duties(state)

    over = max(state.scores) == CAPTURES
    reward = captured * (WIN if over else CAPTURE) if captured else PROGRESS * progress
    return [reward, -reward], over


def scripted(state: Any, options: Any) -> list[bool]:
    """The opponent's orders, which suit the flag as it was at its last decision."""
    script = state.script
    if script.age == 0:
        script.holder = state.flag.holder
    script.age = script.age + 1 if script.age + 1 < options.opponent_frame_skip else 0
    return [order in SCRIPT[script.holder] for order in Action]


def give_orders(state: Any, side: int, given: list[bool]) -> None:
    """An order that does not suit the state of the flag changes nothing."""
    flag = state.flag
    ours, theirs = flag.holder == side, flag.holder == 1 - side
    for athlete in state.athletes[side]:
        if has_flag(athlete):
            if given[Action.ESCORT]:
                athlete.duty = Duty.CARRY
        elif given[Action.GET] and flag.holder == LOOSE:
            athlete.duty = Duty.FETCH
        elif given[Action.ATTACK] and theirs:
            athlete.duty, athlete.target = Duty.FIGHT, carrier(state.athletes[1 - side])
        elif given[Action.PROTECT] and ours and flag.assailant < NOBODY:
            athlete.duty, athlete.target = Duty.FIGHT, flag.assailant


def act(state: Any, options: Any, side: int, athlete: Any, foes: list[Place]) -> int:
    """Moves an athlete, or lets it strike. Returns the foe that it has struck."""
    athlete.pause = max(athlete.pause - 1, 0)
    if athlete.health == 0 or athlete.duty in (Duty.IDLE, Duty.HOLD):
        return NOBODY
    goal, speed = place(state.flag), SPEED
    if athlete.duty == Duty.CARRY:
        goal, speed = BASES[side], CARRYING_SPEED
    elif athlete.duty == Duty.FIGHT:
        goal = foes[athlete.target]
    if athlete.duty != Duty.FIGHT or distance(place(athlete), goal) > RANGE:
        athlete.x, athlete.y = strode(place(athlete), goal, speed * strength(options, side))
    elif athlete.pause == 0:
        athlete.pause = RELOAD
        return int(athlete.target)
    return NOBODY


def take_blows(state: Any, side: int, victims: list[int], damage: int) -> None:
    """`victims` has one for each foe. An idle athlete turns on the last foe to strike it."""
    for number, athlete in enumerate(state.athletes[side]):
        blows, striker = 0, 0
        for foe, victim in enumerate(victims):
            if victim == number:
                blows, striker = blows + 1, foe
        if blows and athlete.health:
            athlete.health = max(athlete.health - blows * damage, 0)
            if athlete.health == 0:
                athlete.pause = REVIVAL
            if has_flag(athlete):
                state.flag.assailant = striker
            elif athlete.duty == Duty.IDLE:
                athlete.duty, athlete.target = Duty.FIGHT, striker


def carry_flag(state: Any) -> int:
    """Returns how far it has gone towards player 0's side."""
    before = state.flag.x
    for team in state.athletes:
        for athlete in team:
            if has_flag(athlete):
                state.flag.x, state.flag.y = place(athlete)
    return int(before - state.flag.x)


def bury_and_revive(state: Any, options: Any, side: int) -> None:
    """The fallen wait at their base."""
    for athlete in state.athletes[side]:
        if athlete.health == 0:
            if has_flag(athlete):
                state.flag.holder = LOOSE
            athlete.duty, (athlete.x, athlete.y) = Duty.IDLE, BASES[side]
            if athlete.pause == 0:
                athlete.health = HEALTH * strength(options, side)


def capture(state: Any, random: Any) -> int:
    """Returns 1 if player 0 has brought the flag home, -1 if player 1 has, and else 0."""
    flag, row = state.flag, 5 + random.below(10)
    for side in SIDES:
        if flag.holder == side and distance(place(flag), BASES[side]) <= TOUCH:
            state.scores[side] = min(state.scores[side] + 1, CAPTURES)
            flag.holder, flag.x, flag.y = LOOSE, MIDDLE, centre(row)
            return -1 if side else 1
    return 0


def pick_up(state: Any, random: Any) -> None:
    """Of those who have run for a loose flag and reached it, one is drawn by lot."""
    flag, everyone = state.flag, [athlete for team in state.athletes for athlete in team]
    there = [a.duty == Duty.FETCH and distance(place(a), place(flag)) <= TOUCH for a in everyone]
    drawn = random.pick(there)
    if flag.holder == LOOSE:
        flag.assailant = NOBODY
        for number, athlete in enumerate(everyone):
            if has_flag(athlete):  # it has just scored
                athlete.duty = Duty.IDLE
            elif there[number] and number == drawn:
                athlete.duty, flag.holder = Duty.HOLD, number // TEAM
                flag.x, flag.y = place(athlete)


def end_duties(state: Any) -> None:
    """Nobody runs for a flag that is taken, or after a foe that has fallen."""
    flag = state.flag
    for side in SIDES:
        fallen = [foe.health == 0 for foe in state.athletes[1 - side]]
        if flag.holder == side and flag.assailant < NOBODY and fallen[flag.assailant]:
            flag.assailant = NOBODY
        for athlete in state.athletes[side]:
            taken = athlete.duty == Duty.FETCH and flag.holder != LOOSE
            if taken or (athlete.duty == Duty.FIGHT and fallen[athlete.target]):
                athlete.duty = Duty.IDLE


def observe(state: Any) -> list[list[int]]:
    return [seen_by(state, side) for side in SIDES]


def seen_by(state: Any, side: int) -> list[int]:
    flag, team = state.flag, state.athletes[side]
    entries = [flag.holder == LOOSE, flag.holder == side, flag.holder == 1 - side]
    entries = [*entries, *shown(side, flag), state.scores[side], state.scores[1 - side]]
    for athlete in team:
        entries = [*entries, *shown(side, athlete), athlete.health, athlete.duty]
    for foe in state.athletes[1 - side]:
        watched = distance(BASES[side], place(foe)) <= BASE_SIGHT or any(
            athlete.health > 0 and distance(place(athlete), place(foe)) <= SIGHT for athlete in team
        )
        row = [*shown(side, foe), foe.health]
        entries = [*entries, *(entry if watched and foe.health else 0 for entry in row)]
    return entries


def shown(side: int, thing: Any) -> list[int]:
    """Its place in tenths of a cell, with that side's base on the left."""
    lengths = mirrored(side, thing.x), thing.y
    return [min(length // (CELL // rts.CELL), rts.EDGE) for length in lengths]


def strode(here: Place, goal: Place, length: int) -> Place:
    """A stride along the axis on which the goal is further off, but never past it."""
    (x, y), (goal_x, goal_y) = here, goal
    if abs(goal_x - x) < abs(goal_y - y):
        return x, min(max(goal_y, y - length), y + length)
    return min(max(goal_x, x - length), x + length), y


def distance(a: Place, b: Place) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def place(thing: Any) -> Place:
    return thing.x, thing.y


def centre(cell: int) -> int:
    return cell * CELL + CELL // 2


def mirrored(side: int, x: int) -> int:
    return WIDTH - x if side else x


def strength(options: Any, side: int) -> int:
    return STRENGTH if side else STRENGTH + int(options.handicap)


def has_flag(athlete: Any) -> bool:
    return bool(athlete.duty >= Duty.HOLD)


def carrier(team: Any) -> int:
    return max(number if has_flag(athlete) else 0 for number, athlete in enumerate(team))
