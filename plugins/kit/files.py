"""Writing a file all at once. The code is in the core, which saves snapshots with it."""

from fpga_gym_core.files import replacing

__all__ = ["replacing"]
