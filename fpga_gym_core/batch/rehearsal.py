"""Times a batch's steps on a device, for `runs_on="auto"`."""

import contextlib
import time

import numpy as np

from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.batch.placement import open_lanes
from fpga_gym_core.batch.wrapped import viewed
from fpga_gym_core.device import Op, Rehearsal, Request

_SECONDS = 0.01
_FEWEST_STEPS = 3


def rehearsal_of_steps(configuration: Configuration, request: Request) -> Rehearsal:
    """Every action is 0. The fastest step counts, since other jobs can only slow one down."""
    settings, count = configuration.settings, request.num_lanes
    signature = configuration.core.signature

    def rate(runs_on: str) -> float:
        actions = np.zeros((count, *signature.action_field.shape), signature.action_dtype)
        seconds: list[float] = []
        with contextlib.closing(open_lanes(runs_on, request)) as opened:
            lanes = viewed(configuration.apply(opened), signature, request.design)
            lanes.seed(np.arange(count, dtype=np.uint64), None)
            lanes.run(Op.RESET, settings, None, None)
            while len(seconds) < _FEWEST_STEPS or sum(seconds) < _SECONDS:
                start = time.perf_counter()
                lanes.run(Op.STEP, settings, actions, None)
                seconds.append(time.perf_counter() - start)
        return count / min(seconds)

    job = f"steps of {count:,} lanes, frame_skip={configuration.frame_skip}"
    if signature is not request.design:
        job += f", showing {signature.columns[0].shape}"
    if configuration.per_lane:
        job += f", with {' and '.join(configuration.per_lane)} for each lane"
    return Rehearsal(request, job, rate, count)
