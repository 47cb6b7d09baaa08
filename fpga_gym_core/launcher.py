"""The protocol's optional part for a GPU: commands whose arrays never leave its memory."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple


class Cause(IntEnum):
    BAD_ACTION = 1  # the lane held still
    HAD_ENDED = 2  # likewise
    FAULT = 3  # of the rules


class Complaint(NamedTuple):
    """What a launch could not raise. That lane's reward was NaN."""

    cause: Cause
    lane: int
    number: int  # of the fault, or of the action's element
    value: float  # of that element


class Launcher(ABC):
    """Arrays are given by their addresses, with 0 for none. Each is contiguous, in its own dtype.

    A launch waits for nothing and keeps nothing on the host, so a CUDA graph can replay it. The
    lanes' other methods first wait for every launch, on any stream.
    """

    ACTION_DTYPES: ClassVar[tuple[str, ...]] = ("int64", "int32", "uint8", "float32", "float64")

    @abstractmethod
    def launch(
        self,
        stream: int,
        op: int,
        refuses_ended: bool,
        actions: int,
        action_dtype: int,
        mask: int,
        tally: int,
        results: Sequence[int],
    ) -> None:
        """Queues a command. `action_dtype` is a place in `ACTION_DTYPES`.

        `results` are the float32 rewards, terminated, truncated and each column. They may go on
        with whether either flag is set, and each column as it was before any reset.

        `tally` has float64 rows with an entry for each lane: the episode's steps and each player's
        return, then their sums over the episodes that have ended, and then how many have. An
        episode whose return is NaN is not counted.
        """

    @abstractmethod
    def take_complaint(self) -> Complaint | None:
        """Waits for every launch, and gives the first complaint since the last call."""
