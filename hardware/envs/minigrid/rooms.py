"""The levels of the families with many doors."""

from enum import IntEnum
from typing import Any, NamedTuple

from fpga_gym_hardware.envs.minigrid.building import (
    any_colour,
    between,
    fill,
    place_agent_unblocked,
    put,
    put_agent,
    put_goal,
)
from fpga_gym_hardware.envs.minigrid.things import (
    STEPS,
    Colour,
    Direction,
    Kind,
    Status,
    Task,
    Where,
)

Family = IntEnum("Family", "KEY_CORRIDOR MULTI_ROOM", start=0)

SIDE, THINGS = 25, 12
MOST_ROWS, LARGEST_CELL = 3, 6  # of KeyCorridor, and a room's size there
MOST_ROOMS, SMALLEST_ROOM, LARGEST_ROOM = 6, 4, 10
TRIES = 8  # to add a room, before MultiRoom begins again
MOST_ROUNDS = 10_000  # six of the largest rooms take some 50 on average

# KeyCorridor's walls that may have a door, on each side: three to the corridor, two between rooms.
SIDE_WALLS = 2 * MOST_ROWS - 1


def _leads_everywhere(doors: int) -> bool:
    reached = doors % (1 << MOST_ROWS)
    for _ in range(MOST_ROWS):
        links = doors >> MOST_ROWS
        reached |= (reached & links) << 1 | reached >> 1 & links
    return reached == (1 << MOST_ROWS) - 1


CONNECTED = [_leads_everywhere(doors) for doors in range(1 << SIDE_WALLS)]


def generate(level: Any, options: Any, random: Any) -> None:
    (key_corridor, multi_room)[options.family](level, options, random)


