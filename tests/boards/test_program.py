"""program.sh, with stand-ins for Vivado, sudo and /sys."""

import subprocess
from pathlib import Path

import pytest

from fpga_gym.cli import main

CARD = "0000:01:00.0"
TRIGGERS = [
    *(f"bus/pci/devices/{device}/remove" for device in (CARD, "0000:01:00.1", "0000:02:00.0")),
    "bus/pci/rescan",
]


class Host:
    def __init__(self, root):
        self.root = root
        for name in TRIGGERS:
            self.write(name, "")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def triggered(self):
        return [name for name in TRIGGERS if (self.root / name).read_text()]

    def program(self, *arguments):
        command = ["project/program.sh", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def host(vivado, counts, tmp_path, monkeypatch):
    monkeypatch.setenv("FPGA_GYM_SYSFS", str(tmp_path / "sys"))
    vivado.install("sudo", "exit 99")
    vivado.install("sleep", "")
    assert main(["build", "CliffWalking-v1", "--board", "acorn", "--output", "project"]) == 0
    return Host(tmp_path / "sys")


def test_the_card_is_removed_then_programmed_then_found_again(host, vivado):
    assert host.program(CARD).returncode == 0
    assert vivado.properties("xc7a200t_0") == {"PROGRAM.FILE": "fpga_top.bit"}
    assert vivado.calls("program_hw_devices") == [["xc7a200t_0"]]

    host = Host(host.root)
    vivado.install("vivado", 'cd "$FPGA_GYM_SYSFS" && grep -rl 1 bus | sort')
    assert host.program(CARD).stdout.splitlines()[:-2] == TRIGGERS[:2]
    assert host.triggered() == [*TRIGGERS[:2], TRIGGERS[3]]


def test_a_card_that_is_not_on_the_bus(host):
    assert host.program("absent").returncode == 0
    assert host.triggered() == TRIGGERS[3:]


@pytest.mark.parametrize(
    ("answers", "message"),
    [("cables {a b}", "one JTAG cable"), ("devices xc7a100t_0", "one xc7a200t on the cable")],
)
def test_the_bus_is_rescanned_even_if_programming_fails(host, vivado, answers, message):
    vivado.answer(answers)
    result = host.program(CARD)
    assert result.returncode
    assert message in result.stderr
    assert not vivado.calls("program_hw_devices")
    assert TRIGGERS[3] in host.triggered()


def test_a_cable_can_be_chosen(host, vivado, monkeypatch):
    vivado.answer("cables {hub/123 hub/456}")
    monkeypatch.setenv("FPGA_GYM_CABLE", "45")
    assert host.program(CARD).returncode == 0
    assert vivado.calls("open_hw_target") == [["hub/456"]]


def test_nothing_is_touched_unless_all_is_ready(host):
    assert "give the card's address" in host.program().stderr
    assert "no PCI device 0000:09:00.0" in host.program("0000:09:00.0").stderr
    host.write("module/xdma/refcnt", "3\n")
    assert "is in use" in host.program(CARD).stderr
    Path("project/fpga_top.bit").unlink()
    assert "no fpga_top.bit" in host.program(CARD).stderr
    assert host.triggered() == []
