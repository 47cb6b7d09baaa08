"""Registers the `cpu` device."""

from fpga_gym_core import Device, hookimpl
from fpga_gym_cpu.device import CpuDevice


@hookimpl
def fpga_gym_devices() -> list[Device]:
    return [CpuDevice()]
