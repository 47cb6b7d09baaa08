"""The host driver: a group of lanes on a card."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    CallOrderError,
    DeviceError,
    DeviceUnavailableError,
    Lanes,
    Mask,
    Op,
    Records,
    Request,
    Results,
)
from fpga_gym_fpga.link import Bytes, pages
from fpga_gym_fpga.protocol import FLAGS, OP_SEED, READABLE, TILE_LANES, Region
from fpga_gym_fpga.slot import Slot
from fpga_gym_fpga.wire import Wire, padded
from fpga_gym_hardware.translated import faults_of

if TYPE_CHECKING:
    from fpga_gym_fpga.card import Card

_TERMINATED, _TRUNCATED = FLAGS.pack(terminated=1), FLAGS.pack(truncated=1)


class CardLanes(Lanes):
    """Leased tiles and their slot. `run` is `submit` and then `wait`.

    Between those two the card computes, and other groups can use the link. A group is for one
    thread at a time.
    """

    def __init__(self, card: Card, request: Request) -> None:
        self.card = card
        self.runs_on = card.runs_on
        self._request, self.faults = request, faults_of(request.design)
        self._wire = Wire(request.design)
        try:
            self.tiles = card.leases.take(request.num_lanes)
        except DeviceUnavailableError as error:
            raise DeviceUnavailableError(f"{self.runs_on}: {error}") from None
        self._give_back = weakref.finalize(self, card.leases.give_back, self.tiles)
        try:
            self._slot = Slot(card.link, self.tiles.start, card.runs_on)
        except BaseException:
            self.close()
            raise
        self._settings: bytes | None = None  # as the card has them
        self._submitted: Op | None = None
        self._own: Records | None = None  # each lane's `own_words`, if they differ
        self._has_own = False  # whether the card's Region.OWN is up to date
        widest = max(size for region, size in self._wire.strides.items() if region in READABLE)
        self._buffer = pages(len(self.tiles) * TILE_LANES * widest)

    def seed(self, seeds: NDArray[np.uint64], mask: Mask | None) -> None:
        self._begin()
        self._write(Region.SEEDS, seeds.view(np.uint8))
        self._ring(OP_SEED, self._settings or b"", mask)
        self._slot.wait()

    def run(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> Results:
        self.submit(op, settings, actions, mask)
        return self.wait()

    def submit(
        self, op: Op, settings: bytes, actions: NDArray[Any] | None, mask: Mask | None
    ) -> None:
        """Queues what `run` would do, and returns without waiting for it."""
        self._begin()
        if actions is not None:
            self._write(Region.ACTIONS, self._wire.actions(actions))
        self._ring(op, settings, mask)
        self._submitted = op

    def done(self, timeout: float = 0.0) -> bool:
        """Whether the submitted command has left the card's queue."""
        return self._slot.done(timeout)

    def wait(self) -> Results:
        """The results of the submitted command. After an error it may be called again."""
        if self._submitted is None:
            raise CallOrderError("wait() needs a command from submit()")
        self._slot.wait()
        try:
            results = self._results()
        except DeviceError as error:
            error.add_note("The lanes have run the command. Only its results are missing.")
            raise
        self._slot.wait()  # what was read counts only if the card was not reset meanwhile
        self._submitted = None
        return results

    def vary(self, lanes: NDArray[np.int64] | None, settings: Records | None) -> bool | None:
        """The card gets them with the next command, all in one transfer."""
        if not self.card.identity.own_words:
            return None
        own = None if settings is None else settings.take(self._request.design.own_words, axis=1)
        if lanes is None or own is None or self._own is None:
            self._own = own
        else:
            self._own[lanes] = own
        self._has_own = False
        return True

    def read(self) -> Records:
        self._begin()
        records = np.empty((self._request.num_lanes, self._request.design.lane_words), np.uint32)
        for region, words in self._wire.lane_parts.items():
            part = records[:, words]
            part[:] = self._read(region, len(part)).view("<u4")[:, : part.shape[1]]
        self._slot.wait()
        return records

    def write(self, records: Records) -> None:
        self._begin()
        for region, words in self._wire.lane_parts.items():
            part = np.ascontiguousarray(records[:, words])
            self._write(region, padded(part.view(np.uint8), self._wire.strides[region]))
        self._slot.wait()

    def close(self) -> None:
        # A command may still be pending. The next lease of these lanes waits for it.
        self._give_back()
        self._submitted = None

    def _begin(self) -> None:
        if not self._give_back.alive:
            raise CallOrderError(f"these lanes of {self.runs_on} are closed")
        self._submitted = None
        # This waits out a command that its caller abandoned, as on Ctrl-C. It also finds a card
        # that has gone at once, where a transfer would take the driver's whole time-out.
        self._slot.wait()

    def _ring(self, op: int, settings: bytes, mask: Mask | None) -> None:
        if settings != self._settings:
            self._settings = None  # unknown, should the write fail halfway
            self._write(
                Region.DESCRIPTORS, self._wire.descriptor(self._request.num_lanes, settings)
            )
            self._settings, self._has_own = settings, self._has_own and self._own is not None
        if self.card.identity.own_words and settings and not self._has_own:
            self._write_own(settings)
        if mask is not None:
            self._write(Region.MASK, mask.astype(np.uint8))
        self._slot.ring(op, masked=mask is not None)

    def _write_own(self, settings: bytes) -> None:
        """A card that has the region always reads it, so lanes with none get the command's."""
        own, request = self._own, self._request
        if own is None:
            shared = np.frombuffer(settings, np.uint32).take(request.design.own_words)
            own = np.tile(shared, (request.num_lanes, 1))
        self._write(Region.OWN, padded(own.view(np.uint8), self._wire.strides[Region.OWN]))
        self._has_own = True

    def _results(self) -> Results:
        wire, request = self._wire, self._request
        data = self._read(Region.RESULTS, len(self.tiles) * TILE_LANES)
        records = wire.results(data, request.num_lanes)
        flags = wire.flags(records)
        if (flags >> FLAGS.shifts["seq"] != self._slot.seq).any():
            raise DeviceError(f"{self.runs_on} sent results that are not this command's")
        terminated, truncated = flags & _TERMINATED != 0, flags & _TRUNCATED != 0
        columns = wire.columns(records)
        reward = wire.reward(records).astype(request.reward_dtype, copy=False)
        final_lanes = final_columns = None
        if self._submitted == Op.STEP_THEN_RESET:
            final_lanes = np.flatnonzero(terminated | truncated)
            final_columns = wire.columns(wire.finals(self._read(Region.FINALS, len(final_lanes))))
        return Results(columns, reward, terminated, truncated, final_lanes, final_columns)

    def _write(self, region: Region, data: Bytes) -> None:
        self.card.link.write_block(self._wire.address(region, self.tiles.start), data.reshape(-1))

    def _read(self, region: Region, count: int) -> Bytes:
        """The group's first `count` records, in a buffer that the next read overwrites."""
        stride = self._wire.strides[region]
        data = self._buffer[: count * stride]
        if count:
            self.card.link.read_block(self._wire.address(region, self.tiles.start), data)
        return data.reshape(count, stride)
