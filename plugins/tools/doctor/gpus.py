"""What `doctor` finds of NVIDIA's driver and GPUs."""

from collections.abc import Iterator

from fpga_gym_core import Error
from fpga_gym_core.registry import registry
from fpga_gym_cuda import driver, nvrtc
from fpga_gym_fpga.pcie.findings import Finding
from fpga_gym_tools.doctor.selftest import self_test

_ENV = "ConnectFour-v0"  # it has flags, infos and a view
_LANES = 16_384
_ADVICE = "Please report it, with the file from `fpga-gym doctor --report report.json`."


def findings(*, are_needed: bool) -> Iterator[tuple[str, Finding]]:
    """None without a driver. Beside a card, a GPU that is not ready is only a warning."""
    if not driver.is_installed():
        return
    for runs_on, is_ready, detail in registry().devices["cuda"].status():
        if not is_ready:
            yield runs_on, Finding("gpu", "failed" if are_needed else "warning", detail)
            continue
        versions = {"driver": driver.version(), "nvrtc": nvrtc.version()}
        yield runs_on, Finding("gpu", "ok", detail, versions)
        try:
            for finding in self_test(_ENV, runs_on, _LANES, _ADVICE):
                yield runs_on, finding
        except Error as error:
            yield runs_on, Finding("self-test", "failed", str(error))
