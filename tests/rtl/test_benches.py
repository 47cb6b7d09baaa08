"""Builds `pipeline` once, and runs each cocotb bench as a test."""

import ast
import os
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner
from fpga.odd import TINY
from rtl.bench import BUILD

from fpga_gym_fpga.rtl import TOP, write_design

_SOURCE = ast.parse(Path(__file__).with_name("bench.py").read_text())
BENCHES = [
    node.name
    for node in _SOURCE.body
    if isinstance(node, ast.AsyncFunctionDef) and node.decorator_list
]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    files = write_design(TINY, BUILD, folder / "rtl").files
    compiler = os.environ.get("CXX", "c++")
    runner = get_runner("verilator")
    with pytest.MonkeyPatch.context() as patch:
        # Verilator's makefile names the tools that it was built with. Python sets the pace here.
        tools = f"CXX={compiler} LINK={compiler} AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0"
        patch.setenv("MAKEFLAGS", f"{tools} VM_PARALLEL_BUILDS=0")
        runner.build(sources=files, hdl_toplevel=TOP, build_dir=folder)
    return runner


@pytest.mark.parametrize("bench", BENCHES)
def test_bench(runner, bench):
    # Registers and memories start with random bits, so nothing may rely on their power-up state.
    plusargs = ["+verilator+rand+reset+2", "+verilator+seed+1"]
    results = runner.test("rtl.bench", TOP, test_filter=f"\\.{bench}$", plusargs=plusargs)
    assert get_results(results) == (1, 0)
