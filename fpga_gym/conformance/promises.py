"""The checks. Each is a function under `@_promise`, and has that function's name."""

import contextlib
import copy
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import fpga_gym
from fpga_gym.conformance import episodes
from fpga_gym.conformance.policies import policy_for, stepped
from fpga_gym.conformance.rig import (
    LANES,
    TIME_LIMIT,
    Arrays,
    ConformanceError,
    Rig,
    fields,
    of_lanes,
    outputs,
    same,
)
from fpga_gym_core import Batch, DeviceUnavailableError, InvalidValueError, Results, seeds

PROMISES: dict[str, Callable[[Rig], None]] = {}

_PATIENCE_SECONDS = 600


def _promise(function: Callable[[Rig], None]) -> Callable[[Rig], None]:
    PROMISES[function.__name__] = function
    return function


def _step_both(
    rig: Rig, one: Batch, other: Batch, step: Callable[..., Results], *, masked: bool = False
) -> None:
    for number, actions in enumerate(rig.actions(one), start=1):
        mask = rig.mask() if masked else None
        found, expected = (step(batch, actions, mask) for batch in (one, other))
        same(f"step {number}", outputs(one, found), outputs(other, expected))
    same("after the last step", fields(one), fields(other))


def _step_and_reset_by_mask(batch: Batch, actions: Any, mask: Any) -> Results:
    """What `step_then_reset` does, from the other two calls."""
    stepped = batch.step(actions, mask)
    ended = stepped.terminated | stepped.truncated
    return stepped._replace(
        columns=batch.reset(mask=ended).columns,
        final_lanes=np.flatnonzero(ended),
        final_columns=tuple(column[ended] for column in stepped.columns),
    )


def _matches_cpu(step: Callable[..., Results], rig: Rig) -> None:
    batch, cpu = rig.batch(), rig.batch(runs_on="cpu")
    same("after a reset", outputs(batch, batch.reset()), outputs(cpu, cpu.reset()))
    _step_both(rig, batch, cpu, step)


@_promise
def matches_cpu_in_next_step_mode(rig: Rig) -> None:
    _matches_cpu(Batch.step_or_reset, rig)


@_promise
def matches_cpu_in_same_step_mode(rig: Rig) -> None:
    _matches_cpu(Batch.step_then_reset, rig)


@_promise
def matches_cpu_without_autoreset(rig: Rig) -> None:
    _matches_cpu(_step_and_reset_by_mask, rig)


@_promise
def matches_cpu_under_masks_and_frame_skip(rig: Rig) -> None:
    skip = rig.skip(3)
    batch, cpu = rig.batch(frame_skip=skip), rig.batch(frame_skip=skip, runs_on="cpu")
    for step in (Batch.step_or_reset, Batch.step_then_reset):
        _step_both(rig, batch, cpu, step, masked=True)


@_promise
def modes_give_the_same_episodes(rig: Rig) -> None:
    fused, apart = rig.batch(), rig.batch()
    for actions in rig.actions(fused):
        found = outputs(fused, fused.step_then_reset(actions))
        same("same-step", found, outputs(apart, _step_and_reset_by_mask(apart, actions, None)))
    for actions in rig.actions(fused):
        ended = apart.snapshot().lanes["ended"]
        expected = apart.step(actions, ~ended)._replace(columns=apart.reset(mask=ended).columns)
        same("next-step", outputs(fused, fused.step_or_reset(actions)), outputs(apart, expected))


@_promise
def a_lane_ignores_its_neighbours(rig: Rig) -> None:
    many, one = rig.batch(seed=7), rig.batch(1, seed=seeds.lane_seeds(7, LANES)[-1:])
    for actions in rig.actions(many):
        expected = of_lanes(outputs(many, many.step_then_reset(actions)), slice(-1, None))
        same("alone", outputs(one, one.step_then_reset(actions[-1:])), expected)


