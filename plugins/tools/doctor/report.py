"""`fpga-gym doctor`'s findings as JSON, with the facts of the host."""

import json
import os
import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from fpga_gym_fpga import protocol
from fpga_gym_fpga.pcie.findings import Finding
from fpga_gym_fpga.xdma.sysfs import driver_facts
from fpga_gym_tools.doctor.cards import pci_facts

_FORMAT_VERSION = 1


def report_text(found: Iterable[tuple[str, Finding]]) -> str:
    report = {
        "version": _FORMAT_VERSION,
        "versions": {
            **{package: version(package) for package in ("fpga-gym", "numpy", "gymnasium")},
            "protocol": protocol.VERSION,
            "python": platform.python_version(),
            "kernel": platform.release(),
        },
        "cpu": {"machine": platform.machine(), "model": _cpu_model(), "cores": os.cpu_count()},
        "driver": driver_facts(),
        "pci": pci_facts(),
        "checks": [{"of": subject, **finding._asdict()} for subject, finding in found],
    }
    return json.dumps(report, indent=2) + "\n"


def _cpu_model() -> str:
    path = Path("/proc/cpuinfo")
    found = path.exists() and re.search(r"^model name\s*: (.*)", path.read_text(), re.M)
    return found[1] if found else platform.processor()
