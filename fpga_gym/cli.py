"""The `fpga-gym` command. Plugins supply its subcommands."""

import argparse
import inspect
import sys
from collections.abc import Sequence
from importlib.metadata import version

from fpga_gym_core import Error
from fpga_gym_core.registry import registry


def parser() -> argparse.ArgumentParser:
    """It takes no abbreviated flags, since any new flag could break one."""
    top = argparse.ArgumentParser(
        prog="fpga-gym",
        description="Batched RL environments, written once in Verilog.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=version("fpga-gym"))
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    for command in registry().commands.values():
        description = inspect.getdoc(command) or ""
        summary = description.partition("\n")[0].replace("%", "%%")
        subparser = subparsers.add_parser(
            command.name, help=summary, description=description, allow_abbrev=False
        )
        subparser.set_defaults(_command=command)
        command.add_arguments(subparser)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        return int(arguments._command.run(arguments))
    except (Error, OSError) as error:
        print(f"fpga-gym: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
