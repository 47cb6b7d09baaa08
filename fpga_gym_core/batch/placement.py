"""Turns `runs_on` into lanes on a device."""

import dataclasses
import logging
import os
import warnings
from collections.abc import Callable
from typing import Protocol, TypeVar

from fpga_gym_core.batch.wrapped import WatchedLanes
from fpga_gym_core.device import Bid, Device, Lanes, Rehearsal, Request
from fpga_gym_core.env.design import Design
from fpga_gym_core.errors import (
    DeviceUnavailableError,
    InvalidTypeError,
    InvalidValueError,
    OutdatedBuildError,
)
from fpga_gym_core.registry import registry

_log = logging.getLogger("fpga_gym")


class _Placed(Protocol):
    @property
    def runs_on(self) -> str: ...


Placed = TypeVar("Placed", bound=_Placed)


def open_lanes(runs_on: str | None, request: Request, rehearsal: Rehearsal | None = None) -> Lanes:
    """Lanes on the device that `runs_on` names, with none of `Batch`'s checks."""

    def open_on(runs_on: str) -> Lanes:
        device, index = named_device(runs_on, request.design)
        lanes = device.open(dataclasses.replace(request, index=index))
        return WatchedLanes(lanes) if lanes.faults else lanes

    return place(runs_on, request.design.name, open_on, rehearsal)


def place(
    runs_on: str | None,
    what: str,
    open_on: Callable[[str], Placed],
    rehearsal: Rehearsal | None = None,
) -> Placed:
    """Calls `open_on` with a device's name. A named device never falls back to another.

    Without a rehearsal, "auto" goes by rank alone.
    """
    runs_on = asked_for(runs_on)
    return _open_best(what, open_on, rehearsal) if runs_on == "auto" else open_on(runs_on)


def asked_for(runs_on: str | None) -> str:
    if runs_on is None:
        return os.environ.get("FPGA_GYM_RUNS_ON") or "auto"
    if not isinstance(runs_on, str):
        raise InvalidTypeError(f'runs_on must be a string such as "cpu", not {runs_on!r}')
    return runs_on


def named_device(runs_on: str, design: Design) -> tuple[Device, int | None]:
    """The device that `runs_on` names, if it takes that design, and the N of "name:N"."""
    name, colon, index = runs_on.partition(":")
    device = registry().devices[name]
    if colon and not index.isdecimal():
        raise InvalidValueError(f'runs_on must be "{name}" or "{name}:N", not {runs_on!r}')
    design.require_language(device.languages, name)
    return device, int(index) if colon else None


def _open_best(what: str, open_on: Callable[[str], Placed], rehearsal: Rehearsal | None) -> Placed:
    ranked = [device for device in registry().devices.values() if device.auto_rank is not None]
    refusals = []
    for device in sorted(ranked, key=lambda device: device.auto_rank or 0):
        try:
            bid = device.bid(rehearsal) if rehearsal else Bid(device.name)
            placed = open_on(bid.runs_on)
        except DeviceUnavailableError as error:
            refusals.append(f"{device.name}: {error}")
            if isinstance(error, OutdatedBuildError):
                warnings.warn(f"not using {device.name}: {error}", RuntimeWarning, stacklevel=2)
        else:
            reasons = filter(None, [*refusals, bid.why])
            why = "; ".join(reasons) or "it is the first choice among the installed devices"
            _log.info("%s runs on %s (%s)", what, placed.runs_on, why)
            return placed
    raise DeviceUnavailableError(f"no device can run {what}. {'; '.join(refusals)}")
