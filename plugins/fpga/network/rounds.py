"""Plays a trial on a card, in rounds of as many members and episodes as its memories hold."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import DeviceUnavailableError, Struct, Trial, faults, records, seeds
from fpga_gym_fpga.link import pages
from fpga_gym_fpga.network import weights
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, ROUND, Plan, stride
from fpga_gym_fpga.network.tables import Tables
from fpga_gym_fpga.protocol import OP_EVALUATE, Region
from fpga_gym_fpga.slot import Slot
from fpga_gym_fpga.wire import Wire
from fpga_gym_hardware.translated import faults_of

if TYPE_CHECKING:
    from fpga_gym_fpga.card import Card

_BYTES_WORTH_A_CALL = 1 << 16  # a link moves about as many in the time that a call takes


def play(card: Card, trial: Trial) -> None:
    with contextlib.ExitStack() as stack:
        try:
            plan = _plan(card, trial)
            stack.callback(card.leases.give_back, card.leases.take_network())
            tiles = card.leases.take(1)  # for its slot
            stack.callback(card.leases.give_back, tiles)
        except DeviceUnavailableError as error:
            raise DeviceUnavailableError(f"{card.runs_on}: {error}") from None
        # The lease of the slot waits out any round that an earlier holder abandoned.
        rounds = _Rounds(card, plan, trial, tiles.start)
        members, episodes = trial.lengths.shape
        for loaded in _parts(range(members), card.identity.members):
            rounds.load(loaded)
            jobs = range(loaded.start * episodes, loaded.stop * episodes)
            for some in _parts(jobs, card.identity.units * JOB_ROWS):
                rounds.run(some, loaded.start)
                trial.progress(some.stop)
    trial.require_sound(faults_of(trial.design))


def _parts(whole: range, most: int) -> list[range]:
    return [whole[start : start + most] for start in range(0, len(whole), most)]


def _plan(card: Card, trial: Trial) -> Plan:
    if not card.identity.network:
        raise DeviceUnavailableError("it holds no network. Build it with --policy.")
    plan = Plan(trial.design, card.identity.network)
    for player, seat in enumerate(trial.seats):
        weights.require_fit(plan, seat, player)
    return plan


class _Rounds:
    """Jobs are numbered member by member."""

    def __init__(self, card: Card, plan: Plan, trial: Trial, tile: int) -> None:
        self._link, self._plan, self._trial, self._tile = card.link, plan, trial, tile
        self._slot = Slot(card.link, tile, card.runs_on)
        self._tables = Tables(plan, card.identity.bus_bits)
        self._is_random = not any(seat.network.layers for seat in trial.seats)
        self._count = 0  # of jobs, as the descriptor has it
        self._tries_briefs = True

    def load(self, members: range) -> None:
        tables = self._tables
        owners = weights.pack(tables, self._trial.seats, members)
        used = tables.choice_bytes if self._is_random else tables.used_bytes
        if (padding := tables.owner_bytes - used) < _BYTES_WORTH_A_CALL:
            self._link.write_block(Region.WEIGHTS.address, owners.ravel()[: owners.size - padding])
            return
        for owner, data in enumerate(owners):
            self._link.write_block(Region.WEIGHTS.address + owner * data.size, data[:used])

    def run(self, jobs: range, first_member: int) -> None:
        """`first_member` is the first of those that are loaded."""
        trial, slot = self._trial, self._slot
        self._describe(jobs, first_member)
        slot.ring(OP_EVALUATE)
        while not slot.done(0.1):
            trial.progress(jobs.start)
        slot.wait()
        returns, lengths = self._scores(len(jobs))
        slot.wait()  # what was read counts only if the card was not reset meanwhile
        seats = len(trial.seats)
        trial.returns.reshape(-1, seats)[jobs.start : jobs.stop] = returns[:, :seats]
        trial.lengths.reshape(-1)[jobs.start : jobs.stop] = lengths

    def _describe(self, jobs: range, first_member: int) -> None:
        trial, wire = self._trial, Wire(self._trial.design)
        if len(jobs) != self._count:
            address, self._count = wire.address(Region.DESCRIPTORS, self._tile), len(jobs)
            self._link.write_block(address, wire.descriptor(len(jobs), trial.settings))
        if not trial.has_one_seed:
            members, episodes = np.divmod(np.arange(jobs.start, jobs.stop), len(trial.seeds))
            listed = {"member": members - first_member, **_halves("seed", trial.seeds[episodes])}
            self._write(Region.JOBS, JOB, listed)
        member, episode = divmod(jobs.start, len(trial.seeds))
        facts = {
            "is_random": [self._is_random],
            "is_listed": [not trial.has_one_seed],
            "member": [member - first_member],
            "episode": [episode],
            "last_episode": [len(trial.seeds) - 1],
            **_halves("seed", trial.seeds[:1]),
            **_halves("origin", seeds.mixed(trial.seeds[:1])),
        }
        self._write(Region.ROUND, ROUND, facts)

    def _scores(self, count: int) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """Returns and lengths. Once a score has outgrown its brief, others are likely to."""
        if self._tries_briefs:
            briefs = self._read(Region.BRIEFS, self._plan.brief, count)
            if briefs["length"].all():
                return briefs["returns"], briefs["length"]
            self._tries_briefs = False
        scores = self._read(Region.SCORES, self._plan.score, count)
        returns = np.ldexp(scores["returns"], -self._trial.design.reward.frac)
        stopped = scores["length"] == 0  # which marks the number of a fault
        returns[stopped] = faults.alarms(scores["returns"][stopped, :1])
        return returns, scores["length"]

    def _write(self, region: Region, layout: Struct, values: dict[str, Any]) -> None:
        packed = np.zeros((len(values["member"]), stride(layout) // 4), "<u4")
        records.pack(layout.fields(), values, packed)
        self._link.write_block(region.address, packed.view(np.uint8).ravel())

    def _read(self, region: Region, layout: Struct, count: int) -> dict[str, NDArray[Any]]:
        data = pages(count * stride(layout))
        self._link.read_block(region.address, data)
        return records.unpack(layout.fields(), data.view("<u4").reshape(count, -1))


def _halves(name: str, words: NDArray[np.uint64]) -> dict[str, NDArray[np.uint32]]:
    low, high = words.view(np.uint32).reshape(-1, 2).T
    return {f"{name}_low": low, f"{name}_high": high}
