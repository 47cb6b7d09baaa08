"""A board's folder. docs/card/cards.md describes `board.toml`."""

import dataclasses
import math
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fpga_gym_core import InvalidValueError, UnknownNameError, checks
from fpga_gym_fpga import f2
from fpga_gym_hardware import sources

BOARDS = sources.ROOT / "boards"
RESOURCES = ("lut", "lut_memory", "ff", "dsp", "bram")

_FORMAT_VERSION = 1
_GIGATRANSFERS = {1: "2.5", 2: "5.0", 3: "8.0", 4: "16.0"}
_DIE = re.compile(r"x[acq](7[a-z]+\d+t?|[a-z]+\d+)")
_NUMBER = int, float
_LINKS: tuple[str, ...] = ("link", "slow_link")
_VENDOR = "10EE"  # AMD's, which the core has unless told otherwise


@dataclass(frozen=True, kw_only=True)
class PcieLink:
    generation: int
    width: int
    bus_bits: int  # of the shell's AXI4 port
    clock_mhz: float  # of that port
    gigabytes_per_second: float  # from user space, for projections


@dataclass(frozen=True, kw_only=True)
class Flash:
    """The memory from which the FPGA loads a design at power-up. The names are Vivado's."""

    part: str
    interface: str
    megabytes: int
    address: int  # of the design


@dataclass(frozen=True, kw_only=True)
class Board:
    folder: Path
    title: str
    part: str
    clock_mhz: float  # of the pipeline, unless a build says otherwise
    link: PcieLink
    capacity: Mapping[str, float]
    reserved: Mapping[str, float]  # for the shell
    shell: str  # what holds PCIe: AMD's XDMA core, or AWS's shell
    xdma: Mapping[str, str] = dataclasses.field(default_factory=dict)
    slow_link: PcieLink | None = None  # for when the XDMA core misses timing with `link`
    flash: Flash | None = None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def die(self) -> str:
        """The start of the part's name, which is all that JTAG knows of it."""
        found = _DIE.match(self.part)
        return found[0] if found else ""

    @property
    def is_ultrascale(self) -> bool:
        return self.part[2] != "7"

    @property
    def pci_ids(self) -> str:
        """The vendor's and the device's, as `lspci -nn` shows them."""
        if self.shell == "aws":
            return f2.PCI_IDS
        link = self.link
        default = f"{9 if self.is_ultrascale else 7}0{link.generation}{min(link.width, 15):x}"
        device = self.xdma.get("pf0_device_id", default)
        return f"{self.xdma.get('vendor_id', _VENDOR)}:{device}".lower()

    def with_slow_link(self) -> "Board":
        if self.slow_link is None:
            raise InvalidValueError(f"--slow-link: the {self.title} has no [slow_link] table")
        return dataclasses.replace(self, link=self.slow_link, slow_link=None)

    def xdma_settings(self) -> dict[str, str]:
        """The XDMA core's properties, without their `CONFIG.`."""
        link = self.link
        return {
            "mode_selection": "Advanced",
            "pl_link_cap_max_link_width": f"X{link.width}",
            "pl_link_cap_max_link_speed": f"{_GIGATRANSFERS[link.generation]}_GT/s",
            "ref_clk_freq": "100_MHz",
            "axi_data_width": f"{link.bus_bits}_bit",
            "axisten_freq": f"{link.clock_mhz:g}",
            "xdma_axi_intf_mm": "AXI_Memory_Mapped",
            "xdma_rnum_chnl": "1",
            "xdma_wnum_chnl": "1",
            # With the default of 32, the core is reported to overrun its buffer and corrupt a
            # write that the card stalls, as it does those to the lanes during a command.
            "xdma_rnum_rids": "8",
            "xdma_num_usr_irq": "1",
            "axilite_master_en": "true",
            "axilite_master_scale": "Megabytes",
            "axilite_master_size": "1",
            "cfg_mgmt_if": "false",
            # An accelerator. By default it is a serial port, which Linux's 8250 driver probes.
            "pf0_class_code_base": "12",
            "pf0_class_code_sub": "00",
            "pf0_class_code_interface": "00",
            **self.xdma,
        }


def board_names() -> list[str]:
    return sorted(path.parent.name for path in BOARDS.glob("*/board.toml"))


