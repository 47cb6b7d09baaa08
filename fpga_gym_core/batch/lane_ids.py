"""Checks the numbers and masks by which a caller names lanes."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.device import Mask
from fpga_gym_core.errors import InvalidTypeError, InvalidValueError

Ids = NDArray[np.int64]


def pairs(source_ids: Any, target_ids: Any, num_lanes: int) -> tuple[Ids, Ids]:
    """A source for each target, of which none comes twice. One source may serve them all."""
    sources = _checked("source_ids", source_ids, num_lanes)
    targets = _checked("target_ids", target_ids, num_lanes)
    if len(sources) == 1:
        sources = sources.repeat(len(targets))
    if len(sources) != len(targets):
        raise InvalidValueError(
            f"source_ids must name one lane, or one for each of the {len(targets)} target_ids, "
            f"not {len(sources)}"
        )
    named = np.zeros(num_lanes, bool)
    named[targets] = True
    if np.count_nonzero(named) < len(targets):
        twice = np.bincount(targets).argmax()
        raise InvalidValueError(f"target_ids names lane {twice} more than once")
    return sources, targets


def chosen(lanes: NDArray[Any], num_lanes: int) -> Ids:
    """From numbers of lanes, or from a mask."""
    if lanes.dtype == np.bool_:
        return checks.array("a mask of lanes", lanes, (num_lanes,)).nonzero()[0]
    return _checked("lanes", lanes, num_lanes)


def mask_of(given: Any, num_lanes: int) -> Mask:
    flags = checks.array("mask", given, (num_lanes,))
    if flags.dtype != np.bool_:
        raise InvalidTypeError(f"mask must hold booleans, not {flags.dtype}")
    return np.ascontiguousarray(flags)


def alike(rows: NDArray[Any]) -> list[Ids]:
    """The numbers of the rows that are equal, for each distinct one, in order of first sight."""
    kinds = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    groups = np.split(kinds.argsort(kind="stable"), np.bincount(kinds).cumsum()[:-1])
    return sorted(groups, key=lambda group: group[0])


def _checked(name: str, given: Any, num_lanes: int) -> Ids:
    values = checks.array(name, given)
    if values.ndim > 1 or (values.size and values.dtype.kind not in "iu"):
        raise InvalidTypeError(
            f"{name} must be a lane's number or a list of them, not {reprlib.repr(given)}"
        )
    ids = values.reshape(-1).astype(np.int64, order="C")
    if ids.view(np.uint64).max(initial=0) >= num_lanes:  # which a negative one is too
        good = (values >= 0) & (values < num_lanes)
        checks.elements(name, values, good, f"from 0 to {num_lanes - 1}", lanes=False)
    return ids
