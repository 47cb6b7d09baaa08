"""Checkpoints that have been damaged, or edited by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from support import disk

import fpga_gym
from fpga_gym_learners import Learner, checkpoint

STORED = Path(__file__).parents[1] / "formats" / "stored" / "one-step-q.format1.npz"


def edited(folder, name, value):
    """`name` is an array's, or a path through the header. None removes an array."""
    with np.load(STORED) as archive:
        arrays = dict(archive)
    table = header = json.loads(arrays.pop("header").tobytes())
    if isinstance(name, tuple):
        for key in name[:-1]:
            table = table[key]
        table[name[-1]] = value
    elif value is None:
        del arrays[name]
    else:
        arrays[name] = np.full(arrays[name].shape, value) if np.isscalar(value) else value
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(folder / "edited.npz", header=text, **arrays)
    return folder / "edited.npz"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("network.last.bias", np.nan, "network.last.bias holds NaN"),
        ("target.last.bias", 1e300, "target.last.bias is not finite"),
        ("network.last.bias", np.zeros(3), "do not fit this network, at 'last.bias'"),
        ("network.last.bias", "text", "is damaged"),
        ("optimizer.0.exp_avg", np.nan, "optimizer.0.exp_avg holds NaN"),
        ("optimizer.0.exp_avg", np.inf, "optimizer.0 is not finite"),
        ("optimizer.0.exp_avg", np.zeros(1), "optimizer.0.exp_avg is .* misshapen"),
        ("optimizer.0.exp_avg", np.zeros(()), "optimizer.0.exp_avg is .* misshapen"),
        ("optimizer.0.step", np.zeros(0), "optimizer.0.step is .* misshapen"),
        ("optimizer.1.exp_avg_sq", None, "optimizer.1.exp_avg_sq is missing"),
        (("optimizer", "groups"), [], "optimiser is damaged"),
        (("optimizer", "groups", 0, "lr"), "fast", "optimiser is damaged"),
        (("optimizer", "groups", 0, "lr"), np.nan, "optimiser is damaged"),
        (("optimizer", "groups", 0, "params"), [5, 4, 3, 2, 1, 0], "other groups of parameters"),
        (("steps",), "many", "steps must be an integer"),
        (("curve", 0, 2), None, "mean must be a number"),
        (("learner", "options"), [], "options must be a dict"),
        (("learner", "optimizer"), "sgd", "no setting 'optimizer'"),
    ],
)
def test_an_edit_that_would_spoil_training_is_refused_at_load(tmp_path, name, value, message):
    with pytest.raises(fpga_gym.Error, match=message):
        Learner.load(edited(tmp_path, name, value))


def test_a_damaged_file_loads_whole_or_is_refused(tmp_path):
    whole, expected, refused = STORED.read_bytes(), checkpoint.load(STORED), 0
    for data in disk.damaged(whole, [*range(0, len(whole), 997), *range(-2000, -1, 7)]):
        (tmp_path / "damaged").write_bytes(data)
        try:
            found = checkpoint.load(tmp_path / "damaged")
        except fpga_gym.Error:
            refused += 1
        else:
            np.testing.assert_equal(found, expected)
    assert refused > 100


def test_a_missing_file_is_our_error_and_pythons(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent") as caught:
        Learner.load(tmp_path / "absent")
    assert isinstance(caught.value, fpga_gym.Error)


@pytest.mark.parametrize("kind", [torch.optim.AdamW, torch.optim.Adafactor, torch.optim.SGD])
def test_another_optimiser_loads_as_it_was_saved(tmp_path, kind):
    learner = Learner("CartPole-v1", "one-step-q", seed=0, optimizer=kind, eval_episodes=1)
    learner.train(600, threads=1)
    learner.save(tmp_path / "first")
    Learner.load(tmp_path / "first", optimizer=kind).save(tmp_path / "second")
    np.testing.assert_equal(*(checkpoint.load(tmp_path / name) for name in ("first", "second")))


def test_one_that_skipped_frames_in_a_board_game_opens_without(tmp_path):
    Learner("ConnectFour-v0", "ppo", seed=0, width=8).save(tmp_path / "agent")
    saved = checkpoint.load(tmp_path / "agent")
    saved.learner["options"]["frame_skip"] = 2
    saved.save(tmp_path / "agent")
    with pytest.warns(UserWarning, match="frame_skip is now 1"):
        assert Learner.load(tmp_path / "agent").options["frame_skip"] == 1
