"""Follows the authors' pages as a reader would.

A block whose first line is a comment with a path is saved there. Other Python is run, and so is
each command of a console block, which must print the lines below it; `...` stands for anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.manual import WALKTHROUGHS

DOCS = Path(__file__).parents[2] / "docs/write"


@pytest.fixture
def run(tmp_path):
    """Runs a command in an empty folder, where pip installs offline and for this test alone."""
    site = tmp_path / "site"
    pip = {"TARGET": str(site), "NO_DEPS": "1", "NO_INDEX": "1", "NO_BUILD_ISOLATION": "0"}
    env = os.environ | {f"PIP_{name}": value for name, value in pip.items()}
    env["PYTHONPATH"] = os.pathsep.join([str(site), *filter(None, [env.get("PYTHONPATH")])])
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def run_console(block, run):
    for command, expected in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", block):
        program, *arguments = command.split()
        done = run("-m", program.replace("-", "_"), *arguments)
        assert done.returncode == (" fails\n" in expected), done.stdout + done.stderr
        for line in expected.splitlines():
            assert re.search(".*".join(map(re.escape, line.split("..."))), done.stdout), done.stdout


@pytest.mark.parametrize("page", WALKTHROUGHS)
def test_page(page, run, tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(), flags=re.DOTALL)
    assert {"console", "python"} <= {kind for kind, _ in blocks}
    for kind, block in blocks:
        if named := re.match(r"(?:#|//) (\S+/\S+)\n", block):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(block)
        elif kind == "console":
            run_console(block, run)
        elif kind == "python":
            done = run("-c", block)
            assert done.returncode == 0, done.stderr
