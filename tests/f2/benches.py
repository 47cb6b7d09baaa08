"""Builds the wrapper inside shell.sv, and runs the benches of bench.py on it."""

import os
import re

import pytest
from cocotb_tools.runner import get_results, get_runner
from f2 import project
from f2.bench import BUILD
from fpga.odd import TINY

NAMES = re.findall(r"@bench\nasync def (\w+)", (project.HERE / "bench.py").read_text())
LONGEST = "accesses_during_the_longest_command"
QUICK = [name for name in NAMES if name != LONGEST]


def built(folder, kit=project.STAND_IN):
    written = project.written(TINY, BUILD, folder / "project")
    files = [*project.sources(written), *kit.glob("*.sv"), project.SHELL]
    compiler = os.environ.get("CXX", "c++")
    runner = get_runner("verilator")
    with pytest.MonkeyPatch.context() as patch:
        # Verilator's makefile names the tools that it was built with.
        tools = f"CXX={compiler} LINK={compiler} AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0"
        patch.setenv("MAKEFLAGS", f"{tools} VM_PARALLEL_BUILDS=0")
        # The benches see only the shell's own signals, which makes the build much quicker.
        options = ["--no-public-flat-rw", *project.options(written, kit)]
        runner.build(sources=files, hdl_toplevel="shell", build_dir=folder, build_args=options)
    return runner


def run(runner, names):
    # Registers and memories start with random bits, so nothing may rely on their power-up state.
    plusargs = ["+verilator+rand+reset+2", "+verilator+seed+1"]
    chosen = f"\\.({'|'.join(names)})$"
    results = runner.test("f2.bench", "shell", test_filter=chosen, plusargs=plusargs)
    assert get_results(results) == (len(names), 0)
