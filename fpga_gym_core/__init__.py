"""The device protocol, the env description, `Batch`, and the registry that plugins fill.

This is what authors of envs, devices and libraries import. Users import `fpga_gym`.
"""

from fpga_gym_core import checks, faults, moved, network
from fpga_gym_core.batch import Batch, BatchOwner, lane_fields, seeds
from fpga_gym_core.batch.archive import Archive
from fpga_gym_core.batch.columns import ColumnReader
from fpga_gym_core.batch.configuration import NO_LIMIT, Configuration
from fpga_gym_core.batch.per_lane import PerLane, per_lane
from fpga_gym_core.batch.placement import named_device, open_lanes, place
from fpga_gym_core.batch.rehearsal import rehearsal_of_steps
from fpga_gym_core.batch.snapshot import Snapshot
from fpga_gym_core.checks import MAX_THREADS
from fpga_gym_core.device import (
    MAX_LANES,
    RNG_WORDS,
    Bid,
    Device,
    Lanes,
    Mask,
    Op,
    Playouts,
    Rehearsal,
    Request,
    Results,
    Seat,
    Status,
    Trial,
)
from fpga_gym_core.env import EnvCore, StateAttribute, Variant, c_layout, layout_spaces, records
from fpga_gym_core.env.design import INTERFACE_VERSION, MAX_COLUMNS, MAX_FRAME_SKIP, Design, Ports
from fpga_gym_core.env.fields import (
    Array,
    Bits,
    Bool,
    Discrete,
    Field,
    Fixed,
    Float32,
    Float64,
    Int,
    LargeArray,
    Layout,
    Scalar,
    Struct,
    UInt,
)
from fpga_gym_core.env.legend import Legend
from fpga_gym_core.env.planes import Canvas, Drawing
from fpga_gym_core.env.preset import Preset
from fpga_gym_core.env.records import Records
from fpga_gym_core.env.signature import Columns, Signature
from fpga_gym_core.env.stamps import Stamp, Stamping
from fpga_gym_core.env.view import View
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
from fpga_gym_core.hooks import Command, Engine, Finder, Library, hookimpl
from fpga_gym_core.launcher import Cause, Complaint, Launcher

__all__ = [  # noqa: RUF022
    # For envs.
    "INTERFACE_VERSION", "EnvCore", "Variant", "Design", "View", "checks", "Bool", "Int", "UInt",
    "Discrete", "Bits", "Fixed", "Float32", "Float64", "Struct", "StateAttribute", "Legend",
    "Preset", "Canvas", "Drawing", "Stamp",
    # For plugins.
    "hookimpl", "Command", "Finder", "Library", "Batch", "BatchOwner", "Snapshot", "Device",
    "Lanes", "Op", "Request", "Results", "Status", "open_lanes", "Engine",
    # For plugins that go deeper.
    "Configuration", "NO_LIMIT", "ColumnReader", "Columns", "Mask", "Records", "records", "Layout",
    "Scalar", "Array", "Field", "Ports", "c_layout", "seeds", "place", "Archive", "MAX_LANES",
    "MAX_COLUMNS", "MAX_FRAME_SKIP",
    "MAX_THREADS", "Trial", "Seat", "network", "named_device", "RNG_WORDS", "Playouts",
    "Bid", "Rehearsal", "rehearsal_of_steps", "PerLane", "per_lane", "lane_fields", "faults",
    "LargeArray", "Signature", "Launcher", "Complaint", "Cause", "Stamping", "layout_spaces",
    # Errors.
    "Error", "InvalidValueError", "InvalidTypeError", "UnknownNameError", "CallOrderError",
    "WaitTimeoutError", "DesignError", "DeviceError", "DeviceUnavailableError",
    "OutdatedBuildError", "MissingDependencyError", "PluginError", "PluginWarning",
]  # fmt: skip

moved.install()
