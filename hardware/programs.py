"""The template's lane modules as listings, for CUDA and JAX. The wheel has the built-in envs'."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

from fpga_gym_compiler.netlist import Netlist, Plan
from fpga_gym_compiler.words import Listing, Routine, cut, listed
from fpga_gym_core import Design, Field
from fpga_gym_hardware.fingerprints import build_key
from fpga_gym_hardware.rows import row_of
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.sources import require_unchanged

_PREBUILT = Path(__file__).with_name("prebuilt")


def find_programs(design: Design) -> dict[str, Routine]:
    """By the module's name. Their segments are listings."""
    name = programs_name(design)

    def build(path: Path) -> None:
        from fpga_gym_hardware.netlists import stage_netlists

        path.write_bytes(stored_programs(design, stage_netlists(design)))
        require_unchanged(design.name, name, programs_name(design))

    stored = json.loads(zlib.decompress(cached_file(name, build, _PREBUILT).read_bytes()))
    return {
        module: Routine([Listing(*parts) for parts in listings], [Plan(*parts) for parts in plan])
        for module, (listings, plan) in stored.items()
    }


def programs_name(design: Design) -> str:
    return f"{design.name}-{digest([build_key(design)], [Path(__file__)])}.json.z".lower()


def stored_programs(design: Design, netlists: Mapping[str, Netlist]) -> bytes:
    from fpga_gym_hardware.netlists import routines_of

    observe, routine = netlists["lane_observe"], routines_of(design, netlists)
    rows = {c.name: cut(row_of(observe, c, element_bits(c))) for c in design.columns}
    programs = {}
    for name, netlist in netlists.items():
        segments, plan = routine(name, None, rows if netlist is observe else None, ["settings"])
        programs[name] = Routine([*map(listed, segments)], plan)
    return zlib.compress(json.dumps(programs, separators=(",", ":")).encode(), 9)


def element_bits(column: Field) -> int:
    """In the words that `lane_observe` gives: a power of two, so that none straddles needlessly."""
    return 1 << (column.scalar.bits - 1).bit_length()
