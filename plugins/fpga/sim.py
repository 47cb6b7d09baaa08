"""The `sim` device: the card's design under Verilator, clock for clock, behind the real driver."""

import ctypes
import dataclasses
import os
import threading
import weakref
from pathlib import Path
from typing import Any

from fpga_gym_core import (
    Design,
    Device,
    DeviceError,
    DeviceUnavailableError,
    InvalidValueError,
    MissingDependencyError,
    Request,
    Status,
    Trial,
)
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.lanes import CardLanes
from fpga_gym_fpga.link import NO_ANSWER, Bytes
from fpga_gym_fpga.network.weights import least_shape
from fpga_gym_fpga.protocol import MAX_LANES
from fpga_gym_fpga.rtl import Build, bar_to_network, modest
from fpga_gym_fpga.verilate import find_tools, simulator

# Each capacity is a build of its own, so there are few.
_CAPACITIES = (4096, 65536, MAX_LANES)
_REFUSED, _HUNG = 1, 2  # `Answer` in harness.cpp


class VerilatorLink:
    """A simulated card, fresh from reset. `waveform` is a VCD file to record it in."""

    def __init__(self, design: Design, build: Build, waveform: Path | None = None) -> None:
        self._library = _load(simulator(design, build, traced=waveform is not None))
        self._lock = threading.Lock()
        self._card = self._library.card_open(waveform and os.fsencode(waveform))
        if self._card is None:
            raise InvalidValueError(f"cannot write the waveform to {waveform}")
        free = weakref.finalize(self, self._library.card_close, self._card)
        free.atexit = False  # a daemon thread may still be inside the model

    def read_register(self, address: int) -> int:
        value = ctypes.c_uint32()
        refused = self._call(self._library.card_read_register, address, ctypes.byref(value))
        return NO_ANSWER if refused else value.value

    def write_register(self, address: int, value: int) -> None:
        self._call(self._library.card_write_register, address, value)

    def read_block(self, address: int, out: Bytes) -> None:
        self._move(self._library.card_read_block, address, out)

    def write_block(self, address: int, data: Bytes) -> None:
        self._move(self._library.card_write_block, address, data)

    def reset(self) -> None:
        """Pulses the card's reset."""
        self._call(self._library.card_reset)

    def _move(self, function: Any, address: int, block: Bytes) -> None:
        if not block.flags.c_contiguous:
            raise InvalidValueError("a block must be contiguous")
        if self._call(function, address, block.ctypes.data, block.nbytes):
            raise DeviceError(f"the simulated card refused {block.nbytes} bytes at {address:#x}")

    def _call(self, function: Any, *arguments: object) -> bool:
        """Whether the card refused."""
        with self._lock:
            answer = function(self._card, *arguments)
        if answer == _HUNG:
            raise DeviceError("the simulated card left a bus access unanswered")
        return bool(answer == _REFUSED)


class SimDevice(Device):
    """`sim` gives each batch a card of its own. Batches of one env on `sim:N` share card N."""

    name = "sim"

    def __init__(self) -> None:
        self._shared = weakref.WeakValueDictionary[tuple[Design, int], Card]()
        self._lock = threading.Lock()

    def open(self, request: Request) -> CardLanes:
        if request.index is None:
            return _new_card(request, self.name).open(request)
        with self._lock:
            key = request.design, request.index
            card = self._shared.get(key) or _new_card(request, f"{self.name}:{request.index}")
            self._shared[key] = card
        return card.open(request)

    def evaluate(self, trial: Trial) -> str | None:
        """On a card of its own, whose network is just large enough."""
        if bar_to_network(trial.design):
            return None
        runs_on = self.name if trial.index is None else f"{self.name}:{trial.index}"
        card = _new_card(Request(trial.design, 1), runs_on, least_shape(trial.seats))
        return card.evaluate(trial)

    def status(self) -> list[Status]:
        try:
            return [Status(self.name, True, find_tools().version)]
        except (MissingDependencyError, DeviceError) as error:
            return [Status(self.name, False, str(error))]


def _new_card(request: Request, runs_on: str, network: tuple[int, ...] = ()) -> Card:
    capacity = next((lanes for lanes in _CAPACITIES if lanes >= request.num_lanes), None)
    if capacity is None:
        raise DeviceUnavailableError(
            f"sim holds at most {MAX_LANES} lanes, not {request.num_lanes}"
        )
    build = Build(lanes=capacity, network=network, per_lane=request.per_lane)
    given = _overrides()
    build = dataclasses.replace(build, **given)
    build = modest(request.design, build, given.get("fold"), given.get("members"))
    waveform = os.environ.get("FPGA_GYM_SIM_WAVEFORM")
    return Card(VerilatorLink(request.design, build, Path(waveform) if waveform else None), runs_on)


def _overrides() -> dict[str, Any]:
    """The fields of `Build` that variables such as FPGA_GYM_SIM_UNITS set."""
    values = {}
    for field in dataclasses.fields(Build):
        variable = f"FPGA_GYM_SIM_{field.name.upper()}"
        if (text := os.environ.get(variable)) and field.type in (int, float, str):
            assert callable(field.type)
            try:
                values[field.name] = field.type(text)
            except ValueError:
                raise InvalidValueError(f"{variable} must be a number, not {text!r}") from None
    return values


def _load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    pointer, word, long = ctypes.c_void_p, ctypes.c_uint32, ctypes.c_uint64
    library.card_open.argtypes, library.card_open.restype = [ctypes.c_char_p], pointer
    for function in (library.card_reset, library.card_close):
        function.argtypes, function.restype = [pointer], None
    library.card_read_register.argtypes = [pointer, word, pointer]
    library.card_write_register.argtypes = [pointer, word, word]
    for function in (library.card_read_block, library.card_write_block):
        function.argtypes = [pointer, long, pointer, long]
    return library
