"""A file that is written all at once ends up as one written in place would."""

import os

import pytest

from fpga_gym_kit.files import replacing


def write(path, data):
    with replacing(path) as file:
        file.write(data)


def test_a_link_is_followed_whether_or_not_its_target_exists(tmp_path):
    (tmp_path / "far").mkdir()
    link = tmp_path / "link"
    link.symlink_to("far/real")
    for data in b"first", b"second":
        write(link, data)
        assert link.is_symlink()
        assert (tmp_path / "far/real").read_bytes() == data


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_the_mode_is_kept_from_the_first_byte(tmp_path, mode):
    path = tmp_path / "a"
    path.touch()
    path.chmod(mode)
    with replacing(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
    assert path.stat().st_mode & 0o777 == mode


def test_a_file_that_may_not_be_written_is_not_replaced(tmp_path, monkeypatch):
    write(path := tmp_path / "a", b"old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # no mode would stop root
    with pytest.raises(PermissionError, match=str(path)):
        write(path, b"new")
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], b"old")
