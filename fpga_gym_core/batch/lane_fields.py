"""Between a device's lane records and named fields, which users and envs' descriptions edit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fpga_gym_core import checks
from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.batch.lane_ids import Ids
from fpga_gym_core.device import RNG_WORDS, Lanes, Mask, Op
from fpga_gym_core.env import EnvCore, Fields, records
from fpga_gym_core.env.design import Design
from fpga_gym_core.env.records import Records
from fpga_gym_core.errors import DesignError, InvalidValueError

_STATE = "state."


def from_records(design: Design, lanes: Records) -> tuple[Fields, Fields]:
    """The env's fields, and the template's."""
    fields = records.unpack(design.lane.fields(), lanes)
    state = {name[len(_STATE) :]: fields.pop(name) for name in [*fields] if name.startswith(_STATE)}
    return state, fields


def overwrite(design: Design, state: Mapping[str, Any], lanes: Records) -> None:
    """Changes some of the env's fields in place."""
    values = {_STATE + name: np.asarray(column) for name, column in state.items()}
    fields = [field for field in design.lane.fields() if field.name in values]
    if unknown := values.keys() - {field.name for field in fields}:
        raise DesignError(f"{design.name} has no field {', '.join(sorted(unknown))}")
    records.overwrite(fields, values, lanes)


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
    _check_limits(state, core.state_limits(), ~ended, "while an episode runs")
    _check_limits(state, core.ended_state_limits(), ended, "after an episode")
    if len(running := np.flatnonzero(~ended)):
        _reconcile(core, state, result, running)
    return result


def _check_limits(
    state: Mapping[str, Any], limits: Mapping[str, tuple[float, float]], lanes: Mask, when: str
) -> None:
    for name, (low, high) in limits.items():
        column = np.asarray(state[name])
        good = (((column >= low) & (column <= high)).T | ~lanes).T
        checks.elements(_STATE + name, column, good, f"from {low:g} to {high:g} {when}", lanes=True)


def _reconcile(core: EnvCore, given: Mapping[str, Any], lanes: Records, running: Ids) -> None:
    """Refuses fields that contradict each other, and renews those that an edit has left stale."""
    state = {
        field.name: np.asarray(given[field.name], field.dtype)[running]
        for field in core.design.state.fields()
    }
    for condition, holds in core.state_conditions(state).items():
        if not np.all(holds):
            raise InvalidValueError(f"in lane {running[np.argmin(holds)]}, {condition}")
    derived = core.derived_state(state)
    if stale := {k: v for k, v in derived.items() if not np.array_equal(v, state.get(k, ()))}:
        overwrite(core.design, stale, rows := lanes[running])
        lanes[running] = rows


def hiding(configuration: Configuration, chosen: Ids) -> Iterator[tuple[Ids, EnvCore]]:
    """Those of the chosen lanes that have hidden state, in groups that one core describes."""
    if type(configuration.core).hidden_state is not EnvCore.hidden_state:
        for members, kind in configuration.kinds(chosen):
            if kind.core.hidden_state():
                yield chosen[members], kind.core


def require_redraw(configuration: Configuration, chosen: Ids, user: str) -> None:
    """Refuses lanes whose hidden state the env cannot draw anew. `user` is what would see it."""
    for _, core in hiding(configuration, chosen):
        if type(core).redraw is EnvCore.redraw:
            raise InvalidValueError(
                f"{user} would see what {configuration.variant.id} hides from its players "
                f"({', '.join(core.hidden_state())}), since the env has no way to draw that anew. "
                f"To allow it, pass see_hidden=True."
            )


def redraw(configuration: Configuration, lanes: Lanes, chosen: Ids) -> None:
    """Draws the chosen lanes' hidden state anew, each from its own random stream."""
    for members, core in hiding(configuration, chosen):
        kept = lanes.read()
        try:
            kept[members] = _redrawn(core, lanes, configuration.settings, kept, members)
        finally:
            lanes.write(kept)


def _redrawn(core: EnvCore, lanes: Lanes, settings: bytes, kept: Records, members: Ids) -> Records:
    """The members' new records. Their lanes are used to deal, and are left in other episodes."""
    rows, mask = kept[members], np.zeros(len(kept), bool)
    mask[members] = True

    def deal() -> Fields:
        lanes.run(Op.RESET, settings, None, mask)
        dealt = lanes.read()[members]
        rows[:, :RNG_WORDS] = dealt[:, :RNG_WORDS]  # or later luck would repeat these draws
        return from_records(core.design, dealt)[0]

    drawn = core.redraw(from_records(core.design, rows)[0], deal)
    if drawn.keys() != set(core.hidden_state()):
        raise DesignError(
            f"{core.design.name}: redraw must give the fields that hidden_state names, "
            f"{sorted(core.hidden_state())}, not {sorted(drawn)}"
        )
    overwrite(core.design, drawn, rows)
    return rows
