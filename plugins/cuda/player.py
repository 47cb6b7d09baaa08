"""Plays a trial in one launch."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Design, Seat, Trial, network, records
from fpga_gym_cuda import structs
from fpga_gym_cuda.driver import BLOCK, Gpu
from fpga_gym_cuda.generate import Form, column_starts, find_faults, play_source
from fpga_gym_cuda.stream import Buffer, Stream
from fpga_gym_hardware.programs import element_bits

_MOST_THREADS = 4096 * BLOCK  # about what the largest GPU runs at once
_MOST_WIDTH = 4096  # the driver reserves a network's values for each of those threads
_MOST_INPUTS = 2**16
_GROUP = 8  # outputs whose weights come in one load
_REPORT_SECONDS = 0.05


def can_play(trial: Trial) -> bool:
    elements = sum(field.offsets.size for field in trial.design.obs.fields())
    inputs = max(seat.network.inputs.widths.sum() for seat in trial.seats)
    return bool(max(elements, _widest(trial)) <= _MOST_WIDTH and inputs <= _MOST_INPUTS)


def play(gpu: Gpu, trial: Trial) -> None:
    kernel = gpu.kernel(f"{trial.design.name}-play", play_source(trial.design, _widest(trial)))
    threads = min(-(-trial.lengths.size // BLOCK) * BLOCK, _MOST_THREADS)
    with contextlib.closing(Stream(gpu)) as stream, contextlib.closing(Stream(gpu)) as beside:
        job = _Job(stream, trial, threads)
        stream.launch(kernel, threads, job.struct)
        try:
            while not stream.is_done(_REPORT_SECONDS):
                tickets = structs.PROGRESS.unpacked(beside.download(job.progress))["tickets"]
                trial.progress(max(tickets - threads, 0))
        except BaseException:
            beside.upload(job.progress, np.ones(1))
            stream.wait()
            raise
        _require_guards(trial, **structs.PROGRESS.unpacked(stream.download(job.progress)))
        trial.returns[:], trial.lengths[:] = map(stream.download, (job.returns, job.lengths))
    trial.progress(trial.lengths.size)
    trial.require_sound(find_faults(trial.design))


def _widest(trial: Trial) -> int:
    """A power of two, so that few networks need a kernel of their own."""
    widths = (layer.biases.shape[1] for seat in trial.seats for layer in seat.network.layers)
    return 1 << (max([64, *widths]) - 1).bit_length()


def _require_guards(
    trial: Trial, stopped: int, seat: int, guard: int, value: int, **_: int
) -> None:
    if stopped:
        net = trial.seats[seat].network
        if guard < 0:
            raise net.saturation()
        raise net.inputs.refusal(guard - 1, structs.from_bits(value))


class _Job:
    """A trial in the GPU's memory."""

    def __init__(self, stream: Stream, trial: Trial, threads: int) -> None:
        self._stream, self._design = stream, trial.design
        self._starts = column_starts(trial.design)
        self._held: list[Buffer] = []
        self.progress = stream.holding(structs.PROGRESS.packed())
        self.returns = stream.empty(trial.returns.shape, np.float64)
        self.lengths = stream.empty(trial.lengths.shape, np.int64)
        self._memory = stream.empty((trial.design.memory_words, threads), np.uint32)
        own, turn = trial.lane_settings, _turn_column(trial.design, len(trial.seats))
        self.struct = structs.TRIAL.packed(
            seats=self._hold([self._seat(seat) for seat in trial.seats]),
            seat_count=len(trial.seats),
            looks=turn is not None or any(s.network.layers or s.mask for s in trial.seats),
            turn=0 if turn is None else self._hold(structs.ELEMENT.packed(**self._place(turn, 0))),
            settings=self._hold(np.frombuffer(trial.settings, np.uint32) if own is None else own),
            stride=0 if own is None else records.word_count(trial.design.settings.bits),
            seeds=self._hold(trial.seeds),
            episodes=len(trial.seeds),
            total=trial.lengths.size,
            returns=self.returns,
            lengths=self.lengths,
            progress=self.progress,
            memory=self._memory,
            threads=threads,
        )

    def _hold(self, array: Any) -> Buffer:
        self._held.append(self._stream.holding(np.asarray(array)))
        return self._held[-1]

    def _seat(self, seat: Seat) -> NDArray[np.int64]:
        net, scale = seat.network, np.zeros(0)
        elements = [structs.ELEMENT.packed(**element) for element in self._elements(seat)]
        if net.scale:
            fracs, lows, highs = net.scale
            scale = np.column_stack([fracs, np.stack([lows, highs], -1).reshape(len(fracs), -1)])
        mask = self._place(*seat.mask) if seat.mask else {"bit": 0, "bits": 0}
        return structs.SEAT.packed(
            elements=self._hold(elements),
            element_count=len(elements),
            layers=self._hold([self._layer(net, number) for number in range(len(net.layers))]),
            layer_count=len(net.layers),
            members=net.members,
            outputs=net.outputs,
            scale=self._hold(scale.astype(np.int32)),
            mask_bit=mask["bit"],
            mask_bits=mask["bits"],
        )

    def _place(self, column: int, index: int) -> dict[str, Any]:
        field = self._design.columns[column]
        scalar, bits = field.scalar, element_bits(field)
        form = Form.FLOAT if scalar.is_float else Form.SIGNED if scalar.signed else Form.UNSIGNED
        return {"bit": 32 * self._starts[column] + index * bits, "bits": bits, "form": form}

    def _elements(self, seat: Seat) -> list[dict[str, Any]]:
        """Flags that follow each other in one word become a single element."""
        inputs, flags = seat.network.inputs, None
        starts, is_flag, guarded = inputs.starts, inputs.is_flag, set(inputs.guarded)
        reals = structs.bits([2.0**inputs.exponents, inputs.lows, inputs.highs, *inputs.limits]).T
        elements = []
        for i, (column, index) in enumerate(seat.elements.tolist()):
            element = self._place(column, index) | {"input": starts[i]}
            if not (is_flag[i] and element["bits"] == 1 and element["form"] is Form.UNSIGNED):
                element |= zip(("scale", "low", "high", "least", "most"), reals[i], strict=True)
                element |= {"is_one_hot": inputs.one_hot[i], "guard": (i + 1) * (i in guarded)}
                flags = None
            elif flags and element["bit"] % 32 and element["bit"] == flags["bit"] + flags["bits"]:
                flags["bits"] += 1
                continue
            else:
                flags = element = element | {"form": Form.FLAGS}
            elements.append(element)
        return elements

    def _layer(self, net: network.Network, number: int) -> NDArray[np.int64]:
        """Members come last but for a group's outputs, so that a warp's loads lie together."""
        weights, biases, shifts, activation = net.layers[number]
        members, outputs, inputs = weights.shape
        padding = (0, 0), (0, -outputs % _GROUP)
        groups = np.pad(weights, (*padding, (0, 0))).reshape(members, -1, _GROUP, inputs)
        return structs.LAYER.packed(
            weights=self._hold(groups.transpose(1, 3, 0, 2).astype(np.int16)),
            biases=self._hold(np.pad(biases, padding).T.astype(np.int32)),
            shifts=self._hold(shifts.astype(np.int32)),
            inputs=inputs,
            outputs=outputs,
            activation=activation,
            is_guarded=number in net.guarded,
        )


def _turn_column(design: Design, seats: int) -> int | None:
    return design.column_named("info.player") if design.turns and seats > 1 else None
