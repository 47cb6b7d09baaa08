"""An F2 project as `fpga-gym build` writes it, and Verilator's arguments for it."""

import re
import subprocess
from pathlib import Path

from fpga_gym_fpga.project import aws
from fpga_gym_fpga.project.board import AWS_CLOCK_MHZ, load_board
from fpga_gym_fpga.project.sizing import Size
from fpga_gym_fpga.project.write import write_project

HERE = Path(__file__).parent
SHELL = HERE / "shell.sv"
STAND_IN = HERE / "kit"
VENDOR = [HERE.parent / "boards" / "vendor.sv", HERE / "vendor.sv"]


def written(design, build, folder, clock_mhz=AWS_CLOCK_MHZ):
    write_project(design, load_board("f2"), Size(build, {}), clock_mhz, folder)
    return folder


def sources(project):
    """What synthesis reads, in its order."""
    names = re.findall(r"\w+\.s?v\b", (project / aws.SCRIPTS / "settings.tcl").read_text())
    return [project / aws.DESIGN / name for name in names]


def options(project, kit=STAND_IN):
    # Verilator takes one concatenation in pipeline.sv for a loop, though no bit depends on itself.
    return ["-Wno-UNOPTFLAT", f"-I{kit}", f"-I{project / aws.DESIGN}"]


def lint(project, kit=STAND_IN):
    """All that Verilator has against it."""
    files = [*VENDOR, *kit.glob("*.sv"), *sources(project)]
    macros = ["-DIRQS=1", "-DLINK_WIDTH=1", "-DDATA_WIDTH=8"]  # for vendor.sv's XDMA core
    command = ["verilator", "--lint-only", "-Wall", "--top-module", aws.TOP, *macros]
    done = subprocess.run(
        [*command, *options(project, kit), *files], capture_output=True, text=True
    )
    return done.stderr if done.returncode else ""
