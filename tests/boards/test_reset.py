"""pcie_shell under Icarus Verilog, with a clock that stays unlocked through the core's reset."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from fpga_gym.cli import main

HERE = Path(__file__).parent
MACROS = ["-DLINK_WIDTH=8", "-DDATA_WIDTH=128", "-DIRQS=1", "-DHAS_CLOCK_WIZARD"]
FIFOS = [f"{port}_{channel}" for port in ("axi", "axil") for channel in ("aw", "w", "b", "ar", "r")]


def test_the_fifos_wait_for_the_clock_to_lock(vivado, counts):
    assert main(["build", "CliffWalking-v1", "--board", "vc707", "-o", "it", "--no-vivado"]) == 0
    rtl = Path("it/rtl")
    # Icarus cannot read the pipeline, and only its ports matter here.
    ports = re.search(r"^\(.*?^\);", (rtl / "pipeline.sv").read_text(), re.M | re.S)[0]
    Path("ports.sv").write_text(f"module pipeline import build_pkg::*; {ports} endmodule")
    names = ("build_pkg", "board_pkg", "crossing", "clocked_pipeline", "pcie_shell")
    ours = [rtl / f"{name}.sv" for name in names]
    files = [*ours, "ports.sv", HERE / "vendor.sv", HERE / "unlocked.sv"]
    subprocess.run(["iverilog", "-g2012", "-s", "unlocked", *MACROS, *files], check=True)
    said = subprocess.run(["vvp", "a.out"], capture_output=True, text=True, check=True).stdout
    events = Counter(line for line in said.splitlines() if line.startswith("axi"))
    assert events == {f"{name}: reset with both clocks running": 2 for name in FIFOS}
