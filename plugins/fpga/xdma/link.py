"""The link to a real card. Names in parentheses are the driver's functions that set each rule.

Blocks move by `pread` and `pwrite` alone. The vectored calls reach other handlers, which drop the
card's address (`cdev_read_iter`).
"""

import contextlib
import ctypes
import errno
import mmap
import os
import signal
import threading
from collections.abc import Callable

import numpy as np

from fpga_gym_core import DeviceError, InvalidValueError
from fpga_gym_fpga.link import NO_ANSWER, RESCAN, Bytes, checked_register, pages
from fpga_gym_fpga.pcie.nodes import Node
from fpga_gym_fpga.protocol import Register
from fpga_gym_fpga.xdma.nodes import open_node
from fpga_gym_fpga.xdma.sysfs import card_folder

ATTEMPTS = 3
"""How often in a row a transfer may fail."""

_PASSING = {
    errno.ETIMEDOUT: "timed out",
    errno.EINTR: "was interrupted",
    errno.EIO: "failed in the DMA engine",
}

_SignalSet = ctypes.c_char * 128
_libc = ctypes.CDLL(None, use_errno=True)
_libc.sigfillset(_ALL_SIGNALS := _SignalSet())
for _function in (_libc.pread, _libc.pwrite):
    _function.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64]
    _function.restype = ctypes.c_ssize_t


class XdmaLink:
    """Card `index`: its user BAR for registers, and a DMA channel in each direction for blocks."""

    def __init__(self, index: int) -> None:
        self.runs_on, self.folder = f"xdma:{index}", card_folder(index)
        with contextlib.ExitStack() as stack:

            def opened(kind: str, flags: int) -> Node:
                return stack.enter_context(contextlib.closing(open_node(index, kind, flags)))

            self.user = opened("user", os.O_RDWR)
            self._to_card = opened("h2c_0", os.O_WRONLY)
            self._from_card = opened("c2h_0", os.O_RDONLY)
            self._nodes = stack.pop_all()
        self._outgoing = pages(mmap.PAGESIZE)
        self._outgoing_lock = threading.Lock()

    def read_register(self, address: int) -> int:
        try:
            word = os.pread(self.user.fileno(), 4, checked_register(address))
        except OSError as error:
            raise self._failure("a register read failed", error.strerror) from error
        return int.from_bytes(word, "little")

    def write_register(self, address: int, value: int) -> None:
        try:
            os.pwrite(self.user.fileno(), value.to_bytes(4, "little"), checked_register(address))
        except OSError as error:
            raise self._failure("a register write failed", error.strerror) from error

    def read_block(self, address: int, out: Bytes) -> None:
        if not (out.flags.c_contiguous and out.flags.writeable):
            raise InvalidValueError("a block must be contiguous and writable")
        self._move(_libc.pread, self._from_card, address, out)

    def write_block(self, address: int, data: Bytes) -> None:
        # The driver pins even these pages as writable (`char_sgdma_map_user_buf_to_sgl`), and may
        # want them aligned as the card's address is (`check_transfer_align`). So they are ours.
        start = address % mmap.PAGESIZE
        with self._outgoing_lock:
            if self._outgoing.size < start + data.size:
                self._outgoing = pages(start + data.size)
            block = self._outgoing[start : start + data.size]
            np.copyto(block, data)
            self._move(_libc.pwrite, self._to_card, address, block)

    def close(self) -> None:
        self._nodes.close()

    def _move(self, call: Callable[..., int], node: Node, address: int, block: Bytes) -> None:
        """A long transfer that fails gives a short count and no error (`xdma_xfer_submit`)."""
        memory, done, failures = block.ctypes.data, 0, 0
        while done < block.size:
            moved = _unsignalled(
                call, node.fileno(), memory + done, block.size - done, address + done
            )
            if moved > 0:
                done, failures = done + moved, 0
                continue
            code, failures = -moved or errno.EIO, failures + 1
            if self.read_register(Register.MAGIC) == NO_ANSWER:
                raise DeviceError(f"{self.runs_on} has stopped answering. {RESCAN}")
            what = f"a transfer of {block.size} bytes through {node.path}"
            if code not in _PASSING:
                reason = "the device is offline" if code == errno.EBUSY else os.strerror(code)
                raise self._failure(f"{what} was refused", reason)
            if failures == ATTEMPTS:
                raise self._failure(f"{what} {_PASSING[code]}", f"tried {ATTEMPTS} times")

    def _failure(self, what: str, detail: str | None) -> DeviceError:
        return DeviceError(
            f"{self.runs_on}: {what} ({detail}). See `sudo dmesg`, and run `fpga-gym doctor`."
        )


def _unsignalled(call: Callable[..., int], *arguments: int) -> int:
    """The count, or minus the errno. A signal would make the driver abort the transfer.

    `signal.pthread_sigmask` makes an enum of each signal, which takes longer than a transfer.
    """
    before = _SignalSet()
    try:
        _libc.pthread_sigmask(signal.SIG_BLOCK, _ALL_SIGNALS, before)
        moved = call(*arguments)
        return moved if moved >= 0 else -ctypes.get_errno()
    finally:
        _libc.pthread_sigmask(signal.SIG_SETMASK, before, None)
