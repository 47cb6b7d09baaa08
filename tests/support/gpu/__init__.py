"""An emulated GPU: NVIDIA's driver is driver.cpp, and a kernel's text is built over threads.h.

All of the plugin runs as it is, through the real cuda-bindings, but for the call of NVRTC. With
FPGA_GYM_TEST_GPU=real, as under `nox -s cuda`, the same tests use the machine's own GPU.
"""

import contextlib
import ctypes
import functools
import os
import subprocess
from pathlib import Path

import pytest

from fpga_gym_cuda import driver, nvrtc
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.programs import find_compiler

IS_REAL = os.environ.get("FPGA_GYM_TEST_GPU") == "real"
HERE = Path(__file__).parent
# Each of these is an error on a GPU, or may give another result there.
TRAPS = "-fsanitize=alignment,bounds,shift-exponent,integer-divide-by-zero"
FLAGS = ["-std=c++17", "-shared", "-fPIC", "-w", "-fno-strict-aliasing", "-ffp-contract=off"]

emulated_only = pytest.mark.skipif(IS_REAL, reason="it looks inside the emulated driver")


class Machine(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in "gpus version capability memory is_capturing skips_kernels "
        "started used launches waits copied last_stream last_gpu".split()
    ]


def built(name, text, *flags):
    def build(path):
        command = [*find_compiler("the emulated GPU", cxx=True), *FLAGS, *flags, "-xc++", "-"]
        subprocess.run([*command, "-o", path], input=text.encode(), check=True)

    return cached_file(f"emulated-{name}-{digest([text, *FLAGS, *flags])}.so", build)


def on_the_host(text, *flags):
    """A library of text that is written for NVRTC."""
    whole = f"{(HERE / 'threads.h').read_text()}\n{text}"
    traps = TRAPS, "-fsanitize-undefined-trap-on-error"
    return built("kernel", whole, "-fvisibility=hidden", *traps, *flags)


def _image(name, source, architecture):
    library = on_the_host(f"{source}\nEMULATED_ENTRY\n")
    return cached_file(f"{library.stem}.image", lambda path: path.write_bytes(bytes(library) + b"\0"))


@functools.cache
def library():
    """It stays loaded, but shows no GPU outside `machine`."""
    text = (HERE / "driver.cpp").read_text()
    return ctypes.CDLL(built("driver", text, "-O1", "-Wl,-soname,libcuda.so.1", "-Wl,-Bsymbolic"))


@contextlib.contextmanager
def machine():
    """With two GPUs. It is None where there is a real one."""
    if IS_REAL:
        yield None
        return
    state = Machine.in_dll(library(), "machine")
    state.gpus, state.version, state.capability, state.memory = 2, 13000, 90, 2**33
    state.is_capturing = state.skips_kernels = state.started = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nvrtc, "find_cubin", _image)
        try:
            yield state
        finally:
            state.gpus = state.is_capturing = 0
            driver.gpu.cache_clear()
