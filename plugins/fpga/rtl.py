"""Writes a card's whole design: the template, and what is generated for an env and a build."""

import json
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fpga_gym_core import Design, DeviceUnavailableError, InvalidValueError
from fpga_gym_fpga import protocol, segments
from fpga_gym_fpga.network import verilog
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, Plan, stride
from fpga_gym_fpga.wire import Wire
from fpga_gym_hardware import sources
from fpga_gym_hardware.fingerprints import build_key, fingerprint
from fpga_gym_hardware.translated import staging_of
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.sources import require_unchanged

TOP = "pipeline"
MAX_WIDTH = 1024
MAX_PRODUCTS = 20_000
"""Of a network. No FPGA has that many multipliers."""
MAX_MEMORY_BYTES = 1 << 30
"""Of the region `MEMORY`, whose size the template counts in an `int`."""

_CARD_FILES = sorted(sources.CARD.glob("*.sv"), key=lambda path: (path.stem != "card_pkg", path))
_EVALUATOR_FILES = [sources.NETWORK / f"{n}.sv" for n in ("weight_table", "ring", "evaluator")]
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
        }
        for name, (good, allowed) in rules.items():
            if not good:
                raise InvalidValueError(f"{name} must be {allowed}, not {getattr(self, name)!r}")


class Rtl(NamedTuple):
    """A written design. Its top module is `TOP`, and it needs no macros or include paths."""

    files: list[Path]  # in an order that any tool accepts
    latency: int  # of `compute_single`, in clocks
    agent_latency: int  # of `agent_single`, or 0 without a network


def write_design(design: Design, build: Build, folder: Path) -> Rtl:
    """Puts every file of the design in `folder`."""
    plan, staged = _plan(design, build), _staged(design)
    top = "varied_lane" if build.per_lane else "staged_lane" if staged else "lane"
    more = staged | _varied(design, build)
    unit, latency = _pipelined(design, build, top, "compute_single", more)
    macros = "".join(f"`define {k} {v}\n" for k, v in sources.lane_defines(design).items())
    texts = {
        **_texts(sources.PACKAGES),
        "lane_pkg.sv": macros + "\n" + (sources.LANE / "lane_pkg.sv").read_text("utf-8"),
        "build_pkg.sv": "",  # its place in the order
        "protocol_pkg.sv": protocol.verilog_package(),
        **({"network_pkg.sv": verilog.package(plan)} if plan else {}),
        **{name: text for name, text in staged.items() if name.endswith("_pkg.sv")},
        "compute_single.v": unit,
        **_texts(_CARD_FILES),
    }
    if staged:
        del texts["compute.sv"]
        texts |= _texts(_STAGED_FILES)
        texts[f"{TOP}.sv"] = "`define HAS_SEGMENTS\n" + texts[f"{TOP}.sv"]
    agent_latency = 0
    if plan:
        agent, agent_latency = _pipelined(design, build, "agent", "agent_single", _agent(plan))
        texts |= {"agent_single.v": agent, **_texts(_EVALUATOR_FILES)}
        texts[f"{TOP}.sv"] = "`define HAS_NETWORK\n" + texts[f"{TOP}.sv"]
    texts["build_pkg.sv"] = _build_package(design, build, plan, latency, agent_latency)
    return Rtl(_written(texts, folder), latency, agent_latency)


def design_key(design: Design, build: Build) -> str:
    """A hash of all that `write_design` depends on, found without running the compiler."""
    plan = _plan(design, build)
    more = _staged(design) | _varied(design, build) | (_agent(plan) if plan else {})
    facts = [_unit_key(design, build, more), repr(build)]
    files = [Path(__file__), *_CARD_FILES, *_EVALUATOR_FILES, *_STAGED_FILES]
    return digest([*facts, protocol.verilog_package()], files)


def bar_to_network(design: Design) -> str | None:
    """Why no card can have a network beside that design."""
    if staging_of(design):
        return "whose rules take many passes"
    return "in which everyone observes" if design.observers > design.movers else None


def _plan(design: Design, build: Build) -> Plan | None:
    if not build.network:
        return None
    if reason := bar_to_network(design):
        raise DeviceUnavailableError(f"a card cannot have a network beside {design.name}, {reason}")
    plan = Plan(design, build.network)
    widths = (len(plan.numbers) + len(plan.flags), *plan.shape)
    if (products := design.movers * sum(map(operator.mul, widths, widths[1:]))) > MAX_PRODUCTS:
        raise DeviceUnavailableError(
            f"that network on {design.name} has {products:,} weights that each need a multiplier, "
            f"and a card's may have {MAX_PRODUCTS:,}"
        )
    return plan


def _agent(plan: Plan) -> dict[str, str]:
    """The files of the module `agent`, beyond the lane's."""
    files = set(sources.NETWORK.glob("*.sv")) - set(_EVALUATOR_FILES)
    generated = {"network_pkg.sv": verilog.package(plan), "network.sv": verilog.module(plan)}
    return generated | _texts(sorted(path for path in files if path.name not in generated))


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
    design: Design, build: Build, top: str, name: str, more: Mapping[str, str]
) -> tuple[str, int]:
    """A module without a clock as one with, and its latency. Builds of any size share it."""
    key = _unit_key(design, build, more)

    def compile_to(path: Path) -> None:
        from fpga_gym_compiler.verilog import pipeline
        from fpga_gym_hardware.netlists import lane_netlists

        unit = pipeline(
            lane_netlists(design, [top], more=_written(more, path.parent))[top],
            name=name,
            target=build.target,
            clock_mhz=build.clock_mhz,
            static={"settings"},
        )
        require_unchanged(design.name, key, _unit_key(design, build, more))
        path.write_text(json.dumps([unit.text, unit.latency]))

    cached = cached_file(f"{top}-{design.name}-{key}.json", compile_to)
    text, latency = json.loads(cached.read_text())
    return text, latency


def _build_package(
    design: Design, build: Build, plan: Plan | None, latency: int, agent_latency: int
) -> str:
    def constant(data: bytes, bits: int = 256) -> str:
        return f"{bits}'h{int.from_bytes(data, 'little'):x}"

    memory_stride = Wire(design).strides.get(protocol.Region.MEMORY, protocol.MIN_MEMORY_BYTES)
    if build.lanes * memory_stride > MAX_MEMORY_BYTES:
        raise DeviceUnavailableError(
            f"a card holds at most {MAX_MEMORY_BYTES // memory_stride:,} lanes of {design.name}, "
            f"and this one would have {build.lanes:,}"
        )
    widths = b"".join(width.to_bytes(2, "little") for width in build.network)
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
  /* verilator lint_off UNUSEDPARAM */
  localparam int AGENT_LATENCY = {agent_latency};
  /* verilator lint_on UNUSEDPARAM */
  localparam int JOBS = {build.units * JOB_ROWS if plan else 0};
  localparam int JOB_STRIDE = {stride(JOB) if plan else 0};
  localparam int SCORE_STRIDE = {stride(plan.score) if plan else 0};
  localparam int WEIGHT_BYTES = {plan.members * plan.member_bytes if plan else 0};
endpackage
"""


def _texts(paths: Iterable[Path]) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in paths}


def _written(texts: Mapping[str, str], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in texts]
