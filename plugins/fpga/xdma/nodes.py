"""Finds and opens the driver's device nodes."""

import os
import re
from pathlib import Path

from fpga_gym_fpga.pcie.nodes import Node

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


def open_node(index: int, kind: str, flags: int) -> Node:
    return Node(node_folder() / f"xdma{index}_{kind}", flags, _why_not)


def _why_not(path: Path, error: OSError) -> str:
    if isinstance(error, PermissionError):
        return (
            f"no permission to open {path}. Copy {UDEV_RULE} to /etc/udev/rules.d, join the group "
            f"fpga, log in again, and run `sudo udevadm trigger`."
        )
    if isinstance(error, FileNotFoundError):
        return f"there is no {path}, so the card's bitstream is not from `fpga-gym build`"
    return f"cannot open {path}: {error.strerror}. Load the driver again."
