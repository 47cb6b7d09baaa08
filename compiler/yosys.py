"""Runs Yosys in a child process: it ends the process on an error, and is never unloaded."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from fpga_gym_core import DesignError, MissingDependencyError

_DRIVER = """
import sys
from pyosys import libyosys
libyosys.run_pass("script " + sys.argv[1], libyosys.Design())
"""
_MAX_LOOP_ITERATIONS = 200_000


def run_yosys(commands: Sequence[str], folder: Path) -> str:
    """Runs commands with `folder` as the working directory, and returns the log."""
    if importlib.util.find_spec("pyosys") is None:
        raise MissingDependencyError(
            'compiling Verilog needs Yosys. In a clone of fpga-gym: pip install ".[hdl]"'
        )
    (folder / "script.ys").write_text("\n".join(commands) + "\n")
    child = subprocess.run(
        [sys.executable, "-P", "-c", _DRIVER, "script.ys"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if child.returncode:
        raise DesignError(_first_error(child.stdout) or f"Yosys stopped ({child.returncode})")
    return child.stdout


def read_command(
    folder: Path,
    files: Sequence[Path],
    tops: Sequence[str],
    defines: Mapping[str, str | int],
    flags: Sequence[str] = (),
) -> str:
    """The command that reads Verilog. Paths and macros go in a file, where they stay text."""
    arguments = [
        *(f"--top={top}" for top in tops),
        *(f"-D{name}={value}" for name, value in defines.items()),
        *(str(path.resolve()) for path in files),
    ]
    (folder / "sources.f").write_text("\n".join(map(_escaped, arguments)), encoding="utf-8")
    return " ".join(
        [
            "read_slang -f sources.f --single-unit --diag-abs-paths --ignore-assertions",
            f"--unroll-limit {_MAX_LOOP_ITERATIONS} -Wno-implicit-port-type-mismatch",
            *flags,
        ]
    )


def _escaped(argument: str) -> str:
    return re.sub(r"([^\w./=-])", r"\\\1", argument)


def _first_error(log: str) -> str | None:
    found = re.search(r"^(?:(.+?:\d+)(?::\d+)?: )?(?:ERROR|error): (.*)$", log, re.MULTILINE)
    if found is None:
        return None
    message = re.sub(r" \[-W[\w-]+\]$", "", found[2])
    return f"{found[1]}: {message}" if found[1] else message
