import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from support import disk
from support.catalogue import IDS, frame_skip_of

import fpga_gym
from fpga_gym import Snapshot


def version_1(**header):
    """A file in format 1, made without the code under test. It must always open."""
    header = {
        "format": "fpga-gym snapshot",
        "version": 1,
        "env_id": "CartPole-v1",
        "options": {"sutton_barto_reward": True, "max_episode_steps": 9, "frame_skip": 2},
        "started": True,
    } | header
    arrays = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "state.x": [0.5],
        "state.x_dot": [-0.25],
        "state.theta": [0.125],
        "state.theta_dot": [0.0],
        "lanes.ended": [False],
        "lanes.elapsed": [8],
        "lanes.rng": np.array([[1, 2, 3, 4]], np.uint32),
    }
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def test_format_1_opens_whole(tmp_path):
    (tmp_path / "old").write_bytes(version_1())
    env = fpga_gym.make("CartPole-v1")
    obs, _ = env.restore(Snapshot.load(tmp_path / "old"))
    assert obs.tolist() == [0.5, -0.25, 0.125, 0.0]
    assert env.step(0)[1:4] == (0.0, False, True)
    assert env.snapshot().lanes["rng"].tolist() == [[1, 2, 3, 4]]


@pytest.mark.parametrize("env_id", IDS)
def test_a_file_resumes_a_batch_exactly(env_id, tmp_path):
    skip = np.int64(frame_skip_of(env_id))
    envs = fpga_gym.make_vec(env_id, 20, frame_skip=skip, max_episode_steps=15)
    envs.reset()
    actions = [envs.action_space.sample() for _ in range(30)]
    obs, *_, infos = [envs.step(action) for action in actions[:9]][-1]
    envs.snapshot().save(str(tmp_path / "saved"))

    other = fpga_gym.make_vec(env_id, 20)
    assert data_equivalence(other.restore(Snapshot.load(tmp_path / "saved")), (obs, infos), True)
    for action in actions[9:]:
        assert data_equivalence(other.step(action), envs.step(action), exact=True)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(tmp_path):
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "pickle").write_bytes(pickle.dumps(trap))
    np.savez(tmp_path / "objects.npz", header=np.array([trap], object))
    for name in ("pickle", "objects.npz"):
        with pytest.raises(fpga_gym.Error, match=f"{name} is not a snapshot"):
            Snapshot.load(tmp_path / name)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a snapshot"),
        (version_1()[:-30], "damaged"),
        (version_1().replace(b"CartPole", b"CartPoke"), "damaged"),
        (version_1(format="other"), "its format is 'other'"),
        (version_1(env_id=[1]), "env_id must be a string"),
        (version_1(started="false"), "started true or false"),
        (version_1(version=3), "version 3.*Upgrade"),
    ],
    ids=["empty", "cut", "altered", "foreign", "no id", "no flag", "newer"],
)
def test_a_bad_file_is_named(tmp_path, data, message):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(ValueError, match=f"bad .*{message}"):
        Snapshot.load(tmp_path / "bad")


def test_a_failed_save_keeps_the_old_file(tmp_path):
    saved = fpga_gym.make("CartPole-v1").snapshot()
    (tmp_path / "saved").write_bytes(b"old")
    saved.options["frame_skip"] = object()
    with pytest.raises(TypeError):
        saved.save(tmp_path / "saved")
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("saved", b"old")]
    with pytest.raises(FileNotFoundError, match="nowhere/saved"):
        saved.save(tmp_path / "nowhere" / "saved")


def test_a_damaged_file_loads_whole_or_is_refused():
    whole, refused = version_1(), 0
    expected = Snapshot.from_bytes(whole)
    for data in disk.damaged(whole, range(len(whole))):
        try:
            found = Snapshot.from_bytes(data)
        except fpga_gym.Error:
            refused += 1
        else:
            np.testing.assert_equal(vars(found), vars(expected))
    assert refused > len(whole) / 2


def test_damage_that_shortens_an_array_or_hides_the_last_is_seen():
    whole = fpga_gym.make_vec("CartPole-v1", 9000).snapshot().to_bytes()
    hiding = bytearray(whole)
    hiding[whole.rindex(b"PK\1\2", 0, whole.rindex(b"PK\1\2")) + 33] = 1  # a comment's length
    for data in (whole.replace(b"(9000,)", b"(1000,)", 1), bytes(hiding)):
        with pytest.raises(fpga_gym.Error, match="damaged"):
            Snapshot.from_bytes(data)


def test_another_zip_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "other", "w") as archive:
        archive.writestr("header", "of something else")
    with pytest.raises(fpga_gym.Error, match="other is not a snapshot"):
        Snapshot.load(tmp_path / "other")


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("nowhere/saved", FileNotFoundError),
        (".", IsADirectoryError),
        (f"{__file__}/saved", NotADirectoryError),
        ("x" * 300, OSError),
        ("", ValueError),
        ("a\0b", ValueError),
        (None, TypeError),
    ],
    ids=["missing", "folder", "in a file", "long", "empty", "nul", "none"],
)
def test_an_odd_path_gives_our_error_and_pythons(tmp_path, monkeypatch, path, kind):
    monkeypatch.chdir(tmp_path)
    for call in (fpga_gym.make("CartPole-v1").snapshot().save, Snapshot.load):
        with pytest.raises(kind) as caught:
            call(path)
        for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
            assert isinstance(error, fpga_gym.Error)
            assert isinstance(error, kind)
            assert repr(path) in str(error)
    assert not any(tmp_path.iterdir())


def test_a_full_disk_or_an_array_of_objects_keeps_the_old_file(tmp_path):
    saved = fpga_gym.make("CartPole-v1").snapshot()
    (tmp_path / "saved").write_bytes(b"old")
    with pytest.raises(fpga_gym.Error, match=r"too large.*saved"), disk.nearly_full():
        saved.save(tmp_path / "saved")
    saved.state["x"] = [None]
    with pytest.raises(fpga_gym.Error, match=r"state\.x is not an array of numbers"):
        saved.save(tmp_path / "saved")
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("saved", b"old")]