@_promise
def held_lanes_do_not_change(rig: Rig) -> None:
    batch = rig.batch(max_episode_steps=2)
    for actions in rig.actions(batch, calls=3):
        for call in (
            partial(batch.step_or_reset, actions),
            partial(batch.step_then_reset, actions),
            partial(batch.reset, seed=5),
        ):
            mask, before, seen = rig.mask(), fields(batch), outputs(batch, batch.observe())
            results = call(mask=mask)
            same("held", of_lanes(outputs(batch, results), ~mask), of_lanes(seen, ~mask))
            same("held", of_lanes(fields(batch), ~mask), of_lanes(before, ~mask))


@_promise
def frame_skip_repeats_ticks(rig: Rig) -> None:
    skipping, ticking = rig.batch(frame_skip=rig.skip(4)), rig.batch()
    for actions in rig.actions(skipping):
        ended, reward = np.zeros(LANES, bool), np.zeros((), np.float64)
        size = np.ones(())
        for _ in range(rig.skip(4)):
            tick = ticking.step(actions, ~ended)
            size = size + abs(tick.reward)
            ended, reward = ended | tick.terminated | tick.truncated, reward + tick.reward
        results = skipping.step(actions)
        same("after four ticks", fields(skipping), fields(ticking))
        # The device sums exactly and rounds once, where each tick's reward was rounded by itself.
        if not (abs(results.reward - reward) <= 2e-7 * size).all():
            raise ConformanceError("a step's reward is not the sum of its ticks'")
        for batch in (skipping, ticking):
            batch.reset(mask=ended)


@_promise
def the_time_limit_truncates(rig: Rig) -> None:
    batch, ticks = rig.batch(max_episode_steps=3), np.zeros(LANES, int)
    for actions in rig.actions(batch, calls=10):
        results = batch.step_then_reset(actions)
        ticks += 1
        same("with a limit of 3", {"truncated": results.truncated}, {"truncated": ticks == 3})
        ticks[results.terminated | results.truncated] = 0


@_promise
def a_seed_erases_the_past(rig: Rig) -> None:
    used, fresh = rig.batch(), rig.batch(seed=3)
    for actions in rig.actions(used, calls=5):
        used.step_or_reset(actions)
    used.reset(seed=3)
    same("after seeding again", fields(used), fields(fresh))


@_promise
def results_belong_to_the_caller(rig: Rig) -> None:
    batch, twin = rig.batch(max_episode_steps=2), rig.batch(max_episode_steps=2)
    kept = []
    for actions in rig.actions(batch, calls=6):
        results, spoiled = batch.step_then_reset(actions), twin.step_then_reset(actions)
        kept.append((results, copy.deepcopy(results)))
        for array in (*spoiled.columns, spoiled.reward, spoiled.terminated, spoiled.truncated):
            array.fill(1)
    for results, as_given in kept:
        same("later", outputs(batch, results), outputs(batch, as_given))
    same("after writing to results", fields(twin), fields(batch))


@_promise
def a_rejected_step_changes_nothing(rig: Rig) -> None:
    batch = rig.batch()
    (actions,), before = rig.actions(batch, calls=1), fields(batch)
    actions[-1] = np.nan if actions.dtype.kind == "f" else np.iinfo(actions.dtype).max
    with contextlib.suppress(InvalidValueError):
        batch.step_or_reset(actions)
        raise ConformanceError(f"the action {actions[-1]} was accepted")
    same("after a rejected step", fields(batch), before)


