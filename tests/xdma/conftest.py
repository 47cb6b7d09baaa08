import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fpga_gym_core import Batch
from fpga_gym_fpga.pcie import device
from fpga_gym_kit import cache, rates


class Driver:
    """The test's side of server.py: `driver.reset()` calls `Nodes.reset()`."""

    def __init__(self, folder):
        self.folder = folder

    def __getattr__(self, name):
        def order(**arguments):
            with (self.folder / "orders").open("r+b", buffering=0) as orders:
                orders.write(json.dumps([name, arguments]).encode())

        return order

    def report(self):
        return json.loads((self.folder / "report").read_bytes())


@pytest.fixture(scope="session")
def mounted(tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("nodes"), tmp_path_factory.mktemp("server") / "log"
    command = [sys.executable, Path(__file__).with_name("server.py"), folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with log.open("w") as errors, subprocess.Popen(command, **pipes, stderr=errors) as server:
        if not server.stdout.readline():
            lines = log.read_text().splitlines()
            reason = next((line for line in lines if line.startswith("fuse")), lines[-1])
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(f"cannot mount with FUSE: {reason}")
        yield folder
    assert not os.path.ismount(folder)


@pytest.fixture
def driver(mounted, monkeypatch):
    """The driver's nodes, with CartPole on card 0."""
    monkeypatch.setenv("FPGA_GYM_XDMA_DIR", str(mounted))
    driver = Driver(mounted)
    driver.clear()
    driver.program(env_id="CartPole-v1")
    yield driver
    assert driver.report()["broken_rules"] == []


@pytest.fixture
def batch(driver):
    """Makes started batches of CartPole, and closes them afterwards."""
    made = []

    def make(lanes=70, runs_on="xdma", **keywords):
        made.append(Batch("CartPole-v1", lanes, runs_on=runs_on, **{"seed": 0, **keywords}))
        made[-1].reset()
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture(autouse=True)
def remembered(tmp_path, monkeypatch):
    """A folder for the measured rates alone, so that each test starts with none."""

    def cached_file(name, build):
        with monkeypatch.context() as patch:
            patch.setenv("FPGA_GYM_CACHE_DIR", str(tmp_path / "rates"))
            return cache.cached_file(name, lambda path: (patch.undo(), build(path)))

    monkeypatch.setattr(rates, "cached_file", cached_file)
    return tmp_path / "rates"


@pytest.fixture
def timings(monkeypatch):
    """Rehearsals run as ever. It notes where, and scales a rate by `factor(runs_on, job)`."""

    class Timings(list):
        def factor(self, runs_on, job):
            return 1

    def faster_than_cpu(runs_on, facts, rehearsal):
        def rate(on):
            timings.append(on)
            return rehearsal.rate(on) * timings.factor(on, rehearsal.job)

        return rates.faster_than_cpu(runs_on, facts, dataclasses.replace(rehearsal, rate=rate))

    timings = Timings()
    monkeypatch.setattr(device, "faster_than_cpu", faster_than_cpu)
    return timings


@pytest.fixture
def slow_cpu(timings):
    """Without this, a simulated card loses by far."""
    timings.factor = lambda runs_on, job: 1e-9 if runs_on == "cpu" else 1
