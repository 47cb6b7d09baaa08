"""Registers every env under `envs/`, so that adding one is adding a folder."""

import importlib
import inspect
import pkgutil

from fpga_gym_core import EnvCore, hookimpl
from fpga_gym_hardware import envs


@hookimpl
def fpga_gym_envs() -> list[type[EnvCore]]:
    modules = [
        importlib.import_module(folder.name)
        for folder in pkgutil.iter_modules(envs.__path__, f"{envs.__name__}.")
    ]
    return [
        member
        for module in modules
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, EnvCore)
        and "variants" in vars(member)
        and f"{member.__module__}.".startswith(f"{module.__name__}.")
    ]
