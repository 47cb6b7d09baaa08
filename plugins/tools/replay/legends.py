"""Calls the functions of an env's legend, and checks it against what they give."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import DesignError, Legend

Arrays = dict[str, NDArray[Any]]
State = Mapping[str, Any]


def shown(legend: Legend, state: State, players: int, like: Arrays | None) -> Arrays:
    """One lane's fields as the page shows them. `like` is an earlier result."""
    unpacked = legend.unpack(state)
    if not (isinstance(unpacked, Mapping) and all(isinstance(name, str) for name in unpacked)):
        raise DesignError(f"a Legend's unpack must give a dict of fields by name, not {unpacked!r}")
    fields = {name: np.asarray(value) for name, value in unpacked.items()}
    for name, array in fields.items():
        if not (array.size and (array.dtype.kind in "biu" or array.dtype.char in "fd")):
            raise DesignError(f"a Legend's unpack must give numbers, but {name} is {array!r}")
    if like is None:
        _check_named_fields(legend, fields, players)
    elif (before := _shapes(like)) != (now := _shapes(fields)):
        raise DesignError(f"a Legend's unpack gave the shapes {before} and then {now}")
    return fields


def sides(legend: Legend, state: State, players: int) -> Sequence[str]:
    """Each player's name in the episode that starts there, or none if the legend gives none."""
    if legend.sides is None:
        return ()
    names = legend.sides(state)
    is_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if not is_names or len(names) != players:
        raise DesignError(f"a Legend's sides must give {players} names, not {names!r}")
    return names


def reply(legend: Legend, before: State | None, action: Any, after: State) -> str:
    """What the built-in opponent did, or nothing."""
    words = legend.reply(before, action, after) if legend.reply else ""
    if not isinstance(words, str):
        raise DesignError(f"a Legend's reply must give a string, not {words!r}")
    return words


def _shapes(fields: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in fields.items()}


def _check_named_fields(legend: Legend, fields: Arrays, players: int) -> None:
    integers = [name for name, array in fields.items() if array.dtype.kind != "f"]
    for name in legend.values:
        _require("values", name, "fields of integers", integers)
    if legend.ignored_ticks is not None:
        counts = [name for name in integers if not fields[name].shape]
        _require("ignored_ticks", legend.ignored_ticks, "fields of one integer", counts)
    if legend.tally is not None:
        tallies = [name for name, array in fields.items() if array.shape == (players,)]
        _require("tally", legend.tally, "fields with a number for each player", tallies)


def _require(what: str, name: str, kind: str, known: list[str]) -> None:
    if name not in known:
        raise DesignError(
            f"a Legend's {what} has {name!r}, which is not among the {kind}: "
            f"{', '.join(known) or 'there are none'}"
        )
