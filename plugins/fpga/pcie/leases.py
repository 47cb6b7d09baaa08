"""Leases between processes: a lock on byte N of the card's user node stands for tile N.

The kernel drops a lock when its holder dies, so there is no daemon and nothing to clean up. The
locks are of the kind that belongs to an open file, so one process's batches are kept apart too.
"""

import fcntl
import os
import struct

from fpga_gym_fpga.leases import Leases
from fpga_gym_fpga.pcie.nodes import Node

_FLOCK = struct.Struct("hhqqi0q")  # type, whence, start, length, pid


class NodeLeases(Leases):
    def __init__(self, node: Node, card_lanes: int) -> None:
        super().__init__(card_lanes)
        self._node = node

    def give_back(self, tiles: range) -> None:
        if not self._node.closed:
            # Closing is not enough while a child that has just been forked still has the file.
            self._ask(fcntl.F_OFD_SETLK, fcntl.F_UNLCK, tiles)
        super().give_back(tiles)

    def _is_free(self, tile: int) -> bool:
        held = self._ask(fcntl.F_OFD_GETLK, fcntl.F_WRLCK, range(tile, tile + 1))
        return held == fcntl.F_UNLCK and super()._is_free(tile)  # the kernel tells only of others

    def _reserve(self, tiles: range) -> bool:
        try:
            self._ask(fcntl.F_OFD_SETLK, fcntl.F_WRLCK, tiles)
        except BlockingIOError:
            return False
        return True

    def _ask(self, command: int, kind: int, tiles: range) -> int:
        """The kind of lock in the kernel's answer."""
        lock = _FLOCK.pack(kind, os.SEEK_SET, tiles.start, len(tiles), 0)
        return int(_FLOCK.unpack(fcntl.fcntl(self._node, command, lock))[0])
