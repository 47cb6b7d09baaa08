"""Compares a card with `cpu`, and times it."""

import contextlib
import itertools
import statistics
import time
from collections.abc import Iterator
from typing import Any

from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fpga_gym_core import Batch, Results
from fpga_gym_fpga.xdma.findings import Finding

_STEPS = 30
_TIME_LIMIT = 8  # so that episodes end in every env
_SECONDS = 0.3  # for each timing


def self_test(env_id: str, runs_on: str, lanes: int) -> Iterator[Finding]:
    if step := _first_difference(env_id, runs_on, lanes):
        yield Finding(
            "self-test",
            "failed",
            f"the card and cpu differ in step {step}. Check the card's cooling and power, and "
            f"build with a lower --clock-mhz. If runs_on='sim' differs too, report a bug.",
        )
        return
    yield Finding("self-test", "ok", f"{_STEPS} steps of {lanes:,} lanes equal cpu's, bit for bit")
    latency = _seconds_per_step(env_id, runs_on, 1)
    yield Finding("latency", "ok", f"{1e6 * latency:,.0f} µs for a step of one lane, measured")
    card, cpu = (lanes / _seconds_per_step(env_id, device, lanes) for device in (runs_on, "cpu"))
    yield Finding(
        "throughput", "ok", f"{card:,.0f} steps/s at {lanes:,} lanes, and cpu {cpu:,.0f}, measured"
    )


def _first_difference(env_id: str, runs_on: str, lanes: int) -> int | None:
    with _started(env_id, runs_on, lanes) as card, _started(env_id, "cpu", lanes) as cpu:
        for step, actions in enumerate(_actions(card, _STEPS), start=1):
            for batch in (card, cpu):
                batch.configure(frame_skip=1 + step % 3)
            if _bits(card.step_then_reset(actions)) != _bits(cpu.step_then_reset(actions)):
                return step
    return None


def _seconds_per_step(env_id: str, runs_on: str, lanes: int) -> float:
    with _started(env_id, runs_on, lanes) as batch:
        (actions,), times = _actions(batch, 1), [time.perf_counter()]
        while times[-1] - times[0] < _SECONDS:
            batch.step_or_reset(actions)
            times.append(time.perf_counter())
    return statistics.median(after - before for before, after in itertools.pairwise(times))


@contextlib.contextmanager
def _started(env_id: str, runs_on: str, lanes: int) -> Iterator[Batch]:
    batch = Batch(env_id, lanes, runs_on=runs_on, seed=0, max_episode_steps=_TIME_LIMIT)
    with contextlib.closing(batch):
        batch.reset()
        yield batch


def _actions(batch: Batch, steps: int) -> Iterator[NDArray[Any]]:
    space = batch_space(batch.core.action_space(), batch.num_envs)
    space.seed(0)
    return (space.sample() for _ in range(steps))


def _bits(results: Results) -> list[bytes]:
    arrays = (*results.columns, results.reward, results.terminated, results.truncated)
    return [array.tobytes() for array in (*arrays, *(results.final_columns or ()))]
