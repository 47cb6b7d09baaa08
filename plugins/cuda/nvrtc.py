"""Compiles a kernel for one kind of GPU. That needs neither a GPU nor a driver."""

import logging
from pathlib import Path
from typing import Any

from fpga_gym_core import DeviceError, DeviceUnavailableError, MissingDependencyError
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.extras import require

# Without fused products, each operation is rounded as on a processor.
_FLAGS = ("--std=c++17", "--device-as-default-execution-space", "--fmad=false", "-w")
_log = logging.getLogger("fpga_gym.cuda")


def version() -> tuple[int, int]:
    try:
        _, major, minor = _nvrtc().nvrtcVersion()
    except RuntimeError:
        raise MissingDependencyError(
            'NVRTC is not installed. In a clone of fpga-gym: pip install ".[cuda]"'
        ) from None
    return major, minor


def require_architecture(architecture: int) -> None:
    """Its number is the GPU's compute capability, times ten."""
    major, minor = version()
    if architecture not in (known := _nvrtc().nvrtcGetSupportedArchs()[1]):
        age = "older" if architecture < min(known) else "newer"
        raise DeviceUnavailableError(
            f"NVRTC {major}.{minor} cannot compile for a GPU of compute capability "
            f"{architecture / 10}. Install an {age} one, with the cuda-bindings of its version."
        )


def find_cubin(name: str, source: str, architecture: int) -> Path:
    """Machine code, which unlike PTX loads on a driver that is a little older than NVRTC."""

    def build(path: Path) -> None:
        _log.info("compiling %s for sm_%d", name, architecture)
        path.write_bytes(compiled(source, architecture)[0])

    key = digest([source, *_FLAGS, repr(version())])
    return cached_file(f"{name}-{key}-sm_{architecture}.cubin".lower(), build)


def compiled(source: str, architecture: int, *more: str) -> tuple[bytes, str]:
    """The cubin and the compiler's log."""
    nvrtc = _nvrtc()
    flags = [flag.encode() for flag in (*_FLAGS, f"--gpu-architecture=sm_{architecture}", *more)]
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernel.cu", 0, [], [])
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), flags)
        log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
        nvrtc.nvrtcGetProgramLog(program, log)
        text = log.rstrip(b"\0").decode(errors="replace")
        if status:
            cause = next((line for line in text.splitlines() if "error" in line), status.name)
            raise DeviceError(f"NVRTC could not build a kernel: {cause}")
        cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
        nvrtc.nvrtcGetCUBIN(program, cubin)
        return bytes(cubin), text
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _nvrtc() -> Any:
    return require("cuda.bindings.nvrtc", extra="cuda")
