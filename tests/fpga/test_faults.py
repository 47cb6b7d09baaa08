"""The driver against a link that misbehaves and a card that is not what it should be."""

import dataclasses

import numpy as np
import pytest
from fpga.cards import new_card, started
from fpga.odd import TINY, WIDE, Model, play, settings

from fpga_gym_core import DeviceError, DeviceUnavailableError, Int, Op, Request
from fpga_gym_fpga import slot
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.link import NO_ANSWER
from fpga_gym_fpga.protocol import STATUS, Outcome, Register

STEP = Op.STEP, settings(TINY), np.ones((5, 3), np.float32), None


@pytest.fixture
def card():
    return new_card()


def test_lost_and_repeated_doorbells_change_nothing(card, monkeypatch):
    rng, ring = np.random.default_rng(0), card.link.write_register

    def unreliable(address, value):
        for _ in range(rng.integers(4)):
            ring(address, value)

    monkeypatch.setattr(card.link, "write_register", unreliable)
    play(card.open(Request(TINY, 5)), Model(TINY, 5), 150, rng)
    assert card.counters()["refusals"] == 0


def test_an_interrupted_command_is_finished_before_the_next(card, monkeypatch):
    lanes, twin = started(card, 5), started(card, 5)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(card.link, "write_register", interrupt)
        with pytest.raises(KeyboardInterrupt):
            lanes.run(*STEP)
    twin.run(*STEP)
    assert (lanes.run(*STEP).reward == twin.run(*STEP).reward).all()


@pytest.mark.parametrize("call", ["step", "read", "write"])
def test_a_reset_is_noticed(card, call):
    lanes = started(card, 5)
    records = lanes.read()
    card.link.reset()
    calls = {
        "step": lambda: lanes.run(*STEP),
        "read": lanes.read,
        "write": lambda: lanes.write(records),
    }
    with pytest.raises(DeviceError, match="was reset"):
        calls[call]()


def test_a_lease_taken_over_is_noticed(card):
    lanes = started(card, 5)
    Card(card.link, "sim").open(Request(TINY, 5))
    with pytest.raises(DeviceError, match="someone else"):
        lanes.run(*STEP)


def test_epochs_wrap_around(card):
    for _ in range(300):
        card.open(Request(TINY, 1)).close()
    assert card.counters()["commands"] == 300


def test_stale_results_are_noticed(card, monkeypatch):
    lanes = started(card, 5)
    monkeypatch.setattr(card.link, "read_block", lambda address, out: None)
    with pytest.raises(DeviceError, match="not this command's"):
        lanes.run(*STEP)


def test_a_refused_command_names_the_reason_and_leaves_the_lanes(card):
    lanes = started(card, 5)
    before = lanes.read()
    with pytest.raises(DeviceError, match="BAD_FRAME_SKIP"):
        lanes.run(Op.STEP, settings(TINY, frame_skip=1025), STEP[2], None)
    assert (lanes.read() == before).all()


@pytest.mark.parametrize(
    ("call", "answer", "message"),
    [
        ("read_register", NO_ANSWER, "stopped answering"),
        ("read_register", STATUS.pack(outcome=Outcome.PENDING), "is stuck"),
        ("write_register", None, "does not take commands"),
    ],
)
def test_a_dead_card_gives_an_error_and_no_hang(card, monkeypatch, call, answer, message):
    lanes = started(card, 5)
    monkeypatch.setattr(slot, "STALL_SECONDS", 0.01)
    monkeypatch.setattr(card.link, call, lambda *_: answer)
    with pytest.raises(DeviceError, match=message):
        lanes.run(*STEP)


def test_a_long_command_is_no_stall(card, monkeypatch):
    lanes = started(card, 448)
    monkeypatch.setattr(slot, "STALL_SECONDS", 0)
    monkeypatch.setattr(slot, "_POLLS_PER_CHECK", 1)
    actions = np.zeros((448, 3), np.float32)
    long = settings(TINY, frame_skip=1024, time_limit=1024, options=False)
    assert lanes.run(Op.STEP, long, actions, None).truncated.all()


@pytest.mark.parametrize(
    ("register", "value", "message"),
    [
        (Register.MAGIC, NO_ANSWER, "does not answer"),
        (Register.MAGIC, 7, "no fpga-gym design"),
        (Register.VERSION, 99, "speaks protocol 99"),
        (Register.VERSION, 3, "speaks protocol 3 .* Run `fpga-gym build ENV --board BOARD --units"),
    ],
)
def test_a_foreign_card_is_refused(card, monkeypatch, register, value, message):
    read = card.link.read_register
    monkeypatch.setattr(
        card.link, "read_register", lambda at: value if at == register else read(at)
    )
    with pytest.raises(DeviceUnavailableError, match=message):
        Card(card.link, "sim")


def test_another_env_or_other_sources_are_refused(card):
    with pytest.raises(DeviceUnavailableError, match="holds tiny, not wide"):
        card.open(Request(WIDE, 1))
    with pytest.raises(DeviceUnavailableError, match="other sources"):
        card.open(Request(dataclasses.replace(TINY, reward=Int(10)), 1))
