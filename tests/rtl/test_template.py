"""The written design as tools read it, and the protocol as its manual tells it."""

import re
import subprocess
from pathlib import Path

import pytest
from fpga.maze import Maze
from fpga.odd import TINY, WIDE
from support.catalogue import design_of

from fpga_gym_compiler.front.yosys import read_command, run_yosys
from fpga_gym_fpga import protocol
from fpga_gym_fpga.rtl import TOP, Build, write_design
from fpga_gym_hardware import sources


def lint(files):
    command = ["verilator", "--lint-only", "-Wall", "--top-module", TOP, *files]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("design", "build"),
    [
        (TINY, Build(lanes=64, bus_bits=512)),
        (TINY, Build(units=16, lanes=protocol.MAX_LANES)),
        (WIDE, Build(units=2, lanes=192, bus_bits=256)),
        (TINY, Build(units=2, lanes=64, per_lane=True)),
        (Maze.design, Build(units=2, lanes=192, bus_bits=256)),
        (design_of("Taxi-v4"), Build(units=2, lanes=64, bus_bits=512, network=(3, 6), fold=2)),
    ],
)
def test_verilator_and_slang_find_no_fault(tmp_path, design, build):
    files = write_design(design, build, tmp_path).files
    result = lint(files)
    assert result.returncode == 0, result.stderr
    assert "0 errors, 0 warnings" in run_yosys([read_command(tmp_path, files, [TOP], {})], tmp_path)


@pytest.mark.parametrize(("name", "value"), [("UNITS", 32), ("LANES", 4000), ("BUS_BITS", 64)])
def test_a_bad_parameter_stops_elaboration(tmp_path, name, value):
    files = write_design(TINY, Build(), tmp_path).files
    package = tmp_path / "build_pkg.sv"
    package.write_text(re.sub(rf" {name} = \d+", f" {name} = {value}", package.read_text()))
    result = lint(files)
    assert result.returncode
    assert re.search(f"{name} must be .*, not {value}", result.stderr)


def test_the_manual_gives_the_protocols_numbers():
    manual = (Path(__file__).parents[2] / "docs/card/protocol.md").read_text()
    rows = [
        *(f"| {register:#04x} | `{register.name}` |" for register in protocol.Register),
        *(f"| {protocol.counter_address(name):#x} | `{name}` |" for name in protocol.COUNTERS),
        *(f"| {member} | `{member.name}` |" for member in (*protocol.Region, *protocol.Outcome)),
        f"| {protocol.OP_SEED} | `SEED` |",
        f"| {protocol.OP_EVALUATE} | `EVALUATE` |",
        f"| {protocol.OP_LEASE} | `LEASE` |",
        f"version {protocol.VERSION}",
        f"{protocol.MAGIC:#x}",
    ]
    for word in (protocol.DOORBELL, protocol.STATUS, protocol.FLAGS):
        rows.append(", ".join(f"`{name}` ({bits})" for name, bits in word.widths.items()))
    assert [row for row in rows if row not in manual] == []


def test_no_generate_condition_uses_inside():
    """The standard keeps it out of constant expressions, though Verilator and slang take it."""
    texts = {path.name: path.read_text() for path in sources.ROOT.rglob("*.sv")}
    constant = re.compile(r"^[^/\n]*(\binside\b.*begin : |localparam .*\binside\b)", re.M)
    assert "pipeline.sv" in texts
    assert [name for name, text in texts.items() if constant.search(text)] == []
