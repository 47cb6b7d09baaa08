"""A card of another protocol or other sources is refused with the command that rebuilds it."""

import dataclasses
import re
import shlex

import pytest
from support.catalogue import design_of

import fpga_gym
from fpga_gym.cli import main, parser
from fpga_gym_core import Int, OutdatedBuildError, Request
from fpga_gym_fpga.protocol import Register
from fpga_gym_fpga.xdma import sysfs
from fpga_gym_fpga.xdma.device import XdmaDevice

POLE = "CartPole-v1"
SIZE = "--units 1 --lanes 4096"
WITH_POLICY = {Register.CLOCK_KHZ: 250_000, Register.NETWORK: 2 << 16 | 16, Register.OWN_WORDS: 9}


@pytest.fixture
def on_the_bus(tmp_path, monkeypatch):
    """Gives card 0 that PCI device id."""
    folder = tmp_path / "class/xdma/xdma0_user/device"
    folder.mkdir(parents=True)
    (folder / "vendor").write_text("0x10ee\n")
    monkeypatch.setattr(sysfs, "ROOT", tmp_path)
    return lambda device: (folder / "device").write_text(f"{device:#x}\n")


@pytest.mark.parametrize(
    "registers",
    [
        {Register.VERSION: 1, Register.NETWORK: 0xFFFFFFFF, Register.OWN_WORDS: 0xFFFFFFFF},
        {Register.VERSION: 2},
        {Register.FINGERPRINT: 1},
    ],
)
def test_every_way_in_gives_the_command(driver, on_the_bus, capsys, registers):
    on_the_bus(0x7024)
    driver.spoil(registers=registers)
    command = f"`fpga-gym build {POLE} --board acorn {SIZE}`"
    for call in (
        lambda runs_on: fpga_gym.make_vec(POLE, 2, runs_on=runs_on),
        lambda runs_on: fpga_gym.evaluate(POLE, "random", 2, runs_on=runs_on),
    ):
        with pytest.raises(OutdatedBuildError, match=command):
            call("xdma")
        with pytest.warns(RuntimeWarning, match=command):
            assert call("auto").runs_on == "cpu"
    assert main(["doctor"]) == 1
    assert re.search(f"design +failed .*{command}", capsys.readouterr().out)
    assert main(["devices"]) == 0
    assert re.search(f"xdma:0 +no .*{command}", capsys.readouterr().out)
    assert driver.report()["transfers"] == 0


@pytest.mark.parametrize(
    ("device", "registers", "arguments"),
    [
        (0x7028, {Register.CLOCK_KHZ: 200_000}, f"{POLE} --board vc707 {SIZE}"),
        (0x7024, {Register.CLOCK_KHZ: 156_250}, f"{POLE} --board acorn --clock-mhz 156.25 {SIZE}"),
        (
            0x903F,
            {**WITH_POLICY, Register.VERSION: 3, Register.FOLD: 0xFFFFFFFF},
            f"{POLE} --board u50 {SIZE} --policy 16 --per-lane",
        ),
        (
            0x903F,
            {**WITH_POLICY, Register.FOLD: 5, Register.MEMBERS: 8},
            f"{POLE} --board u50 {SIZE} --policy 16 --fold 5 --members 8 --per-lane",
        ),
        (0x8038, {Register.VERSION: 1, Register.ENV: 0x41414141}, f"ENV --board BOARD {SIZE}"),
    ],
)
def test_the_command_builds_what_the_card_holds(driver, on_the_bus, device, registers, arguments):
    on_the_bus(device)
    driver.spoil(registers={Register.FINGERPRINT: 1, **registers})
    with pytest.raises(OutdatedBuildError, match=f"`fpga-gym build {arguments}`"):
        fpga_gym.make_vec(POLE, 2, runs_on="xdma")
    parser().parse_args(["build", *shlex.split(arguments)])


def test_an_edited_copy_of_an_env_is_not_taken_for_the_installed_one(driver):
    copy = dataclasses.replace(design_of(POLE), reward=Int(10))
    with pytest.raises(OutdatedBuildError, match="`fpga-gym build ENV --board"):
        XdmaDevice().open(Request(copy, 1))
