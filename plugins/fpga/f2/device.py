"""The `f2` device."""

import os
import re
from pathlib import Path

from fpga_gym_core import DeviceUnavailableError
from fpga_gym_fpga.f2 import PCI_IDS, SUBSYSTEM_IDS
from fpga_gym_fpga.f2.link import F2Link
from fpga_gym_fpga.pcie import sysfs
from fpga_gym_fpga.pcie.device import PcieDevice
from fpga_gym_fpga.pcie.findings import Finding

_AN_F2 = re.compile(r"1d0f:(9048|f0..)")  # with no image, or with one that borrows Amazon's ids


class F2Device(PcieDevice):
    """`f2:N` counts the cards that hold an image of ours, in the order of their PCI addresses."""

    name = "f2"
    auto_rank = 11

    def folders(self) -> dict[int, Path]:
        return dict(enumerate(filter(_is_ours, self.on_the_bus())))

    def why_no_cards(self) -> str:
        return f"no AWS F2 card in {_bus()} holds an image from `fpga-gym build`"

    def link(self, index: int) -> F2Link:
        if (folder := self.folders().get(index)) is None:
            raise DeviceUnavailableError(f"{self.name}:{index} has just left the PCIe bus")
        return F2Link(folder, f"{self.name}:{index}")

    def on_the_bus(self) -> list[Path]:
        devices = sorted(_bus().glob("*"))
        return [device for device in devices if _AN_F2.fullmatch(sysfs.pci_ids(device))]

    def host_finding(self) -> Finding:
        if ours := [folder.name for folder in self.folders().values()]:
            return Finding("image", "ok", f"fpga-gym's, at {', '.join(ours)}")
        others = ", ".join(folder.name for folder in self.on_the_bus())
        return Finding(
            "image",
            "failed",
            f"the F2 at {others} holds no image of fpga-gym's. Load one with "
            "`sudo fpga-load-local-image`, as docs/card/f2.md says.",
        )


def _bus() -> Path:
    return Path(os.environ.get("FPGA_GYM_F2_DIR") or "/sys/bus/pci/devices")


def _is_ours(device: Path) -> bool:
    return (sysfs.pci_ids(device), sysfs.pci_ids(device, "subsystem_")) == (PCI_IDS, SUBSYSTEM_IDS)
