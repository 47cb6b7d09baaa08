"""The card's figures. They are counted, so they are the same on every machine."""

import runpy
from pathlib import Path

import pytest

from fpga_gym_fpga.rtl import Build

count = runpy.run_path(Path(__file__).parents[2] / "benchmarks/support/card.py")["count"]


@pytest.mark.parametrize(
    ("build", "most_clocks"), [(Build(), 1.05), (Build(units=4, clock_mhz=250), 0.28)]
)
def test_cartpole_keeps_the_units_and_the_bus_full(build, most_clocks):
    counts = count(build, commands=10, warm_up=20)
    assert 1 / build.units < counts.clocks_per_step <= most_clocks
    assert 0.9 <= counts.bus_fill < 1
    assert 22 < counts.bytes_per_step <= 24
