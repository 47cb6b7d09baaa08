"""Chooses how many units and lanes a board gets, and how its network is folded.

Yosys counts one unit, whatever the size. The rest of the design is estimated for each size.
"""

import functools
import json
import math
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fpga_gym_core import Design, DesignError
from fpga_gym_fpga import synth_count
from fpga_gym_fpga.network.plan import MOST_MEMBERS
from fpga_gym_fpga.project import evaluator, surroundings
from fpga_gym_fpga.project.board import RESOURCES, Board
from fpga_gym_fpga.protocol import TILE_LANES
from fpga_gym_fpga.rtl import Build, Module, network_modules, plan_of, unit_module, useful_folds
from fpga_gym_kit.cache import cached_file, digest

FILL = 0.8
"""The share of each resource that a chosen size may take. Routing needs room."""

_UNITS = (16, 8, 4, 2, 1)
_MEMBERS = tuple(MOST_MEMBERS >> power for power in range(MOST_MEMBERS.bit_length()))
_LANES = tuple(1 << power for power in range(16, 5, -1))
_FINE_LANES = tuple(
    n for n in range(_LANES[0], 0, -TILE_LANES) if n // (n & -n) < 16
)  # 8 an octave
_BRAM_DEPTH = 512  # at its widest. Fewer lanes for each unit save no block RAM.

Counts = Mapping[str, float]

# A search meets each of these many times.
_surroundings = functools.lru_cache(maxsize=256)(surroundings.estimate)
_evaluator = functools.lru_cache(maxsize=1)(evaluator.estimate)


class NoFitError(DesignError):
    """Even the smallest of the sizes that were allowed is too large."""


class Size(NamedTuple):
    build: Build
    used: Counts  # with what the board reserves


def size(
    design: Design,
    board: Board,
    base: Build,
    units: int | None,
    lanes: int | None,
    *,
    fold: int | None = None,
    members: int | None = None,
    frame_skip: int = 1,
) -> Size:
    """The most steps a second that fit, then the most members, and then the most lanes.

    What is None is chosen, and `base` has the other parameters.
    """
    engines = _engines(design, base, units, fold, members, frame_skip)
    smallest = _with_lanes(design, engines[-1], lanes, least=0)[-1]
    unit = count_unit(design, smallest)
    for engine in engines:
        least = 0 if engine is engines[-1] else engine.units * _BRAM_DEPTH
        for build in _with_lanes(design, engine, lanes, least):
            used = _total(board, build, unit, count_rest(design, build))
            if not (over := _exceeded(used, board, build, smallest)):
                return Size(build, used)
    folded = f" (--fold {build.fold}, --members {build.members})" * bool(build.network)
    raise NoFitError(
        f"{design.name} does not fit the {board.title} with --units {build.units} and --lanes "
        f"{build.lanes}{folded}: it needs at least {used[over[0]]:,.0f} {over[0]}, and there are "
        f"{board.capacity[over[0]]:,.0f}"
    )


def steps_per_clock(build: Build, frame_skip: int) -> float:
    """While every ring is full.

    A step takes `frame_skip` passes, so at `r` steps a clock, the share of passes that ask for the
    network is `a = 1 - (frame_skip - 1) * r`. The network is busy for `fold - 1` clocks after it
    takes one, and then waits `1 / a` for the next. This solves those two for `r`.
    """
    both, either = (frame_skip - 1) * (build.fold - 1), frame_skip + build.fold - 1
    return build.units * 2 / (either + math.sqrt(either**2 - 4 * both))


def count_unit(design: Design, build: Build) -> Counts:
    """One `compute_single` and any `agent_single`: the same for any units, lanes, bus and fold."""
    print(f"pipelining a unit of {design.name}, and counting it with Yosys...", file=sys.stderr)
    parts = [_count(unit_module(design, build), "compute_single")]
    if build.network:
        parts.append(_count(network_modules(design, build)["agent"], "agent_single"))
    return {resource: sum(part[resource] for part in parts) for resource in RESOURCES}


def count_rest(design: Design, build: Build) -> Counts:
    parts = [_surroundings(design, replace(build, network=(), fold=1, members=1))]
    if build.network:
        parts.append(_evaluator(design, replace(build, lanes=TILE_LANES)))
    return {resource: sum(part.get(resource, 0) for part in parts) for resource in RESOURCES}


def _engines(
    design: Design,
    base: Build,
    units: int | None,
    fold: int | None,
    members: int | None,
    frame_skip: int,
) -> list[Build]:
    """Every choice of all but the lanes, best first."""
    folds = _folds(design, base) if fold is None else [fold]
    populations = (_MEMBERS if base.network else [base.members]) if members is None else [members]
    builds = [
        replace(base, units=some_units, fold=some_fold, members=some_members)
        for some_units in (_UNITS if units is None else [units])
        for some_fold in folds
        for some_members in populations
    ]
    return sorted(builds, key=lambda build: -round(steps_per_clock(build, frame_skip), 9))


def _folds(design: Design, base: Build) -> list[int]:
    return useful_folds(plan_of(design, base.network)) if base.network else [base.fold]


def _with_lanes(design: Design, engine: Build, lanes: int | None, least: int) -> list[Build]:
    """Most first. A block RAM's depth is a power of two, but a lane's memory fills many."""
    counts = (n for n in (_FINE_LANES if design.memory_words else _LANES) if n >= least)
    return [replace(engine, lanes=count) for count in (counts if lanes is None else [lanes])]


def _count(module: Module, top: str) -> Counts:
    def make(path: Path) -> None:
        source = path.with_name(f"{top}.v")
        source.write_text(module.text, "utf-8")
        path.write_text(json.dumps(synth_count.count_generated(source, top, path.parent)))

    key = digest([module.text], [Path(synth_count.__file__)])
    counts: Counts = json.loads(cached_file(f"count-{top}-{key}.json", make).read_text())
    return counts


def _total(board: Board, build: Build, unit: Counts, rest: Counts) -> Counts:
    return {r: board.reserved[r] + build.units * unit[r] + rest[r] for r in RESOURCES}


def _exceeded(used: Counts, board: Board, build: Build, smallest: Build) -> list[str]:
    """A resource may be filled to the brim if no smaller choice would relieve it."""
    is_slowest = (build.units, build.fold) == (smallest.units, smallest.fold)
    fills = dict.fromkeys(RESOURCES, 1 if is_slowest else FILL)
    holds_least = replace(build, units=smallest.units) == smallest
    fills["bram"] = 1 if holds_least else FILL
    return [r for r in RESOURCES if used[r] > fills[r] * board.capacity[r]]
