"""Overcooked-v0: two cooks share a kitchen and a reward, as in JaxMARL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    Bits,
    Bool,
    Design,
    Discrete,
    EnvCore,
    Float32,
    Int,
    Legend,
    Preset,
    Struct,
    UInt,
    Variant,
    View,
)
from fpga_gym_hardware.envs.legends import words
from fpga_gym_hardware.envs.overcooked import planes, rules
from fpga_gym_hardware.envs.overcooked.kitchens import Kitchen, kitchen_of
from fpga_gym_hardware.envs.overcooked.picture import picture
from fpga_gym_hardware.envs.overcooked.rules import (
    CELLS,
    FACINGS,
    MOST_POTS,
    PLAYERS,
    Action,
    Item,
    Tile,
)

TILE, PLACE, PLACE_OR_NONE = Discrete(len(Tile)), Discrete(CELLS), Discrete(CELLS + 1)
COOK = Struct(
    place=PLACE,
    facing=Discrete(FACINGS),
    held=Discrete(len(Item)),
    shaped_reward=Discrete(rules.FOR_SOUP + 1),
)
LEARNING = {"channels": 0, "width": 64, "rollout_steps": 16, "learning_rate": 0.003}
PRESET = Preset("ppo", 200, settings=LEARNING | {"shaping_steps": 2_000_000, "eval_episodes": 20})


@dataclass(frozen=True)
class Overcooked(EnvCore):
    """Put three onions in a pot, wait, and carry the soup to the window on a plate."""

    layout: str | Sequence[str] = "cramped_room"
    random_reset: bool = False

    variants = (Variant("Overcooked-v0", max_episode_steps=400, preset=PRESET),)
    design = Design(
        name="overcooked",
        rules=rules,
        players=PLAYERS,
        shared_reward=True,
        state=Struct(
            cooks=COOK[PLAYERS],
            pots=Struct(place=PLACE_OR_NONE, status=Discrete(rules.EMPTY + 1))[MOST_POTS],
            plates=PLACE,  # on counters
            cells=TILE[CELLS],
        ),
        options=Struct(
            width=PLACE,
            random_reset=Bool(),
            starts=PLACE[PLAYERS],
            pots=PLACE_OR_NONE[MOST_POTS],
            floor=Bits(CELLS),
            cells=TILE[CELLS],
        ),
        action=Discrete(len(Action))[PLAYERS],
        obs=UInt(8, np.uint8)[rules.CODES],
        info=Struct(shaped_reward=Float32()[PLAYERS]),
        reward=Int(7),
    )
    listed_under = "Teams"
    render_fps = 6

    @property
    def _kitchen(self) -> Kitchen:
        return kitchen_of(self.layout)

    def option_values(self) -> dict[str, Any]:
        kitchen = self._kitchen
        cells = np.pad(kitchen.tiles.ravel(), (0, CELLS - kitchen.tiles.size))
        return {
            "width": kitchen.tiles.shape[1],
            "random_reset": self.random_reset,
            "starts": kitchen.starts,
            "pots": [*kitchen.pots, *[CELLS] * MOST_POTS][:MOST_POTS],
            "floor": cells == Tile.FLOOR,
            "cells": cells,
        }

    def view(self) -> View:
        return planes.view(self.design, *self._kitchen.tiles.shape)

    def observation_space(self) -> spaces.Space[Any]:
        highs = np.broadcast_to(planes.highs(), self.signature.columns[0].shape)
        return spaces.Box(np.zeros_like(highs), highs, dtype=np.uint8)

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        places, pots = state["cooks.place"], state["pots.place"]
        under = np.take_along_axis(state["cells"], places, axis=1)
        listed = (pots[:, :, None] == np.arange(CELLS)).sum(axis=1)
        return {
            "the cooks must stand on the floor": (under == Tile.FLOOR).all(axis=1),
            "the cooks must not share a place": places[:, 0] != places[:, 1],
            "pots must list each pot among cells once": (
                listed == (state["cells"] == Tile.POT)
            ).all(axis=1),
        }

    def derived_state(self, state: Mapping[str, Any]) -> dict[str, Any]:
        return {"plates": (state["cells"] == Tile.PLATE).sum(axis=1)}

    def legend(self) -> Legend:
        return Legend(
            actions=words(Action),
            unpack=lambda state: {name: state[name] for name in state if name != "cells"},
            values={"cooks.facing": words(Action)[:FACINGS], "cooks.held": words(Item)},
            sides=lambda _: ("blue", "green"),
        )

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return picture(state, *self._kitchen.tiles.shape)
