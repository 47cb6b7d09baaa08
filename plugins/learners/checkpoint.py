"""A learner in a file: JSON and arrays in a NumPy .npz archive, with no pickled objects."""

import math
import os
from typing import Any, NamedTuple

import numpy as np

from fpga_gym_core import Archive, checks
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.settings import MAX_STEPS, RANGES

Arrays = dict[str, Any]

_ARCHIVE = Archive("checkpoint", version=2)
PLAY = "play."  # begins the names of the arrays that hold the episodes under way
_KEYWORDS = ["env_id", "algo", "seed", "options", *RANGES]


class State(NamedTuple):
    """All that an algorithm has learned."""

    steps: int
    updates: int
    optimizer: dict[str, Any]  # its class's name, its groups, and the state that is no tensor
    arrays: Arrays

    def without_episodes(self) -> "State":
        kept = {name: values for name, values in self.arrays.items() if not name.startswith(PLAY)}
        return self._replace(arrays=kept)


class Checkpoint(NamedTuple):
    learner: dict[str, Any]  # the keywords that make it again
    curve: list[Evaluation]
    state: State

    def save(self, path: str | os.PathLike[str]) -> None:
        header: dict[str, Any] = {"learner": self.learner, "curve": self.curve}
        header |= self.state._asdict()
        arrays = header.pop("arrays")
        _ARCHIVE.save(path, header, arrays)


def load(path: str | os.PathLike[str]) -> Checkpoint:
    return _ARCHIVE.load(path, _parse)


def _parse(header: dict[str, Any], arrays: Arrays) -> Checkpoint:
    curve = [_evaluation(row) for row in header.pop("curve")]
    learner, state = header.pop("learner"), State(**header, arrays=arrays)
    for table, kinds in (
        (learner, {"env_id": str, "algo": str, "options": dict}),
        (state.optimizer, {"class": str, "groups": list, "state": dict}),
    ):
        for key, kind in kinds.items():
            if not isinstance(table[key], kind):
                raise TypeError(f"{key} must be a {kind.__name__}")
    checks.keywords("a learner", "setting", learner, _KEYWORDS)
    checks.integer("steps", state.steps, 0, 2 * MAX_STEPS)
    checks.integer("updates", state.updates, 0, 2 * MAX_STEPS)
    for name, values in arrays.items():
        if np.isnan(values).any():
            raise ValueError(f"{name} holds NaN")
    learner["options"] = Archive.playable(learner["env_id"], learner["options"])
    return Checkpoint(learner, curve, state)


def _evaluation(row: list[Any]) -> Evaluation:
    result = Evaluation(*row)
    checks.integer("an evaluation's episodes", result.episodes, 1, MAX_STEPS)
    for name, value in result._asdict().items():
        if value is not None or name not in Evaluation._field_defaults:
            checks.number(f"an evaluation's {name}", value, -math.inf, math.inf)
    return result
