"""Chooses how many units and lanes a board gets.

Yosys counts one unit, whatever the size. The rest of the design is estimated for each size.
"""

import dataclasses
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fpga_gym_core import Design, DesignError
from fpga_gym_fpga import synth_count
from fpga_gym_fpga.project import surroundings
from fpga_gym_fpga.project.board import RESOURCES, Board
from fpga_gym_fpga.protocol import TILE_LANES
from fpga_gym_fpga.rtl import Build, design_key, write_design
from fpga_gym_kit.cache import cached_file, digest

FILL = 0.8
"""The share of each resource that a chosen size may take. Routing needs room."""

_UNIT, _AGENT = "compute_single", "agent_single"
_UNITS = (16, 8, 4, 2, 1)
_LANES = tuple(1 << power for power in range(16, 5, -1))
_FINE_LANES = tuple(
    n for n in range(_LANES[0], 0, -TILE_LANES) if n // (n & -n) < 16
)  # 8 an octave
_BRAM_DEPTH = 512  # at its widest. Fewer lanes for each unit save no block RAM.

Counts = Mapping[str, float]


class NoFitError(DesignError):
    """Even the smallest of the sizes that were allowed is too large."""


class Size(NamedTuple):
    build: Build
    used: Counts  # with what the board reserves


def size(design: Design, board: Board, base: Build, units: int | None, lanes: int | None) -> Size:
    """The most units that fit, and then the most lanes. `base` has the other parameters."""
    choices = _choices(design, base, units, lanes)
    unit, smallest = count_unit(design, base), choices[-1]
    for build in choices:
        used = _total(board, build, unit, count_rest(design, build))
        if not (over := _exceeded(used, board, build, smallest)):
            return Size(build, used)
    raise NoFitError(
        f"{design.name} does not fit the {board.title} with --units {build.units} and --lanes "
        f"{build.lanes}: it needs at least {used[over[0]]:,.0f} {over[0]}, and there are "
        f"{board.capacity[over[0]]:,.0f}"
    )


def count_unit(design: Design, build: Build) -> Counts:
    """One `compute_single` and any `agent_single`: the same for any units, lanes and bus."""
    plain = Build(target=build.target, clock_mhz=build.clock_mhz, per_lane=build.per_lane)
    parts = [_count(design, plain, _UNIT)]
    if build.network:
        parts.append(_count(design, dataclasses.replace(plain, network=build.network), _AGENT))
    return {resource: sum(part[resource] for part in parts) for resource in RESOURCES}


def count_rest(design: Design, build: Build) -> Counts:
    return dict.fromkeys(RESOURCES, 0) | surroundings.estimate(design, build)


def _choices(design: Design, base: Build, units: int | None, lanes: int | None) -> list[Build]:
    """Best first. A block RAM's depth is a power of two, but a lane's memory fills many."""
    counts = _FINE_LANES if design.memory_words else _LANES
    return [
        dataclasses.replace(base, units=some_units, lanes=some_lanes)
        for some_units in (_UNITS if units is None else [units])
        for some_lanes in (counts if lanes is None else [lanes])
        if units or lanes or some_units == 1 or some_lanes >= some_units * _BRAM_DEPTH
    ]


def _count(design: Design, build: Build, top: str) -> Counts:
    def make(path: Path) -> None:
        what = "one unit" if top == _UNIT else "one unit's network"
        print(f"pipelining {what}, and counting it with Yosys...", file=sys.stderr)
        write_design(design, build, path.parent)
        counts = synth_count.count_generated(path.parent / f"{top}.v", top, path.parent)
        path.write_text(json.dumps(counts))

    key = digest([design_key(design, build), top], [Path(synth_count.__file__)])
    counts: Counts = json.loads(cached_file(f"count-{design.name}-{key}.json", make).read_text())
    return counts


def _total(board: Board, build: Build, unit: Counts, rest: Counts) -> Counts:
    return {r: board.reserved[r] + build.units * unit[r] + rest[r] for r in RESOURCES}


def _exceeded(used: Counts, board: Board, build: Build, smallest: Build) -> list[str]:
    """A resource may be filled to the brim if no smaller choice would relieve it."""
    fills = dict.fromkeys(RESOURCES, 1 if build.units == smallest.units else FILL)
    fills["bram"] = 1 if build.lanes == smallest.lanes else FILL
    return [r for r in RESOURCES if used[r] > fills[r] * board.capacity[r]]
