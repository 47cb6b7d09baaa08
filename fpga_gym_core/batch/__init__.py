"""Lanes of one env on one device, behind the checks that every library shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks, faults
from fpga_gym_core.batch import lane_fields, lane_ids, seeds
from fpga_gym_core.batch.actions import ActionCheck
from fpga_gym_core.batch.columns import ColumnReader
from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.batch.lease import Lease
from fpga_gym_core.batch.per_lane import PerLane, completed
from fpga_gym_core.batch.snapshot import Snapshot, require_fit
from fpga_gym_core.device import MAX_LANES, Lanes, Mask, Op, Request, Results
from fpga_gym_core.env import EnvCore
from fpga_gym_core.env.records import Records
from fpga_gym_core.errors import CallOrderError, DesignError, ResetNeededError, UnknownNameError
from fpga_gym_core.launcher import Cause, Launcher
from fpga_gym_core.registry import EnvName, registry

_KEYWORDS = ("runs_on", "seed", "threads", "render_mode")
# Looking a member up in its enum costs a tenth of a small batch's step.
_STEP, _STEP_THEN_RESET = Op.STEP, Op.STEP_THEN_RESET


class Batch:
    """What a library plugin wraps. A call that is rejected changes no lane.

    The three ways to step differ in what becomes of a lane whose episode ends. In each, lanes
    outside `mask` hold still.

    It checks calls and their order. A `Configuration` has its options, an `Origin` its seed, and
    a `Lease` its lanes on a device.
    """

    closed: bool
    configuration: Configuration
    core: EnvCore
    gpu: int | None = None
    """The one that `runs_on` named. If "auto" took it, callers' arrays still belong on the host."""
    launcher: Launcher | None = None
    """For arrays on that GPU, unless the host has to show a view. It follows the options.

    Use it only while `running`. The next other call raises whatever a launch could not.
    """
    _lanes: Lanes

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
        self.threads = checks.threads(threads)
        self.render_modes = _render_modes(env)
        self.set_render_mode(render_mode)
        self._use(Configuration(env, variant, options))
        self.configuration.require_lanes(self.num_envs)
        if require:
            require(self.configuration)
        lane_seeds = seeds.initial(seed, self.num_envs)

        self._origin = seeds.Origin(seed, lane_seeds)
        request = Request(self.core.design, self.num_envs, None, self.threads, reward_dtype)
        self._lease = Lease(runs_on, request)
        self.running = False  # reset, not closed, and with no step in flight
        self._in_flight = False
        self._ended: Mask | None = None  # None when only the device knows
        self._open(lane_seeds)

    @staticmethod
    def of(owner: BatchOwner) -> Batch:
        """The batch inside a library's env. To step it would leave that env out of date."""
        return owner._batch

    def set_render_mode(self, mode: str | None) -> None:
        lists = [f"{each}_list" for each in self.render_modes if each != "human"]
        checks.choice("render_mode", mode, [None, *self.render_modes, *lists])
        self.render_mode = mode

    def first_seed(self) -> int | None:
        """The one seed that all lanes began with, drawn now if need be. None if there was none."""
        if self._origin.is_unsettled:
            self._require_open()
            self._origin.settle(self._lanes, self.num_envs)
        return self._origin.common

    def reseed(self, seed: seeds.Seed) -> None:
        """Gives every lane a new random stream. Episodes go on from where they are."""
        self._require_open()
        self.first_seed()
        seeds.restream(self._lanes, self._lanes.read(), seeds.initial(seed, self.num_envs))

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
        chosen = None if mask is None else lane_ids.mask_of(mask, self.num_envs)
        if not self.running and chosen is not None and not chosen.all():
            raise CallOrderError("the first reset must include every lane")
        settings = self.configuration.reset_settings(options)
        if options and self.configuration.per_lane:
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
        if options and self.configuration.per_lane:
            results = self._reset_under(options, chosen)
        else:
            results = self._lanes.run(Op.RESET, settings, None, chosen)
        self.running = True
        if chosen is None:
            self._ended = np.zeros(self.num_envs, bool)
        elif self._ended is not None:
            self._ended &= ~chosen
        return results

    def step(self, actions: Any, mask: Any = None) -> Results:
        """No autoreset: a lane that has ended is refused until the caller resets it."""
        chosen = None if mask is None else lane_ids.mask_of(mask, self.num_envs)
        ended = self._ended
        if ended is None or not self.running:
            ended = self._known_ended()
        refused = ended if chosen is None else ended & chosen
        # Searching bytes takes a fifth of the time of NumPy's quickest call, which one lane feels.
        if 1 in refused.tobytes():
            raise _has_ended(int(refused.argmax()))
        results = self.step_or_reset(actions, chosen)
        if 1 in results.terminated.tobytes() or 1 in results.truncated.tobytes():
            ended = ended | results.terminated | results.truncated
        self._ended = ended
        return results

    def step_then_reset(self, actions: Any, mask: Any = None) -> Results:
        """Same-step autoreset: a lane that ends is reset, and its last columns are kept."""
        return self.step_or_reset(actions, mask, _STEP_THEN_RESET)

    def step_or_reset(self, actions: Any, mask: Any = None, op: Op = _STEP) -> Results:
        """Next-step autoreset: a lane that has ended ignores its action and is reset.

        The other ways to step go through this one, which spares the usual way a call.
        """
        if not self.running:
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
        actions = check(actions, self.num_envs)
        chosen = None if mask is None else lane_ids.mask_of(mask, self.num_envs)
        return self._lanes.run(op, settings, actions, chosen)

    def submit(self, actions: Any, ids: NDArray[np.int64] | None = None) -> NDArray[Any]:
        """Starts `step_then_reset`, whose results `wait` gives. Returns the checked actions.

        `ids` are the lanes' numbers in an error.
        """
        if not self.running:
            self._require_running()
        checked = self.check_actions(actions, self.num_envs, ids)
        self._lanes.submit(_STEP_THEN_RESET, self.configuration.settings, checked, None)
        self._in_flight, self.running, self._ended = True, False, None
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
            self._in_flight, self.running = False, True
            raise
        self._in_flight, self.running = False, True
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
        present = self.configuration.options
        checks.keywords(self.env_id, "option", options, present)
        options, lanes = completed(options, present, self.num_envs)
        if lanes is None or not self.configuration.per_lane:
            self._change(self._replaced(present | options))
            return
        configuration = self.configuration.with_lanes(options)
        if not configuration.apply_in(lanes, options.keys(), self._lanes):
            self._lanes = self._lease.under(configuration)
        self.configuration = configuration
        self._aim()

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
            lane_fields.redraw(self.configuration, self._lanes, targets)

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
            started=self.running,
        )

    def restore(self, saved: Snapshot) -> Results | None:
        """Takes a snapshot's lanes and options. Observes them, unless they await a first reset."""
        if not self.closed:
            self._require_open()
        require_fit(saved, self.env_id, self.num_envs)
        configuration = self._replaced(saved.options)
        lanes = lane_fields.to_records(configuration.core, saved.state, saved.lanes, self.num_envs)
        self._reopen()
        self._change(configuration)
        self._lanes.write(lanes)
        self._origin.forget()
        self.running, self._ended = saved.started, None
        return self.observe() if saved.started else None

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
            if not (self.closed or self._in_flight):
                self._lease.keep()
                self._raise_complaint()
        finally:
            self._lanes.close()  # first, since another thread's step refuses it
            self.closed, self.running, self._in_flight = True, False, False

    def __reduce__(self) -> tuple[Callable[..., Batch], tuple[Any, ...]]:
        keywords: dict[str, Any] = {"runs_on": self._lease.runs_on, "threads": self.threads}
        keywords["render_mode"] = self.render_mode
        if self._origin.is_unsettled:
            keywords["seed"] = self._origin.given
        reward_dtype = self._lease.request.reward_dtype
        return _resumed, (self._snapshot(), reward_dtype, keywords, self.address)

    def _open(self, lane_seeds: NDArray[np.uint64]) -> None:
        self._lanes = self._lease.open(self.configuration, lane_seeds)
        self.runs_on, self.closed = self._lanes.runs_on, False
        self.gpu = self._lanes.gpu if self._lease.is_named else None
        self._aim()

    def _aim(self) -> None:
        if self.gpu is not None:
            check, settings = self.check_actions, self.configuration.settings
            self.launcher = self._lanes.launcher(settings, check.lows, check.highs)

    def _raise_complaint(self) -> None:
        match self.launcher and self.launcher.take_complaint():
            case Cause.BAD_ACTION, lane, element, value:
                self.check_actions.refuse(lane, element, value)
            case Cause.HAD_ENDED, lane, _, _:
                raise _has_ended(lane)
            case Cause.FAULT, lane, number, _:
                raise faults.error(self._lanes.faults, number, f"lane {lane}")

    def _reopen(self) -> None:
        if self.closed:
            self._open(seeds.initial(None, self.num_envs))

    def _reset_under(self, options: Mapping[str, Any], mask: Mask | None) -> Results:
        """Lanes with settings of their own would not see reset options in a command's."""
        lanes = self._lease.under(self.configuration, options)
        try:
            return lanes.run(Op.RESET, self.configuration.reset_settings(options), None, mask)
        finally:
            self._lanes = self._lease.under(self.configuration)
            self._aim()

    def _change(self, configuration: Configuration) -> None:
        self._lanes = self._lease.under(configuration)  # first, since the device may refuse
        self._use(configuration)
        self._aim()

    def _replaced(self, options: Mapping[str, Any]) -> Configuration:
        configuration = self.configuration.replaced(options)
        configuration.require_lanes(self.num_envs)
        return configuration

    def _use(self, configuration: Configuration) -> None:
        core = configuration.core
        self.check_actions, self.reader = ActionCheck(core), ColumnReader(core)
        self.configuration, self.core = configuration, core
        self.env_id = configuration.variant.id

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
        if self.launcher:
            self._raise_complaint()

    def _require_running(self) -> None:
        self._require_open()
        if not self.running:
            raise ResetNeededError("call reset first: no episode has begun")


def _has_ended(lane: int) -> CallOrderError:
    return CallOrderError(f"the episode of lane {lane} has ended: reset it before its next step")


def _render_modes(env: type[EnvCore]) -> list[str]:
    pictures = [] if env.draw is EnvCore.draw else ["human", "rgb_array"]
    return pictures if env.text is EnvCore.text else [*pictures, "ansi"]


def _resumed(
    saved: Snapshot, reward_dtype: type[np.floating], keywords: dict[str, Any], address: str
) -> Batch:
    """Pickles call this by name."""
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
