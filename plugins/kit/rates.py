"""How fast a device does a job beside `cpu`: measured once, and remembered in the cache."""

import functools
import json
import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from fpga_gym_core import Bid, DeviceError, DeviceUnavailableError, Rehearsal
from fpga_gym_kit.cache import cached_file, digest

__all__ = ["faster_than_cpu"]

_FORMAT_VERSION = 1


class _Rates(NamedTuple):
    """In steps a second."""

    card: float
    cpu: float


def faster_than_cpu(runs_on: str, facts: Sequence[str], rehearsal: Rehearsal) -> Bid:
    """For `Device.bid`. It refuses unless the device is. `facts` tell this one from any other."""
    rates = _rates(runs_on, facts, rehearsal)
    measured = f"{rates.card:,.0f} steps/s against {rates.cpu:,.0f}, measured on {rehearsal.job}"
    if rates.card <= rates.cpu:
        raise DeviceUnavailableError(f"{runs_on} is slower than cpu: {measured}")
    return Bid(runs_on, f"{runs_on} is faster than cpu: {measured}")


def _rates(runs_on: str, card_facts: Sequence[str], rehearsal: Rehearsal) -> _Rates:
    request = rehearsal.request
    host = [platform.node(), str(len(os.sched_getaffinity(0))), str(request.threads)]
    key = digest([str(_FORMAT_VERSION), *card_facts, *host, version("fpga-gym"), rehearsal.job])

    @functools.cache
    def measure() -> _Rates:
        return _Rates(rehearsal.rate(runs_on), rehearsal.rate("cpu"))

    def write(path: Path) -> None:
        facts = {"version": _FORMAT_VERSION, "runs_on": runs_on, "job": rehearsal.job}
        path.write_text(json.dumps(facts | measure()._asdict()))

    try:
        # Workers that start together take turns here, so only one measures.
        path = cached_file(f"rates-{request.design.name}-{key}.json", write)
    except DeviceUnavailableError:
        raise
    except DeviceError:  # a cache that cannot be written must not stop an env that needs none
        return measure()
    stored = json.loads(path.read_text())
    return _Rates(stored["card"], stored["cpu"])
