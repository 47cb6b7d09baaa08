"""Registers the devices that run the card's design, and the command that sizes it."""

from fpga_gym_core import Command, Device, hookimpl
from fpga_gym_fpga.sim import SimDevice
from fpga_gym_fpga.synth import Synth


@hookimpl
def fpga_gym_devices() -> list[Device]:
    return [SimDevice()]


@hookimpl
def fpga_gym_commands() -> list[Command]:
    return [Synth()]
