"""Each way in which a card can be wrong has an error of its own, and `auto` knows what to do."""

import errno
import logging
import os
import warnings

import numpy as np
import pytest

import fpga_gym
from fpga_gym_core import DeviceError, DeviceUnavailableError, OutdatedBuildError
from fpga_gym_fpga.link import NO_ANSWER
from fpga_gym_fpga.protocol import VERSION, Register
from fpga_gym_fpga.xdma.device import XdmaDevice

ONES = np.ones(70, np.int64)
VANISHED = {"every_register": NO_ANSWER, "transfer_error": errno.ETIMEDOUT}
OUTDATED = [
    ({"registers": {Register.FINGERPRINT: 1}}, r"cartpole built from other sources \(01000000,"),
    ({"registers": {Register.VERSION: 7}}, f"speaks protocol 7 and this driver speaks {VERSION}"),
]
UNUSABLE = [
    (VANISHED, "xdma:0 does not answer.*program.sh"),
    ({"every_register": 0x1234}, "holds no fpga-gym design"),
    ({"open_error": errno.EACCES}, r"no permission to open .*xdma0_user. Copy .*fpga-gym\.rules"),
    ({"missing": ["c2h_0"]}, "there is no .*xdma0_c2h_0"),
]


def open_files(folder):
    links = (os.path.realpath(f"/proc/self/fd/{number}") for number in range(1024))
    return [link for link in links if link.startswith(str(folder))]


@pytest.mark.parametrize(("fault", "message"), [*OUTDATED, *UNUSABLE])
def test_a_named_card_is_refused_with_the_reason(driver, batch, fault, message):
    driver.spoil(**fault)
    with pytest.raises(DeviceUnavailableError, match=message) as caught:
        batch()
    assert isinstance(caught.value, OutdatedBuildError) == ((fault, message) in OUTDATED)
    assert driver.report()["transfers"] == 0
    assert open_files(driver.folder) == []


def test_auto_finds_the_card_that_holds_the_env_and_has_room(driver, batch, caplog, slow_cpu):
    driver.program(env_id="Taxi-v3")
    driver.program(env_id="CartPole-v1", index=2)
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.INFO, "fpga_gym"):
        assert [batch(3000, "auto").runs_on for _ in range(2)] == ["xdma:2", "cpu"]
    assert "xdma:0 holds taxi, not cartpole; xdma:2: no room for 3000 lanes" in caplog.text


def test_a_card_by_number(driver, batch):
    driver.program(env_id="CartPole-v1", index=2)
    assert batch(runs_on="xdma:2").runs_on == "xdma:2"
    with pytest.raises(DeviceUnavailableError, match=r"no xdma:1. The cards are: xdma:0, xdma:2"):
        batch(runs_on="xdma:1")


@pytest.mark.parametrize("folder", [".", "missing"])
def test_no_driver(tmp_path, monkeypatch, folder):
    monkeypatch.setenv("FPGA_GYM_XDMA_DIR", str(tmp_path / folder))
    with pytest.raises(DeviceUnavailableError, match=r"no XDMA driver .*fpga-gym doctor"):
        fpga_gym.make("CartPole-v1", runs_on="xdma")
    assert fpga_gym.make("CartPole-v1").runs_on == "cpu"
    assert [status.ready for status in XdmaDevice().status()] == [False]


@pytest.mark.parametrize(
    ("order", "arguments", "message"),
    [
        ("spoil", VANISHED, "xdma:0 has stopped answering"),
        ("reset", {}, "xdma:0 was reset or reprogrammed"),
        ("program", {"env_id": "CartPole-v1"}, "was reset or reprogrammed"),
        ("program", {"env_id": "Taxi-v3"}, "was reset or reprogrammed"),
        ("spoil", {"every_register": 0xDEADBEEF}, "was reset or reprogrammed"),
    ],
)
def test_a_card_lost_in_mid_run(driver, batch, order, arguments, message):
    card, before = batch(), driver.report()["transfers"]
    getattr(driver, order)(**arguments)
    for call in (lambda: card.step_or_reset(ONES), card.reset, card.snapshot):
        with pytest.raises(DeviceError, match=message):
            call()
    assert driver.report()["transfers"] == before  # each could take the driver's 10 s


@pytest.mark.parametrize(
    ("order", "arguments", "message"),
    [("spoil", VANISHED, "has stopped answering"), ("reset", {}, "was reset")],
)
def test_a_card_lost_during_a_read(driver, batch, monkeypatch, order, arguments, message):
    card = batch()
    link = card._lanes.card.link

    def lose_and_read(address, out, read=link.read_block):
        getattr(driver, order)(**arguments)
        read(address, out)

    monkeypatch.setattr(link, "read_block", lose_and_read)
    with pytest.raises(DeviceError, match=message):
        card.step(ONES)


def test_closing_lets_go_of_the_nodes(driver, batch):
    card = batch()
    assert len(open_files(driver.folder)) == 3
    card.close()
    assert open_files(driver.folder) == []
