"""`fpga-gym build`."""

import argparse
import shlex
import shutil
import subprocess
from pathlib import Path

from fpga_gym_core import Command, Configuration, DesignError, InvalidValueError
from fpga_gym_core.registry import registry
from fpga_gym_fpga.network.flag import add_policy_arguments, folding_of, network_shape
from fpga_gym_fpga.rtl import Build
from fpga_gym_kit.terminal import add_set_argument, print_table

_VIVADO = ("vivado", "-mode", "batch", "-source", "build.tcl")
_SLOWEST_MHZ = 10  # about the least that an MMCM makes


class BuildProject(Command):
    """Write a Vivado project for an env on a board, and build it if Vivado is installed.

    The design gets the most steps a second, and then lanes, that fit, by Yosys's count of a unit.
    """

    name = "build"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("env", metavar="ENV", help="an id from `fpga-gym envs`, or a path")
        add("--board", required=True, help="acorn, f2, u50, vc707, or a board's folder")
        add("--units", type=int, metavar="N", help="lanes stepped in each clock")
        add("--lanes", type=int, metavar="N", help="lanes that the card can hold")
        add("--clock-mhz", type=float, metavar="N", help="the pipeline's (default: the board's)")
        add("--slow-link", action="store_true", help="if the PCIe circuit misses timing")
        add_policy_arguments(parser)
        add_set_argument(parser)
        add("--per-lane", action="store_true", help="keep options for each lane on the card")
        add("-o", "--output", type=Path, metavar="FOLDER", help="default: such as cartpole-acorn")
        add("--no-vivado", action="store_true", help="only write the project")

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_fpga.project import aws, sizing, write  # they import the compiler
        from fpga_gym_fpga.project.board import load_board

        configuration = Configuration(*registry().envs[arguments.env], dict(arguments.set))
        design, board = configuration.core.design, load_board(arguments.board)
        if arguments.slow_link:
            board = board.with_slow_link()
        folder = arguments.output or Path(f"{design.name}-{board.name}")
        write.require_room(folder)
        clock = board.clock_mhz if arguments.clock_mhz is None else arguments.clock_mhz
        if not clock >= _SLOWEST_MHZ:
            raise InvalidValueError(
                f"--clock-mhz must be at least {_SLOWEST_MHZ} MHz, not {clock:g}"
            )
        # A slower clock keeps the board's pipeline, or it would gain no slack.
        base = Build(
            bus_bits=board.link.bus_bits,
            clock_mhz=max(clock, board.clock_mhz),
            network=network_shape(arguments, configuration.core),
            per_lane=arguments.per_lane,
        )
        folding = folding_of(arguments, configuration)
        size = sizing.size(design, board, base, arguments.units, arguments.lanes, **folding)
        write.write_project(design, board, size, clock, folder)

        build = size.build
        sizes = f"units {build.units}, lanes {build.lanes:,}, "
        sizes += f"fold {build.fold}, members {build.members}, " * bool(build.network)
        print(f"{design.name} on the {board.title}: {sizes}{clock:g} MHz\n")
        rows = [
            (resource, f"{used:,.0f}", f"{used / board.capacity[resource]:.0%}")
            for resource, used in size.used.items()
        ]
        headers = ["Estimate, with the shell's reserve", "used", "of the part"]
        print_table(headers, rows, numbers=headers[1:])
        if board.shell == "aws":
            print(f"\n{aws.next_step(folder)}")
        elif arguments.no_vivado or shutil.which("vivado") is None:
            why = "" if arguments.no_vivado else "Vivado is not on the PATH. "
            print(f"\n{why}The project is in {folder}. There, run: {shlex.join(_VIVADO)}")
        else:
            _run_vivado(folder, folder / write.BITSTREAM)
            program = shlex.quote(str(folder.resolve() / "program.sh"))
            print(f"\nThe bitstream is ready. With the card's PCI address, run: {program} ADDRESS")
        return 0


def _run_vivado(folder: Path, bitstream: Path) -> None:
    failure = folder / "failure.txt"
    failure.unlink(missing_ok=True)
    status = subprocess.run(_VIVADO, cwd=folder, stdin=subprocess.DEVNULL, check=False).returncode
    if failure.exists():
        raise DesignError(f"in {folder}, {failure.read_text().strip()}")
    if status or not bitstream.exists():
        raise DesignError(f"Vivado made no bitstream ({status}): see {folder / 'vivado.log'}")
