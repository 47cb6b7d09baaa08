"""Copying lanes, indexing snapshots, and lanes that hold still."""

from functools import partial

import numpy as np
import pytest
from support import high_card

import fpga_gym
from fpga_gym.conformance.rig import fields, of_lanes, same
from fpga_gym_core import Batch, CallOrderError
from fpga_gym_cpu.device import supported_isas

LANES = 37


def played(env_id="Blackjack-v1", **keywords):
    """A batch whose lanes all differ, and of which some have ended."""
    batch = Batch(env_id, LANES, seed=3, **keywords)
    batch.reset()
    batch.step(np.arange(LANES) % 2)
    return batch


def copies_as_numpy_would(batch):
    random = np.random.default_rng(0)
    for rng, count in [(True, LANES), (False, LANES), (True, 5), (False, 5), (True, 0)]:
        sources, targets = random.integers(LANES, size=count), random.permutation(LANES)[:count]
        expected = fields(batch)
        for name, values in expected.items():
            if rng or name != "rng":
                values[targets] = values[sources]
        batch.copy_lanes(sources, targets, rng=rng, see_hidden=True)
        same(f"{count} lanes with rng={rng}", fields(batch), expected)
        batch.step_or_reset(np.arange(LANES) % 2)


@pytest.mark.parametrize("isa", supported_isas())
def test_every_source_is_read_before_any_target_is_written(isa, monkeypatch):
    monkeypatch.setenv("FPGA_GYM_ISA", isa)
    copies_as_numpy_would(played())


def test_a_game_in_c_is_copied():
    batch = Batch(high_card.PATH, LANES, seed=3)
    batch.reset()
    before = fields(batch)
    batch.copy_lanes(np.arange(LANES)[::-1], range(LANES))
    same("reversed", fields(batch), of_lanes(before, slice(None, None, -1)))


@pytest.mark.parametrize(("rng", "futures"), [(True, 1), (False, 3)])
def test_copies_share_their_luck_only_with_rng(rng, futures):
    envs = fpga_gym.make_vec("FrozenLake-v1", 64, seed=0)
    envs.reset()
    envs.set_attr("s", [9] + [0] * 63)
    obs, infos = envs.copy_lanes(0, range(64), rng=rng)
    assert obs.tolist() == [9] * 64
    assert "prob" in infos
    assert len(set(envs.step([1] * 64)[0])) == futures


def test_a_copy_of_an_ended_lane_has_ended():
    batch = played()
    ended = batch.snapshot().lanes["ended"]
    batch.copy_lanes(ended.argmin(), np.arange(LANES)[ended][1:])
    batch.copy_lanes(ended.argmax(), [LANES - 1])
    batch.step(np.zeros(LANES), ~np.isin(range(LANES), [ended.argmax(), LANES - 1]))
    with pytest.raises(CallOrderError, match=f"lane {LANES - 1} has ended"):
        batch.step(np.zeros(LANES), np.arange(LANES) == LANES - 1)


@pytest.mark.parametrize(
    ("sources", "targets", "rng", "message"),
    [
        ([0, 37], [1, 2], True, r"source_ids\[1\] must be from 0 to 36, not 37"),
        ([0], [-1], True, r"target_ids\[0\] must be from 0 to 36, not -1"),
        (0, np.uint64([2**63]), True, "from 0 to 36, not 9223372036854775808"),
        ([0, 1], [5, 5], True, "names lane 5 more than once"),
        ([0, 1], [2, 3, 4], True, "one for each of the 3 target_ids, not 2"),
        ([0.0], [1], True, "source_ids must be a lane's number"),
        (0, [True] * LANES, True, "target_ids must be a lane's number"),
        (0, [[1]], True, "target_ids must be a lane's number"),
        (0, 1, "no", "rng must be True or False"),
    ],
)
def test_a_refused_copy_changes_nothing(sources, targets, rng, message):
    batch = played()
    before = fields(batch)
    with pytest.raises(fpga_gym.Error, match=message):
        batch.copy_lanes(sources, targets, rng=rng)
    same("after the refusal", fields(batch), before)


