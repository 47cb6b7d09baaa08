"""The start of one of a card's BARs, mapped into this process."""

import contextlib
import mmap
import os
from pathlib import Path

import numpy as np

from fpga_gym_core import DeviceUnavailableError
from fpga_gym_fpga.link import Bytes
from fpga_gym_fpga.pcie.nodes import Node


class Bar:
    """Uncached, and not `resourceN_wc`: every store reaches the card, in order, with no fence."""

    def __init__(self, path: Path, size: int) -> None:
        self._words = memoryview(_mapped(path, size)).cast("I")
        # Opened apart, since a lock on the mapped file would last as long as a child's mapping.
        self.node = Node(path, os.O_RDWR, _why_not)

    def load(self, offset: int) -> int:
        return self._open_words()[offset // 4]

    def store(self, offset: int, value: int) -> None:
        self._open_words()[offset // 4] = value

    def read(self, offset: int, out: Bytes) -> None:
        """`offset` and the size are multiples of 8, here and in `write`."""
        _copy(np.frombuffer(self._open_words(), np.uint8, out.size, offset), out)

    def write(self, offset: int, data: Bytes) -> None:
        _copy(data, np.frombuffer(self._open_words(), np.uint8, data.size, offset))

    def close(self) -> None:
        self.node.close()
        self._words = memoryview(b"")  # the mapping goes once no thread is using it

    def _open_words(self) -> memoryview:
        words = self._words
        self.node.fileno()  # which raises once it is closed, as in a forked child
        return words


def _mapped(path: Path, size: int) -> mmap.mmap:
    with contextlib.closing(Node(path, os.O_RDWR, _why_not)) as node:
        try:
            return mmap.mmap(node.fileno(), size)
        except (OSError, ValueError) as error:
            raise DeviceUnavailableError(
                f"cannot map {size:,} bytes of {path}: {error}. A kernel in lockdown forbids it."
            ) from error


def _why_not(path: Path, error: OSError) -> str:
    if isinstance(error, PermissionError):
        return f"no permission to open {path}. Run `sudo chown $USER {path.parent}/resource[04]`."
    return f"cannot open {path}: {error.strerror}. A container must mount the card's own folder."


def _copy(source: Bytes, target: Bytes) -> None:
    """With vector instructions. On uncached memory, `memcpy`'s `rep movsb` may go byte by byte."""
    np.bitwise_or(source.view(np.uint64), np.uint64(0), out=target.view(np.uint64))
