"""Lanes of one env on one device, behind the checks that every library shares."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.batch import lane_fields, lane_ids, seeds
from fpga_gym_core.batch.actions import ActionCheck
from fpga_gym_core.batch.columns import ColumnReader
from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.batch.per_lane import PerLane
from fpga_gym_core.batch.placement import open_lanes
from fpga_gym_core.batch.rehearsal import rehearsal_of_steps
from fpga_gym_core.batch.snapshot import Snapshot
from fpga_gym_core.batch.viewed import ViewedLanes
from fpga_gym_core.device import MAX_LANES, Lanes, Mask, Op, Request, Results
from fpga_gym_core.env import EnvCore
from fpga_gym_core.env.records import Records
from fpga_gym_core.env.view import View
from fpga_gym_core.errors import (
    CallOrderError,
    DesignError,
    Error,
    InvalidTypeError,
    InvalidValueError,
    ResetNeededError,
    UnknownNameError,
)
from fpga_gym_core.registry import EnvName, registry

MAX_THREADS = 1024

_KEYWORDS = ("runs_on", "seed", "threads", "render_mode")
# Looking a member up in its enum costs a tenth of a small batch's step.
_STEP, _STEP_THEN_RESET = Op.STEP, Op.STEP_THEN_RESET


class Batch:
    """What a library plugin wraps. A call that is rejected changes no lane.

    The three ways to step differ in what becomes of a lane whose episode ends. In each, lanes
    outside `mask` hold still.
    """

    closed: bool
    configuration: Configuration
    core: EnvCore

    def __init__(
        self,
        env_id: EnvName,
        num_envs: int,
        # These two are the library's choice, and no keywords. `require` may refuse the env.
        reward_dtype: type[np.floating] = np.float32,
        require: Callable[[Configuration], object] | None = None,
        /,
        *,
        runs_on: str | None = None,
        seed: seeds.Seed = None,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        (env, variant), self.address = registry().envs.resolve(env_id)
        known = [*Configuration.option_names(env), *_KEYWORDS]
        checks.keywords(variant.id, "keyword", options, known)
        self.num_envs = checks.integer("num_envs", num_envs, 1, MAX_LANES)
        if threads is not None:
            threads = checks.integer("threads", threads, 1, MAX_THREADS)
        self.render_modes = _render_modes(env)
        self.set_render_mode(render_mode)
        self._use(Configuration(env, variant, options))
        self.configuration.require_lanes(self.num_envs)
        if require:
            require(self.configuration)
        lane_seeds = seeds.initial(seed, self.num_envs)

        self._placement: dict[str, Any] = {"runs_on": runs_on, "threads": threads}
        self._reward_dtype = reward_dtype
        self._request = Request(self.core.design, self.num_envs, None, threads, reward_dtype)
        self._running = False  # reset, not closed, and with no step in flight
        self._in_flight = False
        self._ended: Mask | None = None  # None when only the device knows
        self._kept: Records | None = None  # the lanes, while closed
        # What the seed leaves to chance is drawn on first use, so that each copy draws its own.
        self._unsettled = not seeds.is_complete(seed)
        self._given_seed = copy.copy(seed) if self._unsettled else None
        self._first_seed = seeds.common(seed, lane_seeds)
        self._open(lane_seeds)

    @property
    def running(self) -> bool:
        """Whether the lanes can be stepped and observed now."""
        return self._running

    @property
    def threads(self) -> int | None:
        """The keyword of that name."""
        return self._request.threads

    def set_render_mode(self, mode: str | None) -> None:
        lists = [f"{each}_list" for each in self.render_modes if each != "human"]
        checks.choice("render_mode", mode, [None, *self.render_modes, *lists])
        self.render_mode = mode

    def first_seed(self) -> int | None:
        """The one seed that all lanes began with, drawn now if need be. None if there was none."""
        if self._unsettled:
            self._require_open()
            lane_seeds = seeds.initial(self._given_seed, self.num_envs)
            self._lanes.seed(lane_seeds, None)
            self._first_seed, self._unsettled = seeds.common(self._given_seed, lane_seeds), False
        return self._first_seed

    def reseed(self, seed: seeds.Seed) -> None:
        """Gives every lane a new random stream. Episodes go on from where they are."""
        before = self.snapshot()
        self._lanes.seed(seeds.initial(seed, self.num_envs), None)
        before.lanes["rng"] = self.snapshot().lanes["rng"]
        design = self.core.design
        self._lanes.write(lane_fields.packed(design, before.state, before.lanes, self.num_envs))

    def reset(
        self,
        *,
        seed: seeds.Seed = None,
        options: Mapping[str, Any] | None = None,
        mask: Any = None,
    ) -> Results:
        """Starts new episodes. The seed and the options apply to this reset's lanes alone.

        After `close` it takes lanes on a device again, and their random streams go on.
        """
        if not self.closed:
            self._require_open()
        chosen = self._mask(mask)
        if not self._running and chosen is not None and not chosen.all():
            raise CallOrderError("the first reset must include every lane")
        settings = self.configuration.reset_settings(options)
        if has_own_options := bool(options and self.configuration.per_lane):
            self.configuration.lane_settings(options)  # one lane's options may refuse them
        new_seeds = None if seed is None else seeds.per_lane(seed, self.num_envs)
        self._reopen()
        self.first_seed()
        if new_seeds is not None:
            lane_seeds, given = new_seeds
            if given is None or chosen is None:
                self._lanes.seed(lane_seeds, chosen if given is None else given)
            else:
                self._lanes.seed(lane_seeds, given & chosen)
        with self._under_reset_options(options) if has_own_options else contextlib.nullcontext():
            results = self._lanes.run(Op.RESET, settings, None, chosen)
        self._running = True
        if chosen is None:
            self._ended = np.zeros(self.num_envs, bool)
        elif self._ended is not None:
            self._ended &= ~chosen
        return results

    def step(self, actions: Any, mask: Any = None) -> Results:
        """No autoreset: a lane that has ended is refused until the caller resets it."""
        chosen, ended = None if mask is None else self._mask(mask), self._ended
        if ended is None or not self._running:
            ended = self._known_ended()
        refused = ended if chosen is None else ended & chosen
        # Searching bytes takes a fifth of the time of NumPy's quickest call, which one lane feels.
        if 1 in refused.tobytes():
            raise CallOrderError(
                f"the episode of lane {refused.argmax()} has ended: reset it before its next step"
            )
        results = self._step(_STEP, actions, chosen)
        if 1 in results.terminated.tobytes() or 1 in results.truncated.tobytes():
            ended = ended | results.terminated | results.truncated
        self._ended = ended
        return results

    def step_or_reset(self, actions: Any, mask: Any = None) -> Results:
        """Next-step autoreset: a lane that has ended ignores its action and is reset."""
        return self._step(_STEP, actions, mask)

    def step_then_reset(self, actions: Any, mask: Any = None) -> Results:
        """Same-step autoreset: a lane that ends is reset, and its last columns are kept."""
        return self._step(_STEP_THEN_RESET, actions, mask)

    def _step(self, op: Op, actions: Any, mask: Any) -> Results:
        if not self._running:
            self._require_running()
        check, settings = self.check_actions, self.configuration.settings
        self._ended = None
        if mask is None:
            results = self._lanes.try_run(op, settings, actions, check.low, check.high)
            if results is None:  # it may take them once they are an array
                actions = check.as_array(actions, self.num_envs)
                results = self._lanes.try_run(op, settings, actions, check.low, check.high)
            if results is not None:
                return results
        return self._lanes.run(op, settings, check(actions, self.num_envs), self._mask(mask))

    def submit(self, actions: Any, ids: NDArray[np.int64] | None = None) -> NDArray[Any]:
        """Starts `step_then_reset`, whose results `wait` gives. Returns the checked actions.

        `ids` are the lanes' numbers in an error.
        """
        if not self._running:
            self._require_running()
        checked = self.check_actions(actions, self.num_envs, ids)
        self._lanes.submit(_STEP_THEN_RESET, self.configuration.settings, checked, None)
        self._in_flight, self._running, self._ended = True, False, None
        return checked

    def done(self, timeout: float = 0.0) -> bool:
        """Whether no step is still being computed, after waiting for at most `timeout` seconds."""
        return not self._in_flight or self._lanes.done(timeout)

    def wait(self) -> Results:
        if not self._in_flight:
            raise CallOrderError("no step is in flight: call submit first")
        try:
            results = self._lanes.wait()
        except DesignError:  # the step is over, though a lane has stopped
            self._in_flight, self._running = False, True
            raise
        self._in_flight, self._running = False, True
        return results

    def observe(self) -> Results:
        """The lanes as they are."""
        self._require_running()
        return self._lanes.run(Op.HOLD, self.configuration.settings, None, None)

    def read(self) -> Records:
        """A copy of the lanes as a device holds them, which costs far less than a snapshot."""
        self._require_running()
        return self._lanes.read()

    def configure(self, **options: Any) -> None:
        """Changes options from the next call on. Episodes go on from where they are."""
        self._require_open()
        present, named = self.configuration.options, []
        checks.keywords(self.env_id, "option", options, present)
        for name, value in options.items():
            if isinstance(value, PerLane) and value.lanes is not None:
                options[name], lanes = value.over(name, present[name], self.num_envs)
                named.append(lanes)
        if named and len(named) == len(options) and self.configuration.per_lane:
            is_same = all(np.array_equal(lanes, named[0]) for lanes in named[1:])
            self._change_lanes(options, named[0] if is_same else np.concatenate(named))
        else:
            self._change(self._replaced(present | options))

    def copy_lanes(
        self, source_ids: Any, target_ids: Any, *, rng: bool = True, see_hidden: bool = False
    ) -> None:
        """Makes each target what its source was before the call, so the two may overlap.

        A lane's own options go with it. Without `rng` the targets keep their random streams,
        from which they draw the env's hidden state anew, unless `see_hidden`.
        """
        self._require_running()
        sources, targets = lane_ids.pairs(source_ids, target_ids, self.num_envs)
        rng, see_hidden = checks.flag("rng", rng), checks.flag("see_hidden", see_hidden)
        if redraws := not (rng or see_hidden):
            lane_fields.require_redraw(self.configuration, sources, "a copy with rng=False")
        ended, self._ended = self._ended, None
        self._lanes.copy_lanes(sources, targets, rng)
        if ended is not None:
            ended[targets] = ended[sources]
        self._ended = ended
        if own := self.configuration.per_lane:
            self.configure(**{k: PerLane(v.values[sources], targets) for k, v in own.items()})
        if redraws:
            lane_fields.redraw(self.configuration, self._varied, targets)

    def snapshot(self) -> Snapshot:
        self.first_seed()
        return self._snapshot()

    def _snapshot(self) -> Snapshot:
        self._require_open()
        state, lanes = lane_fields.from_records(self.core.design, self._lanes.read())
        return Snapshot(
            env_id=self.env_id,
            options=self.configuration.options,
            state=state,
            lanes=lanes,
            started=self._running,
        )

    def restore(self, saved: Snapshot) -> Results | None:
        """Takes a snapshot's lanes and options. Observes them, unless they await a first reset."""
        if not self.closed:
            self._require_open()
        if not isinstance(saved, Snapshot):
            raise InvalidTypeError(
                f"restore takes a Snapshot, not {reprlib.repr(saved)}. Snapshot.load reads a file."
            )
        if (saved.env_id, saved.num_envs) != (self.env_id, self.num_envs):
            raise InvalidValueError(
                f"the snapshot holds {saved.num_envs} lanes of {saved.env_id}, "
                f"but these are {self.num_envs} of {self.env_id}"
            )
        for name, values in saved.episodes.items():
            checks.array(f"episodes.{name}", values, (self.num_envs,))
        configuration = self._replaced(saved.options)
        lanes = lane_fields.to_records(configuration.core, saved.state, saved.lanes, self.num_envs)
        self._reopen()
        self._change(configuration)
        self._lanes.write(lanes)
        self._first_seed, self._unsettled = None, False
        self._running, self._ended = saved.started, None
        return self.observe() if saved.started else None

    def check_lanes(self, saved: Snapshot) -> None:
        """Refuses a snapshot, of any size, whose lanes `restore` would refuse."""
        lane_fields.to_records(self.core, saved.state, saved.lanes, saved.num_envs)

    def draw(self, lanes: Iterable[int]) -> list[NDArray[np.uint8]]:
        """An RGB image of each of those lanes."""
        chosen = list(lanes)
        state, _ = lane_fields.from_records(self.core.design, self.read()[chosen])
        return [
            self.configuration.lane(lane).core.draw({k: column[row] for k, column in state.items()})
            for row, lane in enumerate(chosen)
        ]

    def close(self) -> None:
        """Gives the device back. Only `reset` and `restore` work afterwards."""
        try:
            if not (self.closed or self._in_flight or self._device.is_interrupted()):
                with contextlib.suppress(Error):  # a device that has failed must still be closed
                    self._kept = self._lanes.read()
        finally:
            self._lanes.close()
            self.closed, self._running, self._in_flight = True, False, False

    def __reduce__(self) -> tuple[Callable[..., Batch], tuple[Any, ...]]:
        keywords = self._placement | {"render_mode": self.render_mode}
        if self._unsettled:
            keywords["seed"] = self._given_seed
        return _resumed, (self._snapshot(), self._reward_dtype, keywords, self.address)

    def _open(self, lane_seeds: NDArray[np.uint64]) -> None:
        configuration, runs_on = self.configuration, self._placement["runs_on"]
        request = dataclasses.replace(self._request, per_lane=bool(configuration.per_lane))
        rehearsal = rehearsal_of_steps(configuration, request)
        lanes = open_lanes(runs_on, request, rehearsal, configuration.lane_settings())
        try:
            if self._kept is None:
                lanes.seed(lane_seeds, None)
            else:
                lanes.write(self._kept)
            self._show(configuration.apply(lanes))
        except BaseException:
            lanes.close()
            raise
        self._device, self.runs_on, self.closed, self._kept = lanes, lanes.runs_on, False, None

    def _reopen(self) -> None:
        if self.closed:
            self._open(seeds.initial(None, self.num_envs))

    def _show(self, lanes: Lanes) -> None:
        """Puts the present options' view, if they have one, in front of lanes that heed them."""
        view, self._varied = self.core.signature, lanes
        self._lanes = (
            ViewedLanes(lanes, view, self.core.design) if isinstance(view, View) else lanes
        )

    @contextlib.contextmanager
    def _under_reset_options(self, options: Mapping[str, Any] | None) -> Iterator[None]:
        """Lanes with settings of their own would not see them in a command's."""
        self._show(self.configuration.apply(self._device, options))
        try:
            yield
        finally:
            self._show(self.configuration.apply(self._device))

    def _change(self, configuration: Configuration) -> None:
        lanes = configuration.apply(self._device)  # first, since the device may refuse
        self._use(configuration)
        self._show(lanes)

    def _change_lanes(self, per_lane: dict[str, PerLane], lanes: lane_ids.Ids) -> None:
        """Takes options that are new only in those lanes, with no work for the others."""
        configuration = self.configuration.with_lanes(per_lane)
        rows = configuration.settings_of(lanes)
        self._device.require(rows)
        fits = per_lane.keys() <= self.core.ranges.keys() or configuration.fits_own_words(rows)
        if fits and self._varied.vary(lanes, rows):
            self.configuration = configuration
        else:
            self._change(configuration)

    def _replaced(self, options: Mapping[str, Any]) -> Configuration:
        configuration = self.configuration.replaced(options)
        configuration.require_lanes(self.num_envs)
        return configuration

    def _use(self, configuration: Configuration) -> None:
        core = configuration.core
        self.check_actions, self.reader = ActionCheck(core), ColumnReader(core)
        self.configuration, self.core = configuration, core
        self.env_id = configuration.variant.id

    def _mask(self, mask: Any) -> Mask | None:
        if mask is None:
            return None
        chosen = checks.array("mask", mask, (self.num_envs,))
        if chosen.dtype != np.bool_:
            raise InvalidTypeError(f"mask must hold booleans, not {chosen.dtype}")
        return np.ascontiguousarray(chosen)

    def _known_ended(self) -> Mask:
        self._require_running()
        if self._ended is None:
            self._ended = self.snapshot().lanes["ended"]
        return self._ended

    def _require_open(self) -> None:
        if self.closed:
            raise CallOrderError("these envs are closed: reset them to go on")
        if self._in_flight:
            raise CallOrderError("a step is in flight: wait for it first")

    def _require_running(self) -> None:
        self._require_open()
        if not self._running:
            raise ResetNeededError("call reset first: no episode has begun")


