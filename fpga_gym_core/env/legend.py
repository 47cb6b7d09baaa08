"""What an env's numbers mean to a person."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fpga_gym_core.errors import DesignError

State = Mapping[str, Any]
"""One lane's fields."""


@dataclass(frozen=True, kw_only=True)
class Legend:
    """Words for the replay page, `fpga-gym play` and errors. It has no effect on the rules.

    Args:
        actions: A name for each action, from the least. For real numbers, one for each element.
        board: Rows and columns, if the first actions are the picture's cells, row by row.
        unpack: From the state to the fields to show in its place.
        values: For a field that is shown, a name for each of its values, from 0.
        sides: From an episode's first state to a name for each of the design's players.
        ignored_ticks: The field that counts the ticks for which actions are still ignored.
        reply: What a built-in opponent did, from the state before a step, the agent's action and
            the state after it. For a reset, the first two are None.
        tally: The field that has a count for each of the design's players, such as their points.
    """

    actions: Sequence[str] = ()
    board: tuple[int, int] | None = None
    unpack: Callable[[State], State] = dict
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sides: Callable[[State], Sequence[str]] | None = None
    ignored_ticks: str | None = None
    reply: Callable[[State | None, Any, State], str] | None = None
    tally: str | None = None

    def __post_init__(self) -> None:
        self._check_actions()
        self._check_board()
        if not isinstance(self.values, Mapping):
            raise _fault("values", "a dict from fields to names", self.values)
        for name, names in self.values.items():
            _check_names(f"values[{name!r}]", names)
        functions = {"unpack": self.unpack, "sides": self.sides or dict, "reply": self.reply or str}
        for name, function in functions.items():
            if not callable(function):
                raise _fault(name, "a function of the state", function)

    def _check_actions(self) -> None:
        """A person may type an action's name, in either case, or its number."""
        _check_names("actions", self.actions)
        typed = [name.lower() for name in self.actions]
        if len(set(typed)) < len(typed):
            twice = next(name for name in typed if typed.count(name) > 1)
            raise DesignError(f"a Legend's actions must differ, but two are {twice!r}")
        if number := next((name for name in typed if name.lstrip("-").isdigit()), None):
            raise _fault("actions", "words, to tell them from the actions' numbers", number)

    def _check_board(self) -> None:
        match self.board:
            case None:
                return
            case (int(rows), int(columns)) if min(rows, columns) > 0:
                if math.prod(self.board) <= len(self.actions):
                    return
        allowed = f"(rows, columns), with no more cells than its {len(self.actions)} actions"
        raise _fault("board", allowed, self.board)


def _check_names(what: str, names: Any) -> None:
    if isinstance(names, str) or not isinstance(names, Sequence):
        raise _fault(what, "a list or tuple of names", names)
    for name in names:
        if not (isinstance(name, str) and name.isprintable() and name and name == name.strip()):
            raise _fault(what, "printable strings, with no space at either end", name)


def _fault(what: str, allowed: str, given: Any) -> DesignError:
    return DesignError(f"a Legend's {what} must be {allowed}, not {reprlib.repr(given)}")
