"""`fpga-gym doctor`, with a folder that stands in for /sys."""

import errno
import fnmatch
import json
import os
import re
from pathlib import Path

import pytest

from fpga_gym.cli import main
from fpga_gym_fpga.protocol import VERSION, Register
from fpga_gym_fpga.xdma import link, sysfs
from fpga_gym_fpga.xdma.nodes import UDEV_RULE
from fpga_gym_tools.doctor import selftest

CARD = "bus/pci/devices/0000:01:00.0"
LOADED = {"class/xdma/": "", "module/xdma/version": "2025.2.0\n"}


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(sysfs, "ROOT", tmp_path)
    monkeypatch.setattr(selftest, "_SECONDS", 0.02)
    monkeypatch.setattr("fpga_gym_cuda.driver.is_installed", lambda: False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                (tmp_path / name).write_text(text)

    return write


@pytest.fixture
def doctor(kernel, capsys):
    def run():
        status = main(["doctor", "--json"])
        checks = json.loads(capsys.readouterr().out)["checks"]
        assert status == any(check["verdict"] == "failed" for check in checks)
        return {check["check"]: f"{check['verdict']}: {check['detail']}" for check in checks}

    return run


@pytest.fixture
def plugged_in(kernel, tmp_path, batch):
    """Gen2 x4, and all but 128 lanes in use by someone else."""
    facts = {"speed": "5.0 GT/s PCIe\n", "width": "4\n"}
    kernel({f"{CARD}/{w}_link_{k}": v for w in ("current", "max") for k, v in facts.items()})
    kernel(LOADED | {"class/xdma/xdma0_user/": ""})
    (tmp_path / "class/xdma/xdma0_user/device").symlink_to(tmp_path / CARD)
    return batch(4096 - 128)


def test_a_healthy_card_in_use(plugged_in, doctor):
    seen = plugged_in.observe().columns[0]
    report = doctor()
    assert report["driver"] == "ok: AMD's XDMA driver 2025.2.0"
    assert report["link"] == "ok: 5.0 GT/s x4 at 0000:01:00.0"
    assert re.match(
        rf"ok: cartpole from sources \w{{8}}: 4,096 lanes.*protocol {VERSION}", report["design"]
    )
    assert report["self-test"] == "ok: 30 steps of 128 lanes equal cpu's, bit for bit"
    assert re.match(r"ok: [1-9][\d,]* µs", report["latency"])
    assert re.match(r"ok: [1-9][\d,]* steps/s at 128 lanes", report["throughput"])
    assert (plugged_in.observe().columns[0] == seen).all()


def test_the_report_has_what_a_first_user_would_be_asked_for(plugged_in, kernel, tmp_path):
    kernel({f"{CARD}/vendor": "0x10ee\n", "module/xdma/parameters/poll_mode": "0\n"})
    assert main(["doctor", "--report", str(tmp_path / "report.json")]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["version"], report["versions"]["kernel"]) == (1, os.uname().release)
    assert (report["driver"]["version"], report["driver"]["poll_mode"]) == ("2025.2.0", "0")
    assert report["pci"]["0000:01:00.0"]["current_link"] == "5.0 GT/s x4"
    checks = {check["check"]: check for check in report["checks"]}
    assert checks["self-test"]["verdict"] == "ok"
    assert checks["design"]["data"]["counters"]["commands"] > 0
    rates = checks["throughput"]["data"]["steps_per_second"]
    assert [rate["lanes"] for rate in rates] == [64, 128]
    assert all(rate["card"] > 0 < rate["cpu"] for rate in rates)
    assert [block["bytes"] for block in checks["transfers"]["data"]["blocks"]] == [64, 128 * 64]


def test_a_report_is_written_of_a_failure_too(kernel, tmp_path, capsys):
    kernel(LOADED | {f"{CARD}/vendor": "0x10ee\n", f"{CARD}/device": "0x5020\n"})
    assert main(["doctor", "--report", str(tmp_path / "report.json")]) == 1
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["pci"]["0000:01:00.0"]["device"] == "0x5020"
    assert main(["doctor", "--report", str(tmp_path / "no" / "report.json")]) == 1
    assert "no/report.json" in capsys.readouterr().err


def test_the_manual_pins_the_same_driver():
    assert sysfs.DRIVER_COMMIT in (Path(__file__).parents[2] / "docs/card/cards.md").read_text()


def test_a_slow_link_and_a_full_card(plugged_in, kernel, batch, doctor):
    kernel({f"{CARD}/current_link_width": "1\n"})
    batch(128)
    report = doctor()
    assert re.match("warning: 5.0 GT/s x1 .* can do 5.0 GT/s x4. Try", report["link"])
    assert report["self-test"].startswith("unknown: every lane is leased")


def test_one_wrong_bit_fails_the_self_test(plugged_in, doctor, monkeypatch):
    def flip(self, address, out, read=link.XdmaLink.read_block):
        read(self, address, out)
        out[5] ^= 1

    monkeypatch.setattr(link.XdmaLink, "read_block", flip)
    assert doctor()["self-test"].startswith("failed: xdma:0 and cpu differ in step 1.")


@pytest.mark.parametrize(
    ("fault", "check", "advice"),
    [
        ({"open_error": errno.EACCES}, "access", "/etc/udev/rules.d"),
        ({"every_register": 0xFFFFFFFF}, "design", "program.sh"),
        ({"registers": {Register.ENV: 0x41414141}}, "design", "AAAApole, which is not installed"),
        ({"transfer_error": errno.ETIMEDOUT}, "self-test", "timed out .*dmesg"),
    ],
)
def test_a_faulty_card(driver, doctor, fault, check, advice):
    driver.spoil(**fault)
    report = doctor()
    assert report["driver"].startswith("unknown")
    assert list(report)[-1] == check
    assert re.match(f"failed: .*{advice}", report[check])


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({}, "is not loaded.*insmod"),
        ({"module/xdma/": ""}, "the kernel's own.*rmmod"),
        (LOADED | {f"{CARD}/vendor": "0x8086\n"}, "no Xilinx card is on the PCIe bus"),
        (LOADED | {f"{CARD}/vendor": "0x10ee\n"}, "has not taken the card at 0000:01:00.0"),
        (LOADED | {"class/xdma/xdma0_user/": ""}, "FPGA_GYM_XDMA_DIR"),
    ],
)
def test_no_nodes(kernel, doctor, files, advice):
    kernel(files)
    assert re.match(f"failed: .*{advice}", doctor()["driver"])


def test_the_table(kernel, capsys):
    assert main(["doctor"]) == 1
    assert re.search("host +driver +failed +AMD's XDMA driver is not", capsys.readouterr().out)


def test_the_udev_rule_opens_the_nodes_that_the_link_uses_and_no_other(driver):
    patterns = re.search(r'SUBSYSTEM=="xdma", KERNEL=="(.*?)"', UDEV_RULE.read_text())[1]
    nodes = [path.name for path in driver.folder.iterdir()]
    matched = [name for pattern in patterns.split("|") for name in fnmatch.filter(nodes, pattern)]
    card = link.XdmaLink(0)
    assert matched == [node.path.name for node in (card.user, card._to_card, card._from_card)]
