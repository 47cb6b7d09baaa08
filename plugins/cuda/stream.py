"""A queue of work on a GPU, and the memory that it works on."""

import ctypes
import math
import time
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fpga_gym_core import DeviceUnavailableError
from fpga_gym_cuda.driver import Gpu, Kernel, bindings, checked

_POLL_SECONDS = 1e-4


class Buffer:
    """An array in the GPU's memory. As an integer it is its address."""

    def __init__(self, gpu: Gpu, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        size = max(shape[0] * self.row_bytes, 1)
        with gpu:
            status, address = bindings().cuMemAlloc(size)
            if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
                raise DeviceUnavailableError(
                    f"{gpu.runs_on} has too little memory: {checked(*bindings().cuMemGetInfo()):,} "
                    f"bytes are left, and an array needs {size:,}. Use fewer envs, or see who has "
                    f"the rest with `nvidia-smi`."
                )
        self._address = int(checked(status, address))
        self.free = _releaser(self, gpu, bindings().cuMemFree, address)

    def __int__(self) -> int:
        return self._address


class Stream:
    """It is apart from every other, torch's too. Only `launch` returns before its work is done."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self._driver = gpu, bindings()
        self._buffers: weakref.WeakSet[Buffer] = weakref.WeakSet()
        with gpu:
            apart = self._driver.CUstream_flags.CU_STREAM_NON_BLOCKING
            self._handle = checked(*self._driver.cuStreamCreate(apart))
        self._destroy = _releaser(self, gpu, self._driver.cuStreamDestroy, self._handle)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Buffer:
        """It lasts until it is dropped, or the stream is closed."""
        self._buffers.add(buffer := Buffer(self.gpu, shape, dtype))
        return buffer

    def holding(self, array: NDArray[Any]) -> Buffer:
        return self.upload(self.empty(array.shape, array.dtype), array)

    def upload(self, buffer: Buffer, array: NDArray[Any]) -> Buffer:
        """To its first rows."""
        array = np.ascontiguousarray(array, buffer.dtype)
        assert array.nbytes <= buffer.shape[0] * buffer.row_bytes
        self._copy(self._driver.cuMemcpyHtoDAsync, int(buffer), array.ctypes.data, array.nbytes)
        return buffer

    def download(self, buffer: Buffer, rows: int | None = None) -> NDArray[Any]:
        shape = buffer.shape if rows is None else (rows, *buffer.shape[1:])
        array = np.empty(shape, buffer.dtype)
        self._copy(self._driver.cuMemcpyDtoHAsync, array.ctypes.data, int(buffer), array.nbytes)
        return array

    def _copy(self, copy: Any, to: int, source: int, size: int) -> None:
        if size:
            with self.gpu:
                checked(*copy(to, source, size, self._handle))
                checked(*self._driver.cuStreamSynchronize(self._handle))

    def launch(self, kernel: Kernel, threads: int, struct: NDArray[np.int64]) -> None:
        arguments = ctypes.c_void_p(struct.ctypes.data)
        with self.gpu:
            kernel.launch(threads, self._handle, ctypes.addressof(arguments))

    def is_done(self, timeout: float) -> bool:
        """It sleeps in Python, which heeds Ctrl-C."""
        deadline = time.monotonic() + timeout
        while True:
            with self.gpu:
                (status,) = self._driver.cuStreamQuery(self._handle)
            if status.name != "CUDA_ERROR_NOT_READY":
                checked(status)
                return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)

    def wait(self, *, for_all: bool = False) -> None:
        """For this stream, or for every one on the GPU."""
        with self.gpu:
            if for_all:
                checked(*self._driver.cuCtxSynchronize())
            checked(*self._driver.cuStreamSynchronize(self._handle))

    def close(self) -> None:
        for buffer in list(self._buffers):
            buffer.free()
        self._destroy()


def _releaser(owner: object, gpu: Gpu, release: Any, handle: Any) -> Any:
    """The driver frees nothing that a kernel is still using. At exit, it frees all by itself."""

    def run() -> None:
        if not gpu.is_inherited:
            with gpu:
                release(handle)

    finalizer = weakref.finalize(owner, run)
    finalizer.atexit = False
    return finalizer
