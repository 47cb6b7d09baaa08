"""Processes that share a card."""

import contextlib
import os
import subprocess
import sys

import numpy as np
import pytest
from fpga.odd import assert_same

from fpga_gym_core import DeviceError, DeviceUnavailableError
from fpga_gym_fpga.pcie.leases import NodeLeases
from fpga_gym_fpga.pcie.nodes import Node
from fpga_gym_fpga.xdma.device import XdmaDevice

# Compares its lanes with cpu's until it is killed. Its forked child lives until the input closes.
RUNNER = """
import os, sys
import numpy as np
from fpga_gym_core import Batch

card, cpu = (Batch("CartPole-v1", 1000, runs_on=where, seed=5) for where in ("xdma", "cpu"))
card.reset(), cpu.reset()
if os.fork() == 0:
    os.close(1)
    os.read(0, 1)
    os._exit(0)
rng = np.random.default_rng(1)
while True:
    actions = rng.integers(2, size=1000)
    same = card.step_then_reset(actions).columns[0] == cpu.step_then_reset(actions).columns[0]
    print(same.all(), flush=True)
"""


@contextlib.contextmanager
def runner():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", RUNNER], **pipes, text=True) as process:
        try:
            assert process.stdout.readline() == "True\n"
            yield process
        finally:
            process.kill()


def follow(card, cpu, steps):
    for actions in np.random.default_rng(0).integers(2, size=(steps, card.num_envs)):
        assert_same(card.step_then_reset(actions), cpu.step_then_reset(actions))


def test_processes_share_a_card_and_a_killed_one_frees_its_lanes(batch):
    card, cpu = batch(), batch(runs_on="cpu")
    with runner() as doomed, runner() as survivor:
        follow(card, cpu, 20)
        with pytest.raises(DeviceUnavailableError, match="1920 of the card's 4096 are free"):
            batch(2000)
        batch(1920)
        assert XdmaDevice().status()[0].detail == "cartpole, 0 of 4,096 lanes free"

        doomed.kill()
        doomed.wait()
        follow(batch(1024), batch(1024, "cpu"), 10)
        follow(card, cpu, 20)
        assert survivor.poll() is None
        survivor.kill()
        for process in (doomed, survivor):
            assert set(process.stdout.read().split()) == {"True"}


def test_a_full_card_says_how_much_is_free_and_how_much_together(batch):
    first, _, third, _ = (batch(lanes) for lanes in (64, 2000, 128, 1856))
    first.close()
    third.close()
    with pytest.raises(DeviceUnavailableError, match=r"192 of .* free, at most 128 of them"):
        batch(129)
    assert batch(128).runs_on == "xdma:0"


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_can_neither_use_nor_end_its_parents_lease(batch):
    card, cpu = batch(4096), batch(4096, "cpu")
    if (child := os.fork()) == 0:
        status = 1
        try:
            with pytest.raises(DeviceError, match="after a fork, make new envs"):
                card.reset()
            card.close()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    with pytest.raises(DeviceUnavailableError, match="no room"):
        batch(1)
    follow(card, cpu, 2)


def test_the_loser_of_a_race_for_tiles_looks_again(tmp_path, monkeypatch):
    (tmp_path / "node").touch()
    nodes = (Node(tmp_path / "node", os.O_RDWR, "{}: {}".format) for _ in range(2))
    slow, quick = (NodeLeases(node, 256) for node in nodes)

    def overtaken(lanes, find_room=slow._find_room):
        tiles = find_room(lanes)
        monkeypatch.undo()
        assert quick.take(1) == range(1)
        return tiles

    monkeypatch.setattr(slow, "_find_room", overtaken)
    assert slow.take(128) == range(1, 3)
    assert slow.room() == [64]
