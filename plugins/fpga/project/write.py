"""Writes a project that needs nothing but Vivado, or for AWS, Vivado and AWS's kit."""

import dataclasses
import json
import shlex
import shutil
import tempfile
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from fpga_gym_core import Design, InvalidValueError
from fpga_gym_fpga.project import aws, tcl
from fpga_gym_fpga.project.board import BOARDS, Board, Flash
from fpga_gym_fpga.project.sizing import Size
from fpga_gym_fpga.rtl import write_design
from fpga_gym_hardware.fingerprints import fingerprint

BITSTREAM = "fpga_top.bit"

_FORMAT_VERSION = 1
_OF_A_NETWORK = ("network", "fold", "members")
_MANIFEST = "project.json"
_COMMON = BOARDS / "common"


def require_room(folder: Path) -> None:
    """A project may replace an earlier one, but nobody's other files."""
    if folder.is_file():
        raise InvalidValueError(f"{folder} is a file. Choose a folder as --output.")
    if folder.exists() and any(folder.iterdir()) and not (folder / _MANIFEST).is_file():
        raise InvalidValueError(
            f"{folder} has files and is not a project. Choose another --output."
        )


def write_project(design: Design, board: Board, size: Size, clock_mhz: float, folder: Path) -> None:
    """`clock_mhz` is what the pipeline runs at. It may be less than it was pipelined for."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Moving takes no room, so a full disk leaves an earlier project as it was.
        with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
            _write_files(design, board, size, clock_mhz, Path(scratch))
            _move_files(Path(scratch), folder)
    except OSError as error:
        raise InvalidValueError(f"cannot write the project in {folder}: {error}") from error


def _move_files(source: Path, folder: Path) -> None:
    for made in (folder / BITSTREAM, folder / aws.CHECKPOINT):
        if made.exists():  # it is of the earlier project, and took long to make
            made.replace(made.with_stem("previous"))
    for path in sorted(source.rglob("*")):
        if path.is_dir():
            (folder / path.relative_to(source)).mkdir(exist_ok=True)
        else:
            shutil.move(path, folder / path.relative_to(source))


def _write_files(design: Design, board: Board, size: Size, clock_mhz: float, folder: Path) -> None:
    (folder / _MANIFEST).write_text(_manifest(design, board, size, clock_mhz))
    on_aws = board.shell == "aws"
    rtl_folder = folder / (aws.DESIGN if on_aws else "rtl")
    rtl = write_design(design, size.build, rtl_folder).files
    rtl.append(rtl_folder / "board_pkg.sv")
    rtl[-1].write_text(_board_package(board, clock_mhz))
    for name in ("crossing.sv", "clocked_pipeline.sv"):
        rtl.append(shutil.copyfile(_COMMON / name, rtl_folder / name))
    if on_aws:
        aws.surround(rtl, clock_mhz if board.needs_own_clock(clock_mhz) else None, folder)
    else:
        _surround_with_xdma(rtl, board, clock_mhz, folder)


def _surround_with_xdma(rtl: list[Path], board: Board, clock_mhz: float, folder: Path) -> None:
    (folder / "board").mkdir()
    shell = folder / "rtl" / "pcie_shell.sv"
    macros = "`define ULTRASCALE\n" if board.is_ultrascale else ""
    shell.write_text(macros + (_COMMON / shell.name).read_text())

    def copied(*patterns: str) -> list[Path]:
        paths = sorted(path for pattern in patterns for path in board.folder.glob(pattern))
        return [shutil.copyfile(path, folder / "board" / path.name) for path in paths]

    def listed(paths: Iterable[Path]) -> str:
        return tcl.listed(path.relative_to(folder).as_posix() for path in paths)

    settings = {
        "part": tcl.word(board.part),
        "die": tcl.word(board.die),
        "clock_mhz": f"{clock_mhz:g}",
        "sources": listed([*rtl, shell, *copied("*.sv", "*.v")]),
        "constraints": listed(copied("*.xdc")),
        "xdma": tcl.pairs(board.xdma_settings()),
        "clock_wizard": tcl.pairs(_clock_wizard(board, clock_mhz)),
        "has_slow_link": str(int(board.slow_link is not None)),
        "flash": tcl.pairs(_flash(board.flash) if board.flash else {}),
    }
    tcl.write_settings(settings, folder)
    (folder / "settings.sh").write_text(_shell_settings(board), "utf-8")
    for script in ("build.tcl", "cable.tcl", "program.tcl", "flash.tcl", "program.sh"):
        shutil.copyfile(_COMMON / script, folder / script)
    (folder / "program.sh").chmod(0o755)


def _manifest(design: Design, board: Board, size: Size, clock_mhz: float) -> str:
    facts = {
        "version": _FORMAT_VERSION,
        "fpga_gym": version("fpga-gym"),
        "design": design.name,
        "fingerprint": fingerprint(design).hex(),
        "board": board.name,
        "units": size.build.units,
        "lanes": size.build.lanes,
        **{key: getattr(size.build, key) for key in _OF_A_NETWORK if size.build.network},
        "clock_mhz": clock_mhz,
        "pipelined_for_mhz": size.build.clock_mhz,
        "used": size.used,
    }
    return json.dumps(facts, indent=2) + "\n"


def _board_package(board: Board, clock_mhz: float) -> str:
    own_clock, registered = board.needs_own_clock(clock_mhz), board.shell == "aws"
    return f"""\
// Generated: how this build meets its board.
package board_pkg;
  /* verilator lint_off UNUSEDPARAM */
  localparam int PCIE_WIDTH = {board.link.width};
  localparam bit OWN_CLOCK = {int(own_clock)};  // or the pipeline runs on the shell's
  localparam bit REGISTERED = {int(registered)};  // since the shell may be on another die
  /* verilator lint_on UNUSEDPARAM */
endpackage
"""


def _shell_settings(board: Board) -> str:
    return f"""\
# Generated by fpga-gym build.
card_ids={shlex.quote(board.pci_ids)}
has_flash={"yes" if board.flash else "no"}
"""


def _flash(flash: Flash) -> dict[str, str]:
    texts = {key: str(value) for key, value in dataclasses.asdict(flash).items()}
    return texts | {"address": f"{flash.address:#010x}"}


def _clock_wizard(board: Board, clock_mhz: float) -> dict[str, str]:
    if not board.needs_own_clock(clock_mhz):
        return {}
    return {
        "PRIM_SOURCE": "No_buffer",
        "PRIM_IN_FREQ": f"{board.link.clock_mhz:g}",
        "CLKOUT1_REQUESTED_OUT_FREQ": f"{clock_mhz:g}",
        "RESET_TYPE": "ACTIVE_LOW",
        "RESET_PORT": "resetn",
    }
