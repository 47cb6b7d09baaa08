"""The chains on boards whose stones may have been set by hand. Axis 0 is the lane."""

import numpy as np
from numpy.typing import NDArray

from fpga_gym_hardware.envs.go.rules import NAME_BITS, PASS, SIZE

Points = NDArray[np.bool_]
Numbers = NDArray[np.uint8]

_POINTS = np.arange(PASS, dtype=np.uint8).reshape(SIZE, SIZE)
_BITS = np.arange(NAME_BITS, dtype=np.uint8)[:, None, None]
_ALL, _BUT_FIRST, _BUT_LAST = slice(None), slice(1, None), slice(-1)
# For each direction, the points that have a neighbour that way, and those neighbours.
_NEIGHBOURS = [
    ((_ALL, *here), (_ALL, *there))
    for ours, theirs in ((_BUT_FIRST, _BUT_LAST), (_BUT_LAST, _BUT_FIRST))
    for here, there in (((ours, _ALL), (theirs, _ALL)), ((_ALL, ours), (_ALL, theirs)))
]


def names(own: Points, other: Points, old: Points) -> Points:
    """A stone that is named after its own point still names its chain, so play's names are kept."""
    is_namesake = (old << _BITS).sum(axis=1) == _POINTS
    best = _greatest_in_chain(own, other, np.where(is_namesake, _POINTS + PASS, _POINTS))
    return np.where((own | other)[:, None], best[:, None] % PASS >> _BITS & 1 == 1, old)


def in_atari(own: Points, other: Points) -> Points:
    """The stones whose chain's first liberty is also its last."""
    last, from_the_end = (_liberty(own, other, order) for order in (_POINTS + 1, PASS - _POINTS))
    return np.asarray((own | other) & (last + from_the_end == PASS + 1))


def smothered(own: Points, other: Points) -> Points:
    """The stones whose chain has no liberty."""
    return np.asarray((own | other) & (_liberty(own, other, _POINTS + 1) == 0))


def _liberty(own: Points, other: Points, numbers: Numbers) -> Numbers:
    """For each stone, the greatest of those numbers on its chain's liberties, or 0."""
    free, beside = numbers * ~(own | other), np.zeros(own.shape, np.uint8)
    for here, there in _NEIGHBOURS:
        beside[here] = np.maximum(beside[here], free[there])
    return _greatest_in_chain(own, other, beside)


def _greatest_in_chain(own: Points, other: Points, numbers: Numbers) -> Numbers:
    links = [own[here] & own[there] | other[here] & other[there] for here, there in _NEIGHBOURS]
    while True:
        before, numbers = numbers, numbers.copy()
        for (here, there), linked in zip(_NEIGHBOURS, links, strict=True):
            numbers[here] = np.maximum(numbers[here], numbers[there] * linked)
        if np.array_equal(numbers, before):
            return numbers
