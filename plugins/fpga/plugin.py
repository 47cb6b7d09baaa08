"""Registers the devices that run the card's design."""

from fpga_gym_core import Device, hookimpl
from fpga_gym_fpga.sim import SimDevice


@hookimpl
def fpga_gym_devices() -> list[Device]:
    return [SimDevice()]
