"""The device protocol: what it takes to run lanes. `Batch` checks every argument first.

An optional method that takes work off the host declines by returning None. It has then done
nothing, and the host does the work through `run`. To raise `DeviceUnavailableError` is to refuse
the work altogether, as `open` may.
"""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import faults
from fpga_gym_core.env.design import Design
from fpga_gym_core.env.records import Records
from fpga_gym_core.env.signature import Columns
from fpga_gym_core.env.stamps import Stamping
from fpga_gym_core.env.view import View
from fpga_gym_core.launcher import Launcher
from fpga_gym_core.network import Network

Mask = NDArray[np.bool_]

MAX_LANES = 2**24
RNG_WORDS = 4
"""A lane's record begins with its random generator, in this many words."""


class Op(IntEnum):
    """What a command does to each lane in its mask. The other lanes hold.

    A step is `frame_skip` ticks, or fewer if the episode ends. A lane that has already ended
    when it is told to step is reset instead. A lane that does not tick reports a reward of zero
    and neither flag.
    """

    HOLD = 0
    STEP = 1
    RESET = 2
    STEP_THEN_RESET = 3  # if that step ended the episode


class Results(NamedTuple):
    """The outcome of a command. Every array is fresh and belongs to the caller."""

    columns: Columns  # of every lane, as it is now
    reward: NDArray[np.floating]  # float32 values, in the request's `reward_dtype`
    terminated: Mask
    truncated: Mask
    # With STEP_THEN_RESET, the lanes that ended, ascending, and their columns before the reset.
    # With any other op, both are None.
    final_lanes: NDArray[np.int64] | None
    final_columns: Columns | None

    def before_reset(self) -> Columns:
        """New arrays of every lane's columns, as the step left them."""
        columns = tuple(map(np.ndarray.copy, self.columns))
        for column, rows in zip(columns, self.final_columns or (), strict=False):
            column[self.final_lanes] = rows
        return columns


@dataclass(frozen=True)
class Request:
    """The lanes that a batch asks a device for."""

    design: Design
    num_lanes: int
    index: int | None = None  # the N of `runs_on="name:N"`
    threads: int | None = None
    reward_dtype: type[np.floating] = np.float32
    per_lane: bool = False  # whether they begin with settings of their own: see `Lanes.vary`
    stampings: tuple[Stamping, ...] = ()  # a device may add their arrays after the design's columns


class Lanes(ABC):
    """A device's hold on some lanes. They contain nothing usable until seeded or written.

    Arrays given to these methods are C-contiguous with one row for each lane, and are not kept.
    A mask of None means every lane.
    """

    runs_on: str
    faults: Sequence[str] = ()
    """What may go wrong in rules in Python, in the order of the numbers that NaN rewards carry."""
    gpu: int | None = None
    """The number of the NVIDIA GPU that holds them, if one does."""
    varies_all = False
    """Whether `vary` takes every word from a lane's record, and not only `Design.own_words`."""
    _kept: Results

    @abstractmethod
    def seed(self, seeds: NDArray[np.uint64], mask: Mask | None) -> None:
        """Runs `lane_seed` on the lanes in the mask."""

    @abstractmethod
    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        """Runs one command. `settings` is a record of `Design.settings`.

        `actions` is int64, or float32 for a Float32 action, and None unless the op steps.
        """

    def try_run(
        self, op: Op, settings: bytes, actions: object, low: float, high: float
    ) -> Results | None:
        """An optional short cut past NumPy's checks, which cost more than a small batch's step.

        If the device can read `actions` as they are, and every element is a valid one from `low`
        to `high`, this runs the command on every lane. Otherwise it declines.
        """
        return None

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        """Starts what `run` would do. Until `wait`, the only other calls are `done` and `close`.

        A device that can compute meanwhile overrides `submit`, `done` and `wait` together.
        """
        self._kept = self.run(op, settings, actions, mask)

    def done(self, timeout: float = 0.0) -> bool:
        """Whether the submitted command is over, after waiting for at most `timeout` seconds."""
        return True

    def wait(self) -> Results:
        """The results of the submitted command."""
        return self._kept

    def vary(self, lanes: NDArray[np.int64] | None, settings: Records | None) -> bool | None:
        """Optional: gives those lanes, or with None all, a record of `Design.settings` each.

        From now on each lane takes the `Design.own_words` from its record, and only the others
        from a command. The first call is for all lanes, and one without `settings` undoes it.
        It returns True. If it declines, the host runs a command for each distinct record.
        """
        return None

    def require(self, settings: Records) -> None:
        """Optional: raises `DeviceUnavailableError` if it cannot run under one of those records."""
        return

    def show(self, view: View) -> bool | None:
        """Optional: from now on, actions and results are the view's, by its `compiled_form`.

        It returns True. It is asked before the first seed, and again whenever options change.
        """
        return None

    def launcher(self, settings: bytes, lows: NDArray[Any], highs: NDArray[Any]) -> Launcher | None:
        """Optional, for a GPU. From now on its launches heed those settings, and actions' bounds.

        That holds for replays of earlier ones too. It is asked again after every `vary`.
        """
        return None

    def is_interrupted(self) -> bool:
        """Whether Ctrl-C has left a `run` part done, for any call but `close` to finish first."""
        return False

    @abstractmethod
    def read(self) -> Records:
        """A fresh copy of every lane, as records of `Design.lane`."""

    @abstractmethod
    def write(self, records: Records) -> None:
        """Replaces every lane."""

    def copy_lanes(self, sources: NDArray[np.int64], targets: NDArray[np.int64], rng: bool) -> None:
        """Makes each target what its source was before the call. No target comes twice.

        Without `rng` the targets keep their generators. A device overrides this if it can copy
        in place.
        """
        records, first = self.read(), 0 if rng else RNG_WORDS
        records[targets, first:] = records[sources, first:]
        self.write(records)

    @abstractmethod
    def close(self) -> None:
        """Gives the lanes back. Closing twice is harmless."""


