"""Turns `runs_on` into lanes on a device."""

import dataclasses
import logging
import os

from fpga_gym_core.device import Lanes, Request
from fpga_gym_core.errors import DeviceUnavailableError, InvalidTypeError, InvalidValueError
from fpga_gym_core.registry import registry

_log = logging.getLogger("fpga_gym")


def open_lanes(runs_on: str | None, request: Request) -> Lanes:
    """A named device never falls back to another."""
    if runs_on is None:
        runs_on = os.environ.get("FPGA_GYM_RUNS_ON") or "auto"
    if not isinstance(runs_on, str):
        raise InvalidTypeError(f'runs_on must be a string such as "cpu", not {runs_on!r}')
    if runs_on == "auto":
        return _open_best(request)
    name, colon, index = runs_on.partition(":")
    device = registry().devices[name]
    if colon and not index.isdecimal():
        raise InvalidValueError(f'runs_on must be "{name}" or "{name}:N", not {runs_on!r}')
    return device.open(dataclasses.replace(request, index=int(index) if colon else None))


def _open_best(request: Request) -> Lanes:
    ranked = [device for device in registry().devices.values() if device.auto_rank is not None]
    refusals = []
    for device in sorted(ranked, key=lambda device: device.auto_rank or 0):
        try:
            lanes = device.open(request)
        except DeviceUnavailableError as error:
            refusals.append(f"{device.name}: {error}")
        else:
            why = "; ".join(refusals) or "it is the first choice among the installed devices"
            _log.info("%s runs on %s (%s)", request.design.name, lanes.runs_on, why)
            return lanes
    raise DeviceUnavailableError(f"no device can run {request.design.name}. {'; '.join(refusals)}")
