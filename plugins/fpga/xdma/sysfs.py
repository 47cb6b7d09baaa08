"""What the kernel says of the driver and of a card's PCIe link."""

from pathlib import Path

from fpga_gym_fpga.xdma.findings import Finding
from fpga_gym_fpga.xdma.nodes import card_indexes, node_folder

ROOT = Path("/sys")

_XILINX = "0x10ee"
_GET_DRIVER = (
    "Build XDMA/linux-kernel/xdma from github.com/Xilinx/dma_ip_drivers, and load it with "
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
    device = ROOT / "class" / "xdma" / f"xdma{index}_user" / "device"
    now, best = (_link_text(device, which) for which in ("current", "max"))
    if now is None:
        return Finding("link", "unknown", f"{ROOT} does not say. Try `sudo lspci -vv -d 10ee:`.")
    where = f"{now} at {device.resolve().name}"
    if best in (now, None):
        return Finding("link", "ok", where)
    return Finding(
        "link", "warning", f"{where}, but the card can do {best}. Try a faster or wider slot."
    )


def _why_no_nodes() -> str:
    if any((ROOT / "class" / "xdma").iterdir()):
        return (
            f"the driver has a card, but its nodes are not in {node_folder()}. In a container, "
            f"mount them. If they are elsewhere, set FPGA_GYM_XDMA_DIR."
        )
    devices = sorted((ROOT / "bus" / "pci" / "devices").glob("*"))
    if cards := [device.name for device in devices if _text(device / "vendor") == _XILINX]:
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
