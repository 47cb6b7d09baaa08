"""Imports of optional dependencies."""

import importlib
from typing import Any

from fpga_gym_core.errors import MissingDependencyError


def require(module: str, *, extra: str) -> Any:
    """The module, or an error that gives the command to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            f'{error.name} is not installed. In a clone of fpga-gym: pip install ".[{extra}]"'
        ) from None
