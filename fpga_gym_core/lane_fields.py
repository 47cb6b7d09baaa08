"""Between a device's lane records and a snapshot's named fields."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks, records
from fpga_gym_core.design import Design
from fpga_gym_core.env import EnvCore
from fpga_gym_core.errors import InvalidValueError
from fpga_gym_core.records import Records

Fields = dict[str, NDArray[Any]]

_STATE = "state."


def from_records(design: Design, lanes: Records) -> tuple[Fields, Fields]:
    """The env's fields, and the template's."""
    fields = records.unpack(design.lane.fields(), lanes)
    state = {name[len(_STATE) :]: fields.pop(name) for name in [*fields] if name.startswith(_STATE)}
    return state, fields


def to_records(
    core: EnvCore, state: Mapping[str, Any], lanes: Mapping[str, Any], count: int
) -> Records:
    """Refuses what the hardware could not hold, or could not go on from."""
    values = {**{_STATE + name: column for name, column in state.items()}, **lanes}
    fields = core.design.lane.fields()
    if wrong := values.keys() ^ {field.name for field in fields}:
        raise InvalidValueError(
            f"the snapshot's fields are not this env's: they differ in {', '.join(sorted(wrong))}"
        )
    result = np.zeros((count, core.design.lane_words), np.uint32)
    records.pack(fields, values, result)

    rng = np.asarray(lanes["rng"])
    checks.elements("rng", rng, np.asarray(rng.any(axis=1)), "other than all zeros", lanes=True)
    ended = np.asarray(lanes["ended"], bool)
    for name, (low, high) in core.state_limits().items():
        column = np.asarray(state[name])
        good = (((column >= low) & (column <= high)).T | ended).T
        allowed = f"from {low:g} to {high:g} while an episode runs"
        checks.elements(_STATE + name, column, good, allowed, lanes=True)
    return result
