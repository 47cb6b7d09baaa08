"""Writes a card's whole design: the template, and what is generated for an env and a build."""

import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fpga_gym_core import Design, DeviceUnavailableError, InvalidValueError
from fpga_gym_fpga import protocol, segments
from fpga_gym_fpga.network import verilog
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, MOST_MEMBERS, Plan, stride
from fpga_gym_fpga.network.tables import Tables
from fpga_gym_fpga.wire import Wire
from fpga_gym_hardware import sources
from fpga_gym_hardware.fingerprints import build_key, fingerprint
from fpga_gym_hardware.translated import staging_of
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.sources import require_unchanged

TOP = "pipeline"
MAX_WIDTH = 1024
MAX_FOLD = 4096
MAX_TERMS = 20_000
"""Of a network, on each clock. No FPGA has that many multipliers, or reads that many weights."""
MAX_MEMORY_BYTES = 1 << 30
"""Of the regions `MEMORY` and `WEIGHTS`, whose sizes the template counts in an `int`."""

_CARD_FILES = sorted(sources.CARD.glob("*.sv"), key=lambda path: (path.stem != "card_pkg", path))
_CONVERTERS = ("activation", "float_input", "integer_input")
_AGENT_PARTS = ("mover_action", "continuous_action", "discrete_action", "luck_draw")
_UNCLOCKED = [sources.NETWORK / f"{n}.sv" for n in ("agent", "spread", *_CONVERTERS, *_AGENT_PARTS)]
_EVALUATOR_FILES = sorted(
    {*sources.NETWORK.glob("*.sv")} - {*_UNCLOCKED, sources.NETWORK / "network_pkg.sv"},
    key=lambda path: (path.stem != "fold_pkg", path),
)
_MODEST_TERMS, _MODEST_DEPTH = 640, 2048
_STAGED_FILES = [sources.STAGED / f"{name}.sv" for name in ("word_memory", "staged_compute")]


@dataclass(frozen=True, kw_only=True)
class Build:
    """The parameters of a card's design. `target` and `clock_mhz` decide how it is pipelined."""

    units: int = 1
    lanes: int = 4096
    bus_bits: int = 128
    target: str = "xilinx7"
    clock_mhz: float = 125
    network: tuple[int, ...] = ()  # the width of each layer of a policy, the outputs last
    fold: int = 1  # the clocks that the network takes over an observation
    members: int = 64  # of a population, whose weights it holds at once
    per_lane: bool = False  # whether each lane has its `Design.own_words` in a memory

    def __post_init__(self) -> None:
        tile, most = protocol.TILE_LANES, protocol.MAX_LANES
        rules = {
            "units": (self.units in (1, 2, 4, 8, 16), "1, 2, 4, 8 or 16"),
            "lanes": (self.lanes in range(tile, most + 1, tile), f"a multiple of {tile} to {most}"),
            "bus_bits": (self.bus_bits in (128, 256, 512), "128, 256 or 512"),
            "clock_mhz": (1 <= self.clock_mhz <= 1000, "from 1 to 1000"),
            "network": (
                len(self.network) <= protocol.MAX_LAYERS
                and all(1 <= width <= MAX_WIDTH for width in self.network),
                f"up to {protocol.MAX_LAYERS} layers, the outputs included, of 1 to {MAX_WIDTH}",
            ),
            "fold": (1 <= self.fold <= MAX_FOLD, f"from 1 to {MAX_FOLD}"),
            "members": (
                1 <= self.members <= MOST_MEMBERS and self.members.bit_count() == 1,
                f"a power of two up to {MOST_MEMBERS}",
            ),
        }
        for name, (good, allowed) in rules.items():
            if not good:
                raise InvalidValueError(f"{name} must be {allowed}, not {getattr(self, name)!r}")


class Rtl(NamedTuple):
    """A written design. Its top module is `TOP`, and it needs no macros or include paths."""

    files: list[Path]  # in an order that any tool accepts
    latency: int  # of `compute_single`, in clocks


class Module(NamedTuple):
    """One that the compiler has pipelined. Its name is that of its source, and then `_single`."""

    text: str
    latency: int


def write_design(design: Design, build: Build, folder: Path) -> Rtl:
    """Puts every file of the design in `folder`."""
    tables, staged, unit = _tables(design, build), _staged(design), unit_module(design, build)
    macros = "".join(f"`define {k} {v}\n" for k, v in sources.lane_defines(design).items())
    texts = {
        **_texts(sources.PACKAGES),
        "lane_pkg.sv": macros + "\n" + (sources.LANE / "lane_pkg.sv").read_text("utf-8"),
        "build_pkg.sv": _build_package(design, build, tables, unit.latency),
        "protocol_pkg.sv": protocol.verilog_package(),
        **({"network_pkg.sv": verilog.package(tables.plan)} if tables else {}),
        **{name: text for name, text in staged.items() if name.endswith("_pkg.sv")},
        "compute_single.v": unit.text,
        **_texts(_CARD_FILES),
    }
    if staged:
        del texts["compute.sv"]
        texts |= _texts(_STAGED_FILES)
        texts[f"{TOP}.sv"] = "`define HAS_SEGMENTS\n" + texts[f"{TOP}.sv"]
    if tables:
        modules = network_modules(design, build)
        texts |= {f"{name}_single.v": module.text for name, module in modules.items()}
        texts |= _texts(_EVALUATOR_FILES)
        texts["network.sv"] = verilog.module(tables, build.fold, _converter_latency(modules))
        texts[f"{TOP}.sv"] = "`define HAS_NETWORK\n" + texts[f"{TOP}.sv"]
    return Rtl(_written(texts, folder), unit.latency)