def load_board(name: str) -> Board:
    """A built-in board by its name, or any other by its folder's path."""
    names = board_names()
    folder = BOARDS / name if name in names else Path(os.path.realpath(name))
    path = folder / "board.toml"
    if not os.path.isfile(path):  # noqa: PTH113 (Path's method raises for an odd path)
        raise UnknownNameError(
            f"there is no board {name!r}.{checks.hint(name, names)} Give one of "
            f"{', '.join(names)}, or the path of a folder with a board.toml."
        )
    try:
        return _parse(folder, _table(path.read_text(encoding="utf-8-sig")))
    except (ValueError, OSError) as error:
        raise InvalidValueError(f"{path}: {error}") from error


def _table(text: str) -> dict[str, Any]:
    """An error quotes its line in ASCII, since the cause may be a character that does not show."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if found := re.search(r"at line (\d+)", str(error)):
            line = text.split("\n")[int(found[1]) - 1]
            raise ValueError(f"{error}: {line!a}") from error
        raise


def _parse(folder: Path, table: dict[str, Any]) -> Board:
    if table.pop("version", None) != _FORMAT_VERSION:
        raise ValueError(f"version must be {_FORMAT_VERSION}, with no quotes")
    if (shell := table.setdefault("shell", "xdma")) not in ("xdma", "aws"):
        raise ValueError(f'shell must be "xdma" or "aws", not {shell!r}')
    optional = [key for key in ("slow_link", "flash") if key in table]
    of_shell = ["xdma", *optional] if shell == "xdma" else []
    tables = dict.fromkeys(("link", "capacity", "reserved", *of_shell), dict)
    _require("", table, {"title": str, "part": str, "shell": str, "clock_mhz": _NUMBER, **tables})
    links = {key: _record(PcieLink, key, table) for key in _LINKS if key in table}
    flash = _record(Flash, "flash", table) if "flash" in table else None
    for key in ("capacity", "reserved"):
        _require(f"{key}.", table[key], dict.fromkeys(RESOURCES, _NUMBER))
    if xdma := table.get("xdma"):
        _require("xdma.", xdma, dict.fromkeys(xdma, str))
    table.update(links, flash=flash)
    board = Board(folder=folder, **table)
    rules = {
        "part must be an AMD part, such as xc7a200tfbg484-3": board.die,
        **{rule: kept for key in links for rule, kept in _link_rules(key, links[key]).items()},
        "flash.address must be within flash.megabytes": (
            flash is None or flash.address < flash.megabytes << 20
        ),
        "each capacity must exceed what is reserved": all(
            board.capacity[resource] > board.reserved[resource] for resource in RESOURCES
        ),
        **_shell_rules(board),
    }
    if broken := next((rule for rule, kept in rules.items() if not kept), None):
        raise ValueError(broken)
    return board


def _shell_rules(board: Board) -> dict[str, bool]:
    if board.shell == "aws":
        port = board.link.bus_bits, board.link.clock_mhz
        return {
            "AWS's shell has a link.bus_bits of 512 and a link.clock_mhz of 250": port == (512, 250)
        }
    return {
        "there must be an fpga_top.sv beside it": (board.folder / "fpga_top.sv").is_file(),
        "there must be an .xdc file beside it": any(board.folder.glob("*.xdc")),
    }


def _link_rules(key: str, link: PcieLink) -> dict[str, bool]:
    return {
        f"{key}.generation must be from 1 to 4": link.generation in _GIGATRANSFERS,
        f"{key}.width must be 1, 2, 4, 8 or 16": link.width in (1, 2, 4, 8, 16),
        f"{key}.bus_bits must be 128, 256 or 512": link.bus_bits in (128, 256, 512),
        f"{key}.clock_mhz must be 62.5, 125 or 250": link.clock_mhz in (62.5, 125, 250),
        f"{key}.gigabytes_per_second must be above 0": link.gigabytes_per_second > 0,
    }


def _record(kind: type[PcieLink | Flash], key: str, tables: Mapping[str, Any]) -> Any:
    kinds = {f.name: _NUMBER if f.type is float else f.type for f in dataclasses.fields(kind)}
    _require(f"{key}.", tables[key], kinds)
    return kind(**tables[key])


def _require(prefix: str, table: Mapping[str, Any], kinds: Mapping[str, Any]) -> None:
    if unknown := next((key for key in table if key not in kinds), None):
        raise ValueError(f"{prefix}{unknown} means nothing.{checks.hint(unknown, kinds)}")
    for key, kind in kinds.items():
        value = table.get(key)
        if not isinstance(value, kind) or isinstance(value, bool):
            wanted = {str: "a string", dict: "a table", int: "an integer"}.get(kind, "a number")
            raise ValueError(f"{prefix}{key} must be {wanted}")
        if isinstance(value, _NUMBER) and not 0 <= value < math.inf:
            raise ValueError(f"{prefix}{key} must be finite and not negative, not {value}")
