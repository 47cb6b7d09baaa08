"""Registers the `cuda` device."""

from fpga_gym_core import Device, hookimpl
from fpga_gym_cuda.device import CudaDevice


@hookimpl
def fpga_gym_devices() -> list[Device]:
    return [CudaDevice()]