def unit_module(design: Design, build: Build) -> Module:
    """`compute_single`."""
    staged = _staged(design)
    top = "varied_lane" if build.per_lane else "staged_lane" if staged else "lane"
    return _pipelined(design, build, {top: "compute"}, staged | _varied(design, build))["compute"]


def network_modules(design: Design, build: Build) -> dict[str, Module]:
    """The parts of the evaluator that are written without a clock. No fold changes them."""
    tops = {top: top for top in ("agent", "spread", *_CONVERTERS)}
    return _pipelined(design, build, tops, _unclocked(Plan(design, build.network)))


def network_latency(design: Design, build: Build) -> int:
    converter = _converter_latency(network_modules(design, build))
    return verilog.latency(Plan(design, build.network), build.fold, converter)


def design_key(design: Design, build: Build) -> str:
    """A hash of all that `write_design` depends on, found without running the compiler."""
    more, wiring = _staged(design) | _varied(design, build), ""
    if tables := _tables(design, build):
        more, wiring = more | _unclocked(tables.plan), verilog.module(tables, build.fold, 0)
    facts = [_unit_key(design, build, more), repr(build), wiring]
    files = [Path(__file__), *_CARD_FILES, *_EVALUATOR_FILES, *_STAGED_FILES]
    return digest([*facts, protocol.verilog_package()], files)


def bar_to_network(design: Design) -> str | None:
    """Why no card can have a network beside that design."""
    if staging_of(design):
        return "whose rules take many passes"
    return "in which everyone observes" if design.observers > design.movers else None


@functools.lru_cache(maxsize=4)
def plan_of(design: Design, shape: tuple[int, ...]) -> Plan:
    """Raises `DeviceUnavailableError` if no card can have that network."""
    if reason := bar_to_network(design):
        raise DeviceUnavailableError(f"a card cannot have a network beside {design.name}, {reason}")
    return Plan(design, shape)


def useful_folds(plan: Plan) -> list[int]:
    """From the least, those that a build may have and that save a tap over the one before."""
    folds = sorted({min(fold, MAX_FOLD) for fold in plan.folds})
    return [fold for fold in folds if plan.terms(fold) <= MAX_TERMS] or folds[-1:]


