"""Each board's project, as far as it can be checked without Vivado."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from fpga_gym.cli import main
from fpga_gym_compiler.front.yosys import read_command, run_yosys
from fpga_gym_fpga.project.board import board_names, load_board

VENDOR = Path(__file__).with_name("vendor.sv")
BOARDS = [name for name in board_names() if load_board(name).shell == "xdma"]  # see tests/f2
DRIVERS_IDS = {"7024", "7028", "903F"}  # of those in `pci_ids` of the driver's xdma_mod.c


@pytest.fixture(params=[*BOARDS, "acorn --clock-mhz 100", "u50 --clock-mhz 200"])
def project(request, vivado, counts, tmp_path):
    """Built, and then moved: the files that Vivado was given, and the macros of vendor.sv."""
    arguments = f"build CliffWalking-v1 --units 2 --lanes 128 --output old --board {request.param}"
    assert main([*arguments.split(), "--no-vivado"]) == 0
    folder = Path("old").rename(tmp_path / "a [new] $place")
    subprocess.run(["vivado", "-source", folder / "build.tcl"], check=True)
    assert (folder / "fpga_top.bit").exists()
    files = [folder / name for name, _ in vivado.calls("add_files") if not name.endswith(".xdc")]
    xdma = vivado.properties("xdma_0")
    assert xdma["CONFIG.xdma_axi_intf_mm"] == "AXI_Memory_Mapped"
    assert xdma["CONFIG.axilite_master_en"] == "true"
    assert xdma["CONFIG.xdma_rnum_rids"] == "8"
    assert xdma["CONFIG.pf0_class_code_base"] == "12"
    assert xdma["CONFIG.pf0_device_id"] in DRIVERS_IDS
    macros = {
        "LINK_WIDTH": xdma["CONFIG.pl_link_cap_max_link_width"].removeprefix("X"),
        "DATA_WIDTH": xdma["CONFIG.axi_data_width"].removesuffix("_bit"),
        "IRQS": xdma["CONFIG.xdma_num_usr_irq"],
    }
    if not vivado.calls("create_project")[0][2].startswith("xc7"):
        macros["HAS_SYS_CLK_GT"] = 1
    if vivado.properties("pipeline_clock"):
        macros["HAS_CLOCK_WIZARD"] = 1
    return [VENDOR, *files], macros


def test_the_top_elaborates_is_wired_and_has_every_port_placed(project, vivado, tmp_path):
    files, macros = project
    top = elaborated(files, macros, tmp_path)
    check_wiring(top, own_clock="HAS_CLOCK_WIZARD" in macros)
    check_pins(top, vivado)
    # Verilator reads a $ in a path as a variable.
    names = [VENDOR, *(path.relative_to(files[1].parents[1]) for path in files[1:])]
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    lint = ["verilator", "--lint-only", "-Wall", "--top-module", "fpga_top", *defines, *names]
    result = subprocess.run(lint, cwd=files[1].parents[1], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()


def elaborated(files, macros, folder):
    read = read_command(folder, files, ["fpga_top"], macros, ["--blackboxed-module pipeline"])
    run_yosys([read, "flatten", "opt_clean", "write_json top.json"], folder)
    return json.loads((folder / "top.json").read_text())["modules"]["fpga_top"]


def check_wiring(top, own_clock):
    """Every bit of both AXI ports reaches its namesake, directly or through a FIFO."""

    def cells(kind):
        return [cell for cell in top["cells"].values() if cell["type"] == kind]

    (xdma,), (card,) = cells("xdma_0"), cells("pipeline")
    core, ours = xdma["connections"], card["connections"]
    inputs = [name for name, way in xdma["port_directions"].items() if way == "input"]
    assert [name for name in inputs if "x" in core[name] or not core[name]] == []
    assert (ours["clock"] != core["axi_aclk"]) == own_clock
    fifos = [cell["connections"] for cell in cells("xpm_fifo_async")]
    assert len(fifos) == 10 * own_clock
    for name in (name for name in ours if name.startswith("s_axi")):
        ends = [(core["m" + name[1:]], core["axi_aclk"]), (ours[name], ours["clock"])]
        if card["port_directions"][name] == "output":
            ends.reverse()
        (source, source_clock), (sink, sink_clock) = ends
        if own_clock and name.endswith(("valid", "ready")):
            continue
        if own_clock:
            (fifo,) = (fifo for fifo in fifos if sink[0] in fifo["dout"])
            assert (fifo["wr_clk"], fifo["rd_clk"]) == (source_clock, sink_clock), name
            sink = [fifo["din"][fifo["dout"].index(bit)] for bit in sink]
        assert sink == source[: len(sink)], name


def check_pins(top, vivado):
    pins = {port: pin for port, key, pin in vivado.calls("set_property") if key == "PACKAGE_PIN"}
    ports = [
        name if len(port["bits"]) == 1 else f"{name}[{bit}]"
        for name, port in top["ports"].items()
        for bit in range(len(port["bits"]))
    ]
    # Of a pair, the positive pin places both.
    placed = {re.sub(r"(refclk_|_[rt]x)n", r"\1p", port) for port in ports}
    assert set(pins) == placed
    assert len(set(pins.values())) == len(pins)
    for port in placed:
        is_transceivers = re.search("refclk|pci_exp", port) is not None
        assert ("IOSTANDARD" in vivado.properties(port)) != is_transceivers, port
    assert [call[-2:] for call in vivado.calls("create_clock")] == [["10", "pcie_refclk_p"]]
