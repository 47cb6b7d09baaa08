"""Lanes in a GPU's memory, with results that come back as NumPy arrays."""

import contextlib
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    RNG_WORDS,
    Error,
    Lanes,
    Launcher,
    Mask,
    Op,
    Records,
    Request,
    Results,
    Signature,
    View,
)
from fpga_gym_cuda import structs
from fpga_gym_cuda.driver import Gpu, Kernel
from fpga_gym_cuda.generate import find_faults, move_source, run_source
from fpga_gym_cuda.launcher import CudaLauncher
from fpga_gym_cuda.stream import Buffer, Stream


class CudaLanes(Lanes):
    """Each word of the lanes is a row, so neighbouring threads read neighbouring memory."""

    varies_all = True

    def __init__(self, gpu: Gpu, request: Request) -> None:
        design, count = request.design, request.num_lanes
        self.runs_on, self.gpu, self.faults = gpu.runs_on, gpu.index, find_faults(design)
        self._design, self._count, self._reward_dtype = design, count, request.reward_dtype
        self._view: View | None = None
        self._launcher: CudaLauncher | None = None
        self._own: Buffer | None = None
        self._uploaded = b""  # the settings
        self._stream = Stream(gpu)
        try:
            self._lanes = self._stream.empty((design.lane_words, count), np.uint32)
            memory = int(self._lanes) + design.register_words * self._lanes.row_bytes
            self._places = {"count": count, "lanes": [self._lanes], "memory": memory}
            self._places |= {"word_stride": count, "lane_stride": 1}
            self._settings = self._stream.empty((-(-design.settings.bits // 32),), np.uint32)
            self._mask, self._numbers = self._rows(np.bool_), self._rows(np.int64)
            self._allocate(design)
        except BaseException:
            self._stream.close()
            raise

    def _rows(self, dtype: Any, shape: tuple[int, ...] = ()) -> Buffer:
        return self._stream.empty((self._count, *shape), dtype)

    def _allocate(self, shown: Signature) -> None:
        rows, self._command = self._rows, structs.command(len(shown.columns), 1)
        self._actions = rows(shown.action_dtype, shown.action_field.shape)
        self._reports = rows(np.float32, shown.reward_shape), rows(np.bool_), rows(np.bool_)
        self._columns = [rows(column.dtype, column.shape) for column in shown.columns]
        self._finals = [rows(column.dtype, column.shape) for column in shown.columns]

    def show(self, view: View) -> bool | None:
        if view.compiled_form is None:
            return None
        if self._view is None:  # options cannot change its form
            self._view = view
            self._allocate(view)
        return True

    @functools.cached_property
    def _kernel(self) -> Kernel:
        """Not before `show`, since a large env's takes seconds to compile."""
        return self._stream.gpu.kernel(self._design.name, run_source(self._design, self._view))

    def seed(self, seeds: NDArray[np.uint64], mask: Mask | None) -> None:
        self._settle()
        given = self._stream.upload(self._numbers, seeds.view(np.int64))
        self._launch(Op.HOLD, mask, seeds=given)
        self._stream.wait()

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        self.submit(op, settings, actions, mask)
        return self.wait()

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        self._settle()
        if settings != self._uploaded:
            self._uploaded = b""  # in case of Ctrl-C
            self._stream.upload(self._settings, np.frombuffer(settings, np.uint32))
            self._uploaded = settings
        if actions is not None:
            self._stream.upload(self._actions, actions)
        self._has_finals = op is Op.STEP_THEN_RESET
        self._launch(
            op,
            mask,
            actions=self._actions,
            action_dtype=Launcher.ACTION_DTYPES.index(self._actions.dtype.name),
            columns=self._columns,
            finals=self._finals if self._has_finals else (),
            **dict(zip(("reward", "terminated", "truncated"), self._reports, strict=True)),
        )

    def _launch(self, op: Op, mask: Mask | None, **members: Any) -> None:
        command = self._command.packed(
            op=op,
            mask=0 if mask is None else self._stream.upload(self._mask, mask),
            **self._places,
            settings=self._own or self._settings,
            stride=self._own.shape[1] if self._own else 0,
            **members,
        )
        self._stream.launch(self._kernel, self._count, command)

    def done(self, timeout: float = 0.0) -> bool:
        return self._stream.is_done(timeout)

    def wait(self) -> Results:
        reward, terminated, truncated = map(self._stream.download, self._reports)
        columns = tuple(map(self._stream.download, self._columns))
        ended = np.flatnonzero(terminated | truncated) if self._has_finals else None
        finals = None if ended is None else self._final_rows(ended)
        reward = reward.astype(self._reward_dtype, copy=False)
        return Results(columns, reward, terminated, truncated, ended, finals)

    def _final_rows(self, lanes: NDArray[np.int64]) -> tuple[NDArray[Any], ...]:
        """They are packed over the columns, which have been read, so that no others cross PCIe."""
        chosen = self._stream.upload(self._numbers, lanes)
        for column, finals in zip(self._columns, self._finals, strict=True):
            self._move(len(lanes), column.row_bytes, to=column, source=finals, source_rows=chosen)
        return tuple(self._stream.download(column, len(lanes)) for column in self._columns)

    def vary(self, lanes: NDArray[np.int64] | None, settings: Records | None) -> bool | None:
        self._settle()
        if settings is None:
            self._own = None
        elif lanes is None:
            self._own = self._stream.holding(settings)
        else:
            rows, chosen = self._stream.holding(settings), self._stream.holding(lanes)
            self._move(len(lanes), rows.row_bytes, to=self._own, to_rows=chosen, source=rows)
            self._stream.wait()
        return True

    def launcher(self, settings: bytes, lows: NDArray[Any], highs: NDArray[Any]) -> Launcher:
        self._settle()
        self._launcher = self._launcher or CudaLauncher(
            self._stream, self._kernel, self._places, len(self._columns), lows.size
        )
        # A copy of its own, since a command's settings may have a reset's options.
        records = self._own or self._stream.holding(np.frombuffer(settings, np.uint32))
        self._launcher.aim(records, records.shape[1] if self._own else 0, lows, highs)
        return self._launcher

    def read(self) -> Records:
        self._settle()
        return np.ascontiguousarray(self._stream.download(self._lanes).T)

    def write(self, records: Records) -> None:
        self._settle()
        self._stream.upload(self._lanes, records.T)

    def copy_lanes(self, sources: NDArray[np.int64], targets: NDArray[np.int64], rng: bool) -> None:
        self._settle()
        stream, count, first = self._stream, len(targets), 0 if rng else RNG_WORDS
        words, lanes = (
            self._lanes.shape[0] - first,
            int(self._lanes) + first * self._lanes.row_bytes,
        )
        copies = stream.empty((words, count), np.uint32)
        move = functools.partial(self._move, count, 4, layers=words)
        chosen = stream.upload(self._numbers, sources)
        move(to=copies, to_pitch=count, source=lanes, source_rows=chosen, source_pitch=self._count)
        chosen = stream.upload(self._numbers, targets)
        move(to=lanes, to_rows=chosen, to_pitch=self._count, source=copies, source_pitch=count)
        stream.wait()

    def close(self) -> None:
        with contextlib.suppress(Error):  # a GPU that has failed, or a fork's, has nothing to give
            self._settle()
            self._stream.close()

    def _move(self, count: int, size: int, layers: int = 1, **members: Any) -> None:
        if count:
            move = structs.MOVE.packed(count=count, size=size, layers=layers, **members)
            self._stream.launch(self._mover, count * size, move)

    @functools.cached_property
    def _mover(self) -> Kernel:
        return self._stream.gpu.kernel("move", move_source())

    def _settle(self) -> None:
        if self._launcher:
            self._launcher.settle()
