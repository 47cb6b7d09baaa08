"""Finds and opens the driver's device nodes."""

import os
import re
import weakref
from pathlib import Path

from fpga_gym_core import DeviceError, DeviceUnavailableError

UDEV_RULE = Path(__file__).with_name("60-fpga-gym.rules")

_NODE = re.compile(r"xdma(\d+)_")


def node_folder() -> Path:
    return Path(os.environ.get("FPGA_GYM_XDMA_DIR") or "/dev")


def card_indexes() -> list[int]:
    """The N of every xdmaN that has nodes. Every `make_vec` asks, so this is one listing."""
    try:
        names = os.listdir(node_folder())  # noqa: PTH208
    except OSError:
        return []
    return sorted({int(found[1]) for found in map(_NODE.match, names) if found})


def node_path(index: int, kind: str) -> Path:
    return node_folder() / f"xdma{index}_{kind}"


class Node:
    """An open node. A forked child loses it, so that it can neither use nor prolong a lease."""

    def __init__(self, path: Path, flags: int) -> None:
        self.path = path
        try:
            self._descriptor = os.open(path, flags)
        except OSError as error:
            raise DeviceUnavailableError(_why_not(path, error)) from error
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


def _why_not(path: Path, error: OSError) -> str:
    if isinstance(error, PermissionError):
        return (
            f"no permission to open {path}. Copy {UDEV_RULE} to /etc/udev/rules.d, join the group "
            f"fpga, log in again, and run `sudo udevadm trigger`."
        )
    if isinstance(error, FileNotFoundError):
        return f"there is no {path}, so the card's bitstream is not from `fpga-gym build`"
    return f"cannot open {path}: {error.strerror}. Load the driver again."


def _close_in_child() -> None:
    for node in list(_open_nodes):
        node.close()


_open_nodes = weakref.WeakSet[Node]()
os.register_at_fork(after_in_child=_close_in_child)
