"""The hooks. A plugin is a module in the `fpga_gym` entry-point group that implements some.

Every plugin is imported along with `fpga_gym`, so its heavy imports belong inside functions.
"""

import argparse
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import pluggy
from gymnasium.vector import VectorEnv

from fpga_gym_core.device import Device
from fpga_gym_core.env import EnvCore, Variant

PROJECT = "fpga_gym"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Library(ABC):
    """Presents a batch as an RL library's own kind of vector env."""

    name: ClassVar[str]

    @abstractmethod
    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> Any:
        """Takes the library's own keywords, and passes the others to `Batch`."""

    def announce(self, variants: Sequence[Variant]) -> None:  # noqa: B027
        """For a library with a registry of its own: all envs, again whenever more are found."""


class Finder(ABC):
    """Finds envs that are not installed, under names of its own, such as paths."""

    name: ClassVar[str]

    @abstractmethod
    def find(self, name: str) -> tuple[str, str, Sequence[type[EnvCore]]] | None:
        """A place, the id that `name` asks for there or "", and the envs in that place.

        It is None for a name of another kind. `PLACE:ID` must find the same in any process.
        """


class Engine(ABC):
    """Runs envs that are no `EnvCore`, such as an emulator's. Only a pool can have them."""

    name: ClassVar[str]
    scoring: ClassVar[dict[str, Any]] = {}
    """The keywords under which a return is the game's own score, such as no clipping."""

    @abstractmethod
    def claims(self, env_id: str) -> bool:
        """Whether the id is of this engine's kind. It is asked of any id that is not installed."""

    @abstractmethod
    def open(self, env_id: str, num_envs: int, /, **keywords: Any) -> VectorEnv[Any, Any, Any]:
        """One group of a pool, with `Discrete` actions, and an array for an observation.

        Its `reset` is given a list of seeds at first, and then `options={"reset_mask": ended}`
        after each step that ends an episode. It and `step` return new arrays, and the same infos.
        """


class Command(ABC):
    """A subcommand of `fpga-gym`. The first line of its docstring is its help."""

    name: ClassVar[str]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:  # noqa: B027
        """Declares the command's arguments."""

    @abstractmethod
    def run(self, arguments: argparse.Namespace) -> int:
        """Does the work and returns the exit status. An `Error` is shown without a traceback."""


@hookspec
def fpga_gym_envs() -> Iterable[type[EnvCore]]:
    """The envs that this plugin adds."""
    return ()


@hookspec
def fpga_gym_finders() -> Iterable[Finder]:
    """The ways to find envs that this plugin adds."""
    return ()


@hookspec
def fpga_gym_engines() -> Iterable[Engine]:
    """The engines that this plugin adds."""
    return ()


@hookspec
def fpga_gym_devices() -> Iterable[Device]:
    """The devices that this plugin adds."""
    return ()


@hookspec
def fpga_gym_libraries() -> Iterable[Library]:
    """The libraries that this plugin adds."""
    return ()


@hookspec
def fpga_gym_commands() -> Iterable[Command]:
    """The commands that this plugin adds."""
    return ()
