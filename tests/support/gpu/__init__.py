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
SET = "gpus version capability memory is_capturing skips_kernels"
READ = "started used launches waits copied last_stream last_gpu"
STREAM = 0x5150  # torch's current one

emulated_only = pytest.mark.skipif(IS_REAL, reason="it looks inside the emulated driver")


class Machine(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in (*SET.split(), *READ.split())]


class Graph:
    """In place of torch's. It replays our launches, and none of torch's own operations."""

    def replay(self):
        library().replay_graph()


@contextlib.contextmanager
def _capturing(state, graph):
    library().forget_graph()
    state.is_capturing = True
    try:
        yield
    finally:
        state.is_capturing = False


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
    return cached_file(
        f"{library.stem}.image", lambda path: path.write_bytes(bytes(library) + b"\0")
    )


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


@contextlib.contextmanager
def with_torch():
    """The same, where torch's tensors on the GPU are really the host's."""
    import torch

    from fpga_gym_torch import on_gpu

    with machine() as state, pytest.MonkeyPatch.context() as patch:
        if state:
            patch.setattr(on_gpu, "gpu_device", lambda index: torch.device("cpu"))
            patch.setattr(on_gpu, "current_stream", lambda index: STREAM + index)
            patch.setattr(torch.cuda, "CUDAGraph", Graph)
            patch.setattr(torch.cuda, "graph", functools.partial(_capturing, state))
            patch.setattr(torch.cuda, "synchronize", lambda: None)
        yield state


@contextlib.contextmanager
def no_waiting(state):
    """Fails on whatever would make the host wait for the GPU, in torch or in our own calls."""
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
            assert not waits & set(function.tags), f"{function} would wait"
            assert function is not torch.ops.aten.lift_fresh.default, "an upload would wait"
            return function(*arguments, **keywords or {})

    if not state:
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode("default")
        return
    before = state.waits
    with Watch(), pytest.MonkeyPatch.context() as patch:
        for name in ("cpu", "numpy", "tolist"):
            patch.setattr(torch.Tensor, name, lambda *_, n=name, **__: pytest.fail(f"{n} waits"))
        yield
    assert state.waits == before


@contextlib.contextmanager
def with_jax():
    """The same, where XLA compiles for its CPU what it would for a GPU, and calls our handler."""
    import jax
    from jax.interpreters import mlir

    from fpga_gym_jax import primitive

    def lower_as(platform):
        lowering = functools.partial(primitive._lowered, platform=platform)
        mlir.register_lowering(primitive._command, lowering, platform="cpu")
        jax.clear_caches()

    with machine() as state:
        if not state:
            yield state
            return
        _lend_a_stream()
        lower_as("cuda")
        try:
            yield state
        finally:
            lower_as("cpu")


@functools.cache
def _lend_a_stream():
    """XLA's CPU has none to give, so stream.cpp stands before the handler."""
    import jax

    from fpga_gym_jax import on_gpu

    flags = f"-I{jax.ffi.include_dir()}", f"-DSTREAM={STREAM}"
    shim = ctypes.CDLL(built("stream", (HERE / "stream.cpp").read_text(), *flags))
    inner = ctypes.cast(on_gpu.handler().handle, ctypes.c_void_p)
    ctypes.c_void_p.in_dll(shim, "inner").value = inner.value
    jax.ffi.register_ffi_target(on_gpu.TARGET, jax.ffi.pycapsule(shim.handle))
