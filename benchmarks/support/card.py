"""What the simulated card's counters count, and the speed on a board that follows from it."""

from typing import NamedTuple

import numpy as np
from gymnasium.vector.utils import batch_space

from fpga_gym_core import Lanes, Op, Request
from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.registry import registry
from fpga_gym_cpu.device import CpuDevice
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.project.board import Board
from fpga_gym_fpga.rtl import Build
from fpga_gym_fpga.sim import VerilatorLink

LANES = 4096
CALL_SECONDS = 60e-6  # assumed for a write and a read, whatever their sizes


class Counts(NamedTuple):
    build: Build
    latency: int
    clocks_per_step: float  # from the doorbell until the command is done
    bus_fill: float  # of the clocks with a read open, the share that carried a beat
    bytes_per_step: float  # whole beats in both directions, and every register access


class CountingLink(VerilatorLink):
    register_bytes = 0

    def read_register(self, address: int) -> int:
        self.register_bytes += 4
        return super().read_register(address)

    def write_register(self, address: int, value: int) -> None:
        self.register_bytes += 4
        super().write_register(address, value)


def count(
    build: Build, env_id: str = "CartPole-v1", commands: int = 100, warm_up: int = 40, **options
) -> Counts:
    """Random play with same-step autoreset, counted once episodes end at their steady rate."""
    configuration = Configuration(*registry().envs[env_id], options)
    design, settings = configuration.core.design, configuration.settings
    space = batch_space(configuration.core.action_space(), build.lanes)
    space.seed(0)
    link = CountingLink(design, build)
    card = Card(link, "sim")
    on_card, on_cpu = (it.open(Request(design, build.lanes)) for it in (card, CpuDevice()))

    def play(lanes: Lanes, commands: int) -> None:
        for _ in range(commands):
            lanes.run(Op.STEP_THEN_RESET, settings, space.sample(), None)

    on_cpu.seed(np.arange(build.lanes, dtype=np.uint64), None)
    on_cpu.run(Op.RESET, settings, None, None)
    play(on_cpu, warm_up)
    on_card.write(on_cpu.read())
    on_card.run(Op.HOLD, settings, None, None)  # so that the settings have crossed
    before, link.register_bytes = card.counters(), 0
    play(on_card, commands)
    register_bytes = link.register_bytes
    counted = {name: value - before[name] for name, value in card.counters().items()}
    block_bytes = (counted["read_beats"] + counted["write_beats"]) * build.bus_bits // 8
    return Counts(
        build=build,
        latency=card.identity.latency,
        clocks_per_step=counted["busy_clocks"] / (commands * build.lanes),
        bus_fill=counted["read_beats"] / counted["read_clocks"],
        bytes_per_step=(block_bytes + register_bytes) / (commands * build.lanes),
    )


def projected(counts: Counts, board: Board) -> tuple[float, float]:
    """Steps a second: for all lanes as one batch, with no overlap; and the link's limit."""
    transfer = counts.bytes_per_step / (board.link.gigabytes_per_second * 1e9)
    compute = counts.clocks_per_step / (board.clock_mhz * 1e6)
    return 1 / (compute + transfer + CALL_SECONDS / counts.build.lanes), 1 / transfer
