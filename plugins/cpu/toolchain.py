"""The C compiler, and its flags for each instruction set."""

import functools
import platform
from collections.abc import Sequence
from pathlib import Path

from fpga_gym_core import DeviceError
from fpga_gym_hardware.fingerprints import COMPILER
from fpga_gym_kit.programs import find_compiler, run

_AVX2 = ("-mavx2", "-mbmi", "-mbmi2", "-mpopcnt")

ISAS: dict[str, tuple[str, ...]] = {"baseline": ()}
"""Narrowest first. On Arm, `baseline` is NEON."""
if platform.machine() == "x86_64":
    ISAS["sse4"] = ("-mssse3", "-msse4.2", "-mpopcnt")
    ISAS["avx2"] = _AVX2
    ISAS["avx512"] = (*_AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl")

VECTOR_HEADER = COMPILER / "c" / "vector.h"
FLAGS = ("-O2", "-fPIC", "-fvisibility=hidden", "-fwrapv", "-fno-strict-aliasing")
# Without it, gcc 12 builds each constant vector anew from an integer, in three instructions.
_CONSTANTS_IN_MEMORY = "-mtune-ctrl=^inter_unit_moves_to_vec"


def compiler(*, cxx: bool = False) -> list[str]:
    return find_compiler("building this env's kernel", cxx=cxx)


@functools.cache
def _tuning(*command: str) -> list[str]:
    """The flags for speed that this compiler takes."""
    refused, _ = run([*command, _CONSTANTS_IN_MEMORY, "-fsyntax-only", "-x", "c", "-"])
    return [] if refused else [_CONSTANTS_IN_MEMORY]


def compile_c(source: str, flags: Sequence[str], library: Path) -> None:
    """Builds a shared library from C that may include vector.h and the kernel's headers."""
    cc = compiler()
    includes = (VECTOR_HEADER.parent, Path(__file__).with_name("kernel"))
    flags = [*FLAGS, *_tuning(*cc), "-std=gnu11", "-w", *flags, *(f"-I{path}" for path in includes)]
    status, log = run([*cc, *flags, "-shared", "-xc", "-", "-o", library], given=source.encode())
    if status:
        lines = log.splitlines() or [f"exit status {status}"]
        cause = next((line for line in lines if "error" in line), lines[-1])
        raise DeviceError(f"{cc[0]} could not build a kernel: {cause}")
