"""Shows users a core in another form than the one that crosses the link."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.device import Columns, Lanes, Mask, Op, Results
from fpga_gym_core.records import Records
from fpga_gym_core.signature import Signature


class View(Signature, ABC):
    """It only rearranges, such as a table into planes or two players into one: it has no rules.

    Its layouts describe what users see. Every array has a leading axis of lanes, and those that
    it returns must share no memory with an earlier call's.
    """

    @abstractmethod
    def show(self, columns: Columns) -> Columns:
        """An array for each field of this view's `obs` and `info`, from those of the design's."""

    def actions(self, actions: NDArray[Any]) -> NDArray[Any]:
        """The design's actions, from the user's."""
        return actions

    def reward(self, reward: NDArray[np.floating]) -> NDArray[np.floating]:
        """The user's rewards, from the design's."""
        return reward


class ViewedLanes(Lanes):
    """A device's lanes with a view in front of them."""

    def __init__(self, lanes: Lanes, view: View, design: Signature) -> None:
        self.inner, self._view, self._action_dtype = lanes, view, design.action_dtype
        self.runs_on = lanes.runs_on

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        return self._shown(self.inner.run(op, settings, self._given(actions), mask))

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        self.inner.submit(op, settings, self._given(actions), mask)

    def wait(self) -> Results:
        return self._shown(self.inner.wait())

    def done(self, timeout: float = 0.0) -> bool:
        return self.inner.done(timeout)

    def seed(self, seeds: NDArray[np.uint64], mask: Mask | None) -> None:
        self.inner.seed(seeds, mask)

    def read(self) -> Records:
        return self.inner.read()

    def write(self, records: Records) -> None:
        self.inner.write(records)

    def close(self) -> None:
        self.inner.close()

    def _given(self, actions: NDArray[Any] | None) -> NDArray[Any] | None:
        if actions is None:
            return None
        return np.ascontiguousarray(self._view.actions(actions), self._action_dtype)

    def _shown(self, results: Results) -> Results:
        view, finals = self._view, results.final_columns
        return results._replace(
            columns=view.show(results.columns),
            reward=view.reward(results.reward),
            final_columns=None if finals is None else view.show(finals),
        )