def test_there_is_nothing_to_copy_before_a_reset():
    with pytest.raises(CallOrderError, match="call reset first"):
        Batch("CartPole-v1", 2).copy_lanes(0, 1)


@pytest.mark.parametrize("index", [3, -1, slice(2, 9, 3), [4, 4, 0], np.arange(LANES) % 5 == 0])
def test_some_lanes_of_a_snapshot_go_on_in_a_batch_of_their_own(index):
    whole, rows = played(natural=True), np.atleast_1d(np.arange(LANES)[index])
    part = Batch("Blackjack-v1", len(rows))
    part.restore(whole.snapshot()[index])
    assert part.configuration.options["natural"]
    for batch in (whole, part):
        batch.step_or_reset(np.ones(batch.num_envs))
    same("after a step", fields(part), of_lanes(fields(whole), rows))


def test_a_part_of_a_snapshot_shares_nothing_with_it():
    saved = played().snapshot()
    part = saved[:]
    assert not np.shares_memory(part.lanes["rng"], saved.lanes["rng"])
    assert part.options is not saved.options


@pytest.mark.parametrize("index", [LANES, "state", 1.5, slice(0), [], [[1]], [True], None])
def test_a_bad_index_is_refused(index):
    with pytest.raises(fpga_gym.Error, match="index"):
        played().snapshot()[index]


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
def test_ended_lanes_hold_still_outside_the_mask(mode):
    envs = fpga_gym.make_vec("CartPole-v1", LANES, seed=0, autoreset_mode=mode)
    last, _ = envs.reset()
    running, returns = np.ones(LANES, bool), np.zeros(LANES)
    while running.any():
        obs, reward, terminated, _, _ = envs.step(np.ones(LANES), mask=running)
        assert np.array_equal(obs[~running], last[~running])
        last, returns, running = obs, returns + reward, running & ~terminated
    assert len(set(returns)) > 1
    assert np.array_equal(returns, envs.snapshot().lanes["elapsed"])


def test_a_lane_that_holds_still_keeps_its_text():
    envs = fpga_gym.make_vec("FrozenLake-v1", 2, render_mode="ansi", is_slippery=False)
    envs.reset()
    envs.step([2, 2])
    envs.step([0, 0], mask=[True, False])
    assert [text.split()[0] for text in envs.render()] == ["(Left)", "(Right)"]


def hole_cards(restore_copies):
    """Of 400 copies of one hand of Blackjack, whose hole card is a seven."""
    envs = fpga_gym.make_vec("Blackjack-v1", 400)
    envs.reset(seed=0)
    saved = envs.snapshot()
    saved.state["hidden_card"][0] = 7
    return restore_copies(envs, saved).state["hidden_card"][1:]


def in_place(envs, saved, **keywords):
    envs.restore(saved)
    envs.copy_lanes(0, range(1, 400), **keywords)
    return envs.snapshot()


def in_a_pool(envs, saved, **keywords):
    with fpga_gym.make_pool("Blackjack-v1", 400, 400, seed=0) as pool:
        ids = pool.recv().env_ids
        pool.restore(saved[0], ids, **keywords)
        return pool.snapshot(ids)


@pytest.mark.parametrize("copy", [in_place, in_a_pool])
def test_copies_with_their_own_luck_draw_hidden_state_anew(copy):
    assert (
        set(hole_cards(copy)) == set(hole_cards(partial(copy, rng=False, see_hidden=True))) == {7}
    )
    cards = hole_cards(partial(copy, rng=False))
    assert set(cards) == set(range(1, 11))
    assert (cards == 10).mean() == pytest.approx(4 / 13, abs=0.07)


def test_copies_that_would_see_through_the_fog_are_refused():
    envs = fpga_gym.make_vec("CaptureTheFlag-v0", 2)
    envs.reset(seed=0)
    before = envs.snapshot().to_bytes()
    with pytest.raises(fpga_gym.Error, match="see_hidden=True"):
        envs.copy_lanes(0, 1, rng=False)
    assert envs.snapshot().to_bytes() == before
