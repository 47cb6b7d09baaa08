"""The C of native/, through ctypes."""

import ctypes
import functools
import importlib
from ctypes import c_bool, c_float, c_int32, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, Mask, Records, checks

_MOST_TREE_BYTES = 32e9  # a node's place counts cells of 8 bytes, in 32 bits
_FUNCTIONS = {
    "tree_bytes": (c_size_t, [c_void_p]),
    "forest_plant": (None, [c_void_p]),
    "walk_open": (c_void_p, [c_void_p, c_size_t, c_size_t, c_void_p, c_void_p]),
    "walk_start": (c_bool, [c_void_p, c_void_p, c_size_t]),
    "walk_choose": (c_bool, [c_void_p] * 5),
    "walk_earn": (None, [c_void_p] * 3),
    "walk_expand": (None, [c_void_p] * 3),
    "walk_close": (None, [c_void_p]),
}


@functools.cache
def native() -> ctypes.CDLL:
    library = ctypes.CDLL(importlib.import_module("fpga_gym_search._native").__file__)
    for name, (result, parameters) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


def address(array: NDArray[Any] | None) -> int | None:
    return None if array is None else array.ctypes.data


class Forest(ctypes.Structure):
    """`struct forest` of tree.h, which begins with the guide."""

    _fields_ = (
        ("guide", c_void_p * 5),
        *((name, c_void_p) for name in ("seeds", "ended", "urges", "visits")),
        *((name, c_int32) for name in ("actions", "simulations", "horizon")),
        ("discount", c_float),
        *((name, c_int32) for name in ("has_model", "has_winner")),
        *((name, c_void_p) for name in ("roots", "redrawn")),
        ("record_bytes", c_size_t),
    )

    def check_memory(self, lanes: int) -> None:
        each = native().tree_bytes(ctypes.byref(self)) + 8 * self.actions
        each += self.simulations * self.record_bytes
        checks.memory(f"{self.simulations:,} simulations in {lanes:,} lanes", lanes * each)
        if each > _MOST_TREE_BYTES:
            raise InvalidValueError(
                f"{self.simulations:,} simulations could take {each / 1e9:,.1f} GB for one tree, "
                f"and the limit is {_MOST_TREE_BYTES / 1e9:g} GB"
            )

    def vary_roots(self, redrawn: Records) -> Records:
        """Returns roots that each simulation will replace with its own of those records."""
        self.kept_roots = roots, _ = redrawn[:, 0].copy(), redrawn
        self.roots, self.redrawn = map(address, self.kept_roots)
        return roots

    def plant(
        self, seeds: NDArray[np.uint64], ended: Mask, exploration: float
    ) -> NDArray[np.int64]:
        """Makes it ready, and returns the array that the search will fill."""
        counts = np.arange(self.simulations + 1)
        growth = counts + 1 if self.has_model else np.log(counts.clip(1))
        urges = (exploration * np.sqrt(growth)).astype(np.float32)
        visits = np.zeros((len(seeds), self.actions), np.int64)
        self.kept = seeds, ended, urges, visits
        self.seeds, self.ended, self.urges, self.visits = map(address, self.kept)
        native().forest_plant(ctypes.byref(self))
        return visits
