"""What a design takes of a Xilinx 7-series part, by Yosys's count."""

import contextlib
import itertools
import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fpga_gym_compiler.front.yosys import read_command, run_yosys
from fpga_gym_core import DesignError
from fpga_gym_kit.progress import Progress

PART = "XC7A200T"
CAPACITY = {"lut": 134_600, "lut_memory": 46_200, "ff": 269_200, "dsp": 740, "bram": 365}
"""`lut_memory` is those of the LUTs that are RAM or shift registers. A `bram` is 36 kbit."""

_TAKES: dict[str, dict[str, float]] = {
    r"INV|LUT[1-6]|\$lut": {"lut": 1},
    r"SRL16E|SRLC32E|RAM32X1S|RAM64X1S|\$__XILINX_SHREG_": {"lut": 1, "lut_memory": 1},
    r"RAM32X1D|RAM64X1D|RAM128X1S": {"lut": 2, "lut_memory": 2},
    r"RAM32M|RAM64M|RAM128X1D|RAM256X1S": {"lut": 4, "lut_memory": 4},
    r"FD[RSCP]E|\$_S?DFF\w+": {"ff": 1},
    r"CARRY4|MUXF7|MUXF8|\$scopeinfo": {},  # these come with LUTs
    r"DSP48E1": {"dsp": 1},
    r"RAMB18E1": {"bram": 0.5},
    r"RAMB36E1": {"bram": 1},
}
"""By the type of a cell. One with a $ is Yosys's own, and counts as what it would become."""

_POLL_SECONDS = 0.5


def count(files: Sequence[Path], top: str, folder: Path) -> dict[str, float]:
    """How much of each resource in `CAPACITY` a design needs. Yosys's log goes in `folder`."""
    stages = ("begin", "map_dsp", "map_memory", "fine", "map_luts")
    steps = [
        *(_synth(top, *span) for span in itertools.pairwise(stages)),
        # The script's own last steps, but with `abc` for `abc9`: that maps for delay, which
        # nearly doubles the run time and saves a few LUTs in a hundred.
        "opt_expr -mux_undef -noclkinv",
        "abc -lut 6",
        "opt_clean",
        "xilinx_srl -fixed -minlen 3",
        "techmap -map +/xilinx/lut_map.v -map +/xilinx/cells_map.v -D LUT_WIDTH=6",
    ]
    return _run(files, top, folder, steps)


def count_generated(file: Path, top: str, folder: Path) -> dict[str, float]:
    """The same for a module from our compiler, sooner, and with up to a tenth more LUTs.

    That has been optimised already, so the script's loops of `opt` are left out. So are the maps
    that Yosys works out anew for each constant: those of comparisons and of LUTs.
    """
    steps = [
        _synth(top, "begin", "prepare"),
        "proc; opt_expr; opt_merge; opt_dff; opt_clean; wreduce",
        _synth(top, "map_dsp", "coarse"),
        "memory_collect",
        _synth(top, "map_memory", "map_ffram"),
        "memory_map; techmap t:$lt; alumacc",
        "techmap -map +/techmap.v -D LUT_SIZE=6 -map +/xilinx/arith_map.v",
        "opt_expr -mux_undef; opt_merge; opt_dff; opt_clean -purge",
        "xilinx_srl -fixed -minlen 3",
        "abc -lut 6",
    ]
    return _run([file], top, folder, steps)


def _synth(top: str, first: str, stop: str) -> str:
    return f"synth_xilinx -top {top} -flatten -noiopad -noclkbuf -run {first}:{stop}"


def _run(files: Sequence[Path], top: str, folder: Path, steps: Sequence[str]) -> dict[str, float]:
    steps = [read_command(folder, files, [top], {}), *steps, "tee -o xilinx.json stat -json"]
    tally = folder / "steps.txt"
    tally.write_text("")
    commands = [line for step in steps for line in (step, f"tee -q -a {tally.name} log done")]
    with _shown(tally, f"steps of Yosys's count of {top}", len(steps)):
        (folder / "xilinx.log").write_text(run_yosys(commands, folder))
    return _total(json.loads((folder / "xilinx.json").read_text())["design"]["num_cells_by_type"])


@contextlib.contextmanager
def _shown(tally: Path, what: str, total: int) -> Iterator[None]:
    """Meanwhile, shows how many lines another process has added to `tally`."""
    over = threading.Event()

    def watch() -> None:
        with Progress(what, total) as progress:
            while not over.wait(_POLL_SECONDS):
                progress.show(tally.read_text().count("\n"))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


def _total(cells: Mapping[str, int]) -> dict[str, float]:
    used: dict[str, float] = dict.fromkeys(CAPACITY, 0)
    for cell, number in cells.items():
        kind = next((kind for kind in _TAKES if re.fullmatch(kind, cell)), None)
        if kind is None:
            raise DesignError(f"cannot count the design: Yosys left a cell of type {cell}")
        for resource, amount in _TAKES[kind].items():
            used[resource] += number * amount
    return used
