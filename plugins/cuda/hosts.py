"""For a plugin whose own C launches kernels, as JAX's does inside XLA. Others use only this."""

from fpga_gym_compiler.words import Listing
from fpga_gym_core import Design, DeviceUnavailableError, MissingDependencyError
from fpga_gym_cuda import driver, structs
from fpga_gym_cuda.driver import BLOCK, Kernel, launch_address
from fpga_gym_cuda.generate import run_source

__all__ = ["BLOCK", "can_launch", "command_struct", "find_kernel", "launch_address"]

_MOST_MEMBERS = 512  # of a kernel's argument


def can_launch(design: Design, index: int) -> bool:
    """Whether there is all that it takes, and the address of each of a lane's words fits."""
    try:
        driver.gpu(index)
    except (DeviceUnavailableError, MissingDependencyError):
        return False
    return len(command_struct(design).listed()) <= _MOST_MEMBERS


def command_struct(design: Design) -> structs.Struct:
    return structs.command(len(design.columns), design.register_words)


def find_kernel(design: Design, index: int, stirring: Listing) -> Kernel:
    """It takes an array for each word of the lanes, and stirs keys into their streams."""
    return driver.gpu(index).kernel(f"{design.name}-apart", run_source(design, None, stirring))
