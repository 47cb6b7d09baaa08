"""Lanes that stand in front of others."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import faults
from fpga_gym_core.device import Lanes, Mask, Op, Results
from fpga_gym_core.env.records import Records
from fpga_gym_core.env.signature import Signature
from fpga_gym_core.env.view import View
from fpga_gym_core.launcher import Launcher


class WrappedLanes(Lanes):
    """It passes on all that is not a command."""

    def __init__(self, lanes: Lanes) -> None:
        self.inner, self.runs_on, self.gpu = lanes, lanes.runs_on, lanes.gpu
        self.varies_all = lanes.varies_all

    def seed(self, seeds: NDArray[np.uint64], mask: Mask | None) -> None:
        self.inner.seed(seeds, mask)

    def require(self, settings: Records) -> None:
        self.inner.require(settings)

    def is_interrupted(self) -> bool:
        return self.inner.is_interrupted()

    def read(self) -> Records:
        return self.inner.read()

    def write(self, records: Records) -> None:
        self.inner.write(records)

    def copy_lanes(self, sources: NDArray[np.int64], targets: NDArray[np.int64], rng: bool) -> None:
        self.inner.copy_lanes(sources, targets, rng)

    def close(self) -> None:
        self.inner.close()


class _FilteredLanes(WrappedLanes):
    """It passes on commands too, and sees to their results."""

    _changes_actions = False
    _submitted: Mask | None = None

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        return self._filtered(self.inner.run(op, settings, self._given(actions), mask), mask)

    def try_run(
        self, op: Op, settings: bytes, actions: object, low: float, high: float
    ) -> Results | None:
        if self._changes_actions:
            return None
        results = self.inner.try_run(op, settings, actions, low, high)
        return results and self._filtered(results, None)

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        self.inner.submit(op, settings, self._given(actions), mask)
        self._submitted = None if mask is None else mask.copy()

    def done(self, timeout: float = 0.0) -> bool:
        return self.inner.done(timeout)

    def wait(self) -> Results:
        return self._filtered(self.inner.wait(), self._submitted)

    def vary(self, lanes: NDArray[np.int64] | None, settings: Records | None) -> bool | None:
        return self.inner.vary(lanes, settings)

    def _given(self, actions: NDArray[Any] | None) -> NDArray[Any] | None:
        return actions

    @abstractmethod
    def _filtered(self, results: Results, mask: Mask | None) -> Results: ...


def viewed(lanes: Lanes, signature: Signature, design: Signature) -> Lanes:
    """Lanes whose actions and results have that signature."""
    if isinstance(signature, View) and not lanes.show(signature):
        return ViewedLanes(lanes, signature, design)
    return lanes


class ViewedLanes(_FilteredLanes):
    """A device's lanes with a view in front of them."""

    def __init__(self, lanes: Lanes, view: View, design: Signature) -> None:
        super().__init__(lanes)
        self._view, self._action_dtype = view, design.action_dtype
        self._changes_actions = type(view).actions is not View.actions

    def _given(self, actions: NDArray[Any] | None) -> NDArray[Any] | None:
        if actions is None:
            return None
        return np.ascontiguousarray(self._view.actions(actions), self._action_dtype)

    def _filtered(self, results: Results, mask: Mask | None) -> Results:
        view, finals = self._view, results.final_columns
        return results._replace(
            columns=view.show(results.columns),
            reward=view.reward(results.reward),
            final_columns=None if finals is None else view.show(finals),
        )


class WatchedLanes(_FilteredLanes):
    """Lanes whose rules are not proved safe, behind a look at every reward.

    A command raises if a lane in its mask has stopped. It has run on the others all the same.
    """

    def __init__(self, lanes: Lanes) -> None:
        super().__init__(lanes)
        self.faults = lanes.faults

    def show(self, view: View) -> bool | None:
        return self.inner.show(view)

    def launcher(self, settings: bytes, lows: NDArray[Any], highs: NDArray[Any]) -> Launcher | None:
        return self.inner.launcher(settings, lows, highs)

    def _filtered(self, results: Results, mask: Mask | None) -> Results:
        rewards = results.reward
        if math.isnan(rewards.item(rewards.argmax())):  # NumPy's quickest way to find one
            if mask is not None:
                rewards[~mask] = 0
            faults.require_none(self.faults, rewards, lambda index: f"lane {index[0]}")
        return results
