"""The XDMA link, against the Verilated design behind the driver's nodes."""

import ctypes
import errno
import mmap
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fpga.odd import assert_same
from support.catalogue import DESIGN_IDS, design_of, simulated

import fpga_gym_fpga
from fpga_gym import conformance
from fpga_gym_core import DeviceError, InvalidValueError
from fpga_gym_fpga.protocol import Region
from fpga_gym_fpga.xdma import link

ONES = np.ones(70, np.int64)


@pytest.fixture
def spy(batch):
    """Puts `wrapper(real, *arguments)` in place of pread and pwrite, until the batches close."""

    def install(wrapper):
        libc = link._libc
        stand_in = SimpleNamespace(
            pthread_sigmask=libc.pthread_sigmask,
            pread=lambda *arguments: wrapper(libc.pread, *arguments),
            pwrite=lambda *arguments: wrapper(libc.pwrite, *arguments),
        )
        patch.setattr(link, "_libc", stand_in)

    with pytest.MonkeyPatch.context() as patch:
        yield install


# The link is the same for all, so one game stands for those in Python. tests/conformance has each.
@pytest.mark.parametrize(
    "env_id", [*simulated(i for i in DESIGN_IDS if design_of(i).rules is None), "ConnectFour-v0"]
)
def test_conforms(driver, env_id):
    driver.program(env_id=env_id)
    steps = 4000 if env_id.startswith("CartPole") else 300
    for name in conformance.CHECKS:
        conformance.check(name, env_id, runs_on="xdma", steps=steps)
    assert driver.report()["transfers"] > 100


def test_short_transfers_are_continued(driver, batch):
    driver.spoil(chain_bytes=999)
    card, cpu = batch(4096), batch(4096, "cpu")
    actions = np.arange(4096) % 2
    assert_same(card.step_then_reset(actions), cpu.step_then_reset(actions))


def test_buffers_are_aligned_as_the_cards_addresses_are(batch, spy):
    calls = []

    def record(real, descriptor, memory, size, address):
        calls.append((real.__name__, memory, address))
        return real(descriptor, memory, size, address)

    batch(1)  # so that the next group does not start at the card's first lane
    spy(record)
    card = batch()
    card.step_then_reset(ONES)
    assert {memory for name, memory, _ in calls if name == "pread"} == {
        card._lanes._buffer.ctypes.data
    }
    assert card._lanes._buffer.ctypes.data % mmap.PAGESIZE == 0
    assert {(m - a) % mmap.PAGESIZE for name, m, a in calls if name == "pwrite"} == {0}


def test_a_transfer_is_tried_three_times(batch, spy):
    card, cpu, failures = batch(), batch(runs_on="cpu"), iter([1, 1, 0, 1, 0, 1, 1, 1])

    def time_out(real, *arguments):
        if not next(failures):
            return real(*arguments)
        ctypes.set_errno(errno.ETIMEDOUT)
        return -1

    spy(time_out)
    assert_same(card.step(ONES), cpu.step(ONES))
    with pytest.raises(DeviceError, match=r"xdma0_h2c_0 timed out \(tried 3 times\)"):
        card.step(ONES)


@pytest.mark.parametrize(
    ("code", "message", "attempts"),
    [
        (errno.ETIMEDOUT, "timed out", 3),
        (errno.EIO, "failed in the DMA engine", 3),
        (errno.EBUSY, "the device is offline", 1),
        (errno.EFAULT, "Bad address", 1),
    ],
)
def test_a_lasting_fault_is_named(driver, batch, code, message, attempts):
    card, before = batch(), driver.report()["transfers"]
    driver.spoil(transfer_error=code)
    with pytest.raises(DeviceError, match=message):
        card.step(ONES)
    assert driver.report()["transfers"] - before == attempts


def test_a_signal_waits_for_the_transfer_and_is_then_delivered(batch, spy):
    card, cpu, events = batch(), batch(runs_on="cpu"), []

    def signalled(real, *arguments):
        signal.raise_signal(signal.SIGUSR1)
        events.append("transfer")
        return real(*arguments)

    spy(signalled)
    handler = signal.signal(signal.SIGUSR1, lambda *_: events.append("signal"))
    try:
        assert_same(card.step(ONES), cpu.step(ONES))
    finally:
        signal.signal(signal.SIGUSR1, handler)
    assert events == ["transfer", "signal"] * 2
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_threads_share_a_link(driver):
    shared = link.XdmaLink(0)

    def echo(number):
        address, data = Region.LANES.address + 64 * number, np.full(32, number, np.uint8)
        out = np.zeros((50, 32), np.uint8)
        for row in out:
            shared.write_block(address, data)
            shared.read_block(address, row)
        return (out == number).all()

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(echo, range(1, 5)))


def test_what_the_driver_would_not_check_is_refused(driver):
    card = link.XdmaLink(0)
    for address in (2, -4, 1 << 20):
        with pytest.raises(InvalidValueError, match="no register"):
            card.read_register(address)
    with pytest.raises(InvalidValueError, match="contiguous"):
        card.read_block(Region.LANES.address, np.zeros(8, np.uint8)[::2])


def test_there_is_no_vectored_io():
    """FUSE would take it, and the driver drops its offset."""
    sources = Path(fpga_gym_fpga.__file__).parent.glob("xdma/*.py")
    text = "".join(path.read_text() for path in sources)
    assert "pwrite" in text
    assert not re.search(r"\b(p?readv|p?writev|aio_\w+|io_uring)", text)


def test_the_drivers_probe_reads_zeros(driver):
    assert driver.report()["probed"] == [0, 0]
