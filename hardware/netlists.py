"""The one way from a `Design` to netlists. It imports the compiler."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from fpga_gym_compiler.front import elaborate
from fpga_gym_compiler.netlist import Netlist
from fpga_gym_compiler.review import Review, review
from fpga_gym_compiler.words import INTRINSICS, Routine, routine_of
from fpga_gym_core import Design
from fpga_gym_hardware import sources
from fpga_gym_hardware.translated import staging_of


def reviewed(design: Design) -> Review:
    """The env's own modules as they are written. A fault raises `DesignError`."""
    return review(sources.env_files(design), design.ports(), design.include_dirs)


def lane_netlists(
    design: Design, tops: Sequence[str], keep: Collection[str] = (), more: Sequence[Path] = ()
) -> dict[str, Netlist]:
    """Those modules of `template/lane` or of `more` files. The ones in `keep` stay calls."""
    if design.rules is None:  # first, so that an error speaks of the author's modules
        reviewed(design)
    files, defines = [*sources.lane_files(design), *more], sources.lane_defines(design)
    return elaborate(files, tops, defines, keep, design.include_dirs)


def routines_of(design: Design, netlists: Mapping[str, Netlist]) -> Callable[..., Routine]:
    """For one of `stage_netlists` by its name, and then the further arguments of `lowered`."""
    staging = staging_of(design)

    def routine(top: str, *arguments: Any) -> Routine:
        plan = staging.plans.get(top.removeprefix("lane_"), []) if staging else []
        return routine_of(netlists[top], plan, design.memory_words, *arguments)

    return routine


def stage_netlists(design: Design) -> dict[str, Netlist]:
    """The modules that `lane` is made of, for the back ends that take words."""
    tops = [f"lane_{stage}" for stage in ("seed", "reset", "tick", "report", "fault", "observe")]
    return lane_netlists(design, tops, INTRINSICS)
