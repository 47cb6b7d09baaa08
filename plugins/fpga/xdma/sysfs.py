"""What the kernel says of the driver and of a card's PCIe link."""

from pathlib import Path

from fpga_gym_fpga.xdma.findings import Finding
from fpga_gym_fpga.xdma.nodes import card_indexes, node_folder

ROOT = Path("/sys")
DRIVER_COMMIT = "8721136e74a66500b02d16cb41922d966139cd46"

_XILINX = "0x10ee"
_GET_DRIVER = (
    f"Build XDMA/linux-kernel/xdma from commit {DRIVER_COMMIT[:7]} of "
    "github.com/Xilinx/dma_ip_drivers, as docs/card/cards.md says, and load it with "
    "`sudo insmod xdma.ko`."
)


def driver() -> Finding:
    """Only AMD's driver makes the class `xdma`. Linux has a module of the same name."""
    is_amds = (ROOT / "class" / "xdma").is_dir()
    if card_indexes():
        if not is_amds:
            return Finding("driver", "unknown", f"{node_folder()} has nodes, but {ROOT} no driver")
        version = _text(ROOT / "module" / "xdma" / "version") or "of unknown version"
        return Finding("driver", "ok", f"AMD's XDMA driver {version}")
    if is_amds:
        problem = _why_no_nodes()
    elif (ROOT / "module" / "xdma").is_dir():
        problem = (
            "the loaded module xdma is the kernel's own, which makes no nodes. "
            f"Remove it with `sudo rmmod xdma`. {_GET_DRIVER}"
        )
    else:
        problem = f"AMD's XDMA driver is not loaded. {_GET_DRIVER}"
    return Finding("driver", "failed", problem)


def pcie_link(index: int) -> Finding:
    device = _device(index)
    now, best = (_link_text(device, which) for which in ("current", "max"))
    if now is None:
        return Finding("link", "unknown", f"{ROOT} does not say. Try `sudo lspci -vv -d 10ee:`.")
    where = f"{now} at {device.resolve().name}"
    if best in (now, None):
        return Finding("link", "ok", where)
    return Finding(
        "link", "warning", f"{where}, but the card can do {best}. Try a faster or wider slot."
    )


def pci_ids(index: int) -> str:
    """The vendor's and the device's, as `lspci -nn` shows them."""
    ids = (_text(_device(index) / name) or "" for name in ("vendor", "device"))
    return ":".join(text.removeprefix("0x") for text in ids)


def link_facts(index: int) -> str:
    """Where the card is, and how fast its link."""
    return f"{_device(index).resolve().name} {_link_text(_device(index), 'current')}"


def driver_facts() -> dict[str, str | None]:
    module = ROOT / "module" / "xdma"
    facts = {name: _text(module / name) for name in ("version", "srcversion")}
    return facts | {path.name: _text(path) for path in sorted(module.glob("parameters/*"))}


def pci_facts() -> dict[str, dict[str, str | None]]:
    """Of every device with the vendor id of AMD's FPGAs, even one that the driver has not taken."""

    def facts(device: Path) -> dict[str, str | None]:
        links = (name for name in ("driver", "iommu_group") if (device / name).exists())
        return {
            **{name: _text(device / name) for name in ("device", "class", "numa_node")},
            **{f"{which}_link": _link_text(device, which) for which in ("current", "max")},
            "port_max_link": _link_text(device.resolve().parent, "max"),
            **{name: (device / name).resolve().name for name in links},
        }

    return {device.name: facts(device) for device in _amds_devices()}


def _device(index: int) -> Path:
    return ROOT / "class" / "xdma" / f"xdma{index}_user" / "device"


def _amds_devices() -> list[Path]:
    devices = sorted((ROOT / "bus" / "pci" / "devices").glob("*"))
    return [device for device in devices if _text(device / "vendor") == _XILINX]


def _why_no_nodes() -> str:
    if any((ROOT / "class" / "xdma").iterdir()):
        return (
            f"the driver has a card, but its nodes are not in {node_folder()}. In a container, "
            f"mount them. If they are elsewhere, set FPGA_GYM_XDMA_DIR."
        )
    if cards := [device.name for device in _amds_devices()]:
        return (
            f"the driver has not taken the card at {', '.join(cards)}. Program it with a project "
            f"from `fpga-gym build`. If you have, see `sudo dmesg`."
        )
    return (
        "the driver is loaded, but no Xilinx card is on the PCIe bus. Program the card with a "
        "project from `fpga-gym build`. If you have, reboot without cutting the power."
    )


def _link_text(device: Path, which: str) -> str | None:
    speed, width = (_text(device / f"{which}_link_{fact}") for fact in ("speed", "width"))
    return f"{speed.removesuffix(' PCIe')} x{width}" if speed and width else None


def _text(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except OSError:
        return None
