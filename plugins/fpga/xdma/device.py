"""The `xdma` device."""

from pathlib import Path

from fpga_gym_fpga.pcie.device import PcieDevice
from fpga_gym_fpga.pcie.findings import Finding
from fpga_gym_fpga.xdma import sysfs
from fpga_gym_fpga.xdma.link import XdmaLink
from fpga_gym_fpga.xdma.nodes import card_indexes, node_folder


class XdmaDevice(PcieDevice):
    """`xdma:N` is the card behind /dev/xdmaN_*."""

    name = "xdma"
    auto_rank = 10

    def folders(self) -> dict[int, Path]:
        return {index: sysfs.card_folder(index) for index in card_indexes()}

    def why_no_cards(self) -> str:
        return f"no XDMA driver has made nodes in {node_folder()}"

    def link(self, index: int) -> XdmaLink:
        return XdmaLink(index)

    def on_the_bus(self) -> list[Path]:
        return sysfs.amds_devices()

    def host_finding(self) -> Finding:
        return sysfs.driver()

    def is_present(self) -> bool:
        return super().is_present() or sysfs.has_amds_driver()
