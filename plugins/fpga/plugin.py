"""Registers the devices that run the card's design, and the commands that go with them."""

from fpga_gym_core import Command, Device, hookimpl
from fpga_gym_fpga.f2.device import F2Device
from fpga_gym_fpga.project.command import BuildProject
from fpga_gym_fpga.sim import SimDevice
from fpga_gym_fpga.synth import Synth
from fpga_gym_fpga.xdma.device import XdmaDevice


@hookimpl
def fpga_gym_devices() -> list[Device]:
    return [SimDevice(), XdmaDevice(), F2Device()]


@hookimpl
def fpga_gym_commands() -> list[Command]:
    return [BuildProject(), Synth()]
