"""Times a sample of a trial on a device, for `runs_on="auto"`."""

import dataclasses
import math
import time
from collections.abc import Callable

import numpy as np

from fpga_gym_core import Configuration, Rehearsal, Request, Trial

_SECONDS = 0.02
_MOST_TICKS = 500  # of a sample's episode
_GROWTH = 4

Play = Callable[[Trial, Configuration, str], object]


def rehearsal_of_trial(trial: Trial, configuration: Configuration, play: Play) -> Rehearsal:
    """The sample grows until it is the whole trial, or hides the cost of starting and fills the
    device, so that it takes longer for growing."""

    def rate(runs_on: str) -> float:
        limit = min(configuration.max_episode_steps, _MOST_TICKS)

        def timed(size: int) -> tuple[float, int]:
            short = configuration.replaced(
                configuration.options_of(slice(size)) | {"max_episode_steps": limit}
            )
            sample = sample_of(trial, short.settings, max(size // len(trial.seeds), 1), size)
            start = time.perf_counter()
            play(sample, short, runs_on)
            return time.perf_counter() - start, int(sample.lengths.sum())

        size, enough = 1, math.inf
        timed(size)  # loads what the device needs
        while (first := timed(size))[0] < enough and size < trial.lengths.size:
            size, enough = size * _GROWTH, max(_SECONDS, 2 * first[0])
        seconds, steps = min(first, timed(size))
        return steps / seconds

    request = Request(trial.design, 1, threads=trial.threads)
    return Rehearsal(request, _job(trial, configuration), rate, trial.lengths.size)


def _job(trial: Trial, configuration: Configuration) -> str:
    """The counts are rounded, so that a search whose population varies is measured once."""
    members, episodes = (1 << (count - 1).bit_length() for count in trial.lengths.shape)
    shapes = (
        "x".join(str(layer.biases.shape[-1]) for layer in seat.network.layers) or "random"
        for seat in trial.seats
    )
    return (
        f"up to {members:,} x {episodes:,} episodes with the policy {' and '.join(shapes)}, "
        f"frame_skip={configuration.frame_skip}"
        + "".join(f", {name} for each" for name in configuration.per_lane)
    )


def sample_of(trial: Trial, settings: bytes, members: int, episodes: int) -> Trial:
    """The first of each, or all if there are fewer, with results of their own."""
    members, episodes = trial.lengths[:members, :episodes].shape
    return dataclasses.replace(
        trial,
        settings=settings,
        seats=tuple(s._replace(network=s.network.part(slice(members))) for s in trial.seats),
        seeds=trial.seeds[:episodes],
        returns=np.zeros((members, episodes, len(trial.seats))),
        lengths=np.zeros((members, episodes), np.int64),
        progress=lambda _: None,
    )
