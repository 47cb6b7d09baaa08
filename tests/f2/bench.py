"""cocotb benches of `cl_fpga_gym`, driven as AWS's shell drives it for the real link.

test_benches.py runs them. shell.sv times every access, and each bench ends by checking that.
"""

import functools
import logging
import random
import tempfile
from pathlib import Path
from unittest import mock

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, Timer, gather
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiMaster, AxiResp
from fpga.odd import TINY, Model, play, settings
from rtl.bench import stored

from fpga_gym_core import MAX_FRAME_SKIP, DeviceError, Op, Request
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.f2.link import F2Link
from fpga_gym_fpga.f2.window import BAR_BYTES, CONTROL, ORDER, RECEIPT, WINDOW_BYTES
from fpga_gym_fpga.protocol import STATUS, TILE_LANES, Outcome, Region, Register
from fpga_gym_fpga.rtl import Build
from fpga_gym_fpga.slot import Slot
from fpga_gym_fpga.wire import Wire

BUILD = Build(units=2, lanes=640, bus_bits=512)  # more lanes than the window holds
WIRE = Wire(TINY)
LANES = Region.LANES.address
CLOCK_STEPS, CLOCK_NS, TIME_OUT_NS = 2, 4, 8000


class Bar:
    """What a processor's loads and stores become, on one of the shell's ports."""

    def __init__(self, master):
        self.master, self.rng = master, random.Random(0)
        self.node = tempfile.TemporaryFile()  # noqa: SIM115 (the link closes it)

    def close(self):
        self.node.close()

    @resume
    async def load(self, offset):
        await Timer(CLOCK_STEPS * self.rng.choice([1, 250]), "step")
        return await self.master.read_dword(int(offset))

    @resume
    async def store(self, offset, value):
        """Nothing waits for a store, so the next load may overtake it."""
        cocotb.start_soon(self.master.write_dword(int(offset), value))

    @resume
    async def read(self, offset, out):
        async def fetch(part):
            answer = await self.master.read(offset + part.start, part.stop - part.start)
            out[part] = np.frombuffer(answer.data, np.uint8)

        await self._scattered(fetch, out.size)

    @resume
    async def write(self, offset, data):
        async def send(part):
            await self.master.write(offset + part.start, data[part].tobytes())

        await self._scattered(send, data.size)

    async def _scattered(self, move, size):
        """In short pieces that start at any byte, in any order, and several at a time."""
        cuts = [0]
        while cuts[-1] < size:
            cuts.append(min(size, cuts[-1] + self.rng.choice([1, 3, 8, 32, 61, 64, 200])))
        parts = list(map(slice, cuts, cuts[1:]))
        self.rng.shuffle(parts)
        for first in range(0, len(parts), 8):
            await gather(*map(move, parts[first : first + 8]))


class Host:
    def __init__(self, dut):
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.dut = dut
        self.pcis = AxiMaster(AxiBus.from_prefix(dut, "s_axi"), dut.clock, dut.reset)
        self.ocl = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clock, dut.reset)
        bars = {"resource0": Bar(self.ocl), "resource4": Bar(self.pcis)}
        with mock.patch("fpga_gym_fpga.f2.link.Bar", lambda path, size: bars[path.name]):
            self.link = F2Link(Path(), "bench")

    async def reset(self):
        self.dut.reset.value = 1
        await ClockCycles(self.dut.clock, 2)
        self.dut.reset.value = 0
        await ClockCycles(self.dut.clock, 2)

    def stall(self):
        """The shell is now and then slow to send data, or to take an answer."""
        rng = random.Random(1)
        for master in (self.pcis, self.ocl):
            write, read = master.write_if, master.read_if
            for channel in (write.w_channel, write.b_channel, read.r_channel):
                channel.set_pause_generator(iter(lambda: rng.random() < 0.3, None))

    @bridge
    def write(self, address, data):
        self.link.write_block(address, np.frombuffer(data, np.uint8))

    @bridge
    def read(self, address, size):
        self.link.read_block(address, out := np.empty(size, np.uint8))
        return out.tobytes()

    @bridge
    def start_a_step(self, count, frame_skip):
        slot = Slot(self.link, 0, "bench")
        descriptor = WIRE.descriptor(count, settings(TINY, options=False, frame_skip=frame_skip))
        self.link.write_block(WIRE.address(Region.DESCRIPTORS, 0), descriptor)
        slot.ring(Op.STEP)

    async def outcome(self):
        return STATUS.field("outcome", await self.ocl.read_dword(int(Register.STATUS)))


