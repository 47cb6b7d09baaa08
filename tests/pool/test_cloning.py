import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fpga_gym

PLANNER = Path(__file__).parents[2] / "examples" / "planner.py"


def started(env_id="CartPole-v1", **keywords):
    env = fpga_gym.make(env_id, seed=1, **keywords)
    env.reset()
    return env


@pytest.mark.parametrize("runs_on", ["cpu", "sim:0"])
def test_clones_go_on_as_the_original_does_and_other_lanes_are_untouched(runs_on):
    env = started()
    obs, *_ = env.step(0)
    with fpga_gym.make_pool("CartPole-v1", 4, 4, history=3, runs_on=runs_on) as pool:
        pool.send([0] * 4, pool.recv().env_ids)
        before = pool.recv()
        batch = pool.restore(env.snapshot(), [1, 3])
        assert np.array_equal(batch.obs, [before.obs[0], obs, before.obs[2], obs])
        assert len(batch.history.obs) == 0
        for _ in range(30):  # past an episode's end, which draws from the random stream
            pool.send([1] * 4, batch.env_ids)
            obs, _, terminated, _, _ = env.step(1)
            obs = env.reset()[0] if terminated else obs
            batch = pool.recv()
            assert np.array_equal(batch.obs[[1, 3]], [obs, obs])


@pytest.mark.parametrize(("rng", "outcomes"), [(True, 1), (False, 3)])
def test_clones_share_their_luck_unless_told_not_to(rng, outcomes):
    with fpga_gym.make_pool("FrozenLake-v1", 128, 64, seed=0) as pool:
        root = pool.snapshot(pool.recv().env_ids[:1])
        ids = pool.recv().env_ids
        pool.restore(root, ids, rng=rng)
        pool.send([1] * 64, ids)
        assert len(set(pool.recv().obs)) == outcomes


def test_lanes_can_change_places():
    with fpga_gym.make_pool("CartPole-v1", 3, 3) as pool:
        obs = pool.recv().obs
        assert np.array_equal(pool.restore(pool.snapshot([2, 0]), [0, 2]).obs, obs[::-1])


def edited(**changes):
    saved = started().snapshot()
    for name, value in changes.items():
        (saved.state | saved.lanes)[name][:] = value
    return saved


@pytest.mark.parametrize(
    ("saved", "ids", "message"),
    [
        (edited, [0, 2], "must lie in one group"),
        (edited, [4], "lane 4 does not await an action"),
        (lambda: "a.npz", [0], "takes a Snapshot"),
        (lambda: started("Taxi-v3").snapshot(), [0, 1], "1 or 2 lanes of CartPole-v1"),
        (lambda: started(frame_skip=2).snapshot(), [0], "are not the pool's"),
        (lambda: edited(theta=3), [0], "state.theta"),
        (lambda: edited(ended=True), [0], "in the middle of an episode"),
        (lambda: dataclasses.replace(edited(), state={}), [0], "fields are not this env's"),
    ],
)
def test_a_rejected_restore_changes_no_lane(saved, ids, message):
    with fpga_gym.make_pool("CartPole-v1", 6, 2) as pool:
        first, _ = pool.recv(), pool.recv()
        with pytest.raises(fpga_gym.Error, match=message):
            pool.restore(saved(), ids)
        assert np.array_equal(pool.restore(pool.snapshot([1]), [1]).obs, first.obs)


def test_the_planner_keeps_the_pole_up():
    command = [sys.executable, PLANNER, "--steps", "100"]
    assert "return of 100" in subprocess.check_output(command, text=True)
