"""The fold that a board gets. tests/evaluation has what a folded network computes."""

import json
from dataclasses import replace

import pytest
from support.catalogue import design_of

from fpga_gym.cli import main
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import RESOURCES, load_board
from fpga_gym_fpga.rtl import Build, plan_of

BREAKOUT = design_of("Breakout-v1")
BASE = Build(network=(64, 64, 3))
UNIT = dict.fromkeys(RESOURCES, 0) | {"lut": 5_000}


@pytest.fixture(autouse=True)
def _no_yosys(monkeypatch):
    monkeypatch.setattr(sizing, "count_unit", lambda *_: UNIT)


def has_room(board, build):
    rest = sizing.count_rest(BREAKOUT, build)
    used = {r: board.reserved[r] + build.units * UNIT[r] + rest[r] for r in RESOURCES}
    return all(used[r] <= sizing.FILL * board.capacity[r] for r in RESOURCES)


def test_no_faster_folding_fits_and_no_more_members():
    board = load_board("vc707")
    best = sizing.size(BREAKOUT, board, BASE, None, None).build
    assert has_room(board, best)
    faster = [
        replace(BASE, units=units, lanes=512 * units, fold=fold, members=members)
        for units in (1, 2, 4, 8, 16)
        for fold in range(1, 101)
        for members in (1, 2, 16)
        if units / fold > best.units / best.fold
    ]
    larger = replace(best, lanes=512 * best.units, members=2 * best.members)
    assert [build for build in [*faster, larger] if has_room(board, build)] == []


def test_a_long_frame_skip_is_worth_units_more_than_multipliers():
    board = load_board("vc707")
    plain, skipping = (
        sizing.size(BREAKOUT, board, BASE, None, None, frame_skip=skip).build for skip in (1, 200)
    )
    assert skipping.units > plain.units
    assert skipping.fold > plain.fold


@pytest.mark.parametrize("fold", [1, 7, 64, 1000])
def test_each_input_has_one_turn_at_one_tap(fold):
    for group in plan_of(BREAKOUT, BASE.network).groups:
        taps = group.taps(fold)
        assert [i for tap in taps for i in tap] == list(range(group.inputs))
        assert max(map(len, taps)) <= fold


def test_a_given_fold_and_members_are_kept_or_refused(capsys):
    flags = ["--policy", "64x64", "--fold", "4", "--members", "2"]
    assert main(["synth", "Breakout-v1", "--boards", "--json", *flags]) == 0
    boards = json.loads(capsys.readouterr().out)["boards"]
    assert (boards["u50"]["fold"], boards["u50"]["members"]) == (4, 2)
    assert "(--fold 4, --members 2): it needs at least" in boards["acorn"]["why"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fold", "4"], "they need --policy"),
        (["--policy", "16", "--fold", "0"], "fold must be from 1 to 4096, not 0"),
        (["--policy", "16", "--members", "3", "--boards"], "members must be a power of two"),
        (["--policy", "256x256", "--fold", "1"], "Give it a greater fold"),
    ],
)
def test_what_cannot_work_is_refused(flags, message, capsys):
    assert main(["synth", "Breakout-v1", *flags]) == 1
    assert message in capsys.readouterr().err
