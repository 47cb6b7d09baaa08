"""Gives each simulation a root of its own, in which the env's hidden state is drawn anew."""

import contextlib

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Configuration, Records, lane_fields, open_lanes, seeds

_WORDS_AT_ONCE = 2**20
# Odd, and not the stride of the trees' own luck. No root gets the search's seed itself, which may
# well be the one that dealt the real cards.
_SEED_STRIDE = 0xD1342543DE82EF95


def redrawn_roots(
    configuration: Configuration, roots: Records, root_seeds: NDArray[np.uint64], simulations: int
) -> Records:
    """Records by root and simulation. Each depends only on its root, that seed and its number."""
    redrawn = roots.repeat(simulations, axis=0)
    at_once = max(_WORDS_AT_ONCE // roots.shape[1], 1)
    for first in range(0, len(redrawn), at_once):
        part = redrawn[first : first + at_once]
        lanes, numbers = np.divmod(first + np.arange(len(part)), simulations)
        own_seeds = root_seeds[lanes] + (numbers.astype(np.uint64) + 1) * _SEED_STRIDE
        _redraw(configuration.part(lanes), part, own_seeds)
    return redrawn.reshape(len(roots), simulations, -1)


def _redraw(configuration: Configuration, rows: Records, own_seeds: NDArray[np.uint64]) -> None:
    """On the CPU, since a card may have no room for so many lanes."""
    with contextlib.closing(open_lanes("cpu", configuration.request(len(rows)))) as lanes:
        seeds.restream(lanes, rows, own_seeds)
        lane_fields.redraw(configuration, configuration.apply(lanes), np.arange(len(rows)))
        rows[:] = lanes.read()
