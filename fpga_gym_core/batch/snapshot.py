"""A batch at one moment, and its file format: a NumPy .npz archive with no pickled objects."""

from __future__ import annotations

import io
import os
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.batch.archive import Archive, Arrays
from fpga_gym_core.batch.per_lane import PerLane, options_of, per_lane
from fpga_gym_core.errors import InvalidTypeError, InvalidValueError

_ARCHIVE = Archive("snapshot", version=2)
_GROUPS = ("state", "lanes", "episodes", "options")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Snapshot:
    """All it takes to resume a batch, on any device. Each array has one row for each lane.

    `state` holds the env's own fields in natural units, and may be edited before a restore.
    `lanes` holds each lane's random generator (`rng`), ticks in this episode (`elapsed`) and
    whether that episode is over (`ended`). `started` is False before the first reset. An option
    that differs between lanes is a `per_lane`. `episodes` holds what no device keeps, if the
    library's env did: how each episode ended, or its return and length so far.
    """

    version: ClassVar[int] = _ARCHIVE.version

    env_id: str
    options: dict[str, Any]
    state: dict[str, NDArray[Any]]
    lanes: dict[str, NDArray[Any]]
    started: bool = True
    episodes: dict[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def num_envs(self) -> int:
        return len(self.lanes["ended"])

    def __getitem__(self, index: Any) -> Snapshot:
        """A copy of some lanes: one, a slice, a list in which they may repeat, or a mask."""
        checks.length("an index", index)
        try:
            rows = np.atleast_1d(np.arange(self.num_envs)[index])
        except (IndexError, TypeError, ValueError) as error:
            raise InvalidValueError(
                f"{reprlib.repr(index)} is no index of {self.num_envs} lanes: {error}"
            ) from None
        if rows.ndim != 1 or not rows.size:
            raise InvalidValueError(
                f"an index must choose one lane or more, along one axis, not {reprlib.repr(index)}"
            )
        state, lanes, episodes = (
            {name: np.asarray(values)[rows] for name, values in group.items()}
            for group in (self.state, self.lanes, self.episodes)
        )
        options = options_of(self.options, rows)
        return replace(self, options=options, state=state, lanes=lanes, episodes=episodes)

    __iter__ = None  # or Python would iterate by indexing, and NumPy take this for a sequence

    def __repr__(self) -> str:
        return f"<Snapshot of {self.num_envs} x {self.env_id}: {', '.join(self.state)}>"

    def __reduce__(self) -> tuple[Callable[[bytes], Snapshot], tuple[bytes]]:
        # A pickle holds the versioned format, so it outlives changes to this class.
        return from_bytes, (self.to_bytes(),)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes exactly `path`. If that fails, a file already there stays as it was."""
        _ARCHIVE.save(path, *self._contents())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Snapshot:
        """Reads a file that `save` wrote. It runs no code from the file."""
        return _ARCHIVE.load(path, _from_archive)

    def to_bytes(self) -> bytes:
        """What `save` would write."""
        buffer = io.BytesIO()
        _ARCHIVE.write(buffer, *self._contents())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the data") -> Snapshot:
        """An error calls the data `source`."""
        return _ARCHIVE.read(io.BytesIO(data), source, _from_archive)

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        own = {k: v.values for k, v in self.options.items() if isinstance(v, PerLane)}
        shared = {name: value for name, value in self.options.items() if name not in own}
        header = {"env_id": self.env_id, "options": shared, "started": self.started}
        groups = self.state, self.lanes, self.episodes, own
        return header, {
            f"{group}.{name}": values
            for group, members in zip(_GROUPS, groups, strict=True)
            for name, values in members.items()
        }


def require_fit(saved: Snapshot, env_id: str, count: int) -> None:
    """Refuses what is no snapshot of that many lanes of that env."""
    if not isinstance(saved, Snapshot):
        raise InvalidTypeError(
            f"restore takes a Snapshot, not {reprlib.repr(saved)}. Snapshot.load reads a file."
        )
    if (saved.env_id, saved.num_envs) != (env_id, count):
        raise InvalidValueError(
            f"the snapshot holds {saved.num_envs} lanes of {saved.env_id}, "
            f"but these are {count} of {env_id}"
        )
    for name, values in saved.episodes.items():
        checks.array(f"episodes.{name}", values, (count,))


def from_bytes(data: bytes) -> Snapshot:
    """Pickles call this by name."""
    return Snapshot.from_bytes(data, "the pickled snapshot")


def _from_archive(header: dict[str, Any], archive: Arrays) -> Snapshot:
    state, lanes, episodes, own = (
        {key.partition(".")[2]: archive[key] for key in archive if key.startswith(f"{group}.")}
        for group in _GROUPS
    )
    if np.ndim(lanes["ended"]) != 1:
        raise ValueError("it has no axis of lanes")
    if any(len(values) != len(lanes["ended"]) for values in own.values()):
        raise ValueError("its options are for another number of lanes")
    if not isinstance(header["env_id"], str) or header["started"] not in (True, False):
        raise TypeError("env_id must be a string, and started true or false")
    options = dict(header["options"]) | {name: per_lane(values) for name, values in own.items()}
    return Snapshot(
        env_id=header["env_id"],
        options=Archive.playable(header["env_id"], options),
        state=state,
        lanes=lanes,
        started=bool(header["started"]),
        episodes=episodes,
    )
