"""Argument checks whose messages name the argument and what is allowed."""

import contextlib
import difflib
import numbers
import operator
import os
import reprlib
import resource
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.errors import InvalidTypeError, InvalidValueError

MAX_THREADS = 1024

_LONGEST = 2**24  # the most lanes that a batch can have
_SEQUENCES = (list, tuple, range)
_MOST_AXES = 64


def integer(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int from `low` to `high`."""
    allowed = f"{name} must be an integer from {low:,} to {high:,}, not {reprlib.repr(value)}"
    if isinstance(value, bool | np.bool_):
        raise InvalidTypeError(allowed)
    try:
        whole = operator.index(value)
    except TypeError:
        raise InvalidTypeError(allowed) from None
    if not low <= whole <= high:
        raise InvalidValueError(allowed)
    return whole


def threads(value: Any) -> int | None:
    return None if value is None else integer("threads", value, 1, MAX_THREADS)


def number(name: str, value: Any, low: float, high: float) -> float:
    """`value` as a float from `low` to `high`."""
    real: Any = value.item() if getattr(value, "shape", None) == () else value
    is_real = isinstance(real, float | numbers.Real)  # asking the abstract class is slow
    if is_real and low <= real <= high:
        return float(real)
    error = InvalidValueError if is_real else InvalidTypeError
    raise error(f"{name} must be a number from {low:g} to {high:g}, not {reprlib.repr(real)}")


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidTypeError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def memory(what: str, size: int) -> None:
    """Refuses that many bytes if this process can have fewer, since the system would grant them."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    with contextlib.suppress(OSError, ValueError):  # a container's limit, if it has one
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if size > min(limits):
        raise InvalidValueError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, "
            f"and this process can have {min(limits) / 1e9:,.1f} GB"
        )


def choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InvalidValueError(f"{name} must be one of {[*choices]}, not {reprlib.repr(value)}")


def bounds(low: Any, high: Any, least: float, most: float) -> tuple[float, float]:
    """The reset options `low` and `high`: in order, and both from `least` to `most`."""
    low, high = number("low", low, least, most), number("high", high, least, most)
    if low > high:
        raise InvalidValueError(f"low ({low:g}) must not be above high ({high:g})")
    return low, high


def length(name: str, value: Any) -> None:
    """Refuses a sequence, or its first row, if longer than any batch, before anyone copies it."""
    for _ in range(_MOST_AXES):
        has_rows = isinstance(value, _SEQUENCES) or (type(value) is np.ndarray and value.ndim)
        if not has_rows or not len(value[:1]):
            return
        if len(value[_LONGEST : _LONGEST + 1]):  # that of a whole range may overflow
            raise InvalidValueError(
                f"{name} must have at most {_LONGEST:,} entries, not {reprlib.repr(value)}"
            )
        value = value[0]


def array(name: str, value: Any, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """`value` as an array of real numbers or booleans, with that shape if one is given."""
    if type(value[0] if type(value) is list and value else value) is range:
        length(name, value)  # anything else is already in memory, and a step would feel this
    elif hasattr(value, "detach"):  # a tensor, perhaps still attached to its graph
        value = value.detach()
    try:
        result = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidTypeError(f"{name} cannot be read as an array of numbers: {error}") from error
    if result.dtype.kind not in "biuf":
        raise InvalidTypeError(
            f"{name} must hold real numbers of at most 64 bits, not {reprlib.repr(value)}"
        )
    if shape not in (None, result.shape):
        raise InvalidValueError(f"{name} must have shape {shape}, not {result.shape}")
    return result


def elements(
    name: str,
    values: NDArray[Any],
    good: NDArray[np.bool_],
    allowed: str,
    *,
    lanes: bool,
    ids: NDArray[np.int64] | None = None,
) -> None:
    """Refuses the first of `values` that is not `good`.

    With `lanes`, axis 0 has a row for each lane, or for each of the lanes in `ids`.
    """
    if good.all():
        return
    index = tuple(int(i) for i in np.unravel_index(np.argmin(good), good.shape))
    where = f"{name}[{', '.join(map(str, index))}]" if index else name
    lane = f" (lane {index[0] if ids is None else ids[index[0]]})" if lanes else ""
    raise InvalidValueError(f"{where}{lane} must be {allowed}, not {values[index]}")


def keywords(owner: str, kind: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuses the first of `given` that is not `known`."""
    for name in given:
        if name not in known:
            takes = f"It takes: {', '.join(known)}." if known else "It takes none."
            raise InvalidTypeError(f"{owner} has no {kind} {name!r}.{hint(name, known)} {takes}")


def hint(name: object, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or nothing if none is near."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(str(name)[:100].lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