class Seat(NamedTuple):
    """A player's network, and where it looks. A place is a column and an index in its flat row."""

    network: Network
    elements: NDArray[np.int64]  # the place of each element of `network.inputs`
    mask: tuple[int, int] | None  # the place of the first action's flag in `action_mask`


@dataclass(frozen=True)
class Trial:
    """Whole episodes: for each member of a population, the first of a lane with each seed.

    The seats are those of the design's first players, and any other's action is 0. A return is the
    float64 sum of the steps' float32 rewards. `settings` always has a time limit.

    With `design.turns`, the seat that info's `player` names acts, or the only seat if there is one.
    A random one then draws as player 0 does.
    """

    design: Design
    settings: bytes
    seats: tuple[Seat, ...]
    seeds: NDArray[np.uint64]
    returns: NDArray[np.float64]  # to fill: (members, seeds, seats)
    lengths: NDArray[np.int64]  # to fill, in steps: (members, seeds)
    progress: Callable[[int], None]  # to be told often how many are done. It may raise
    index: int | None = None
    threads: int | None = None
    lane_settings: Records | None = None  # a record for each seed, as in `Lanes.vary`
    has_one_seed: bool = False  # `seeds` is `lane_seeds` of its first, so a device may derive it

    def require_sound(self, texts: Sequence[str]) -> None:
        """Raises if a return is a NaN that numbers one of those `Lanes.faults`."""

        def episode(index: tuple[int, ...]) -> str:
            return f"episode {index[1]}" + f" of member {index[0]}" * (len(self.returns) > 1)

        if texts:
            faults.require_none(texts, self.returns, episode)


@dataclass(frozen=True, kw_only=True)
class Playouts:
    """A search's simulations: from each root, as many playouts as its guide asks for.

    The guide chooses a playout's first moves, and the rest are random among those that the info
    `action_mask` allows. With `has_turns`, the info `player` says which of two players moves.
    Without, only player 0's reward counts, and any other's action is 0.
    """

    header: ClassVar[Path] = Path(__file__).with_name("guide.h")

    design: Design
    settings: bytes
    roots: Records
    guide: ctypes.Structure  # it begins with a `struct guide`, which `header` declares
    actions: int  # how many there are, from 0 up
    has_turns: bool
    horizon: int  # the most steps of a playout
    discount: float
    index: int | None = None
    threads: int | None = None


@dataclass(frozen=True)
class Rehearsal:
    """A sample of the work at hand, by which a device can be timed. It has lanes of its own."""

    request: Request  # what a device must have room for
    job: str  # in words, with all that the speed depends on but the device
    rate: Callable[[str], float]  # runs it for some milliseconds on a `runs_on`: steps a second
    width: int = 1  # how many envs could run side by side


class Bid(NamedTuple):
    """Where a device would do some work, and the reason that `auto` logs."""

    runs_on: str
    why: str = ""


class Status(NamedTuple):
    """A line of `fpga-gym devices`."""

    runs_on: str
    ready: bool
    detail: str


class Device(ABC):
    """A kind of place where lanes run."""

    name: ClassVar[str]
    auto_rank: ClassVar[int | None] = None
    """`runs_on="auto"` tries devices from the lowest rank up, and never one without a rank."""
    languages: ClassVar[tuple[str, ...]] = ("verilog",)
    """It is asked only for designs whose `language` is among these."""
    evaluates_per_lane: ClassVar[bool] = False
    """Without this, `evaluate` is never given a trial that has `lane_settings`."""
    heeds_guards: ClassVar[bool] = False
    """Whether `evaluate` refuses what `Network.act` does. If not, `cpu` plays a sample again."""

    @abstractmethod
    def open(self, request: Request) -> Lanes:
        """Takes lanes, or raises `DeviceUnavailableError` with the reason."""

    def bid(self, rehearsal: Rehearsal) -> Bid:
        """Optional: `auto` asks this first. It raises `DeviceUnavailableError` to be passed over.

        A device that may be slower than those of higher rank can measure that here.
        """
        return Bid(self.name)

    def evaluate(self, trial: Trial) -> str | None:
        """Optional: plays a trial with no call for each step, and returns its `runs_on`.

        If it declines, the host plays the trial on lanes from `open`. It may refuse instead.
        """
        return None

    def play_out(self, playouts: Playouts) -> bool | None:
        """Optional: plays them all with no call for each step, and heeds Ctrl-C meanwhile.

        It returns True. If it declines, the host plays them on lanes from `open`.
        """
        return None

    @abstractmethod
    def status(self) -> list[Status]:
        """What there is of this device on this machine, or what is missing."""
