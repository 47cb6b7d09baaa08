"""Launches commands on a library's own arrays and stream."""

import ctypes
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Cause, Complaint, Launcher
from fpga_gym_cuda import structs
from fpga_gym_cuda.driver import Kernel
from fpga_gym_cuda.stream import Buffer, Stream

_BEFORE_COLUMNS = 10  # members of a command


class CudaLauncher(Launcher):
    """A step's cost to the host is mostly calls from Python, so it writes its struct in one."""

    def __init__(
        self, stream: Stream, kernel: Kernel, lanes: Buffer, columns: int, action_size: int
    ) -> None:
        self.gpu, self.has_launched = stream.gpu.index, False
        self._stream, self._gpu, self._kernel = stream, stream.gpu, kernel
        self._count, self._desk_struct = lanes.shape[1], structs.desk(action_size)
        self._complaint = stream.holding(structs.COMPLAINT.packed())
        self._desk = stream.holding(self._desk_struct.packed())
        self._command = structs.command(columns, 1).packed(
            all_finals=True, count=self._count, lanes=[lanes], desk=self._desk
        )
        self._pack = struct.Struct(f"{_BEFORE_COLUMNS + 2 * columns}Q").pack_into
        self._pointer = ctypes.c_void_p(self._command.ctypes.data)
        self._arguments = ctypes.addressof(self._pointer)

    def aim(self, settings: Buffer, stride: int, lows: NDArray[Any], highs: NDArray[Any]) -> None:
        self._settings = settings  # which launches need until they are aimed again
        bounds = {"lows": structs.bits(lows).ravel(), "highs": structs.bits(highs).ravel()}
        desk = self._desk_struct.packed(
            settings=settings, stride=stride, complaint=self._complaint, **bounds
        )
        self._stream.upload(self._desk, desk)

    def launch(
        self,
        stream: int,
        op: int,
        refuses_ended: bool,
        actions: int,
        action_dtype: int,
        mask: int,
        tally: int,
        results: Sequence[int],
    ) -> None:
        self.has_launched = True
        self._pack(self._command, 0, op, refuses_ended, actions, action_dtype, mask, tally, *results)
        with self._gpu:
            self._kernel.launch(self._count, stream, self._arguments)

    def settle(self) -> None:
        """Once there has been a launch, a graph may replay it at any time and on any stream."""
        if self.has_launched:
            self._stream.wait(for_all=True)

    def take_complaint(self) -> Complaint | None:
        if not self.has_launched:
            return None
        self.settle()
        cause, lane, number, value = self._stream.download(self._complaint).tolist()
        if not cause:
            return None
        self._stream.upload(self._complaint, np.zeros(1))
        return Complaint(Cause(cause), lane, number, structs.from_bits(value))
