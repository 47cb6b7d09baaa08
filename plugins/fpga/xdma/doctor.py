"""`fpga-gym doctor`."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from fpga_gym_core import Command, Design, DeviceError, DeviceUnavailableError
from fpga_gym_fpga.xdma import sysfs
from fpga_gym_fpga.xdma.device import XdmaCard, chosen_cards
from fpga_gym_fpga.xdma.findings import Finding
from fpga_gym_fpga.xdma.link import XdmaLink
from fpga_gym_fpga.xdma.report import report_text
from fpga_gym_kit.files import replacing
from fpga_gym_kit.terminal import print_table

_NO_ROOM = "every lane is leased. Try again when a job has ended."


class Doctor(Command):
    """Check the XDMA driver and each card, and say what to do about any fault.

    The self-test borrows the card's free lanes, so it is safe beside running jobs. The exit status
    is 1 if a check fails.
    """

    name = "doctor"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--card", type=int, metavar="N", help="check only xdma:N")
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
        parser.add_argument(
            "--report", type=Path, metavar="FILE", help="also write that JSON, for a bug report"
        )

    def run(self, arguments: argparse.Namespace) -> int:
        driver = sysfs.driver()
        found = [("host", driver)]
        if driver.verdict != "failed":
            for index in chosen_cards(arguments.card):
                found += [(f"xdma:{index}", finding) for finding in _examine(index)]
        if arguments.json:
            print(report_text(found), end="")
        else:
            rows = [(of, each.check, each.verdict, each.detail) for of, each in found]
            print_table(["of", "check", "verdict", "detail"], rows)
        if arguments.report:
            with replacing(arguments.report) as file:
                file.write(report_text(found).encode())
            print(f"The report is in {arguments.report}", file=sys.stderr)
        return int(any(finding.verdict == "failed" for _, finding in found))


def _examine(index: int) -> Iterator[Finding]:
    """Stops at a failure, since the later checks would only repeat it."""
    from fpga_gym_fpga.xdma.selftest import self_test, transfers

    yield sysfs.pcie_link(index)
    check = "access"
    try:
        XdmaLink(index).close()
        yield Finding(check, "ok", "the nodes can be opened")
        check = "design"
        with contextlib.closing(XdmaCard(index)) as card:
            (env_id, design), room = _env_on(card), max(card.leases.room(), default=0)
            held = card.identity._asdict() | {"fingerprint": card.identity.fingerprint.hex()}
            yield Finding(check, "ok", _describe(card), held | {"counters": card.counters()})
            check = "self-test"
            if not room:
                yield Finding(check, "unknown", _NO_ROOM)
                return
            yield from self_test(env_id, card.runs_on, room)
            check = "transfers"
            yield transfers(card, design, room)
    except DeviceError as error:
        yield Finding(check, "failed", str(error))


def _env_on(card: XdmaCard) -> tuple[str, Design]:
    """An id of the env that the card holds, and its design."""
    if not (installed := card.identity.installed()):
        raise DeviceUnavailableError(
            f"{card.runs_on} holds {card.identity.env}, which is not installed here. "
            f"Install the package that has it, or put another env there with `fpga-gym build`."
        )
    card.require(installed[1])
    return installed


def _describe(card: XdmaCard) -> str:
    held = card.identity
    return (
        f"{held.env} from sources {held.fingerprint.hex()[:8]}: {held.lanes:,} lanes, "
        f"units {held.units}, {held.bus_bits}-bit bus; protocol {held.version}, "
        f"fpga-gym {version('fpga-gym')}"
    )
