"""Keeps a checkpoint to one run at a time."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fpga_gym_core import InvalidValueError


@contextlib.contextmanager
def claim(path: Path) -> Iterator[None]:
    """Locks a file beside it, since each save replaces the checkpoint. A killed run lets go."""
    real = Path(os.path.realpath(path))
    lock = real.parent / f".{real.name}.lock"
    with contextlib.ExitStack() as stack:
        try:
            is_ours = _take(stack.enter_context(lock.open("ab")), lock)
        except OSError as error:
            raise InvalidValueError(f"cannot write {path}: {error.strerror}") from error
        if not is_ours:
            raise InvalidValueError(f"another run is writing {path}. Choose another file with -o.")
        stack.callback(lock.unlink, missing_ok=True)
        yield


def _take(file: IO[bytes], lock: Path) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(file.fileno()), lock.stat())  # a run that ends removes it
    except (BlockingIOError, FileNotFoundError):
        return False
