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

_BEFORE_RESULTS = 6  # members of a command


class CudaLauncher(Launcher):
    """A step's cost to the host is mostly calls from Python, so it writes its struct in one."""

    def __init__(
        self, stream: Stream, kernel: Kernel, places: dict[str, Any], columns: int, action_size: int
    ) -> None:
        self._has_launched = False
        self._stream, self._gpu, self._kernel = stream, stream.gpu, kernel
        self._count, self._desk_struct = places["count"], structs.desk(action_size)
        self._complaint = stream.holding(structs.COMPLAINT.packed())
        self._desk = stream.holding(self._desk_struct.packed())
        command = structs.command(columns, 1).packed(all_finals=True, desk=self._desk, **places)
        self._command = command.data
        most = 4 + 2 * columns
        self._packs = {  # by the number of results. Those left out become zeros
            given: struct.Struct(f"{_BEFORE_RESULTS + given}Q{8 * (most - given)}x").pack_into
            for given in (3 + columns, most)
        }
        self._pointer = ctypes.c_void_p(command.ctypes.data)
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
        self._has_launched = True
        pack = self._packs[len(results)]
        pack(self._command, 0, op, refuses_ended, actions, action_dtype, mask, tally, *results)
        with self._gpu:
            self._kernel.launch(self._count, stream, self._arguments)

    def settle(self) -> None:
        """Once there has been a launch, a graph may replay it at any time and on any stream."""
        if self._has_launched:
            self._stream.wait(for_all=True)

    def take_complaint(self) -> Complaint | None:
        if not self._has_launched:
            return None
        self.settle()
        cause, lane, number, value = self._stream.download(self._complaint).tolist()
        if not cause:
            return None
        self._stream.upload(self._complaint, np.zeros(1))
        return Complaint(Cause(cause), lane, number, structs.from_bits(value))