def _render_modes(env: type[EnvCore]) -> list[str]:
    pictures = [] if env.draw is EnvCore.draw else ["human", "rgb_array"]
    return pictures if env.text is EnvCore.text else [*pictures, "ansi"]


def _resumed(
    saved: Snapshot, reward_dtype: type[np.floating], keywords: dict[str, Any], address: str
) -> Batch:
    # An env that was made by a path may since have been installed, and the path be gone.
    try:
        batch = Batch(address, saved.num_envs, reward_dtype, **keywords, **saved.options)
    except UnknownNameError:
        batch = Batch(saved.env_id, saved.num_envs, reward_dtype, **keywords, **saved.options)
    if "seed" not in keywords:  # else it is a copy whose lanes are still left to chance
        batch.restore(saved)
    return batch


class BatchOwner:
    """What every library's env offers beyond its library's own interface, but for `restore`."""

    _batch: Batch

    @property
    def runs_on(self) -> str:
        """The device in use, such as "cpu" or "xdma:0"."""
        return self._batch.runs_on

    def configure(self, **options: Any) -> None:
        """Changes the env's keywords, `max_episode_steps` or `frame_skip`, in mid-run."""
        self._batch.configure(**options)

    def snapshot(self) -> Snapshot:
        """Every lane and the options, for `restore`."""
        return self._batch.snapshot()
