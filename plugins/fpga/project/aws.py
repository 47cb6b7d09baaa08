"""Makes a design the "custom logic" of AWS's F2 shell, in the folders that AWS's kit expects."""

import math
import shlex
import shutil
from pathlib import Path

from fpga_gym_fpga import f2
from fpga_gym_fpga.project import tcl
from fpga_gym_fpga.project.board import AWS_CLOCK_MHZ, BOARDS

TOP = "cl_fpga_gym"  # the kit wants a folder of the same name
DESIGN = Path(TOP, "design")
SCRIPTS = Path(TOP, "build", "scripts")
CHECKPOINT = "checkpoint.tar"

_SOURCE = BOARDS / "aws"
_WRAPPER = ("window_pkg.sv", "window_burst.sv", "window.sv", "mover.sv", f"{TOP}.sv")
_OTHERS = {
    "build.sh": Path(),
    "unused_ports.vh": DESIGN,
    f"synth_{TOP}.tcl": SCRIPTS,
    "small_shell_cl_pnr_user.xdc": SCRIPTS.with_name("constraints"),
}
_MULTIPLIER = 5  # the MMCM's oscillator must run at 800 to 1,600 MHz


def surround(rtl: list[Path], own_clock_mhz: float | None, folder: Path) -> None:
    """Completes the project in `folder`, whose `DESIGN` has those files."""
    texts = _clock(own_clock_mhz) if own_clock_mhz else {}
    texts |= {name: (_SOURCE / name).read_text() for name in _WRAPPER}
    for name, text in {**texts, "cl_id_defines.vh": _ids()}.items():
        (folder / DESIGN / name).write_text(text)
    for name, place in _OTHERS.items():
        (folder / place).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_SOURCE / name, folder / place / name)
    (folder / "build.sh").chmod(0o755)
    sources = tcl.listed([*(path.name for path in rtl), *texts])
    tcl.write_settings({"sources": sources}, folder / SCRIPTS)


def next_step(folder: Path) -> str:
    """What `fpga-gym build` ends with. It leaves the kit to the user, since that needs AWS."""
    script = shlex.quote(str(folder.resolve() / "build.sh"))
    return f"The project is in {folder}. Source hdk_setup.sh of AWS's kit, and then run: {script}"


def _clock(mhz: float) -> dict[str, str]:
    """An MMCM divides in eighths, so the clock may be up to 2.5% slower, and is never faster."""
    divider = math.ceil(8 * _MULTIPLIER * AWS_CLOCK_MHZ / mhz) / 8
    package = f"""\
// Generated: the pipeline's clock is the shell's, times MULTIPLIER, over DIVIDER.
package clock_pkg;
  localparam real MULTIPLIER = {_MULTIPLIER:.3f};
  localparam real DIVIDER = {divider:.3f};
endpackage
"""
    module = _SOURCE / "pipeline_clock.sv"
    return {"clock_pkg.sv": package, module.name: module.read_text()}


def _ids() -> str:
    """The kit's script reads these too, as text of just this form, for the image's manifest."""
    pairs = (ids.upper().split(":") for ids in (f2.PCI_IDS, f2.SUBSYSTEM_IDS))
    lines = (f"`define CL_SH_ID{n} 32'h{own}_{vendor}\n" for n, (vendor, own) in enumerate(pairs))
    return "".join(["// Generated: the PCI ids by which fpga-gym knows its images.\n", *lines])
