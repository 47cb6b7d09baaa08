"""The device protocol, the env description, `Batch`, and the registry that plugins fill.

This is what authors of envs, devices and libraries import. Users import `fpga_gym`.
"""

from fpga_gym_core import checks
from fpga_gym_core.batch import Batch, BatchOwner
from fpga_gym_core.design import INTERFACE_VERSION, Design
from fpga_gym_core.device import Device, Lanes, Op, Request, Results, Status
from fpga_gym_core.env import EnvCore, Variant
from fpga_gym_core.errors import (
    CallOrderError,
    DesignError,
    DeviceError,
    DeviceUnavailableError,
    Error,
    InvalidTypeError,
    InvalidValueError,
    MissingDependencyError,
    OutdatedBuildError,
    PluginError,
    PluginWarning,
    UnknownNameError,
    WaitTimeoutError,
)
from fpga_gym_core.fields import Bool, Fixed, Float32, Float64, Int, Struct, UInt
from fpga_gym_core.hooks import Command, Library, hookimpl
from fpga_gym_core.placement import open_lanes
from fpga_gym_core.snapshot import Snapshot
from fpga_gym_core.view import View

__all__ = [
    "INTERFACE_VERSION",
    "Batch",
    "BatchOwner",
    "Bool",
    "CallOrderError",
    "Command",
    "Design",
    "DesignError",
    "Device",
    "DeviceError",
    "DeviceUnavailableError",
    "EnvCore",
    "Error",
    "Fixed",
    "Float32",
    "Float64",
    "Int",
    "InvalidTypeError",
    "InvalidValueError",
    "Lanes",
    "Library",
    "MissingDependencyError",
    "Op",
    "OutdatedBuildError",
    "PluginError",
    "PluginWarning",
    "Request",
    "Results",
    "Snapshot",
    "Status",
    "Struct",
    "UInt",
    "UnknownNameError",
    "Variant",
    "View",
    "WaitTimeoutError",
    "checks",
    "hookimpl",
    "open_lanes",
]
