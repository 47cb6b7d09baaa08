import contextlib
import io

import pytest
from authoring.counter import edited

from fpga_gym.cli import main


class Project:
    """What `fpga-gym new Walk --verilog` wrote."""

    def __init__(self, folder):
        self.folder, self.package = folder, folder / "src" / "walk"

    def edit(self, name, *pairs):
        path = self.package / name
        path.write_text(edited(path.read_text(), *pairs))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["new", "Walk", "--verilog"]) == 0
    return Project(tmp_path / "Walk")
