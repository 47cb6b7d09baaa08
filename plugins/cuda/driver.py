"""The few calls that we make of NVIDIA's driver, with errors that say what to do."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

from fpga_gym_core import DeviceError, DeviceUnavailableError
from fpga_gym_cuda import nvrtc
from fpga_gym_kit.extras import require

BLOCK = 64
"""Threads. Small blocks spread a small batch over more of a GPU, and none smaller can fill it."""

_LIBRARY = "libcuda.so.1"
_FORKED = (
    "CUDA was in use before this process was forked, and cannot be used again in it. Start "
    'processes with multiprocessing\'s "spawn", or use runs_on="cpu" in them.'
)
_NO_GPU = "the driver finds no GPU. See `nvidia-smi`, and CUDA_VISIBLE_DEVICES if that is set."
_MISMATCH = "the driver's library and its kernel module differ. Reboot, or install it again."
_REFUSALS = {
    "CUDA_ERROR_NOT_INITIALIZED": _FORKED,
    "CUDA_ERROR_NO_DEVICE": _NO_GPU,
    "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH": _MISMATCH,
    "CUDA_ERROR_OUT_OF_MEMORY": "the GPU has too little free memory. `nvidia-smi` says who has it.",
    "CUDA_ERROR_DEVICE_UNAVAILABLE": "another process has the GPU to itself.",
}


def is_installed() -> bool:
    """Most machines stop here, at far less cost than importing the bindings."""
    try:
        ctypes.CDLL(_LIBRARY)
    except OSError:
        return False
    return True


@functools.cache
def bindings() -> Any:
    """This starts nothing, so a process may still fork."""
    if not is_installed():
        raise DeviceUnavailableError("there is no NVIDIA driver on this machine")
    return require("cuda.bindings.driver", extra="cuda")


def checked(status: Any, *values: Any) -> Any:
    """The result of a call, if it has one."""
    if status.name in _REFUSALS:
        raise DeviceUnavailableError(_REFUSALS[status.name])
    if status:
        raise DeviceError(f"CUDA failed with {status.name}")
    return values[0] if values else None


def version() -> tuple[int, int]:
    """The newest CUDA that the driver runs."""
    return divmod(int(checked(*bindings().cuDriverGetVersion())) // 10, 100)


def gpu_count() -> int:
    (major, minor), (needed, _) = version(), nvrtc.version()
    if major < needed:
        raise DeviceUnavailableError(
            f"the NVIDIA driver is for CUDA {major}.{minor}, and the installed NVRTC for {needed}. "
            f"Update the driver or, from CUDA 12 on, install the compiler that suits it: "
            f'pip install "cuda-bindings<13" nvidia-cuda-nvrtc-cu12'
        )
    checked(*bindings().cuInit(0))
    return int(checked(*bindings().cuDeviceGetCount()))


@functools.cache
def gpu(index: int) -> "Gpu":
    if index >= (count := gpu_count()):
        known = ", ".join(f"cuda:{other}" for other in range(count))
        raise DeviceUnavailableError(f"there is no cuda:{index}. The GPUs are: {known}.")
    return Gpu(index)


class Gpu:
    """Calls go inside `with gpu`, which makes its primary context current: torch's and JAX's."""

    def __init__(self, index: int) -> None:
        self._driver = driver = bindings()
        self.index, self.runs_on, self.is_inherited = index, f"cuda:{index}", False
        os.register_at_fork(after_in_child=lambda: setattr(self, "is_inherited", True))
        self._device = checked(*driver.cuDeviceGet(index))
        self.name = checked(*driver.cuDeviceGetName(256, self._device)).partition(b"\0")[0].decode()
        self.memory = checked(*driver.cuDeviceTotalMem(self._device))
        asked = driver.CUdevice_attribute
        major, minor = (
            checked(*driver.cuDeviceGetAttribute(part, self._device))
            for part in (
                asked.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                asked.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            )
        )
        self.architecture = 10 * major + minor
        nvrtc.require_architecture(self.architecture)

    @functools.cached_property
    def _context(self) -> Any:
        """It takes some hundred megabytes of the GPU, so listing the devices makes none."""
        return checked(*self._driver.cuDevicePrimaryCtxRetain(self._device))

    def __enter__(self) -> None:
        if self.is_inherited:
            raise DeviceUnavailableError(_FORKED)
        (status,) = self._driver.cuCtxPushCurrent(self._context)
        if status:
            checked(status)

    def __exit__(self, *exception: object) -> None:
        self._driver.cuCtxPopCurrent()

    def kernel(self, name: str, source: str) -> "Kernel":
        """Loaded now, since a graph's capture may be under way at its first launch."""
        cubin = nvrtc.find_cubin(name, source, self.architecture)
        with self:
            return Kernel(cubin)


class Kernel:
    def __init__(self, cubin: Path) -> None:
        self.name, self.handle = cubin.name, _loaded(cubin.read_bytes())  # it serves in any context
        self._function = checked(*bindings().cuKernelGetFunction(self.handle))
        self._launch = bindings().cuLaunchKernel

    def launch(self, threads: int, stream: Any, arguments: int) -> None:
        """`arguments` is the address of that of its struct."""
        blocks = -(-threads // BLOCK)
        (status,) = self._launch(self._function, blocks, 1, 1, BLOCK, 1, 1, 0, stream, arguments, 0)
        if status:
            checked(status)


@functools.cache  # which keeps the bytes, since the driver reads them again for each GPU
def _loaded(image: bytes) -> Any:
    library = checked(*bindings().cuLibraryLoadData(image, [], [], 0, [], [], 0))
    return checked(*bindings().cuLibraryGetKernel(library, b"kernel"))


def launch_address() -> int:
    """That of `cuLaunchKernel`, for a caller in C."""
    return ctypes.c_size_t.from_buffer(ctypes.CDLL(_LIBRARY).cuLaunchKernel).value
