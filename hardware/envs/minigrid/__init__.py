"""MiniGrid, as in the `minigrid` package. `__all__` is what a level of your own is built with."""

from fpga_gym_hardware.envs.minigrid.building import (
    anywhere,
    fill,
    place_agent,
    put,
    put_agent,
)
from fpga_gym_hardware.envs.minigrid.families import (  # noqa: F401
    BlockedUnlockPickup,
    Crossing,
    DistShift,
    DoorKey,
    DynamicObstacles,
    Empty,
    FourRooms,
    KeyCorridor,
    LavaGap,
    Memory,
    MultiRoom,
    RedBlueDoors,
    Unlock,
    UnlockPickup,
)
from fpga_gym_hardware.envs.minigrid.game import MiniGrid, design
from fpga_gym_hardware.envs.minigrid.things import Colour, Kind, Status, Task

__all__ = [
    "Colour",
    "Kind",
    "MiniGrid",
    "Status",
    "Task",
    "anywhere",
    "design",
    "fill",
    "place_agent",
    "put",
    "put_agent",
]
