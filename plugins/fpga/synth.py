"""`fpga-gym synth`."""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from fpga_gym_core import Command, Configuration, Design
from fpga_gym_core.registry import registry
from fpga_gym_fpga.network.flag import add_policy_arguments, folding_of, network_shape
from fpga_gym_fpga.rtl import TOP, Build, modest, write_design
from fpga_gym_kit.terminal import add_set_argument, print_table

_FORMAT_VERSION = 1
_LABELS = {
    "lut": "LUT",
    "lut_memory": "  as RAM or SRL",
    "ff": "FF",
    "dsp": "DSP48",
    "bram": "BRAM (36 kbit)",
}


class Synth(Command):
    """Count the FPGA resources that an env's design needs.

    The counts are Yosys's, for a Xilinx 7-series part, and cover the whole design behind the
    PCIe core. With --route, the exit status is 1 if the layout misses the clock.
    """

    name = "synth"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("env", metavar="ENV", help="an id from `fpga-gym envs`, or a path")
        for flag, kind, default, meaning in (
            ("--units", int, Build.units, "lanes stepped in each clock"),
            ("--lanes", int, Build.lanes, "lanes that the card can hold"),
            ("--bus-bits", int, Build.bus_bits, "width of the data bus"),
            ("--clock-mhz", float, Build.clock_mhz, "the clock to pipeline for"),
        ):
            explained = f"{meaning} (default: {default})"
            parser.add_argument(flag, type=kind, default=default, metavar="N", help=explained)
        add_policy_arguments(parser)
        add_set_argument(parser)
        parser.add_argument(
            "--route", action="store_true", help="also place and route on an ECP5; takes minutes"
        )
        parser.add_argument(
            "--boards", action="store_true", help="instead, find the size that fits each board"
        )
        parser.add_argument("--json", action="store_true", help="print the report as JSON")
        parser.add_argument(
            "--keep", type=Path, metavar="FOLDER", help="leave the Verilog and the logs there"
        )

    def run(self, arguments: argparse.Namespace) -> int:
        configuration = Configuration(*registry().envs[arguments.env], dict(arguments.set))
        core = configuration.core
        sizes = {
            key: getattr(arguments, key) for key in ("units", "lanes", "bus_bits", "clock_mhz")
        }
        build = Build(**sizes, network=network_shape(arguments, core))
        if arguments.boards:
            return _report_boards(configuration, build.network, arguments)
        build = modest(core.design, build, arguments.fold, arguments.members)
        with tempfile.TemporaryDirectory(prefix="fpga-gym-") as scratch:
            folder = arguments.keep or Path(scratch)
            figures = _synthesise(core.design, build, folder, route=arguments.route)
        report = {"version": _FORMAT_VERSION, "env": arguments.env, **sizes, **figures}
        report |= {"policy": arguments.policy, **_folded(build)} if build.network else {}
        print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
        return int(arguments.route and report["route"]["mhz"] < arguments.clock_mhz)


def _folded(build: Build) -> dict[str, int]:
    return {"fold": build.fold, "members": build.members} if build.network else {}


def _report_boards(
    configuration: Configuration, network: tuple[int, ...], arguments: argparse.Namespace
) -> int:
    from fpga_gym_fpga.project.board import board_names

    design, folding = configuration.core.design, folding_of(arguments, configuration)
    fits = {name: _fit(design, network, folding, name) for name in board_names()}
    if arguments.json:
        report = {"version": _FORMAT_VERSION, "env": arguments.env, "boards": fits}
        print(json.dumps(report, indent=2))
        return 0
    shown = ("lut", "ff", "dsp", "bram")
    sizes = ["units", "lanes", *(["fold", "members"] if network else [])]
    headers = ["Board", *sizes, *shown]
    rows = [
        [name, *(f"{fit[it]:,}" for it in sizes), *(f"{fit['share'][it]:.0%}" for it in shown)]
        for name, fit in fits.items()
        if "share" in fit
    ]
    print_table(headers, rows, numbers=headers[1:])
    for fit in fits.values():
        if "why" in fit:
            print(fit["why"])
    return 0


def _fit(
    design: Design, network: tuple[int, ...], folding: dict[str, Any], name: str
) -> dict[str, Any]:
    """The size that `fpga-gym build` chooses for that board, or why there is none."""
    from fpga_gym_fpga.project import sizing  # it imports the compiler
    from fpga_gym_fpga.project.board import load_board

    board = load_board(name)
    base = Build(bus_bits=board.link.bus_bits, clock_mhz=board.clock_mhz, network=network)
    try:
        build, used = sizing.size(design, board, base, None, None, **folding)
    except sizing.NoFitError as error:
        return {"units": 0, "lanes": 0, "why": str(error)}
    share = {resource: used[resource] / board.capacity[resource] for resource in used}
    return {
        "units": build.units,
        "lanes": build.lanes,
        **_folded(build),
        "used": used,
        "share": share,
    }


def _synthesise(design: Design, build: Build, folder: Path, *, route: bool) -> dict[str, Any]:
    from fpga_gym_fpga import synth_count, synth_route  # they import the compiler

    if route:  # whatever would stop the route should do so before the count, not minutes later
        synth_route.find_router()
        ecp5 = write_design(design, replace(build, target="ecp5"), folder / "ecp5")
    rtl = write_design(design, build, folder / build.target)
    print(f"synthesising {design.name} with Yosys...", file=sys.stderr)
    used = synth_count.count(rtl.files, TOP, folder / build.target)
    figures = {
        "latency": rtl.latency,
        "part": synth_count.PART,
        "used": used,
        "share": {
            resource: used[resource] / all_ for resource, all_ in synth_count.CAPACITY.items()
        },
    }
    if route:
        print(f"routing {design.name} with nextpnr...", file=sys.stderr)
        mhz = synth_route.route(ecp5.files, TOP, build.clock_mhz, folder / "ecp5")
        figures["route"] = {"part": synth_route.PART, "mhz": mhz, "latency": ecp5.latency}
    return figures


def _as_text(report: dict[str, Any]) -> str:
    policy = "With a policy of {policy}: fold {fold}, members {members}"
    lines = [
        "{env}: units {units}, lanes {lanes:,}, {bus_bits}-bit bus".format_map(report),
        *([policy.format_map(report)] if "policy" in report else []),
        "Latency: {latency} clocks at {clock_mhz:g} MHz".format_map(report),
        "",
        f"{'Counted by Yosys':<16}{'Used':>10}{report['part']:>11}",
        *(
            f"{label:<16}{report['used'][resource]:>10,}{report['share'][resource]:>11.1%}"
            for resource, label in _LABELS.items()
        ),
    ]
    if "route" in report:
        routed = "Routed by nextpnr on an {part}: {mhz:.1f} MHz, with a latency of {latency} clocks"
        lines += ["", routed.format_map(report["route"])]
    return "\n".join(lines)
