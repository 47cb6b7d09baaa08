"""Compares a device with `cpu`, and times it."""

import contextlib
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fpga_gym_core import Batch, Results
from fpga_gym_fpga.pcie.findings import Finding

_STEPS = 30
_TIME_LIMIT = 8  # so that episodes end in every env
_SECONDS = 0.3  # for each timing
_SIZES = (64, 512, 4096)


def self_test(env_id: str, runs_on: str, lanes: int, advice: str) -> Iterator[Finding]:
    """`advice` is for a device that differs."""
    if step := _first_difference(env_id, runs_on, lanes):
        yield Finding("self-test", "failed", f"{runs_on} and cpu differ in step {step}. {advice}")
        return
    yield Finding("self-test", "ok", f"{_STEPS} steps of {lanes:,} lanes equal cpu's, bit for bit")
    latency = _seconds_per_step(env_id, runs_on, 1)
    detail = f"{1e6 * latency:,.0f} µs for a step of one lane, measured"
    yield Finding("latency", "ok", detail, {"seconds": latency})
    sizes = [*(size for size in _SIZES if size < lanes), lanes]
    rates = [_rates(env_id, runs_on, size) for size in sizes]
    detail = "{card:,.0f} steps/s at {lanes:,} lanes, and cpu {cpu:,.0f}, measured"
    yield Finding("throughput", "ok", detail.format_map(rates[-1]), {"steps_per_second": rates})


def _rates(env_id: str, runs_on: str, lanes: int) -> dict[str, float]:
    card, cpu = (lanes / _seconds_per_step(env_id, device, lanes) for device in (runs_on, "cpu"))
    return {"lanes": lanes, "card": card, "cpu": cpu}


def _first_difference(env_id: str, runs_on: str, lanes: int) -> int | None:
    with _started(env_id, runs_on, lanes) as card, _started(env_id, "cpu", lanes) as cpu:
        for step, actions in enumerate(_actions(card, _STEPS), start=1):
            for batch in (card, cpu):
                batch.configure(frame_skip=1 + step % 3 if batch.core.skips_frames() else 1)
            if _bits(card.step_then_reset(actions)) != _bits(cpu.step_then_reset(actions)):
                return step
    return None


def _seconds_per_step(env_id: str, runs_on: str, lanes: int) -> float:
    with _started(env_id, runs_on, lanes) as batch:
        (actions,) = _actions(batch, 1)
        return median_seconds(partial(batch.step_or_reset, actions))


def median_seconds(call: Callable[[], object]) -> float:
    times = [time.perf_counter()]
    while times[-1] - times[0] < _SECONDS:
        call()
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
