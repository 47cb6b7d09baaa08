"""`fpga-gym doctor`."""

import argparse
import sys
from pathlib import Path

from fpga_gym_core import Command
from fpga_gym_kit.files import replacing
from fpga_gym_kit.terminal import print_table


class Doctor(Command):
    """Check each card and each GPU, with its driver, and say what to do about any fault.

    The self-test borrows a card's free lanes, so it is safe beside running jobs. The exit status
    is 1 if a check fails.
    """

    name = "doctor"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--card", type=int, metavar="N", help="check only xdma:N or f2:N")
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
        parser.add_argument(
            "--report", type=Path, metavar="FILE", help="also write that JSON, for a bug report"
        )

    def run(self, arguments: argparse.Namespace) -> int:
        from fpga_gym_tools.doctor import cards, gpus
        from fpga_gym_tools.doctor.report import report_text

        has_card = arguments.card is not None or cards.is_present()
        found = [] if arguments.card is not None else [*gpus.findings(are_needed=not has_card)]
        if has_card or not found:
            found[:0] = cards.findings(arguments.card)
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