def bench(body):
    @cocotb.test(timeout_time=2_000_000, timeout_unit="step")
    @functools.wraps(body)
    async def run(dut):
        Clock(dut.clock, CLOCK_STEPS, "step", impl="gpi").start(start_high=False)
        await (host := Host(dut)).reset()
        await body(host)
        host.link.close()
        slowest = CLOCK_NS * dut.slowest.value.to_unsigned()
        print(f"the slowest access took {slowest} ns")
        assert 0 < slowest < TIME_OUT_NS

    return run


@bench
async def scattered_writes_change_only_their_bytes(host):
    host.stall()
    rng, base = random.Random(2), LANES + WINDOW_BYTES - 256  # across the window's end
    expected = bytearray(stored(rng.randbytes(512)))
    await host.write(base, expected)
    for _ in range(12):
        offset, data = rng.randrange(360), rng.randbytes(rng.choice([1, 2, 7, 64, 150]))
        host.link._window._copy.fill(0xA5)  # or the rest of each beat would happen to be right
        await host.write(base + offset, data)
        expected[offset : offset + len(data)] = stored(data, offset)
        low = rng.randrange(max(offset - 70, 0), offset + 1)
        assert await host.read(base + low, min(290, 512 - low)) == expected[low : low + 290]


@bench
async def a_block_larger_than_the_window(host):
    data = random.Random(3).randbytes(WINDOW_BYTES + 100)
    await host.write(LANES, data)
    assert await host.read(LANES, len(data)) == stored(data)


@bench
async def commands_give_the_models_results(host):
    @bridge
    def commands(count):
        lanes = Card(host.link, "bench").open(Request(TINY, count))
        play(lanes, Model(TINY, count), 4, np.random.default_rng(count))

    await commands(3)


@bench
async def a_refusal_is_reported_and_the_next_transfer_works(host):
    with pytest.raises(DeviceError, match="bench refused 8 bytes"):
        await host.write(Region.RESULTS.address, bytes(8))
    with pytest.raises(DeviceError, match="bench refused 99 bytes"):
        await host.read(Region.ACTIONS.address, 99)
    await host.write(LANES, b"again")
    assert await host.read(LANES, 5) == b"again"


@bench
async def reads_anywhere_are_answered_and_change_nothing(host):
    """The BARs are prefetchable. The shell's longest burst is 4 KiB, and it may send several."""
    await host.write(LANES, data := bytes(range(16)))
    assert await host.read(LANES, 16) == data
    receipt = await host.pcis.read_dword(CONTROL)
    host.stall()
    places = [0, CONTROL, BAR_BYTES, (128 << 30) - 4096]
    answers = await gather(*(host.pcis.read(place, 4096) for place in places))
    answers += await gather(*(host.ocl.read(place, 64) for place in (0, (64 << 20) - 64)))
    assert {answer.resp for answer in answers} == {AxiResp.OKAY}
    assert await host.pcis.read_dword(CONTROL) == receipt
    assert (await host.pcis.read(0, 16)).data == data


@bench
async def a_reset_forgets_an_order_that_is_pending(host):
    await host.start_a_step(TILE_LANES, MAX_FRAME_SKIP)
    await ClockCycles(host.dut.clock, 50)
    await host.pcis.write_qword(CONTROL, ORDER.pack(address=LANES, last=63, tag=99))
    await ClockCycles(host.dut.clock, 50)
    assert await host.pcis.read_dword(CONTROL) == RECEIPT.pack(tag=99, pending=1)
    await host.reset()
    assert await host.pcis.read_dword(CONTROL) == 0
    await host.write(LANES, b"anew")
    assert await host.read(LANES, 4) == b"anew"


async def _nanoseconds(action):
    start = get_sim_time("step")
    await action
    return (get_sim_time("step") - start) // CLOCK_STEPS * CLOCK_NS


async def _accesses_during_a_step(host, count, frame_skip):
    """A write to the lanes waits out the command, and meanwhile both BARs keep answering."""
    await host.start_a_step(count, frame_skip)
    await ClockCycles(host.dut.clock, 50)
    address = WIRE.address(Region.LANES, 9)
    transfer = cocotb.start_soon(_nanoseconds(host.write(address, b"patient")))
    while await host.outcome() == Outcome.PENDING:
        await gather(host.pcis.read(0, 256), host.pcis.write(4096, bytes(256)))
        await host.ocl.write_dword(int(Register.DOORBELL), 0)  # which is refused
        await Timer(CLOCK_STEPS * 1000, "step")
    print(f"the write waited {await transfer} ns for the command")
    assert transfer.result() > 4 * TIME_OUT_NS
    assert await host.outcome() == Outcome.DONE
    assert await host.read(address, 7) == b"patient"


@bench
async def accesses_during_a_long_command(host):
    await _accesses_during_a_step(host, TILE_LANES, 300)


@bench
async def accesses_during_the_longest_command(host):
    await _accesses_during_a_step(host, BUILD.lanes, MAX_FRAME_SKIP)
