"""`fpga-gym envs` and `fpga-gym devices`."""

import argparse
import json
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from gymnasium import spaces

from fpga_gym_core import Command, Configuration
from fpga_gym_core.registry import registry
from fpga_gym_kit.terminal import print_table


class _Listing(Command):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")

    def show(self, arguments: argparse.Namespace, rows: list[dict[str, Any]]) -> int:
        if arguments.json:
            print(json.dumps(rows, indent=2))
        elif rows:
            headers = [key.replace("_", " ") for key in rows[0]]
            cells = ([_cell(value) for value in row.values()] for row in self.arranged(rows))
            print_table(headers, cells)
        return 0

    def arranged(self, rows: list[dict[str, Any]]) -> Iterable[dict[str, Any]]:
        """The rows as the table has them."""
        return rows


class Envs(_Listing):
    """List the installed envs, by family."""

    name = "envs"

    def run(self, arguments: argparse.Namespace) -> int:
        rows = []
        for env, variant in registry().envs.values():
            core = Configuration(env, variant, {}).core
            rows.append(
                {
                    "family": env.listed_under,
                    "id": variant.id,
                    "observation": _brief(core.observation_space()),
                    "action": _brief(core.action_space()),
                    "max_episode_steps": variant.max_episode_steps,
                }
            )
        return self.show(arguments, rows)

    def arranged(self, rows: list[dict[str, Any]]) -> Iterable[dict[str, Any]]:
        family = itemgetter("family")
        for _, (first, *others) in groupby(sorted(rows, key=family), family):
            yield first
            yield from (row | {"family": ""} for row in others)


class Devices(_Listing):
    """List the devices, and say whether each is ready."""

    name = "devices"

    def run(self, arguments: argparse.Namespace) -> int:
        devices = registry().devices.values()
        return self.show(arguments, [s._asdict() for device in devices for s in device.status()])


def _brief(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Box):
        return f"Box({'x'.join(map(str, space.shape))}, {space.dtype})"
    if isinstance(space, spaces.Dict):
        return ", ".join(f"{name}: {_brief(one)}" for name, one in space.items())
    return str(space)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)
