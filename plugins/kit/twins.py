"""Refuses envs that a library's vectoriser would play side by side on the same random streams.

A vectoriser makes its envs from one recipe, `seed=` and all, and tells none of them which it is.
Two equal envs are fine anywhere else, as in a test or a sweep. Those get the very same calls as a
vectoriser's, so only the call stack can tell them apart. It decides a refusal, and never a result.
"""

import functools
import hashlib
import multiprocessing
import os
import sys
import tempfile
import traceback
import weakref
from fcntl import LOCK_EX, LOCK_NB, lockf
from pathlib import Path
from types import FrameType

from fpga_gym_core import Batch, InvalidValueError

_IN_ONE_PROCESS = {"SyncVectorEnv", "DummyVecEnv", "SerialEnv"}
_WITH_WORKERS = ("gymnasium.", "stable_baselines3.", "torchrl.")

_claims: weakref.WeakKeyDictionary[object, dict[bytes, int]] = weakref.WeakKeyDictionary()


def refuse_twin(batch: Batch, remedy: str) -> None:
    """Call it once, before an env first plays on streams that its vectoriser did not seed."""
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
    vectoriser, is_worker = _vectoriser(frames), _is_worker(frames)
    if vectoriser is None and not is_worker:
        return
    play = batch.snapshot()[0].to_bytes()  # the first lane's stream, state and options
    claims = {} if vectoriser is None else _claims.setdefault(vectoriser, {})
    is_first = claims.setdefault(play, id(batch)) == id(batch)
    if not is_first or (is_worker and not _claim_among_workers(play)):
        raise InvalidValueError(
            f"two envs of {batch.env_id} that run side by side have the same seed, or are copies "
            f"of one env, so they would play the same episodes. {remedy}"
        )


def _vectoriser(frames: list[FrameType]) -> object:
    """The one in this process that is calling, or None."""
    methods = (f for f in frames if f.f_code.co_qualname.partition(".")[0] in _IN_ONE_PROCESS)
    return next((frame.f_locals.get("self") for frame in methods), None)


def _is_worker(frames: list[FrameType]) -> bool:
    """Whether this process was started to run one of those libraries' functions."""
    run = multiprocessing.process.BaseProcess.run.__code__
    target = next((f for f in frames if f.f_back and f.f_back.f_code is run), None)
    return target is not None and target.f_globals["__name__"].startswith(_WITH_WORKERS)


def _claim_among_workers(play: bytes) -> bool:
    """False if a living child of the same parent has claimed it. A claim is a lock on one byte."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    family = f"{os.uname().nodename} {parent.pid}".encode()  # containers may share a pid, and /tmp
    place = int.from_bytes(hashlib.sha256(family + play).digest()[:7])
    try:
        lockf(_lock_file(), LOCK_EX | LOCK_NB, 1, place)
    except OSError as error:  # of any other kind, it only means that there is nowhere to lock
        return not isinstance(error, BlockingIOError)
    return True


@functools.cache
def _lock_file() -> int:
    """It stays empty, and open: closing it would give up this process's claims."""
    path = Path(tempfile.gettempdir(), f"fpga-gym-{os.getuid()}.lock")
    return os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
