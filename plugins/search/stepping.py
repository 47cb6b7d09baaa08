"""Searches on any device, with a call for each step of the whole batch. A model needs this way."""

import contextlib
import ctypes
import dataclasses
from typing import Any

import numpy as np

from fpga_gym_core import (
    Batch,
    Columns,
    DeviceUnavailableError,
    Lanes,
    Op,
    Records,
    Signature,
    open_lanes,
)
from fpga_gym_search.judging import Floats, Judge
from fpga_gym_search.trees import Forest, address, native


def are_rivals(signature: Signature) -> bool:
    """Players who share a reward search as one."""
    return signature.turns and not signature.shared_reward


def search_by_steps(batch: Batch, roots: Records, forest: Forest, judge: Judge | None) -> None:
    """It takes lanes of its own, and all of them make each simulation together."""
    request = batch.configuration.request(len(roots), batch.threads)
    request = dataclasses.replace(request, stampings=batch.configuration.stampings)
    with (
        contextlib.closing(open_lanes(batch.runs_on, request)) as lanes,
        contextlib.closing(_Walk(batch, batch.configuration.apply(lanes), forest)) as walk,
    ):
        at_roots = walk.look(roots)
        while walk.start(roots):
            columns = at_roots
            while walk.choose(columns):
                columns = walk.step()
            if judge:
                walk.expand(*judge(walk.observation(columns)))


class _Walk:
    """Lanes on their way down the trees. Columns are the design's, before any view."""

    def __init__(self, batch: Batch, lanes: Lanes, forest: Forest) -> None:
        core, count = batch.core, batch.num_envs
        self._lanes, self._reader = lanes, batch.reader
        self._settings = batch.configuration.settings
        self._design, self._signature, self._view = core.design, core.signature, core.view()
        self._sides = core.signature.players if are_rivals(core.signature) else 1
        self._player = core.signature.column_named("info.player") if self._sides > 1 else None
        self._first_action = getattr(core.action_space(), "start", 0)
        sizes = [column.offsets.size * column.dtype.itemsize for column in core.design.columns]
        self._row_bytes = (ctypes.c_size_t * len(sizes))(*sizes)
        self._pointers = ctypes.c_void_p * (len(sizes) + 1)
        self._actions, self._moving = np.zeros(count, np.int64), np.zeros(count, bool)
        given = count, self._sides, address(self._actions), address(self._moving)
        self._walk = native().walk_open(ctypes.byref(forest), *given)
        if not self._walk:
            raise DeviceUnavailableError("there is no memory for the trees")

    def look(self, roots: Records) -> Columns:
        self._lanes.write(roots)
        return self._lanes.run(Op.HOLD, self._settings, None, None).columns

    def start(self, roots: Records) -> bool:
        """Puts the lanes back at the roots, under new luck. False if the search is over."""
        goes_on: bool = native().walk_start(self._walk, address(roots), roots.shape[1])
        self._lanes.write(roots)
        return goes_on

    def choose(self, columns: Columns) -> bool:
        """Finds each lane's next move. False if none has one."""
        rows = [np.ascontiguousarray(column) for column in columns[: len(self._row_bytes)]]
        legal = is_second = None
        if (mask := self._signature.mask_column) is not None:
            shown = self._shown(columns)
            legal = np.ascontiguousarray(shown[mask], bool)
            is_second = None if self._player is None else shown[self._player] != 0
        given = self._pointers(*map(address, rows)), self._row_bytes
        return bool(native().walk_choose(self._walk, *given, address(legal), address(is_second)))

    def step(self) -> Columns:
        view, actions = self._view, self._actions + self._first_action
        if view:
            actions = np.ascontiguousarray(view.actions(actions), self._design.action_dtype)
        results = self._lanes.run(Op.STEP, self._settings, actions, self._moving)
        reward = view.reward(results.reward) if view else results.reward
        reward = np.ascontiguousarray(reward.reshape(len(reward), -1)[:, : self._sides], np.float32)
        ended = results.terminated | results.truncated
        native().walk_earn(self._walk, address(reward), address(ended))
        return results.columns

    def observation(self, columns: Columns) -> Any:
        """A copy, since a model may write to it, and the roots' columns serve again."""
        return self._reader.observation([column.copy() for column in self._shown(columns)])

    def expand(self, priors: Floats, values: Floats) -> None:
        native().walk_expand(self._walk, address(priors), address(values))

    def close(self) -> None:
        native().walk_close(self._walk)

    def _shown(self, columns: Columns) -> Columns:
        return self._view.show(columns) if self._view else columns
