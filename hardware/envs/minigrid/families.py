"""Each family's ids and keywords, which are MiniGrid's."""

import reprlib
from dataclasses import dataclass
from typing import Any, ClassVar

from fpga_gym_core import Bool, Discrete, InvalidValueError, Variant, checks
from fpga_gym_hardware.envs.minigrid import generators, halls, obstacles, rooms
from fpga_gym_hardware.envs.minigrid.game import MiniGrid, design
from fpga_gym_hardware.envs.minigrid.generators import ROOM, SIDE, Errand, Family
from fpga_gym_hardware.envs.minigrid.presets import preset_for
from fpga_gym_hardware.envs.minigrid.things import Action, Direction, Kind

LENGTH = Discrete(halls.SIDE + 1)
FLOOR = {"width": LENGTH, "height": LENGTH}
START = {"starts_anywhere": Bool(), "x": LENGTH, "y": LENGTH, "direction": Discrete(len(Direction))}

SMALL = design(
    "minigrid",
    generators.generate,
    side=SIDE,
    things=4,
    options={
        "family": Discrete(len(Family)),
        **FLOOR,
        **START,
        "strip": LENGTH,
        "has_lava": Bool(),
        "crossings": Discrete(generators.MOST_CROSSINGS + 1),
        "errand": Discrete(len(Errand)),
    },
)
HALLS = design(
    "minigrid_halls",
    halls.generate,
    side=halls.SIDE,
    things=3,
    options={"family": Discrete(len(halls.Family)), **FLOOR, "random_length": Bool()},
    has_lava=False,
)
OBSTACLES = design(
    "minigrid_obstacles",
    obstacles.generate,
    side=obstacles.SIDE,
    things=1 + obstacles.MOST_BALLS,
    options={**FLOOR, **START, "balls": Discrete(obstacles.MOST_BALLS + 1)},
    has_lava=False,
    tick=obstacles.tick,
    actions=Action.FORWARD + 1,
)
ROOMS = design(
    "minigrid_rooms",
    rooms.generate,
    side=rooms.SIDE,
    things=rooms.THINGS,
    options={
        "family": Discrete(len(rooms.Family)),
        "room_size": Discrete(rooms.LARGEST_ROOM + 1),
        "rows": Discrete(rooms.MOST_ROWS + 1),
        "target": Discrete(Kind.BOX + 1),
        "fewest_rooms": Discrete(rooms.MOST_ROOMS + 1),
        "most_rooms": Discrete(rooms.MOST_ROOMS + 1),
    },
    has_lava=False,
)
PICK_UP = "pick up the {colour} {kind}"


def _id(name: str, steps: int, version: int = 0, **keywords: Any) -> Variant:
    return Variant(f"MiniGrid-{name}-v{version}", steps, keywords=keywords, preset=preset_for(name))


