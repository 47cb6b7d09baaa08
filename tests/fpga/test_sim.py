"""The `sim` device as users meet it: its options, its cache and its errors."""

import subprocess
import sys

import numpy as np
import pytest
from fpga.cards import new_card
from fpga.odd import TINY

import fpga_gym
from fpga_gym_core import (
    DeviceError,
    DeviceUnavailableError,
    InvalidValueError,
    MissingDependencyError,
    Request,
)
from fpga_gym_fpga.protocol import MAX_LANES, Region
from fpga_gym_fpga.sim import SimDevice
from fpga_gym_hardware.envs.cartpole import CartPole


def open_cartpole(device, count, index=None):
    return device.open(Request(CartPole.design, count, index))


def test_batches_share_a_numbered_card_and_no_other():
    device = SimDevice()
    first, second, third = (open_cartpole(device, 3, index) for index in (0, 0, 1))
    assert first.card is second.card is not third.card
    assert open_cartpole(device, 3).card is not open_cartpole(device, 3).card
    assert (first.runs_on, open_cartpole(device, 3).runs_on) == ("sim:0", "sim")


def test_a_cached_simulator_serves_any_count_with_no_new_build():
    fpga_gym.make_vec("CartPole-v1", 1, runs_on="sim").close()
    script = (
        "import sys, fpga_gym; fpga_gym.make_vec('CartPole-v1', 4000, runs_on='sim').reset();"
        "assert 'fpga_gym_compiler.verilog' not in sys.modules"
    )
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert not child.stderr


def test_a_large_batch_gets_a_larger_card():
    lanes = SimDevice().open(Request(TINY, 4097))
    assert lanes.card.identity.lanes == 65536
    with pytest.raises(DeviceUnavailableError, match=f"at most {MAX_LANES}"):
        SimDevice().open(Request(TINY, MAX_LANES + 1))


def test_variables_choose_the_build_and_a_waveform(monkeypatch, tmp_path):
    monkeypatch.setenv("FPGA_GYM_SIM_UNITS", "2")
    monkeypatch.setenv("FPGA_GYM_SIM_LANES", "64")
    monkeypatch.setenv("FPGA_GYM_SIM_WAVEFORM", str(tmp_path / "a wave.vcd"))
    lanes = SimDevice().open(Request(TINY, 1))
    identity = lanes.card.identity
    assert (identity.env, identity.units, identity.lanes) == ("tiny", 2, 64)
    lanes.seed(np.array([0xC0FFEE], np.uint64), None)
    waveform = (tmp_path / "a wave.vcd").read_text()
    assert "s_axi_wdata" in waveform
    assert f"{0xC0FFEE:b}" in waveform

    monkeypatch.setenv("FPGA_GYM_SIM_WAVEFORM", str(tmp_path / "missing" / "wave.vcd"))
    with pytest.raises(InvalidValueError, match="cannot write the waveform"):
        SimDevice().open(Request(TINY, 1))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("UNITS", "three", "FPGA_GYM_SIM_UNITS must be"),
        ("UNITS", "3", "units must be 1, 2, 4, 8 or 16, not 3"),
        ("LANES", "100", "lanes must be a multiple of 64"),
        ("BUS_BITS", "64", "bus_bits must be"),
        ("CLOCK_MHZ", "nan", "clock_mhz must be"),
    ],
)
def test_a_bad_variable_is_refused(monkeypatch, name, value, message):
    monkeypatch.setenv(f"FPGA_GYM_SIM_{name}", value)
    with pytest.raises(InvalidValueError, match=message):
        SimDevice().open(Request(TINY, 1))


def test_missing_tools_are_named_with_a_remedy(monkeypatch, tmp_path):
    assert SimDevice().status()[0].ready
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(MissingDependencyError, match=r"no-such-compiler.*Install gcc"):
        SimDevice().open(Request(TINY, 1))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingDependencyError, match="conda-forge verilator"):
        SimDevice().open(Request(TINY, 1))
    assert not SimDevice().status()[0].ready


def test_the_link_moves_any_bytes_and_reports_refusals():
    link, data = new_card().link, np.arange(1, 12, dtype=np.uint8)
    link.write_block(Region.LANES.address + 7, data)
    out = np.empty(13, np.uint8)
    link.read_block(Region.LANES.address + 6, out)
    assert out.tolist() == [0, *data, 0]
    assert link.read_register(0x100) == 0
    with pytest.raises(DeviceError, match="refused 13 bytes"):
        link.read_block(Region.SEEDS.address, out)
