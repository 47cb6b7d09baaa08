"""What the kernel says of the XDMA driver and its cards."""

from pathlib import Path

from fpga_gym_fpga.pcie.findings import Finding
from fpga_gym_fpga.pcie.sysfs import text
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
    is_amds = has_amds_driver()
    if card_indexes():
        if not is_amds:
            return Finding("driver", "unknown", f"{node_folder()} has nodes, but {ROOT} no driver")
        version = text(ROOT / "module" / "xdma" / "version") or "of unknown version"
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


def has_amds_driver() -> bool:
    """Only AMD's driver makes the class `xdma`. Linux has a module of the same name."""
    return (ROOT / "class" / "xdma").is_dir()


def driver_facts() -> dict[str, str | None]:
    module = ROOT / "module" / "xdma"
    facts = {name: text(module / name) for name in ("version", "srcversion")}
    return facts | {path.name: text(path) for path in sorted(module.glob("parameters/*"))}


def card_folder(index: int) -> Path:
    return ROOT / "class" / "xdma" / f"xdma{index}_user" / "device"


def amds_devices() -> list[Path]:
    """Every device with the vendor id of AMD's FPGAs, even one that the driver has not taken."""
    devices = sorted((ROOT / "bus" / "pci" / "devices").glob("*"))
    return [device for device in devices if text(device / "vendor") == _XILINX]


def _why_no_nodes() -> str:
    if any((ROOT / "class" / "xdma").iterdir()):
        return (
            f"the driver has a card, but its nodes are not in {node_folder()}. In a container, "
            f"mount them. If they are elsewhere, set FPGA_GYM_XDMA_DIR."
        )
    if cards := [device.name for device in amds_devices()]:
        return (
            f"the driver has not taken the card at {', '.join(cards)}. Program it with a project "
            f"from `fpga-gym build`. If you have, see `sudo dmesg`."
        )
    return (
        "the driver is loaded, but no Xilinx card is on the PCIe bus. Program the card with a "
        "project from `fpga-gym build`. If you have, reboot without cutting the power."
    )
