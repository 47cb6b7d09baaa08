"""Plays a trial on a card, in rounds of as many members and episodes as its memories hold."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fpga_gym_core import DeviceUnavailableError, Trial, faults, records
from fpga_gym_fpga.link import pages
from fpga_gym_fpga.network import weights
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, Plan, stride
from fpga_gym_fpga.protocol import OP_EVALUATE, Region
from fpga_gym_fpga.slot import Slot
from fpga_gym_fpga.wire import Wire
from fpga_gym_hardware.translated import faults_of

if TYPE_CHECKING:
    from fpga_gym_fpga.card import Card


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
        run_round = _runner(card, plan, trial, tiles.start)
        (members, episodes), most = trial.lengths.shape, card.identity.units * JOB_ROWS
        for first in range(0, members, plan.members):
            loaded = range(first, min(first + plan.members, members))
            data = weights.pack(plan, trial.seats, loaded)
            card.link.write_block(Region.WEIGHTS.address, data.ravel())
            jobs = range(loaded.start * episodes, loaded.stop * episodes)
            for start in range(0, len(jobs), most):
                run_round(jobs[start : start + most], first)
                trial.progress(jobs[start : start + most].stop)
    trial.require_sound(faults_of(trial.design))


def _plan(card: Card, trial: Trial) -> Plan:
    if not card.identity.network:
        raise DeviceUnavailableError("it holds no network. Build it with --policy.")
    plan = Plan(trial.design, card.identity.network)
    for player, seat in enumerate(trial.seats):
        weights.require_fit(plan, seat, player)
    return plan


def _runner(card: Card, plan: Plan, trial: Trial, tile: int) -> Callable[[range, int], None]:
    """It plays those jobs, numbered member by member, given the first member that is loaded."""
    link, wire, slot = card.link, Wire(trial.design), Slot(card.link, tile, card.runs_on)

    def run_round(jobs: range, first_member: int) -> None:
        members, episodes = np.divmod(np.arange(jobs.start, jobs.stop), len(trial.seeds))
        low, high = trial.seeds[episodes].view(np.uint32).reshape(-1, 2).T
        listed = np.zeros((len(jobs), stride(JOB) // 4), "<u4")
        values = {"member": members - first_member, "seed_low": low, "seed_high": high}
        records.pack(JOB.fields(), values, listed)
        link.write_block(Region.JOBS.address, listed.view(np.uint8).ravel())
        descriptor = wire.descriptor(len(jobs), trial.settings)
        link.write_block(wire.address(Region.DESCRIPTORS, tile), descriptor)
        slot.ring(OP_EVALUATE)
        while not slot.done(0.1):
            trial.progress(jobs.start)
        slot.wait()

        data = pages(len(jobs) * stride(plan.score))
        link.read_block(Region.SCORES.address, data)
        slot.wait()  # what was read counts only if the card was not reset meanwhile
        scores = records.unpack(plan.score.fields(), data.view("<u4").reshape(len(jobs), -1))
        returns = np.ldexp(scores["returns"], -trial.design.reward.frac)
        stopped = scores["length"] == 0  # which marks the number of a fault
        returns[stopped] = faults.alarms(scores["returns"][stopped, :1])
        trial.returns[members, episodes] = returns[:, : len(trial.seats)]
        trial.lengths[members, episodes] = scores["length"]

    return run_round
