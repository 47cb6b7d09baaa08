"""Every info is the caller's own, to keep or to write in."""

import numpy as np
import pytest
from sb3_plugin.test_vec_env import plain

import fpga_gym
from fpga_gym_sb3.dicts import dicts

LANES = 40


def steps(count=12):
    """Each step's infos. Some of Taxi's episodes end in each step."""
    limits = fpga_gym.per_lane(np.arange(LANES) % 3 + 1)
    envs = fpga_gym.make_vec("Taxi-v3", LANES, library="sb3", seed=0, max_episode_steps=limits)
    envs.reset()
    for actions in np.random.default_rng(0).integers(6, size=(count, LANES)):
        yield envs.step(actions)[3] + envs.reset_infos


@pytest.mark.parametrize(
    "keep",
    [
        lambda info: info,
        lambda info: info.get("episode"),
        lambda info: info["action_mask"],
        lambda info: info["action_mask"][1:],
    ],
)
def test_what_is_kept_never_changes(keep):
    kept, copies = [], []
    for infos in steps():
        kept.append([keep(info) for info in infos[::3]])
        copies.append(plain(kept[-1]))
    assert plain(kept) == copies


@pytest.mark.parametrize(
    "spoil",
    [
        lambda info: info.update(extra=1),
        lambda info: info.update(other=info.pop("prob")),
        lambda info: info.update(dict.fromkeys(info, "x")),
        lambda info: info.get("episode", {}).update(extra=1),
        lambda info: info.update(action_mask=np.ones(6, np.uint8)),
        lambda info: info.update(action_mask=np.ones(5, np.int8)),
        lambda info: info["action_mask"].setflags(write=False),
    ],
)
def test_what_a_wrapper_writes_never_comes_back(spoil):
    for infos, expected in zip(steps(), list(steps()), strict=True):
        assert plain(infos[:LANES]) == plain(expected[:LANES])
        assert all(info["action_mask"].flags.writeable for info in infos[:LANES])
        for info in infos[:LANES]:
            spoil(info)


def test_columns_of_any_layout_and_many_values():
    table = np.arange(600).reshape(3, 200).T
    expected = [{"row": row, "first": row[0].item()} for row in table]
    assert plain(dicts(200, {"row": table, "first": table[:, 0]})) == plain(expected)