@_promise
def snapshots_move_between_devices(rig: Rig) -> None:
    batch, cpu = rig.batch(seed=1), rig.batch(seed=2, runs_on="cpu")
    for source, target in ((batch, cpu), (cpu, batch)):
        for actions in rig.actions(source, calls=TIME_LIMIT // 2):
            source.step_or_reset(actions)
        target.restore(source.snapshot())
        _step_both(rig, batch, cpu, Batch.step_or_reset)


@_promise
def a_submitted_step_equals_a_plain_one(rig: Rig) -> None:
    """Two batches are in flight at once. One is polled with `done`, and the other only awaited."""
    polled, awaited, plain = (rig.batch(max_episode_steps=3) for _ in range(3))
    for number, actions in enumerate(rig.actions(plain, calls=7), start=1):
        expected = outputs(plain, plain.step_then_reset(actions))
        for batch in (polled, awaited):
            batch.submit(actions.copy()).fill(0)  # the device must not read them after `submit`
        _await_done(polled)
        for batch in (awaited, polled):
            same(f"submitted step {number}", outputs(batch, batch.wait()), expected)
    for batch in (polled, awaited):
        same("after the submitted steps", fields(batch), fields(plain))


def _await_done(batch: Batch) -> None:
    if not (batch.done() or batch.done(_PATIENCE_SECONDS)):
        raise ConformanceError(f"done({_PATIENCE_SECONDS}) says that a small step is not over")
    if not batch.done():
        raise ConformanceError("done said that a step was over, and then that it was not")


@_promise
def closing_in_flight_disturbs_no_other_batch(rig: Rig) -> None:
    closed, batch, plain = rig.batch(seed=1), rig.batch(), rig.batch()
    (actions,) = rig.actions(batch, calls=1)
    closed.submit(actions)
    batch.submit(actions)
    closed.close()
    expected = outputs(plain, plain.step_then_reset(actions))
    same("beside a closed batch", outputs(batch, batch.wait()), expected)


@_promise
def matches_the_stored_episodes(rig: Rig) -> None:
    """An env that has none, such as one of your own, must play the same as it does on `cpu`."""
    expected = episodes.stored().get(rig.env_id)
    source = "in the stored episodes" if expected else "on cpu"
    found = episodes.play(rig.env_id, rig.runs_on)
    for name, digest in (expected or episodes.play(rig.env_id, "cpu")).items():
        if found.get(name) != digest:
            raise ConformanceError(f"in seeded play, {name} is not as it is {source}")


@_promise
def evaluate_equals_stepping(rig: Rig) -> None:
    """A device may refuse a policy, and so may an env whose spaces suit none."""
    options: dict[str, Any] = {"max_episode_steps": TIME_LIMIT, "frame_skip": rig.skip(2)}

    def play(policy: Any, runs_on: str) -> Arrays:
        found = fpga_gym.evaluate(rig.env_id, policy, 23, seed=5, runs_on=runs_on, **options)
        return {"returns": found.returns, "lengths": found.lengths}

    try:
        policy, drawn = policy_for(rig.env_id, (), members=3), play("random", "cpu")
        players = [policy] * math.prod(drawn["returns"].shape[1:])
        returns, lengths = stepped(rig.env_id, players, 23, 5, **options)
    except InvalidValueError:
        return
    with contextlib.suppress(DeviceUnavailableError):
        same("a population", play(policy, rig.runs_on), {"returns": returns, "lengths": lengths})
        same("random play", play("random", rig.runs_on), drawn)


@_promise
def copies_are_made_all_at_once(rig: Rig) -> None:
    batch = rig.batch()
    for actions, rng in zip(rig.actions(batch, calls=2), (False, True), strict=True):
        batch.step_or_reset(actions, rig.mask())
        sources, targets = rig.rng.integers(LANES, size=70), rig.rng.permutation(LANES)[:70]
        expected = fields(batch)
        for name, values in expected.items():
            if rng or name != "rng":
                values[targets] = values[sources]
        batch.copy_lanes(sources, targets, rng=rng, see_hidden=True)
        same(f"a copy with rng={rng}", fields(batch), expected)


@_promise
def search_matches_cpu(rig: Rig) -> None:
    """An env may be one that `search` refuses."""

    def search(batch: Batch) -> Arrays:
        keywords: dict[str, Any] = {"horizon": 12, "discount": 0.9, "see_hidden": True}
        return {"visits": fpga_gym.search(batch, 12, seed=5, **keywords)}

    try:
        expected = search(rig.batch(3, runs_on="cpu"))
    except InvalidValueError:
        return
    same("a search", search(rig.batch(3)), expected)
