"""The queue of groups, and the threads that wait on it."""

import contextlib
import dataclasses
import math
import os
import reprlib
import threading
import time
import weakref
from collections import deque
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    MAX_LANES,
    Batch,
    CallOrderError,
    Configuration,
    DeviceError,
    Engine,
    InvalidTypeError,
    InvalidValueError,
    Snapshot,
    WaitTimeoutError,
    checks,
    lane_fields,
    place,
    rehearsal_of_steps,
    seeds,
)
from fpga_gym_core.registry import registry
from fpga_gym_pool import engines
from fpga_gym_pool.arrival import Arrival
from fpga_gym_pool.group import CoreGroup, Group, Rows, size_of

MAX_GROUPS = 1024
MAX_HISTORY = 1024

# How long a thread waits for a step or another thread before it checks that there is still a point.
_IDLE_SECONDS = 0.05

_REFUSALS = CallOrderError, InvalidTypeError, InvalidValueError, WaitTimeoutError


class Pool:
    """Envs in groups of `batch_size`. Any thread may call any method.

    A group is either in the queue, where it steps and then waits for `recv`, or held by callers,
    until each of its lanes has been sent an action.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int,
        batch_size: int,
        *,
        seed: seeds.Seed = None,
        history: int = 0,
        runs_on: str | None = None,
        **keywords: Any,
    ) -> None:
        self.num_envs = checks.integer("num_envs", num_envs, 1, MAX_LANES)
        self.batch_size = checks.integer("batch_size", batch_size, 1, self.num_envs)
        count, rest = divmod(self.num_envs, self.batch_size)
        if rest or count > MAX_GROUPS:
            raise InvalidValueError(
                f"batch_size ({batch_size}) must divide num_envs ({num_envs}) "
                f"into at most {MAX_GROUPS:,} equal groups"
            )
        history = checks.integer("history", history, 0, MAX_HISTORY)
        if keywords.get("render_mode") is not None:
            raise InvalidValueError("a pool has no render_mode: restore a snapshot into an env")
        try:
            if engine := registry().envs.engine_of(env_id):
                lane_seeds = engines.env_seeds(seed, self.num_envs).reshape(count, -1)
                opened = _open_in(engine, env_id, lane_seeds, history, runs_on, keywords)
            else:
                lane_seeds = seeds.initial(seed, self.num_envs).reshape(count, -1)
                opened = _place(env_id, lane_seeds, history, runs_on, keywords)
        except MemoryError:
            raise InvalidValueError(f"no memory is left for a pool of {num_envs:,} envs") from None
        self.runs_on, self._groups, self.single_observation_space, self.single_action_space = opened
        self._check_actions = self._groups[0].batch.check_actions
        self._by_ids = {group.ids.tobytes(): group for group in self._groups}

        self._queue = deque(self._groups)
        self._stuck: set[threading.Thread] = set()  # in `recv` with no time-out
        self._sleepers = 0
        self._failure: Exception | None = None
        self.closed = False
        # `_lock` guards all of the above and the groups. Only the thread that has `_turn`, which
        # is taken first, touches the groups in the queue, so it can wait for one without `_lock`.
        self._make_locks()
        _pools.add(self)

    def recv(self, timeout: float | None = None) -> Arrival:
        """Of the groups that are ready, the one that was sent first.

        After `timeout` seconds it raises a `TimeoutError`. Without one, it refuses to wait if
        every group went to a thread that has ended or is itself waiting here.
        """
        me = threading.current_thread()
        deadline = math.inf
        if timeout is not None:
            deadline = time.monotonic() + checks.number("timeout", timeout, 0, math.inf)
        seconds = 0.0
        try:
            while (arrival := self._try_recv(me, seconds)) is None:
                seconds = min(deadline - time.monotonic(), _IDLE_SECONDS)
                if seconds <= 0:
                    raise WaitTimeoutError(f"no group was ready within {timeout:g} s")
                if timeout is None:
                    self._stuck.add(me)
        except BaseException as error:
            self._stuck.discard(me)
            self._close_if_fatal(error)
            raise
        return arrival

    def send(self, actions: Any, env_ids: Any) -> None:
        """Gives actions to any lanes that await them. A group steps once all of its lanes have one.

        It checks the actions, and does not wait for the step. A rejected call changes no lane.
        """
        try:
            with self._lock:
                self._require_open()
                group = self._whole_group(env_ids)
                if group and group.holder and not group.partly_sent:
                    group.start(actions)
                    self._enqueue(group)
                else:
                    self._send_parts(actions, self._checked_ids(env_ids))
        except Exception as error:
            self._close_if_fatal(error)
            raise

    def configure(self, env_ids: Any, /, **options: Any) -> None:
        """Changes numeric options in some lanes of one group, which must await their actions.

        Each is a number, or a `per_lane` with a value for each of `env_ids`.
        """
        with self._lock:
            self._require_open()
            if len(self._checked_ids(env_ids)):
                group, rows = self._held_rows(env_ids)
                group.configure(rows, options)

    def snapshot(self, env_ids: Any) -> Snapshot:
        """Some lanes of one group, which must await their actions."""
        with self._lock:
            group, rows = self._held_rows(env_ids)
            return group.snapshot(rows)

    def restore(
        self, saved: Snapshot, env_ids: Any, *, rng: bool = True, see_hidden: bool = False
    ) -> Arrival:
        """Puts a snapshot's lanes, or copies of its only lane, in some lanes of one group.

        They must await their actions. With `rng=False` they keep their own random streams, so
        that copies meet different luck, and draw the env's hidden state anew unless `see_hidden`.
        Returns the whole group as it now is, with no history.
        """
        with self._lock:
            group, rows = self._held_rows(env_ids)
            _check_snapshot(saved, group.batch, len(rows))
            rng, see_hidden = checks.flag("rng", rng), checks.flag("see_hidden", see_hidden)
            if not rng:
                lanes = {name: values for name, values in saved.lanes.items() if name != "rng"}
                saved = dataclasses.replace(saved, lanes=lanes)
            return group.restore(saved, rows, redraws=not (rng or see_hidden))

    def close(self) -> None:
        """Abandons the steps in flight and ends the pool's threads. A waiting `recv` raises."""
        with self._lock:
            self.closed = True
            self._sent.notify_all()
        with self._turn, self._lock, contextlib.ExitStack() as stack:
            for group in self._groups:
                stack.callback(group.batch.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _make_locks(self) -> None:
        self._turn, self._lock = threading.RLock(), threading.RLock()
        self._sent = threading.Condition(self._lock)

    def _after_fork(self) -> None:
        """A thread that held a lock is not in the child, and has left its call half done."""
        if self._turn.acquire(blocking=False) and self._lock.acquire(blocking=False):
            self._lock.release()
            self._turn.release()
            return
        self._make_locks()
        if not self.closed:
            self._failure = DeviceError("it was in use when this process was forked")
            self.closed = True

    def _try_recv(self, me: threading.Thread, seconds: float) -> Arrival | None:
        """A group that is ready now. Failing that, it waits a while for that to change."""
        self._require_open()
        if not self._turn.acquire(True, seconds):
            return None
        try:
            with self._lock:
                self._require_open()
                for group in self._queue:
                    if group.batch.done():
                        self._queue.remove(group)
                        self._stuck.discard(me)
                        group.holder = me
                        return group.collect()
                if not self._queue:
                    self._await_send(me, seconds)
                    return None
                oldest = self._queue[0]
            oldest.watch(seconds)
            return None
        finally:
            self._turn.release()

    def _await_send(self, me: threading.Thread, seconds: float) -> None:
        holders = {group.holder for group in self._groups} - self._stuck
        if me in self._stuck and not any(holder and holder.is_alive() for holder in holders):
            raise CallOrderError(
                "nothing can arrive: every group awaits actions. Send some first or, if a thread "
                "that did not receive them is to do that, give recv a timeout."
            )
        self._sleepers += 1
        try:
            self._sent.wait(seconds)
        finally:
            self._sleepers -= 1

    def _enqueue(self, group: Group) -> None:
        self._queue.append(group)
        if self._sleepers:
            self._sent.notify()

    def _whole_group(self, env_ids: Any) -> Group | None:
        """The short cut for `env_ids` just as `recv` gave them."""
        if type(env_ids) is np.ndarray and env_ids.ndim == 1 and env_ids.dtype == np.int64:
            return self._by_ids.get(env_ids.tobytes())
        return None

    def _send_parts(self, actions: Any, ids: Rows) -> None:
        parts = self._held_parts(ids)
        checked = self._check_actions(actions, len(ids), ids)
        for group, chosen in parts:
            if group.give(ids[chosen] % self.batch_size, checked[chosen]):
                self._enqueue(group)

    def _held_parts(self, ids: Rows) -> list[tuple[Group, NDArray[np.bool_]]]:
        """The groups of those lanes, each with a mask over `ids`."""
        indexes, rows = np.divmod(ids, self.batch_size)
        parts = [(self._groups[index], indexes == index) for index in np.unique(indexes)]
        for group, chosen in parts:
            group.require_held(rows[chosen])
        return parts

    def _held_rows(self, env_ids: Any) -> tuple[CoreGroup, Rows]:
        self._require_open()
        ids = self._checked_ids(env_ids)
        parts = self._held_parts(ids)
        if len(parts) != 1:
            raise InvalidValueError(f"env_ids must lie in one group, not in {len(parts)}")
        group, _ = parts[0]
        if not isinstance(group, CoreGroup):
            raise InvalidValueError("an engine's envs cannot be saved, restored or configured")
        return group, ids % self.batch_size

    def _checked_ids(self, env_ids: Any) -> Rows:
        try:
            count = len(env_ids)
        except TypeError:
            raise InvalidTypeError(
                f"env_ids must be a sequence of lanes, not {reprlib.repr(env_ids)}"
            ) from None
        ids = checks.array("env_ids", env_ids, (count,))
        if count and ids.dtype.kind not in "iu":
            raise InvalidTypeError(f"env_ids must hold integers, not {ids.dtype}")
        known = (ids >= 0) & (ids < self.num_envs)
        checks.elements("env_ids", ids, known, f"from 0 to {self.num_envs - 1}", lanes=False)
        lanes, counts = np.unique(ids, return_counts=True)
        if len(lanes) < count:
            raise InvalidValueError(f"env_ids names lane {lanes[counts.argmax()]} more than once")
        return ids.astype(np.int64)

    def _require_open(self) -> None:
        if self.closed:
            if self._failure:
                raise DeviceError(f"this pool has failed: {self._failure}") from self._failure
            raise CallOrderError("this pool is closed")

    def _close_if_fatal(self, error: BaseException) -> None:
        """After a device's error its lanes cannot be trusted, and other threads must not wait."""
        if isinstance(error, Exception) and not isinstance(error, _REFUSALS) and not self.closed:
            self._failure = error
            self.close()


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


def _after_fork() -> None:
    for pool in _pools:
        pool._after_fork()


os.register_at_fork(after_in_child=_after_fork)


class _Opened(NamedTuple):
    runs_on: str
    groups: list[Group]
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]


