"""Writing a file all at once. Plugins have this as `fpga_gym_kit.files`."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on disk.

    As with writing in place, a symbolic link is followed, and the file's permissions hold.
    """
    try:
        # What is no file, such as /dev/null or a folder, must not be replaced by one.
        is_special = path.exists() and not path.is_file()
        with path.open("wb") if is_special else _partial(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), os.fspath(path)) from error


@contextlib.contextmanager
def _partial(path: Path) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                _inherit(file.fileno(), path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _inherit(descriptor: int, path: Path) -> None:
    """Gives the new file the old one's mode and, as far as this user may, its group and owner."""
    old = path.stat()
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with contextlib.suppress(OSError):
        os.fchown(descriptor, -1, old.st_gid)
        os.fchown(descriptor, old.st_uid, -1)
    if os.fstat(descriptor).st_mode != old.st_mode:  # a disk without modes would refuse
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
