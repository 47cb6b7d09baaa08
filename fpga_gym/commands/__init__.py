"""The built-in subcommands that belong to no device or library."""

from fpga_gym.commands.bench import Bench
from fpga_gym.commands.check import Check
from fpga_gym.commands.listing import Devices, Envs
from fpga_gym.commands.new import New
from fpga_gym.commands.record import Record
from fpga_gym_core import Command, hookimpl


@hookimpl
def fpga_gym_commands() -> list[Command]:
    return [Bench(), Check(), Devices(), Envs(), New(), Record()]
