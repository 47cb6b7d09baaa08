"""The four calls through which the driver reaches a card."""

import mmap
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError

Bytes = NDArray[np.uint8]

REGISTER_BYTES = 1 << 20

NO_ANSWER = 0xFFFF_FFFF
"""What a register reads as when nothing answers, as on PCIe."""

RESCAN = (
    "It has left the PCIe bus: program it with its project's program.sh, or reboot. "
    "On AWS, load its image again with -F."
)


class Link(Protocol):
    """A way to a card. Any thread may call it, and it may repeat any call after a fault.

    Blocks are contiguous and never empty. A block call returns once all of it has moved, or raises
    `DeviceError`. A register write is posted: nothing says whether it arrived.
    """

    def read_register(self, address: int) -> int: ...

    def write_register(self, address: int, value: int) -> None: ...

    def read_block(self, address: int, out: Bytes) -> None: ...

    def write_block(self, address: int, data: Bytes) -> None: ...


def checked_register(address: int) -> int:
    """The XDMA driver would read and write beyond the BAR (`char_ctrl_read`)."""
    if address % 4 or not 0 <= address < REGISTER_BYTES:
        raise InvalidValueError(f"there is no register at {address:#x}")
    return address


def pages(size: int) -> Bytes:
    """Page-aligned memory, which a DMA engine can fill in place. Untouched pages cost nothing."""
    return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), np.uint8)
