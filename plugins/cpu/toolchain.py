"""The C compiler, and its flags for each instruction set."""

import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from fpga_gym_core import DeviceError, MissingDependencyError

_AVX2 = ("-mavx2", "-mbmi", "-mbmi2", "-mpopcnt")

ISAS: dict[str, tuple[str, ...]] = {"baseline": ()}
"""Narrowest first."""
if platform.machine() == "x86_64":
    ISAS["avx2"] = _AVX2
    ISAS["avx512"] = (*_AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl")

FLAGS = ("-O2", "-fPIC", "-fvisibility=hidden", "-fwrapv", "-fno-strict-aliasing")


def compiler_folder() -> Path:
    """Where `fpga_gym_compiler` is, found without importing it."""
    spec = importlib.util.find_spec("fpga_gym_compiler")
    assert spec is not None
    assert spec.origin is not None
    return Path(spec.origin).parent


def find_compiler(*, cxx: bool = False) -> list[str]:
    language, variable, default = ("C++", "CXX", "c++") if cxx else ("C", "CC", "cc")
    command = shlex.split(os.environ.get(variable, "")) or [default]
    if shutil.which(command[0]) is None:
        raise MissingDependencyError(
            f"building this env's kernel needs a {language} compiler, and {command[0]!r} was not "
            f"found. Install gcc or clang, or name one in {variable}."
        )
    return command


def compile_c(source: str, flags: Sequence[str], library: Path) -> None:
    """Builds a shared library from C that may include vector.h and the kernel's headers."""
    command = find_compiler()
    includes = (f"-I{compiler_folder() / 'c'}", f"-I{Path(__file__).with_name('kernel')}")
    compiler = subprocess.run(
        [
            *command,
            *FLAGS,
            "-std=gnu11",
            "-shared",
            "-w",
            *flags,
            *includes,
            "-x",
            "c",
            "-",
            "-o",
            library,
        ],
        input=source,
        capture_output=True,
        text=True,
        check=False,
    )
    if compiler.returncode:
        lines = compiler.stderr.splitlines() or [f"exit status {compiler.returncode}"]
        cause = next((line for line in lines if "error" in line), lines[-1])
        raise DeviceError(f"{command[0]} could not build a kernel: {cause}")
