"""What checks are made of: batches, random calls, and comparisons."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fpga_gym_core import Batch, Error, Results
from fpga_gym_core.registry import registry
from fpga_gym_kit.sampling import RandomPlay, masks_of

LANES = 101  # no multiple of any vector or tile
TIME_LIMIT = 30  # so that episodes end often in every env

Arrays = dict[str, NDArray[Any]]


class ConformanceError(Error, AssertionError):
    """A device broke a promise."""


class Rig:
    """Makes the batches of one check, and closes them afterwards."""

    def __init__(self, env_id: str, runs_on: str, steps: int, stack: contextlib.ExitStack) -> None:
        self.env_id, self.runs_on, self._stack = env_id, runs_on, stack
        self._calls = -(-steps // LANES)
        self.rng = np.random.default_rng(0)

    def batch(self, lanes: int = LANES, **keywords: Any) -> Batch:
        keywords = {
            "runs_on": self.runs_on,
            "seed": 0,
            "max_episode_steps": TIME_LIMIT,
            "frame_skip": 1,
            **keywords,
        }
        batch = Batch(self.env_id, lanes, **keywords)
        self._stack.callback(batch.close)
        batch.reset()
        return batch

    def skip(self, ticks: int) -> int:
        """That frame skip, or 1 in a game that takes no other."""
        return ticks if registry().envs[self.env_id].env.skips_frames() else 1

    def actions(self, batch: Batch, calls: int | None = None) -> Iterator[NDArray[Any]]:
        """Each is drawn when it is asked for, and is mostly legal in the batch as it then is."""
        space = batch_space(batch.core.action_space(), batch.num_envs)
        sample = RandomPlay(space, int(self.rng.integers(2**31)), strays=True)
        return (sample(masks_of(batch)) for _ in range(calls or self._calls))

    def mask(self) -> NDArray[np.bool_]:
        return self.rng.random(LANES) < 0.6


def outputs(batch: Batch, results: Results) -> Arrays:
    names = [column.name for column in batch.core.signature.columns]
    arrays = dict(zip(names, results.columns, strict=True))
    arrays |= {name: getattr(results, name) for name in ("reward", "terminated", "truncated")}
    if results.final_lanes is not None and results.final_columns is not None:
        arrays["final lanes"] = np.isin(np.arange(batch.num_envs), results.final_lanes)
        for name, rows in zip(names, results.final_columns, strict=True):
            arrays[f"final {name}"] = np.zeros_like(arrays[name])
            arrays[f"final {name}"][results.final_lanes] = rows
    return arrays


def fields(batch: Batch) -> Arrays:
    saved = batch.snapshot()
    return {f"state.{name}": values for name, values in saved.state.items()} | saved.lanes


def of_lanes(arrays: Arrays, lanes: Any) -> Arrays:
    return {name: values[lanes] for name, values in arrays.items()}


def same(when: str, found: Arrays, expected: Arrays) -> None:
    """Bit for bit, in every array that is expected."""
    for name, wanted in expected.items():
        got = found.get(name)
        if got is None or (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            raise ConformanceError(f"{when}: {name} should be {wanted.dtype} {wanted.shape}")
        if got.tobytes() != wanted.tobytes():
            lane = next(i for i in range(len(got)) if got[i].tobytes() != wanted[i].tobytes())
            raise ConformanceError(
                f"{when}: {name} of lane {lane} is {got[lane]}, and should be {wanted[lane]}"
            )
