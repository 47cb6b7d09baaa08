"""The driver and the Verilated card together, against the unpipelined lane logic."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fpga.cards import EIGHT_UNITS, ONE_TILE, TWO_UNITS, new_card, started
from fpga.odd import TINY, WIDE, Model, assert_same, play, random_actions, settings

from fpga_gym_core import CallOrderError, DeviceUnavailableError, Op, Request


@pytest.mark.parametrize(
    ("design", "build", "count"),
    [
        (TINY, EIGHT_UNITS, 1),
        (TINY, EIGHT_UNITS, 203),
        (TINY, ONE_TILE, 64),
        (WIDE, TWO_UNITS, 1),
        (WIDE, TWO_UNITS, 77),
    ],
)
def test_random_commands_match_the_lane_logic(design, build, count):
    card = new_card(design, build)
    neighbour = card.open(Request(design, 1)) if build.lanes > 64 else None
    play(card.open(Request(design, count)), Model(design, count), 14, np.random.default_rng(count))
    assert neighbour is None or not neighbour.read().any()


def test_every_count_steps_its_own_lanes_and_no_others():
    """Frame skip goes round in waves, which the last lane can cut short anywhere."""
    card = new_card()
    actions = random_actions(TINY, 448, np.random.default_rng(0))
    whole = started(card, 448)
    before = whole.read()
    expected = whole.run(Op.STEP_THEN_RESET, settings(TINY, frame_skip=3), actions, None)
    after = whole.read()
    for count in range(1, 449):
        whole.write(before)
        whole.close()
        part = card.open(Request(TINY, count))
        results = part.run(Op.STEP_THEN_RESET, settings(TINY, frame_skip=3), actions[:count], None)
        part.close()
        whole = card.open(Request(TINY, 448))
        assert_same(whole.read(), np.concatenate([after[:count], before[count:]]))
        assert_same(results.reward, expected.reward[:count])
        assert_same(
            results.final_columns[0], expected.final_columns[0][expected.final_lanes < count]
        )


def test_the_longest_frame_skip_equals_single_steps_at_a_tick_per_clock():
    card = new_card()
    skipping, stepping = started(card, 190), started(card, 190)
    actions = random_actions(TINY, 190, np.random.default_rng(0))
    before = card.counters()["busy_clocks"]
    skipped = skipping.run(Op.STEP, settings(TINY, options=False, frame_skip=1024), actions, None)
    clocks = card.counters()["busy_clocks"] - before
    single = settings(TINY, options=False)
    total = sum(stepping.run(Op.STEP, single, actions, None).reward for _ in range(1024))
    assert_same(skipped.reward, total)
    assert_same(skipping.read(), stepping.read())
    assert clocks <= 1024 * (190 / 8 + card.identity.latency + 1) + 50


def test_written_lanes_read_back():
    lanes = new_card(WIDE, TWO_UNITS).open(Request(WIDE, 131))
    records = np.random.default_rng(0).integers(0, 2**32, (131, WIDE.lane_words), np.uint32)
    records[:, -1] &= (1 << WIDE.lane.bits % 32) - 1
    lanes.write(records)
    assert_same(lanes.read(), records)


def test_results_are_fresh_and_of_the_requested_dtype():
    lanes = new_card().open(Request(TINY, 64, reward_dtype=np.float64))
    lanes.seed(np.arange(64, dtype=np.uint64), None)
    first = lanes.run(Op.RESET, settings(TINY), None, None)
    kept = first.columns[0].copy()
    second = lanes.run(Op.RESET, settings(TINY), None, None)
    assert (first.columns[0] == kept).all()
    assert (second.columns[0] != kept).any()
    assert first.reward.dtype == np.float64


def test_submitted_groups_queue_and_are_collected_in_any_order():
    card = new_card()
    groups = [started(card, 64, seed) for seed in range(7)]
    actions = random_actions(TINY, 64, np.random.default_rng(0))
    command = Op.STEP_THEN_RESET, settings(TINY, frame_skip=200), actions, None
    for group in groups:
        group.submit(*command)
    assert not groups[-1].done()
    for seed in (6, 0, 3, 5, 1, 2, 4):
        assert_same(groups[seed].wait(), started(new_card(), 64, seed).run(*command))
        assert groups[seed].done()


def test_threads_share_a_card():
    def trajectory(card, seed):
        lanes, rng = started(card, 70, seed), np.random.default_rng(seed)
        for _ in range(100):
            lanes.run(Op.STEP_THEN_RESET, settings(TINY), random_actions(TINY, 70, rng), None)
            lanes.write(lanes.read())
        return lanes.read()

    shared = new_card()
    with ThreadPoolExecutor(3) as pool:
        together = tuple(pool.map(trajectory, [shared] * 3, range(3)))
    assert_same(together, tuple(trajectory(new_card(), seed) for seed in range(3)))


def test_a_full_card_says_what_is_free_and_closing_makes_room():
    card = new_card()
    first, second = card.open(Request(TINY, 65)), card.open(Request(TINY, 128))
    first.close()
    with pytest.raises(DeviceUnavailableError, match="320 of the card's 448 are free, at most 192"):
        card.open(Request(TINY, 200))
    del second
    card.open(Request(TINY, 448))
    first.close()
    with pytest.raises(CallOrderError, match="closed"):
        first.read()


def test_a_new_lease_outlasts_a_command_that_its_last_holder_left():
    card = new_card()
    left = started(card, 448)
    actions = np.zeros((448, 3), np.float32)
    left.submit(Op.STEP, settings(TINY, frame_skip=100), actions, None)
    left.close()
    _first, second = card.open(Request(TINY, 1)), card.open(Request(TINY, 5))
    play(second, Model(TINY, 5), 4, np.random.default_rng(0))


def test_waiting_needs_a_command():
    with pytest.raises(CallOrderError, match="submit"):
        started(new_card(), 1).wait()
