"""Rules with a memory and loops, which take a lane round its unit many times, against `cpu`."""

import json
import re

import numpy as np
import pytest
from fpga import maze
from fpga.cards import TWO_UNITS, new_card
from fpga.odd import OnCpu, assert_same, play, settings
from support.per_lane import assert_each_lane_is_its_own, each
from support.states import card_of, set_state

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_core import DesignError, DeviceUnavailableError, Op, Request
from fpga_gym_fpga import rtl
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import RESOURCES
from fpga_gym_fpga.protocol import Region
from fpga_gym_fpga.rtl import Build, write_design
from fpga_gym_fpga.wire import Wire

MAZE, PATH = maze.Maze.design, maze.__file__


@pytest.fixture
def card():
    return new_card(MAZE, TWO_UNITS)


@pytest.fixture(autouse=True)
def sim_is_that_card(monkeypatch):
    for name in ("units", "lanes", "bus_bits"):
        monkeypatch.setenv(f"FPGA_GYM_SIM_{name.upper()}", str(getattr(TWO_UNITS, name)))


def started(card, count):
    lanes = card.open(Request(MAZE, count))
    lanes.seed(np.arange(count, dtype=np.uint64), None)
    lanes.run(Op.RESET, settings(MAZE), None, None)
    return lanes


@pytest.mark.parametrize("count", [1, 127])
def test_random_commands_match_the_cpu(card, count):
    neighbour = card.open(Request(MAZE, 64))
    play(card.open(Request(MAZE, count)), OnCpu(MAZE, count), 40, np.random.default_rng(count))
    assert not neighbour.read().any()


def test_written_lanes_read_back_with_their_memories(card):
    lanes = card.open(Request(MAZE, 131))
    records = started(new_card(MAZE, TWO_UNITS), 131).read()
    memories = records[:, MAZE.register_words :]
    memories[:] = np.random.default_rng(0).integers(0, 2**32, memories.shape, np.uint32)
    lanes.write(records)
    assert_same(lanes.read(), records)


def test_a_read_waits_for_the_command_that_changes_the_memory(card):
    lanes = started(card, 64)
    lanes.submit(Op.RESET, settings(MAZE), None, None)
    early = np.zeros((64, Wire(MAZE).strides[Region.MEMORY]), np.uint8)
    card.link.read_block(Region.MEMORY.address, early)
    after = started(new_card(MAZE, TWO_UNITS), 64)
    after.run(Op.RESET, settings(MAZE), None, None)
    expected = after.read()[:, MAZE.register_words :]
    np.testing.assert_array_equal(early.view("<u4")[:, : MAZE.memory_words], expected)


def test_only_the_lanes_that_reset_pay_for_it(card):
    lanes = started(card, 192)

    def passes(mask):
        before = card.counters()["rows"]
        lanes.run(Op.RESET, settings(MAZE), None, mask)
        return card.counters()["rows"] - before

    none, one = (passes(np.arange(192) < count) for count in (0, 1))
    assert none < 5 * 192
    assert maze.CELLS < one - none < 10 * maze.CELLS


def test_a_reset_of_the_card_in_mid_command_leaves_nothing_on_its_way(card):
    started(card, 192).submit(Op.RESET, settings(MAZE), None, None)
    card.counters()  # which takes some clocks
    card.link.reset()
    play(card.open(Request(MAZE, 9)), OnCpu(MAZE, 9), 5, np.random.default_rng(0))


def test_a_fault_names_its_line_as_on_the_cpu():
    def error_on(device):
        envs = fpga_gym.make_vec(PATH, 3, runs_on=device, seed=0)
        envs.reset()
        set_state(envs, fuel=[1, 15, 1])
        with pytest.raises(DesignError, match="IndexError") as caught:
            envs.step(np.zeros(3, int))
        return str(caught.value), envs.snapshot().lanes["elapsed"].tolist()

    assert error_on("sim") == error_on("cpu")


def test_each_lane_keeps_its_own_time_limit_through_its_passes():
    limits = each(max_episode_steps=np.arange(7) + 1)
    envs = fpga_gym.make_vec(PATH, 7, runs_on="sim", frame_skip=2, **limits)
    assert card_of(envs._batch).identity.own_words
    assert_each_lane_is_its_own(envs)


def test_a_policy_is_played_through_steps():
    found, expected = (
        fpga_gym.evaluate(PATH, "random", 9, seed=0, runs_on=on) for on in ("sim", "cpu")
    )
    assert found.runs_on == "sim"
    np.testing.assert_array_equal(found.returns, expected.returns)


def test_a_network_beside_them_is_refused(capsys):
    assert main(["synth", PATH, "--policy", "4"]) == 1
    assert "whose rules take many passes" in capsys.readouterr().err


def test_more_memory_than_a_card_can_address_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(rtl, "MAX_MEMORY_BYTES", 1 << 20)
    with pytest.raises(DeviceUnavailableError, match="at most 2,048 lanes of maze"):
        write_design(MAZE, Build(lanes=2112), tmp_path)


def test_each_board_gets_the_lanes_that_its_block_ram_holds(monkeypatch, capsys):
    unit = dict.fromkeys(RESOURCES, 0) | {"dsp": 2000}  # stands in for Yosys's slow count
    monkeypatch.setattr(sizing, "count_unit", lambda *_: unit)
    assert main(["synth", PATH, "--boards", "--json"]) == 0
    boards = json.loads(capsys.readouterr().out)["boards"]
    units = {name: it["units"] for name, it in boards.items()}
    assert units == {"acorn": 0, "f2": 2, "u50": 2, "vc707": 1}
    for fit in (boards["u50"], boards["vc707"]):
        assert 0.7 < fit["share"]["bram"] <= sizing.FILL
        assert 0.5 < fit["lanes"] * MAZE.memory_words / 1024 / fit["used"]["bram"] < 1
    assert main(["synth", PATH, "--boards"]) == 0
    text = capsys.readouterr().out
    assert re.search(f"u50 +2 +{boards['u50']['lanes']:,}", text)
    assert "maze does not fit the SQRL Acorn" in text
