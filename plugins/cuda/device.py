"""The `cuda` device. Nothing of CUDA is loaded until a GPU is asked for."""

import os

from fpga_gym_core import (
    Bid,
    Device,
    DeviceError,
    DeviceUnavailableError,
    Lanes,
    MissingDependencyError,
    Rehearsal,
    Request,
    Status,
    Trial,
)
from fpga_gym_cuda import driver
from fpga_gym_kit.rates import faster_than_cpu

FEWEST_FOR_AUTO = 4096
"""Envs. To measure a GPU takes seconds, and fewer would leave most of its threads idle."""


class CudaDevice(Device):
    """`cuda:N` is one GPU, numbered as torch and JAX do, and `cuda` is the first."""

    name = "cuda"
    auto_rank = 20
    evaluates_per_lane = heeds_guards = True

    def open(self, request: Request) -> Lanes:
        gpu = driver.gpu(request.index or 0)
        from fpga_gym_cuda.lanes import CudaLanes

        return CudaLanes(gpu, request)

    def bid(self, rehearsal: Rehearsal) -> Bid:
        """Once a job has been measured to be slower here, its processes never start CUDA."""
        if rehearsal.width < FEWEST_FOR_AUTO:
            raise DeviceUnavailableError(f"it is not tried for under {FEWEST_FOR_AUTO:,} envs")
        try:
            facts = [str(driver.version()), os.environ.get("CUDA_VISIBLE_DEVICES", "all")]
            return faster_than_cpu("cuda:0", facts, rehearsal)
        except (DeviceError, MissingDependencyError) as error:  # nobody asked for this device
            raise DeviceUnavailableError(str(error)) from None

    def evaluate(self, trial: Trial) -> str | None:
        gpu = driver.gpu(trial.index or 0)
        from fpga_gym_cuda.player import can_play, play

        if not can_play(trial):
            return None
        play(gpu, trial)
        return gpu.runs_on

    def status(self) -> list[Status]:
        try:
            return [_status_of(index) for index in range(driver.gpu_count())]
        except (DeviceError, MissingDependencyError) as error:
            return [Status(self.name, False, str(error))]


def _status_of(index: int) -> Status:
    try:
        gpu = driver.gpu(index)
    except DeviceError as error:
        return Status(f"cuda:{index}", False, str(error))
    detail = f"{gpu.name}, {gpu.memory / 2**30:.0f} GiB, compute capability {gpu.architecture / 10}"
    return Status(gpu.runs_on, True, detail)
