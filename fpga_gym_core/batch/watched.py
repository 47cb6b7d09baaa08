"""Lanes whose rules are not proved safe, behind a look at every reward."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import faults
from fpga_gym_core.batch.wrapped import WrappedLanes
from fpga_gym_core.device import Mask, Op, Results
from fpga_gym_core.env.records import Records


class WatchedLanes(WrappedLanes):
    """A command raises if a lane in its mask has stopped. It has run on the others all the same."""

    _submitted: Mask | None = None

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        return self._watched(self.inner.run(op, settings, actions, mask), mask)

    def try_run(
        self, op: Op, settings: bytes, actions: object, low: float, high: float
    ) -> Results | None:
        results = self.inner.try_run(op, settings, actions, low, high)
        return results and self._watched(results, None)

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        self.inner.submit(op, settings, actions, mask)
        self._submitted = None if mask is None else mask.copy()

    def done(self, timeout: float = 0.0) -> bool:
        return self.inner.done(timeout)

    def wait(self) -> Results:
        return self._watched(self.inner.wait(), self._submitted)

    def vary(self, lanes: NDArray[np.int64] | None, settings: Records | None) -> bool | None:
        return self.inner.vary(lanes, settings)

    def require(self, settings: Records) -> None:
        self.inner.require(settings)

    def is_interrupted(self) -> bool:
        return self.inner.is_interrupted()

    def _watched(self, results: Results, mask: Mask | None) -> Results:
        rewards = results.reward
        if math.isnan(rewards.item(rewards.argmax())):  # NumPy's quickest way to find one
            if mask is not None:
                rewards[~mask] = 0
            faults.require_none(self.inner.faults, rewards, lambda index: f"lane {index[0]}")
        return results