@dataclass(frozen=True)
class _Square(MiniGrid):
    size: int = 8

    design = SMALL
    family: ClassVar[int]
    sizes: ClassVar[range] = range(5, SIDE + 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if checks.integer("size", self.size, self.sizes[0], self.sizes[-1]) not in self.sizes:
            raise InvalidValueError(f"size must be odd, not {self.size}")

    def grid(self) -> tuple[int, int]:
        return self.size, self.size

    def level_options(self) -> dict[str, Any]:
        return _floor(self.family, self)


def _floor(family: int, env: MiniGrid) -> dict[str, Any]:
    return {"family": family} | dict(zip(FLOOR, env.grid(), strict=True))


def _start(env: MiniGrid, place: Any, direction: int) -> dict[str, Any]:
    """The options for MiniGrid's `agent_start_pos` and `agent_start_dir`."""
    checks.integer("agent_start_dir", direction, 0, len(Direction) - 1)
    if place is None:
        return {"starts_anywhere": True}
    if not (isinstance(place, tuple) and len(place) == 2):
        raise InvalidValueError(
            f"agent_start_pos must be (x, y) or None, not {reprlib.repr(place)}"
        )
    x, y = (
        checks.integer(f"agent_start_pos[{axis}]", place[axis], 1, length - 2)
        for axis, length in enumerate(env.grid())
    )
    return {"x": x, "y": y, "direction": direction}


@dataclass(frozen=True)
class Empty(_Square):
    """Walk to the far corner."""

    agent_start_pos: tuple[int, int] | None = (1, 1)
    agent_start_dir: int = 0

    variants = (
        *(_id(f"Empty-Random-{n}x{n}", 4 * n * n, size=n, agent_start_pos=None) for n in (5, 6)),
        *(_id(f"Empty-{n}x{n}", 4 * n * n, size=n) for n in (5, 6, 16, 8)),
    )
    family, sizes = Family.EMPTY, range(4, SIDE + 1)

    def level_options(self) -> dict[str, Any]:
        return super().level_options() | _start(self, self.agent_start_pos, self.agent_start_dir)


@dataclass(frozen=True)
class DistShift(MiniGrid):
    """Walk between two strips of lava. One id is to train on, and the other to test."""

    width: int = 9
    height: int = 7
    strip2_row: int = 2
    agent_start_pos: tuple[int, int] | None = (1, 1)
    agent_start_dir: int = 0

    variants = (_id("DistShift1", 252), _id("DistShift2", 252, strip2_row=5))
    design = SMALL

    def grid(self) -> tuple[int, int]:
        return checks.integer("width", self.width, 7, SIDE), checks.integer(
            "height", self.height, 4, SIDE
        )

    def level_options(self) -> dict[str, Any]:
        strip = checks.integer("strip2_row", self.strip2_row, 1, self.grid()[1] - 2)
        start = _start(self, self.agent_start_pos, self.agent_start_dir)
        return _floor(Family.DIST_SHIFT, self) | start | {"strip": strip}


@dataclass(frozen=True)
class DoorKey(_Square):
    """Fetch the key, unlock the door and walk to the goal."""

    variants = tuple(_id(f"DoorKey-{n}x{n}", 10 * n * n, size=n) for n in (5, 6, 16, 8))
    family = Family.DOOR_KEY
    mission = "use the key to open the door and then get to the goal"


@dataclass(frozen=True)
class FourRooms(MiniGrid):
    """Find the goal in one of four rooms."""

    variants = (_id("FourRooms", 100),)
    design = HALLS
    mission = "reach the goal"

    def level_options(self) -> dict[str, Any]:
        return _floor(halls.Family.FOUR_ROOMS, self)


@dataclass(frozen=True)
class _Barred(_Square):
    obstacle_type: str = "lava"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("obstacle_type", self.obstacle_type, ("lava", "wall"))
        first = "avoid the lava" if self.obstacle_type == "lava" else "find the opening"
        object.__setattr__(self, "mission", f"{first} and {MiniGrid.mission}")

    def level_options(self) -> dict[str, Any]:
        return super().level_options() | {"has_lava": self.obstacle_type == "lava"}


@dataclass(frozen=True)
class LavaGap(_Barred):
    """Pass through the one gap in a strip of lava."""

    variants = tuple(_id(f"LavaGapS{n}", 4 * n * n, size=n) for n in (5, 6, 7))
    family = Family.LAVA_GAP


@dataclass(frozen=True)
class Crossing(_Barred):
    """Cross rivers of lava, or walls, each by its one gap."""

    size: int = 9
    num_crossings: int = 1

    variants = tuple(
        _id(
            f"{name}CrossingS{size}N{n}",
            4 * size**2,
            size=size,
            num_crossings=n,
            obstacle_type=kind,
        )
        for name, kind in (("Simple", "wall"), ("Lava", "lava"))
        for size, n in ((9, 1), (9, 2), (9, 3), (11, 5))
    )
    family, sizes = Family.CROSSING, range(5, SIDE + 1, 2)

    def level_options(self) -> dict[str, Any]:
        most = min(generators.MOST_CROSSINGS, self.size - 3)
        count = checks.integer("num_crossings", self.num_crossings, 0, most)
        return super().level_options() | {"crossings": count}


@dataclass(frozen=True)
class Unlock(MiniGrid):
    """Open the locked door."""

    variants = (_id("Unlock", 8 * ROOM**2),)
    design = SMALL
    mission = "open the door"
    errand: ClassVar[Errand] = Errand.UNLOCK

    def grid(self) -> tuple[int, int]:
        return 2 * ROOM - 1, ROOM

    def level_options(self) -> dict[str, Any]:
        return _floor(Family.UNLOCK, self) | {"errand": self.errand}


class UnlockPickup(Unlock):
    """Pick up the box behind the locked door."""

    variants = (_id("UnlockPickup", 8 * ROOM**2),)
    mission, errand = PICK_UP, Errand.PICKUP


class BlockedUnlockPickup(Unlock):
    """The same, with a ball in front of the door."""

    variants = (_id("BlockedUnlockPickup", 16 * ROOM**2),)
    mission, errand = PICK_UP, Errand.BLOCKED_PICKUP


@dataclass(frozen=True)
class RedBlueDoors(_Square):
    """Open the red door, and then the blue one."""

    variants = tuple(_id(f"RedBlueDoors-{n}x{n}", 20 * n * n, size=n) for n in (6, 8))
    family, sizes = Family.RED_BLUE_DOORS, range(4, SIDE // 2 + 1)
    mission = "open the red door then the blue door"

    def grid(self) -> tuple[int, int]:
        return 2 * self.size, self.size


@dataclass(frozen=True)
class Memory(_Square):
    """At the hallway's end, go to the thing that matches the one at its start."""

    size: int = 13
    random_length: bool = False

    variants = (
        *(_id(f"MemoryS{n}", 5 * n * n, size=n) for n in (7, 9, 11, 13)),
        *(_id(f"MemoryS{n}Random", 5 * n * n, size=n, random_length=True) for n in (13, 17)),
    )
    design, family, sizes = HALLS, halls.Family.MEMORY, range(7, halls.SIDE + 1, 2)
    mission = "go to the matching object at the end of the hallway"

    def level_options(self) -> dict[str, Any]:
        return super().level_options() | {"random_length": self.random_length}


@dataclass(frozen=True)
class DynamicObstacles(_Square):
    """Walk to the far corner, and into none of the wandering balls."""

    n_obstacles: int = 4
    agent_start_pos: tuple[int, int] | None = (1, 1)
    agent_start_dir: int = 0

    variants = tuple(
        _id(
            f"Dynamic-Obstacles{name}-{n}x{n}",
            4 * n * n,
            size=n,
            n_obstacles=n // 2,
            agent_start_pos=place,
        )
        for name, place, sizes in (("-Random", None, (5, 6)), ("", (1, 1), (5, 6, 16, 8)))
        for n in sizes
    )
    design, sizes = OBSTACLES, range(5, obstacles.SIDE + 1)

    def level_options(self) -> dict[str, Any]:
        most = min(obstacles.MOST_BALLS, self.size // 2 + 1)
        balls = checks.integer("n_obstacles", self.n_obstacles, 0, most)
        start = _start(self, self.agent_start_pos, self.agent_start_dir)
        return dict.fromkeys(FLOOR, self.size) | start | {"balls": balls}


@dataclass(frozen=True)
class KeyCorridor(MiniGrid):
    """Find the key in the rooms along a corridor, and fetch what lies behind the locked door."""

    room_size: int = 6
    num_rows: int = 3
    obj_type: str = "ball"

    variants = tuple(
        _id(f"KeyCorridorS{size}R{rows}", 30 * size**2, room_size=size, num_rows=rows)
        for size, rows in ((3, 1), (3, 2), (3, 3), (4, 3), (5, 3), (6, 3))
    )
    design = ROOMS
    mission = PICK_UP

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.integer("room_size", self.room_size, 3, rooms.LARGEST_CELL)
        checks.integer("num_rows", self.num_rows, 1, rooms.MOST_ROWS)
        checks.choice("obj_type", self.obj_type, ("key", "ball", "box"))

    def grid(self) -> tuple[int, int]:
        return 3 * (self.room_size - 1) + 1, self.num_rows * (self.room_size - 1) + 1

    def level_options(self) -> dict[str, Any]:
        own = {"room_size": self.room_size, "rows": self.num_rows}
        return own | {"family": rooms.Family.KEY_CORRIDOR, "target": Kind[self.obj_type.upper()]}


@dataclass(frozen=True)
class MultiRoom(MiniGrid):
    """Open door after door, through a chain of rooms."""

    minNumRooms: int = 6
    maxNumRooms: int = 6
    maxRoomSize: int = 10

    variants = tuple(
        _id(f"MultiRoom-{name}", 20 * n, version, minNumRooms=n, maxNumRooms=n, maxRoomSize=size)
        # MiniGrid's first N4 has six rooms.
        for name, version, n, size in (
            ("N2-S4", 0, 2, 4),
            ("N4-S5", 0, 6, 5),
            ("N4-S5", 1, 4, 5),
            ("N6", 0, 6, 10),
        )
    )
    design = ROOMS
    mission = "traverse the rooms to get to the goal"

    def level_options(self) -> dict[str, Any]:
        fewest = checks.integer("minNumRooms", self.minNumRooms, 2, rooms.MOST_ROOMS)
        most = checks.integer("maxNumRooms", self.maxNumRooms, fewest, rooms.MOST_ROOMS)
        size = checks.integer(
            "maxRoomSize", self.maxRoomSize, rooms.SMALLEST_ROOM, rooms.LARGEST_ROOM
        )
        own = {"fewest_rooms": fewest, "most_rooms": most, "room_size": size}
        return own | {"family": rooms.Family.MULTI_ROOM}
