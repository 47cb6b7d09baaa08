"""Registers the commands, and the finder of envs by path."""

from fpga_gym_core import Command, Finder, hookimpl
from fpga_gym_tools.by_path import ByPath
from fpga_gym_tools.commands.bench import Bench
from fpga_gym_tools.commands.check import Check
from fpga_gym_tools.commands.listing import Devices, Envs
from fpga_gym_tools.commands.new import New
from fpga_gym_tools.commands.play import Play
from fpga_gym_tools.commands.record import Record
from fpga_gym_tools.doctor import Doctor


@hookimpl
def fpga_gym_commands() -> list[Command]:
    return [Bench(), Check(), Devices(), Doctor(), Envs(), New(), Play(), Record()]


@hookimpl
def fpga_gym_finders() -> list[Finder]:
    return [ByPath()]