def _place(
    env_id: str,
    seeds: NDArray[np.uint64],
    history: int,
    runs_on: str | None,
    keywords: dict[str, Any],
) -> _Opened:
    """A group for each row of `seeds`, all on the device that takes the first, or else none."""
    (env, variant), _ = registry().envs.resolve(env_id)
    # Keywords that are no options are left for `Batch` to judge.
    options = {name: keywords[name] for name in Configuration.option_names(env) if name in keywords}
    configuration, size = Configuration(env, variant, options), seeds.shape[1]
    configuration.require_lanes(seeds.size)

    def open_on(runs_on: str) -> _Opened:
        groups: list[Group] = []
        with contextlib.ExitStack() as stack:
            for first, row in zip(range(0, seeds.size, size), seeds, strict=True):
                own = keywords | configuration.options_of(slice(first, first + size))
                batch = Batch(env_id, size, runs_on=runs_on, seed=row, **own)
                stack.callback(batch.close)
                if not first:
                    needed = len(seeds) * size_of(batch, history)
                    checks.memory(f"a pool of {seeds.size:,} envs", needed)
                runs_on = batch.runs_on
                groups.append(CoreGroup(batch, first, history))
            stack.pop_all()
        return _Opened(runs_on, groups, batch.core.observation_space(), batch.core.action_space())

    request = configuration.request(size, checks.threads(keywords.get("threads")))
    rehearsal = rehearsal_of_steps(configuration.part(slice(size)), request)
    return place(runs_on, env_id, open_on, rehearsal)


