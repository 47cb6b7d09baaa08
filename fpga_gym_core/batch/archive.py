"""The container of snapshots, and of any other stored format."""

import contextlib
import functools
import json
import os
import reprlib
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np

from fpga_gym_core.errors import Error, InvalidTypeError, InvalidValueError
from fpga_gym_core.files import replacing
from fpga_gym_core.registry import registry

Arrays = dict[str, Any]
T = TypeVar("T")


class Archive(NamedTuple):
    """A versioned format: a NumPy .npz archive of a JSON header and arrays, with no pickles."""

    kind: str
    version: int

    @contextlib.contextmanager
    def at(self, path: str | os.PathLike[str]) -> Iterator[Path]:
        """The checked path. An OSError in the block keeps its class, and is an `Error` too."""
        allowed = f"a {self.kind}'s path must be a file's name, not {reprlib.repr(path)}"
        if not isinstance(path, str | os.PathLike):
            raise InvalidTypeError(allowed)
        if not (name := os.fsdecode(path)) or "\0" in name:
            raise InvalidValueError(allowed)
        try:
            yield Path(name)
        except OSError as error:
            raise _file_error(error.errno, error.strerror, name) from error

    @staticmethod
    def kind_at(path: str | os.PathLike[str]) -> str | None:
        """For a caller that takes several kinds. With None, `read` can tell what is wrong."""
        with (
            contextlib.suppress(Exception),
            Path(path).open("rb") as file,
            np.lib.npyio.NpzFile(file, allow_pickle=False) as archive,
        ):
            return str(_header(archive)["format"]).removeprefix("fpga-gym ")
        return None

    @staticmethod
    def playable(env_id: str, options: dict[str, Any]) -> dict[str, Any]:
        """Stored options. A released file may have a frame skip in a game that takes none."""
        if np.all(np.asarray(options.get("frame_skip", 1)) == 1):
            return options
        envs = registry().envs
        # Only an installed id is looked up: a path would run code.
        if env_id not in envs.names() or envs[env_id].env.skips_frames():
            return options
        warnings.warn(f"{env_id} skips no frames, so this file's frame_skip is now 1", stacklevel=2)
        return options | {"frame_skip": 1}

    def save(self, path: str | os.PathLike[str], header: dict[str, Any], arrays: Arrays) -> None:
        """Writes exactly `path`. If that fails, a file already there stays as it was."""
        with self.at(path) as target, replacing(target) as file:
            self.write(file, header, arrays)

    def load(self, path: str | os.PathLike[str], parse: Callable[[dict[str, Any], Arrays], T]) -> T:
        with self.at(path) as source, source.open("rb") as file:
            return self.read(file, str(source), parse)

    def write(self, file: IO[bytes], header: dict[str, Any], arrays: Arrays) -> None:
        """It refuses what `read` could not give back."""
        try:
            text = json.dumps({"format": f"fpga-gym {self.kind}", "version": self.version} | header)
            arrays = {name: _plain(name, np.asarray(values)) for name, values in arrays.items()}
        except (TypeError, ValueError) as error:
            raise InvalidTypeError(f"this {self.kind} cannot be saved: {error}") from error
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)

    def read(self, file: IO[bytes], source: str, parse: Callable[[dict[str, Any], Arrays], T]) -> T:
        """What `parse` makes of the header and arrays. If it trips over them, they are damaged."""
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                _require_intact(archive)
                header = _header(archive)
                if (found := header.pop("format")) != f"fpga-gym {self.kind}":
                    raise ValueError(f"its format is {found!r}")
                if (version := header.pop("version")) <= self.version:
                    names = (name for name in archive if name != "header")
                    return parse(header, {name: _plain(name, archive[name]) for name in names})
        except Exception as error:  # zipfile and NumPy meet damage with errors of every class
            raise InvalidValueError(
                f"{source} is not a {self.kind}, or is damaged: {error}"
            ) from error
        raise InvalidValueError(
            f"{source} has format version {version}, and this fpga-gym reads up to "
            f"{self.version}. Upgrade fpga-gym."
        )


def _header(archive: Any) -> dict[str, Any]:
    return dict(json.loads(_plain("header", archive["header"]).tobytes()))


def _plain(name: str, values: object) -> Any:
    if not isinstance(values, np.ndarray) or values.dtype.hasobject:
        raise TypeError(f"{name} is not an array of numbers")
    return values


def _require_intact(archive: Any) -> None:
    """NumPy stops short of an entry's checksum if damage has made the array's shape smaller."""
    entries = archive.zip.infolist()
    # One entry can hide others by taking their name, or by taking them for its comment.
    if len({entry.filename for entry in entries if not entry.comment}) < len(entries):
        raise ValueError("its list of arrays is garbled")
    if name := archive.zip.testzip():
        raise ValueError(f"{name} fails its checksum")


class _FileError(Error, OSError):
    def __reduce__(self) -> tuple[Any, ...]:
        return _file_error, (self.errno, self.strerror, self.filename)


def _file_error(number: int | None, reason: str | None, path: str) -> OSError:
    return _also_ours(number)(number, reason, path)


@functools.cache
def _also_ours(number: int | None) -> type[OSError]:
    kind = type(OSError(number, ""))  # such as FileNotFoundError
    return type(kind.__name__, (_FileError, kind), {})
