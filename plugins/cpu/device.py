"""Lanes in host memory, run by a kernel."""

import math
import mmap
import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fpga_gym_core import (
    MAX_COLUMNS,
    RNG_WORDS,
    Device,
    DeviceUnavailableError,
    Field,
    InvalidValueError,
    Lanes,
    Mask,
    Op,
    Playouts,
    Records,
    Request,
    Results,
    Stamping,
    Status,
    Trial,
    checks,
    faults,
    records,
)
from fpga_gym_cpu import _native
from fpga_gym_cpu.kernels import default_isa, find_kernel, find_player, kernel_faults
from fpga_gym_cpu.layout import action_word, packed_stamping
from fpga_gym_cpu.player import can_play, can_play_out, play, play_out
from fpga_gym_cpu.toolchain import ISAS


class CpuDevice(Device):
    name = "cpu"
    auto_rank = 100
    languages = ("verilog", "c")
    evaluates_per_lane = heeds_guards = True

    def open(self, request: Request) -> Lanes:
        _refuse_index(request.index)
        return CpuLanes(request, chosen_isa())

    def evaluate(self, trial: Trial) -> str | None:
        _refuse_index(trial.index)
        design, isa = trial.design, chosen_isa()
        if design.language == "c" or not can_play(trial):
            return None
        kernel = find_kernel(design, isa)
        play(trial, kernel, find_player(isa), trial.threads or default_threads())
        trial.require_sound(kernel_faults(design, kernel))
        return self.name

    def play_out(self, playouts: Playouts) -> bool | None:
        _refuse_index(playouts.index)
        design, isa = playouts.design, chosen_isa()
        if design.language == "c" or not can_play_out(design):
            return None
        kernel, threads = find_kernel(design, isa), playouts.threads or default_threads()
        alarm = play_out(playouts, kernel, find_player(isa), threads)
        faults.require_none(kernel_faults(design, kernel), alarm, lambda _: "a simulation")
        return True

    def status(self) -> list[Status]:
        return [Status(self.name, True, f"{chosen_isa()}, up to {default_threads()} threads")]


class CpuLanes(Lanes):
    runs_on = "cpu"

    def __init__(self, request: Request, isa: str) -> None:
        design, count = request.design, request.num_lanes
        path = find_kernel(design, isa)
        kernel, self.faults = os.fsencode(path), kernel_faults(design, path)
        width = _native.vector_lanes(kernel)
        state = _pages((-(-count // width), design.lane_words, width), np.uint32)
        self._own_words = np.array(design.own_words) if design.language != "c" else None
        own = _pages((len(state), len(design.own_words), width), np.uint32)
        stampings = _taken(request)
        columns: list[Field | Stamping] = [*design.columns, *stampings.values()]
        rows: tuple[tuple[tuple[int, ...], DTypeLike], ...] = (
            (design.action_field.shape, action_word(design)),
            ((), np.uint64),
            ((), np.bool_),
            (design.reward_shape, request.reward_dtype),
            ((), np.int64),
            *((column.shape, column.dtype) for column in columns),
        )
        examples = (state, own, *(_pages((count, *shape), dtype) for shape, dtype in rows))
        size = sum(example.nbytes for example in examples) - own.nbytes * (not request.per_lane)
        try:
            checks.memory(f"{count:,} lanes", size)
        except InvalidValueError as error:
            raise DeviceUnavailableError(str(error)) from None
        self._runner = _native.Runner(
            kernel,
            examples,
            tuple(packed_stamping(it, design, i, isa) for i, it in stampings.items()),
            Results,
            4 * records.word_count(design.settings.bits),
            request.threads or default_threads(),
            request.threads is not None,
        )
        if type(self).try_run is CpuLanes.try_run:  # to pass it on takes 3% of a small batch's step
            self.try_run = self._runner.try_run  # type: ignore[method-assign,assignment]

    def seed(self, seeds: NDArray[np.uint64], mask: Mask | None) -> None:
        self._runner.seed(seeds, mask)

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        return self._runner.run(op, settings, actions, mask)

    def try_run(
        self, op: Op, settings: bytes, actions: object, low: float, high: float
    ) -> Results | None:
        return self._runner.try_run(op, settings, actions, low, high)

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        self._runner.submit(op, settings, actions, mask)

    def done(self, timeout: float = 0.0) -> bool:
        return self._runner.done(timeout)

    def wait(self) -> Results:
        while not self._runner.done(0.05):  # back in Python now and then, for Ctrl-C
            pass
        return self._runner.take()

    def vary(self, lanes: NDArray[np.int64] | None, settings: Records | None) -> bool | None:
        if self._own_words is None:
            return None
        self._runner.vary(lanes, None if settings is None else settings.take(self._own_words, 1))
        return True

    def is_interrupted(self) -> bool:
        return self._runner.is_interrupted()

    def read(self) -> Records:
        return self._runner.read()

    def write(self, records: Records) -> None:
        self._runner.write(np.ascontiguousarray(records, np.uint32))

    def copy_lanes(self, sources: NDArray[np.int64], targets: NDArray[np.int64], rng: bool) -> None:
        self._runner.copy(sources, targets, 0 if rng else RNG_WORDS)

    def close(self) -> None:
        self._runner.close()


def supported_isas() -> list[str]:
    """The instruction sets that this processor runs, narrowest first."""
    names = list(ISAS)
    return names[: names.index(_native.best_isa()) + 1]


def chosen_isa() -> str:
    supported = supported_isas()
    isa = os.environ.get("FPGA_GYM_ISA") or default_isa(supported)
    if isa not in supported:
        raise InvalidValueError(
            f"FPGA_GYM_ISA is {isa!r}, but this processor runs: {', '.join(supported)}"
        )
    return isa


def default_threads() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS if that is fewer."""
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def _taken(request: Request) -> dict[int, Stamping]:
    """The stampings by their columns. If there is no room for them all, the host makes them."""
    numbered = dict(enumerate(request.stampings, len(request.design.columns)))
    return numbered if max(numbered, default=0) < MAX_COLUMNS else {}


def _refuse_index(index: int | None) -> None:
    if index is not None:
        raise DeviceUnavailableError('there is one cpu device: write runs_on="cpu"')


def _pages(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, aligned for any vector, that take no memory until they are written."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    except OSError as error:
        raise DeviceUnavailableError(
            f"there is no memory for {size:,} bytes of lanes: {error.strerror}"
        ) from error
    return np.frombuffer(pages, dtype).reshape(shape)