def key_corridor(level: Any, options: Any, random: Any) -> None:
    pitch, rows = min(max(options.room_size, 1), LARGEST_CELL) - 1, options.rows
    locked, colour = random.below(rows), any_colour(random)

    def inside(column: int, row: int) -> tuple[int, int]:
        return column * pitch + between(random, 1, pitch), row * pitch + between(random, 1, pitch)

    fill(level, Kind.EMPTY, 1, 1, 3 * pitch - 1, rows * pitch - 1)
    for some in (1, 2):
        fill(level, Kind.WALL, 0, some * pitch, pitch, 1)
        fill(level, Kind.WALL, 2 * pitch, some * pitch, pitch, 1)
        fill(level, Kind.WALL, some * pitch, 0, 1, SIDE)
    put(level, 0, options.target, any_colour(random), *inside(2, locked))
    put(level, 1, Kind.KEY, colour, *inside(0, random.below(rows)))
    for side in (0, 1):
        for wall in range(SIDE_WALLS):
            x, y = inside(2 * side, wall % MOST_ROWS)
            x, y = ((1 + side) * pitch, y) if wall < MOST_ROWS else (x, (wall - 2) * pitch)
            is_locked = side and wall == locked
            looks = (colour, Status.LOCKED) if is_locked else (any_colour(random), Status.CLOSED)
            put(level, 2 + SIDE_WALLS * side + wall, Kind.DOOR, looks[0], x, y, looks[1])
    show_doors(level, 1 << SIDE_WALLS + locked)
    place_agent_unblocked(level, random, (pitch + 1, rows // 2 * pitch, pitch - 1, pitch + 1))
    show_doors(level, connecting_doors(random, rows, locked))
    level.task = Task.FETCH


def connecting_doors(random: Any, rows: int, locked: int) -> int:
    """A bit for each wall. They are added at random until every room can be reached."""
    present = (1 << rows) - 1
    walls, absent = present | present >> 1 << MOST_ROWS, (1 << MOST_ROWS) - 1 - present
    around_locked = 1 << locked | 3 << locked >> 1 << MOST_ROWS
    allowed, doors = walls | (walls & ~around_locked) << SIDE_WALLS, 1 << SIDE_WALLS + locked
    for _ in range(2 * SIDE_WALLS - 2):  # the locked room takes two walls at least
        sides = [(doors >> first | absent) % len(CONNECTED) for first in (0, SIDE_WALLS)]
        doors |= (not all(CONNECTED[side] for side in sides)) << random.pick(allowed & ~doors)
    return doors


def show_doors(level: Any, doors: int) -> None:
    for wall, door in enumerate(level.things[2:]):
        door.where = Where.GRID if doors >> wall & 1 else Where.NOWHERE


class Room(NamedTuple):
    """With its walls. `way` is the direction in which its door is passed to enter it."""

    left: int
    top: int
    width: int
    height: int
    door: tuple[int, int]
    way: int


NO_ROOM = Room(0, 0, 0, 0, (0, 0), 0)


def multi_room(level: Any, options: Any, random: Any) -> None:
    count = between(random, options.fewest_rooms, options.most_rooms + 1)
    rooms, colour = chain_of_rooms(options, random, count), len(Colour)
    fill(level, Kind.EMPTY, 0, 0, SIDE, SIDE)
    for room in rooms:
        fill(level, Kind.WALL, room.left, room.top, room.width, room.height)
        fill(level, Kind.EMPTY, room.left + 1, room.top + 1, room.width - 2, room.height - 2)
    for number in reversed(range(MOST_ROOMS - 1)):
        if number < count - 1:
            drawn = random.below(len(Colour) - (colour < len(Colour)))
            colour = min(drawn + (drawn >= colour), len(Colour) - 1)  # unlike the door before
            put(level, 1 + number, Kind.DOOR, colour, *rooms[number].door, Status.CLOSED)
    put_goal(level, *within(rooms[0], random))
    put_agent(level, *within(rooms[min(max(count - 1, 0), MOST_ROOMS - 1)], random))
    level.direction = random.below(len(STEPS))


def chain_of_rooms(options: Any, random: Any, count: int) -> list[Room]:
    """The last comes first. As in MiniGrid, a chain that cannot go on is given up."""
    rooms, placed, tries = [NO_ROOM] * MOST_ROOMS, 0, 0
    for _ in range(MOST_ROUNDS):
        if placed >= count:
            break
        room = next_room(options, random, rooms[0], is_first=placed == 0)
        fits = 0 <= room.left <= SIDE - room.width and 0 <= room.top < SIDE - room.height
        if fits and not any(overlap(room, other) for other in rooms[1:]):
            rooms[:] = [room, *rooms[:-1]]
            placed, tries = placed + 1, 0
        elif tries < TRIES - 1:
            tries += 1
        else:
            rooms[:] = [NO_ROOM] * MOST_ROOMS
            placed = tries = 0
    return rooms


def next_room(options: Any, random: Any, last: Room, is_first: bool) -> Room:
    width, height = [between(random, SMALLEST_ROOM, options.room_size + 1) for _ in range(2)]
    way = (last.way + random.below(3) - 1) % len(STEPS)
    is_across = way % 2 == 0
    spans = (
        (SIDE - 2, SIDE - 2)
        if is_first
        else (last.height - 2, height - 2)
        if is_across
        else (last.width - 2, width - 2)
    )
    along, back = [random.below(max(span, 1)) for span in spans]
    if is_first:
        return Room(along, back, width, height, (0, 0), Direction.RIGHT)
    if is_across:
        x, y = last.left + (last.width - 1) * (way == Direction.RIGHT), last.top + 1 + along
        left, top = x - (width - 1) * (way == Direction.LEFT), y - 1 - back
    else:
        x, y = last.left + 1 + along, last.top + (last.height - 1) * (way == Direction.DOWN)
        left, top = x - 1 - back, y - (height - 1) * (way == Direction.UP)
    # One that would begin outside wraps to where it cannot fit.
    return Room(left % 64, top % 64, width, height, (x % 32, y % 32), way)


def overlap(new: Room, old: Room) -> bool:
    """MiniGrid keeps one cell more to the left and above."""
    across = old.left <= new.left + new.width and new.left < old.left + old.width
    return across and old.top <= new.top + new.height and new.top < old.top + old.height


def within(room: Room, random: Any) -> tuple[int, int]:
    return room.left + between(random, 1, room.width - 1), room.top + between(
        random, 1, room.height - 1
    )
