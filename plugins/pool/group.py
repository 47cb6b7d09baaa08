"""Lanes that step together. A group knows nothing of the others, or of locks."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Batch,
    CallOrderError,
    Columns,
    DesignError,
    InvalidValueError,
    Results,
    Snapshot,
    lane_fields,
    per_lane,
)
from fpga_gym_pool.arrival import Arrival, Trail
from fpga_gym_pool.engines import EngineBatch

Rows = NDArray[np.int64]

_WATCH_SECONDS = 0.002  # for one group of a device, before a look at the others


class Group:
    """It begins with its first observations ready, as if a reset had been sent."""

    def __init__(self, batch: Batch | EngineBatch, first_id: int, history: int) -> None:
        self.batch = batch
        self.ids = np.arange(first_id, first_id + batch.num_envs, dtype=np.int64)
        self.holder: threading.Thread | None = None  # who received it, until it is sent
        self.partly_sent = False
        self._history = history
        self._first: Results | None = batch.reset()
        self._trail: Trail | None = None
        self._before: Columns = ()
        self._actions = self._blank_actions()
        self._given = np.zeros(batch.num_envs, bool)

    def require_held(self, rows: Rows) -> None:
        """Refuses lanes that do not await an action."""
        sent = self._given[rows] | (self.holder is None)
        if sent.any():
            raise CallOrderError(
                f"lane {self.ids[rows[sent.argmax()]]} does not await an action: "
                f"it has not come from recv since it was last sent one"
            )

    def start(self, actions: Any) -> None:
        checked = self.batch.submit(actions, self.ids)
        self.holder = None
        if self._history:
            self._actions = checked.copy()

    def give(self, rows: Rows, actions: NDArray[Any]) -> bool:
        """Takes some lanes' checked actions. Starts the step, and says so, if it has them all."""
        self._actions[rows] = actions
        self._given[rows] = True
        self.partly_sent = not self._given.all()
        if not self.partly_sent:
            self._given[:] = False
            self.start(self._actions)
        return not self.partly_sent

    def watch(self, seconds: float) -> None:
        """Waits for at most that long, and less if this group or another may be ready."""
        self.batch.done(seconds)

    def collect(self) -> Arrival:
        if self._first is not None:
            first, self._first = self._first, None
            return self._afresh(first)
        results = self.batch.wait()
        finals = results.before_reset()
        if self._trail is not None:
            step = self._transition(results, finals)
            steps = (*self._trail.steps, step)[-self._history :]
            self._trail = Trail(self._trail.observation, step, steps)
            # With no reset, the step's own copy of what it led to serves the next as well.
            is_same = results.final_lanes is None or not len(results.final_lanes)
            self._before = step[-len(finals) :] if is_same else _copies(results.columns)
        return self._arrival(results, finals)

    def _blank_actions(self) -> NDArray[Any]:
        return np.zeros(self.batch.num_envs, np.int64)

    def _afresh(self, results: Results) -> Arrival:
        """An arrival that no step led to."""
        if self._history:
            self._before = _copies(results.columns)
            example = self._transition(results, self._before)
            self._trail = Trail(self.batch.reader.observation, example, ())
        return self._arrival(results, _copies(results.columns))

    def _transition(self, results: Results, finals: Columns) -> Columns:
        step = self._actions, results.reward, results.terminated, results.truncated
        return (*_copies(step), *self._before, *_copies(finals))

    def _arrival(self, results: Results, finals: Columns) -> Arrival:
        columns, reward, terminated, truncated, _, _ = results
        reader = self.batch.reader
        obs, final_obs = reader.observation(columns), reader.observation(finals)
        infos = (reader.info(columns), reader.info(finals)) if reader.info_names else ({}, {})
        return Arrival(
            self.ids.copy(), obs, reward, terminated, truncated, final_obs, *infos, self._trail
        )


class CoreGroup(Group):
    """A group of an `EnvCore`'s lanes, which can be configured, saved and restored."""

    batch: Batch

    def watch(self, seconds: float) -> None:
        self.batch.done(min(seconds, _WATCH_SECONDS))

    def collect(self) -> Arrival:
        try:
            return super().collect()
        except DesignError as error:
            raise self._located(error) from None

    def configure(self, rows: Rows, options: dict[str, Any]) -> None:
        try:
            self.batch.configure(**{name: per_lane(value, rows) for name, value in options.items()})
        except InvalidValueError as error:
            raise self._located(error) from None

    def _located(self, error: Exception) -> Exception:
        return type(error)(f"in the group whose lane 0 is env {self.ids[0]}: {error}")

    def snapshot(self, rows: Rows) -> Snapshot:
        return self.batch.snapshot()[rows]

    def restore(self, saved: Snapshot, rows: Rows, redraws: bool) -> Arrival:
        """`saved` has been checked, and holds one lane or one for each row."""
        whole = self.batch.snapshot()
        theirs = self.batch.configuration.replaced(saved.options)
        if redraws:
            lane_fields.require_redraw(theirs, np.arange(saved.num_envs), "a copy with rng=False")
        own = self.batch.configuration.per_lane.keys() | theirs.per_lane.keys()
        for name, value in theirs.options.items():
            if name in own:
                given = np.asarray(value)
                given = given[0] if name in theirs.per_lane and saved.num_envs == 1 else given
                change = per_lane(given, rows)
                whole.options[name], _ = change.over(name, whole.options[name], whole.num_envs)
            elif value != whole.options[name]:
                raise InvalidValueError(
                    f"the snapshot's options, {saved.options}, are not the pool's, {whole.options}"
                )
        for ours, fields in (whole.state, saved.state), (whole.lanes, saved.lanes):
            for name, values in fields.items():
                ours[name][rows] = values
        self.batch.restore(whole)
        if redraws:
            self.batch.copy_lanes(rows, rows, rng=False)
        return self._afresh(self.batch.observe())

    def _blank_actions(self) -> NDArray[Any]:
        signature = self.batch.core.signature
        shape = (self.batch.num_envs, *signature.action_field.shape)
        return np.zeros(shape, signature.action_dtype)


def size_of(batch: Batch, history: int) -> int:
    """About how many bytes a group of that batch takes, once its history is full."""
    signature = batch.core.signature
    seen = sum(column.offsets.size * column.dtype.itemsize for column in signature.columns)
    action = signature.action_field.offsets.size * signature.action_dtype.itemsize
    step = 2 * seen + action + 4 * signature.players + 2
    return batch.num_envs * (4 * batch.core.design.lane_words + (1 + history) * step)


def _copies(arrays: Columns) -> Columns:
    return tuple(map(np.ndarray.copy, arrays))