def modest(design: Design, build: Build, fold: int | None, members: int | None) -> Build:
    """Where no board decides: what is None is chosen to leave the network small."""
    if not build.network:
        return build
    plan = plan_of(design, build.network)
    if fold is None:
        enough = max(_MODEST_TERMS, plan.terms(MAX_FOLD) * 5 // 4)
        fold = next(min(it, MAX_FOLD) for it in plan.folds if plan.terms(it) <= enough)
    build = replace(build, fold=fold)
    if members is None:
        room = min(max(_MODEST_DEPTH // plan.depth(fold), 1), MOST_MEMBERS)
        members = 1 << room.bit_length() - 1
    return replace(build, members=members)


def _tables(design: Design, build: Build) -> Tables | None:
    if not build.network:
        return None
    tables = Tables(plan_of(design, build.network), build.bus_bits)
    if (terms := tables.plan.terms(build.fold)) > MAX_TERMS:
        raise DeviceUnavailableError(
            f"with a fold of {build.fold}, that network on {design.name} uses {terms:,} weights on "
            f"each clock, and a card's may use {MAX_TERMS:,}. Give it a greater fold."
        )
    if (size := build.members * tables.member_bytes) > MAX_MEMORY_BYTES:
        raise DeviceUnavailableError(
            f"{build.members} members of that network on {design.name} take {size >> 20:,} MiB, "
            f"and a card's may take {MAX_MEMORY_BYTES >> 20:,}"
        )
    return tables


def _unclocked(plan: Plan) -> dict[str, str]:
    """The files of `network_modules`, beyond the lane's."""
    return {"network_pkg.sv": verilog.package(plan)} | _texts(_UNCLOCKED)


def _converter_latency(modules: Mapping[str, Module]) -> int:
    return max(modules[name].latency for name in _CONVERTERS)


def _staged(design: Design) -> dict[str, str]:
    """The files of the module `staged_lane`, beyond the lane's, if the rules are in segments."""
    if (staging := staging_of(design)) is None:
        return {}
    package = segments.package(staging, design.memory_words)
    return {"plan_pkg.sv": package} | _texts(sources.STAGED_LANE)


def _varied(design: Design, build: Build) -> dict[str, str]:
    """The files of the module `varied_lane`, beyond the lane's, if the build has one."""
    if not build.per_lane:
        return {}
    package = f"""\
package own_pkg;
  localparam int OWN_WORDS = {len(design.own_words)};
  localparam int OWN_PLACES[OWN_WORDS] = '{{{", ".join(map(str, design.own_words))}}};
endpackage
"""
    return {"own_pkg.sv": package} | _texts([sources.PER_LANE / "varied_lane.sv"])


def _unit_key(design: Design, build: Build, more: Mapping[str, str]) -> str:
    return digest([build_key(design), build.target, str(float(build.clock_mhz)), *more.values()])


def _pipelined(
    design: Design, build: Build, names: Mapping[str, str], more: Mapping[str, str]
) -> dict[str, Module]:
    """Modules without a clock as ones with, under new `names`. Builds of any size share them."""
    key = _unit_key(design, build, more)

    def compile_to(path: Path) -> None:
        from fpga_gym_compiler.verilog import pipeline
        from fpga_gym_hardware.netlists import lane_netlists

        modules = {}
        netlists = lane_netlists(design, [*names], more=_written(more, path.parent))
        for top, name in names.items():
            modules[name] = pipeline(
                netlists[top],
                name=f"{name}_single",
                target=build.target,
                clock_mhz=build.clock_mhz,
                static={"settings"} & netlists[top].inputs.keys(),
            )
        require_unchanged(design.name, key, _unit_key(design, build, more))
        path.write_text(json.dumps(modules))

    cached = cached_file(f"{'-'.join(names.values())}-{design.name}-{key}.json", compile_to)
    return {name: Module(*module) for name, module in json.loads(cached.read_text()).items()}


def _build_package(design: Design, build: Build, tables: Tables | None, latency: int) -> str:
    def constant(data: bytes, bits: int = 256) -> str:
        return f"{bits}'h{int.from_bytes(data, 'little'):x}"

    memory_stride = Wire(design).strides.get(protocol.Region.MEMORY, protocol.MIN_MEMORY_BYTES)
    if build.lanes * memory_stride > MAX_MEMORY_BYTES:
        raise DeviceUnavailableError(
            f"a card holds at most {MAX_MEMORY_BYTES // memory_stride:,} lanes of {design.name}, "
            f"and this one would have {build.lanes:,}"
        )
    widths = b"".join(width.to_bytes(2, "little") for width in build.network)
    numbers = "".join(
        f"  localparam int {name} = {value};\n"
        for name, value in _network_numbers(design, build, tables).items()
    )
    return f"""\
// Generated: the parameters of this build of {design.name}.
package build_pkg;
  localparam int UNITS = {build.units};
  localparam int LANES = {build.lanes};
  localparam int BUS_BITS = {build.bus_bits};
  localparam int CLOCK_KHZ = {round(1000 * build.clock_mhz)};
  localparam int LATENCY = {latency};  // of compute_single
  localparam int OWN_WORDS = {len(design.own_words) * build.per_lane};
  localparam bit HAS_INFO = {int(design.info.bits > 0)};
  localparam bit IS_STAGED = {int(staging_of(design) is not None)};  // the rules are in segments
  localparam int MEMORY_WORDS = {design.memory_words};  // of a lane
  localparam int MEMORY_STRIDE = {memory_stride};
  localparam logic [255:0] ENV = {constant(design.name.encode())};
  localparam logic [255:0] FINGERPRINT = {constant(fingerprint(design))};

  // Without a network, these are 0.
  localparam logic [63:0] NETWORK = {constant(widths, 64)};
{numbers}endpackage
"""


def _network_numbers(design: Design, build: Build, tables: Tables | None) -> dict[str, int]:
    if tables is None:
        sizes = ("JOBS", "JOB_STRIDE", "SCORE_STRIDE", "BRIEF_STRIDE", "WEIGHT_BYTES")
        return dict.fromkeys(("FOLD", "MEMBERS", *sizes), 0)
    modules = network_modules(design, build)
    return {
        "FOLD": build.fold,
        "MEMBERS": build.members,
        "JOBS": build.units * JOB_ROWS,
        "JOB_STRIDE": stride(JOB),
        "SCORE_STRIDE": stride(tables.plan.score),
        "BRIEF_STRIDE": stride(tables.plan.brief),
        "WEIGHT_BYTES": build.members * tables.member_bytes,
        "NETWORK_LATENCY": network_latency(design, build),
        **{f"{name.upper()}_LATENCY": module.latency for name, module in modules.items()},
    }


def _texts(paths: Iterable[Path]) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in paths}


def _written(texts: Mapping[str, str], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in texts]
