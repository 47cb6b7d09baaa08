"""What the board games share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Bits,
    Bool,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    Int,
    InvalidValueError,
    Layout,
    Preset,
    Struct,
    UInt,
    View,
    checks,
)
from fpga_gym_hardware.tabletop import turns

FIRST = {"agent": 1.0, "opponent": 0.0, "random": 0.5}  # the chance that player 0 moves first
_SIDED = ("own", "other", "player", "second")  # the fields that depend on who is to move


def self_play(goal: float, simulations: int, **settings: float) -> Preset:
    """The goal is a share of wins against a plain search, with that many simulations for both."""
    test = {"eval_opponent": simulations, "play_simulations": simulations}
    return Preset("alphazero", goal, settings=test | settings, options={"players": 2})


def design_for_two(
    name: str,
    rules: ModuleType,
    *,
    actions: int,
    obs: Layout,
    state: Mapping[str, Layout],
    options: Mapping[str, Layout] | None = None,
) -> Design:
    """A game's design, with the fields that `turns.rules` needs added to its own."""
    return Design(
        name=name,
        rules=rules,
        # `second` is whether the player to move is the one who moved second.
        state=Struct(player=Discrete(2), second=Bool(), over=Bool(), **state),
        options=Struct(players=UInt(2), first=Fixed(3, frac=1), **(options or {})),
        action=Discrete(actions),
        obs=obs,
        info=Struct(player=Discrete(2), action_mask=Bits(actions)),
        reward=Int(2),
        players=2,
        turns=True,
    )


@dataclass(frozen=True)
class GameForTwo(EnvCore):
    """With one player, a built-in opponent answers each move with a random legal one."""

    players: int = 1
    first: str = "random"

    has_winner = True
    listed_under = "Board games"
    render_fps = 2

    def __post_init__(self) -> None:
        checks.integer("players", self.players, 1, 2)
        checks.choice("first", self.first, FIRST)
        if self.players == 2 and self.first != GameForTwo.first:
            raise InvalidValueError("first is for players=1: with two, player 0 moves first")

    def view(self) -> View | None:
        return View.first_player(self.design) if self.players == 1 else None

    def option_values(self) -> dict[str, Any]:
        first = self.first if self.players == 1 else "agent"
        return super().option_values() | {"first": FIRST[first]}

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        shared = (state["own"] & state["other"]).reshape(len(state["own"]), -1)
        return {
            "own and other must not both have a piece on one point": ~shared.any(axis=1),
            "player must be 0, since players=1": state["player"] < self.players,
        }

    def derived_state(self, state: Mapping[str, Any]) -> dict[str, Any]:
        return {"over": np.zeros_like(state["over"])}

    def turned_to(self, state: Mapping[str, Any], player: int) -> dict[str, Any]:
        turned = SimpleNamespace(**{name: state[name] for name in _SIDED})
        turns.change_sides(turned)
        return vars(turned)


def colours(state: Mapping[str, Any]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The pieces of the player who moved first, and those of the other."""
    return (state["other"], state["own"]) if state["second"] else (state["own"], state["other"])


def sides(first: str, second: str) -> Callable[[Mapping[str, Any]], tuple[str, str]]:
    """For a legend: each player's colour, from those of the first to move and of the other."""
    return lambda state: (first, second) if state["player"] == state["second"] else (second, first)