def _open_in(
    engine: Engine,
    env_id: str,
    seeds: NDArray[np.uint64],
    history: int,
    runs_on: str | None,
    keywords: dict[str, Any],
) -> _Opened:
    """The same for an engine's envs."""
    engines.check(engine, env_id, seeds.size, history, runs_on, keywords)
    groups, stepped = [], threading.Event()
    with contextlib.ExitStack() as stack:
        for index, row in enumerate(seeds):
            envs = engine.open(env_id, len(row), **keywords)
            batch = engines.EngineBatch(envs, row.tolist(), stepped)
            stack.callback(batch.close)
            groups.append(Group(batch, index * len(row), history))
        stack.pop_all()
    return _Opened(engines.RUNS_ON, groups, batch.observation_space, batch.action_space)


def _check_snapshot(saved: Snapshot, batch: Batch, count: int) -> None:
    if not isinstance(saved, Snapshot):
        raise InvalidTypeError(f"restore takes a Snapshot, not {reprlib.repr(saved)}")
    if saved.env_id != batch.env_id or saved.num_envs not in (1, count):
        raise InvalidValueError(
            f"the snapshot must hold 1 or {count} lanes of {batch.env_id}, "
            f"not {saved.num_envs} of {saved.env_id}"
        )
    lane_fields.to_records(batch.core, saved.state, saved.lanes, saved.num_envs)  # for its checks
    if not saved.started or np.any(saved.lanes["ended"]):
        raise InvalidValueError("every lane of the snapshot must be in the middle of an episode")
