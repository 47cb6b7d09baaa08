"""A batch at one moment, and its file format: a NumPy .npz archive with no pickled objects."""

from __future__ import annotations

import contextlib
import io
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.errors import InvalidValueError

_FORMAT = "fpga-gym snapshot"
_GROUPS = ("state", "lanes")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Snapshot:
    """All it takes to resume a batch, on any device. Each array has one row for each lane.

    `state` holds the env's own fields in natural units, and may be edited before a restore.
    `lanes` holds each lane's random generator (`rng`), ticks in this episode (`elapsed`) and
    whether that episode is over (`ended`). `started` is False before the first reset.
    """

    version: ClassVar[int] = 1

    env_id: str
    options: dict[str, Any]
    state: dict[str, NDArray[Any]]
    lanes: dict[str, NDArray[Any]]
    started: bool = True

    @property
    def num_envs(self) -> int:
        return len(self.lanes["ended"])

    def __repr__(self) -> str:
        return f"<Snapshot of {self.num_envs} x {self.env_id}: {', '.join(self.state)}>"

    def __reduce__(self) -> tuple[Callable[[bytes], Snapshot], tuple[bytes]]:
        # A pickle holds the versioned format, so it outlives changes to this class.
        return from_bytes, (to_bytes(self),)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes exactly `path`. If that fails, a file already there stays as it was."""
        with replacing(Path(path)) as file:
            self._write(file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Snapshot:
        """Reads a file that `save` wrote. It runs no code from the file."""
        with Path(path).open("rb") as file:
            return _read(file, os.fspath(path))

    def _write(self, file: IO[bytes]) -> None:
        header = {"format": _FORMAT, "version": self.version}
        header |= {"env_id": self.env_id, "options": self.options, "started": self.started}
        arrays: dict[str, Any] = {
            f"{group}.{name}": values
            for group in _GROUPS
            for name, values in getattr(self, group).items()
        }
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on disk."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def to_bytes(snapshot: Snapshot) -> bytes:
    """What `Snapshot.save` would write."""
    buffer = io.BytesIO()
    snapshot._write(buffer)
    return buffer.getvalue()


def from_bytes(data: bytes, source: str = "the pickled snapshot") -> Snapshot:
    return _read(io.BytesIO(data), source)


def _read(file: IO[bytes], source: str) -> Snapshot:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] != _FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] <= Snapshot.version:
                return _from_archive(header, archive)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidValueError(f"{source} is not a snapshot, or is damaged: {error}") from error
    raise InvalidValueError(
        f"{source} has format version {header['version']}, and this fpga-gym reads up to "
        f"{Snapshot.version}. Upgrade fpga-gym."
    )


def _from_archive(header: dict[str, Any], archive: np.lib.npyio.NpzFile[Any]) -> Snapshot:
    state, lanes = (
        {key.partition(".")[2]: archive[key] for key in archive if key.startswith(f"{group}.")}
        for group in _GROUPS
    )
    if np.ndim(lanes["ended"]) != 1:
        raise ValueError("it has no axis of lanes")
    return Snapshot(
        env_id=header["env_id"],
        options=dict(header["options"]),
        state=state,
        lanes=lanes,
        started=bool(header["started"]),
    )
