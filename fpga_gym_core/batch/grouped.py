"""Settings for each lane, on a device that takes one record of them for a command."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.batch.lane_ids import Ids, alike
from fpga_gym_core.batch.wrapped import WrappedLanes
from fpga_gym_core.device import Lanes, Mask, Op, Results
from fpga_gym_core.env.records import Records


class GroupedLanes(WrappedLanes):
    """It runs each command once for every distinct record, masked to the lanes that have it."""

    def __init__(self, lanes: Lanes, settings: Records) -> None:
        super().__init__(lanes)
        self._settings = settings.copy()
        self._groups: list[Ids] | None = None

    def vary(self, lanes: Ids | None, settings: Records | None) -> bool | None:
        if settings is None:
            return None
        self._settings[... if lanes is None else lanes], self._groups = settings, None
        return True

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        self._groups = self._groups or alike(self._settings)
        before = self.inner.read()
        try:
            return self._run_groups(self._groups, op, actions, mask)
        except KeyboardInterrupt:  # no one may see a batch of which only some lanes have stepped
            self.inner.write(before)
            raise

    def _run_groups(
        self, groups: list[Ids], op: Op, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        whole, ended, finals = None, [], []
        for lanes in groups:
            chosen = np.zeros(len(self._settings), bool)
            chosen[lanes] = True if mask is None else mask[lanes]
            part = self.inner.run(op, self._settings[lanes[0]].tobytes(), actions, chosen)
            whole = whole or part
            for ours, theirs in zip(_by_lane(whole), _by_lane(part), strict=True):
                ours[lanes] = theirs[lanes]
            if part.final_lanes is not None and part.final_columns is not None:
                ended.append(part.final_lanes)
                finals.append(part.final_columns)
        assert whole is not None
        if not ended:
            return whole
        final_lanes = np.concatenate(ended)
        order = final_lanes.argsort()
        columns = tuple(np.concatenate(parts)[order] for parts in zip(*finals, strict=True))
        return whole._replace(final_lanes=final_lanes[order], final_columns=columns)


def _by_lane(results: Results) -> tuple[NDArray[Any], ...]:
    return *results.columns, results.reward, results.terminated, results.truncated
