"""The observations that MiniGrid's wrappers give, as views."""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Design, Discrete, InvalidValueError, Layout, Stamp, Struct, UInt, View
from fpga_gym_hardware.envs.minigrid.sight import BYTES, VIEW, starts_in_column
from fpga_gym_hardware.envs.minigrid.things import Colour, Direction, Kind, Status

BYTE = UInt(8, np.uint8)
IMAGE = BYTE[VIEW, VIEW, 3]
ONE_HOT = (len(Kind), len(Colour), len(Status))
# By the bit of the floor, and above it that of lava.
TERRAIN = np.array(
    [
        (Kind.WALL, Colour.GREY, 0),
        (Kind.EMPTY, 0, 0),
        (Kind.WALL, Colour.GREY, 0),
        (Kind.LAVA, Colour.RED, 0),
    ]
)


def with_direction(image: Layout) -> Struct:
    return Struct(image=image, direction=Discrete(len(Direction)))


@functools.cache
def view(design: Design, obs_type: str, image_only: bool, width: int, height: int) -> View | None:
    origin: str | list[Stamp]
    if obs_type == "one_hot":
        image = UInt(1, np.uint8)[VIEW, VIEW, sum(ONE_HOT)]
        tables = [np.eye(size) for size in ONE_HOT]
        origin = [Stamp(tables[code % len(tables)], code) for code in range(BYTES)]
    elif obs_type == "full":
        image, origin = BYTE[width, height, 3], _surveyed(design, width, height)
    elif image_only:
        image, origin = IMAGE, "obs.image"
    else:
        return None
    if image_only:
        return View.stamped(design, {"obs": origin}, obs=image)
    return View.stamped(design, {"obs.image": origin}, obs=with_direction(image))


def _surveyed(design: Design, width: int, height: int) -> list[Stamp]:
    """It reads what `sight.survey` writes."""
    shapes = {field.name: field.shape for field in design.state.fields()}
    (layers, side, _), (things,) = shapes["terrain"], shapes["things.kind"]
    starts = starts_in_column(side, layers)
    agent_at = side * len(starts)
    if (needed := agent_at + 3 * (1 + things)) > BYTES:
        raise InvalidValueError(
            f'obs_type="full" has {BYTES} bytes for a level, and {design.name} needs {needed}. '
            f"Give the design fewer things or a shorter side."
        )
    stamps = [
        Stamp(_terrain(layers, min(8 // layers, height - y)), x * len(starts) + starts.index(y))
        for x in range(width)
        for y in range(0, height, 8 // layers)
    ]
    looks = np.array([*itertools.product(*map(range, (Kind.AGENT, *ONE_HOT[1:])))])
    stamps += [Stamp(looks, x + 2, at=(x, x + 1)) for x in range(agent_at + 3, needed, 3)]
    agent = np.array([(Kind.AGENT, Colour.RED, direction) for direction in Direction])
    return [*stamps, Stamp(agent, agent_at + 2, at=(agent_at, agent_at + 1))]


@functools.cache
def _terrain(layers: int, cells: int) -> NDArray[Any]:
    """For each byte, the first cells that it stands for."""
    bits = np.arange(256)[:, None] >> np.arange(cells)
    kinds = sum((bits >> 8 // layers * layer & 1) << layer for layer in range(layers))
    return np.reshape(TERRAIN[kinds], (256, -1))
