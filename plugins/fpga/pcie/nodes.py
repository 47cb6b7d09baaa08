"""The files through which the kernel offers a card."""

import os
import weakref
from collections.abc import Callable
from pathlib import Path

from fpga_gym_core import DeviceError, DeviceUnavailableError


class Node:
    """An open node. A forked child loses it, so that it can neither use nor prolong a lease."""

    def __init__(self, path: Path, flags: int, why_not: Callable[[Path, OSError], str]) -> None:
        """`why_not` words a failure to open it, with the remedy."""
        self.path = path
        try:
            self._descriptor = os.open(path, flags)
        except OSError as error:
            raise DeviceUnavailableError(why_not(path, error)) from error
        self._close = weakref.finalize(self, os.close, self._descriptor)
        self._close.atexit = False  # a later exit handler may still use the card
        _open_nodes.add(self)

    @property
    def closed(self) -> bool:
        return not self._close.alive

    def fileno(self) -> int:
        if self.closed:
            raise DeviceError(
                f"{self.path} is closed. Lanes on a card stay with the process that made them: "
                f"after a fork, make new envs."
            )
        return self._descriptor

    def close(self) -> None:
        self._close()


def _close_in_child() -> None:
    for node in list(_open_nodes):
        node.close()


_open_nodes = weakref.WeakSet[Node]()
os.register_at_fork(after_in_child=_close_in_child)
