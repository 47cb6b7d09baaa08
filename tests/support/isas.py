"""The C flags of every instruction set that can run here, natively or in emulation."""

import shutil
from pathlib import Path

from fpga_gym_cpu.device import supported_isas
from fpga_gym_cpu.toolchain import ISAS


def runnable_isas():
    flags = {isa: ISAS[isa] for isa in supported_isas()}
    if "avx512" in ISAS and "avx512" not in flags:
        # SIMDe is installed beside the simulators.
        prefix = Path(shutil.which("vvp")).resolve().parents[1]
        includes = (f"-I{Path(__file__).with_name('emulated')}", f"-idirafter{prefix}/include")
        flags["avx512"] = ("-DLANES=16", "-O1", *includes)
    return flags
