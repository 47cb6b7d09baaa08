"""A model of `evaluate` on a card: the clocks of its rings, and what the host does meanwhile."""

import heapq
import time
from typing import NamedTuple

import numpy as np

import fpga_gym
from fpga_gym_core import Design, records
from fpga_gym_core.registry import registry
from fpga_gym_fpga import protocol, rtl
from fpga_gym_fpga.identity import Identity
from fpga_gym_fpga.leases import Leases
from fpga_gym_fpga.network import rounds
from fpga_gym_fpga.network.plan import JOB_ROWS, stride
from fpga_gym_fpga.project.sizing import steps_per_clock
from fpga_gym_fpga.protocol import DOORBELL, STATUS, Region

RING_CLOCKS = 7  # of ring.sv, beyond the unit, the network and the agent
FIRST_PASSES = 2  # a seed and a reset


def clocks_of_round(
    design: Design, build: rtl.Build, lengths: np.ndarray, frame_skip: int, *, is_random: bool
) -> float:
    """A ring has a place for an episode at each stage, and its network keeps only some moving."""
    unit, agent = rtl.unit_module(design, build), rtl.network_modules(design, build)["agent"]
    stages = RING_CLOCKS + unit.latency + rtl.network_latency(design, build) + agent.latency
    rate = 1 / frame_skip if is_random else steps_per_clock(build, frame_skip) / build.units
    moving = rate * frame_skip * stages
    laps = 0.0
    for first in range(build.units):
        ticks = lengths[first :: build.units] * frame_skip
        served = _laps(ticks, round(moving)) * round(moving) / moving
        laps = max(laps, _laps(ticks + FIRST_PASSES, stages), served)
    return stages + max(stages * laps, len(lengths))  # the dealer makes one job a clock


def _laps(jobs: np.ndarray, places: int) -> int:
    free_at = [0] * places
    for job in jobs.tolist():
        heapq.heapreplace(free_at, free_at[0] + job)
    return max(free_at)


class Host(NamedTuple):
    seconds: float  # of CPU time
    transfers: int
    size: int  # of those, in bytes


def host_of(env_id: str, policy, episodes: int, build: rtl.Build, sample) -> Host:
    """Runs the real driver against a card that answers at once, with scores like the sample's."""
    card = _InstantCard(registry().envs[env_id].env.design, build, sample)
    device = registry().devices["sim"]
    device.evaluate = card.evaluate
    try:
        start = time.process_time()
        fpga_gym.evaluate(env_id, policy, episodes, seed=0, runs_on="sim", threads=1)
        return Host(time.process_time() - start, card.transfers, card.size)
    finally:
        del device.evaluate


class _InstantCard:
    """And its own link."""

    runs_on = "sim"

    def __init__(self, design: Design, build: rtl.Build, sample) -> None:
        sizes = build.lanes, build.units, build.bus_bits
        network = {"network": build.network, "members": build.members}
        self.identity = Identity(design.name, b"", *sizes, 0, 0, protocol.VERSION, **network)
        self.link, self.leases, self.transfers, self.size = self, Leases(build.lanes), 0, 0
        self._status = 0
        plan, jobs = rtl.plan_of(design, build.network), build.units * JOB_ROWS
        lengths, returns = np.resize(sample.lengths, jobs), sample.returns
        is_brief = (returns % 1 == 0).all() and np.abs(returns).max() < 1 << plan.brief_bits - 1
        self._regions = {
            Region.BRIEFS.address: _packed(plan.brief, lengths * is_brief),
            Region.SCORES.address: _packed(plan.score, lengths),
        }

    def evaluate(self, trial) -> str:
        rounds.play(self, trial)
        return self.runs_on

    def read_register(self, address: int) -> int:
        return self._status

    def write_register(self, address: int, value: int) -> None:
        self._status = STATUS.pack(**{it: DOORBELL.field(it, value) for it in ("seq", "epoch")})

    def read_block(self, address: int, out: np.ndarray) -> None:
        out[:] = self._regions[address][: out.size]
        self.write_block(address, out)

    def write_block(self, address: int, data: np.ndarray) -> None:
        self.transfers, self.size = self.transfers + 1, self.size + data.size


def _packed(layout, lengths: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(lengths), stride(layout) // 4), "<u4")
    fields = [field for field in layout.fields() if field.name == "length"]
    records.pack(fields, {"length": lengths}, packed)
    return packed.view(np.uint8).ravel()
