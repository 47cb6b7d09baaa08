"""Taxi-v3 and Taxi-v4: one core, and a class for each, since their keywords differ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Bool,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    Float64,
    Int,
    Legend,
    Preset,
    StateAttribute,
    Struct,
    UInt,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.legends import BRANCHES, with_row_and_column
from fpga_gym_hardware.envs.reference import constants_of, draw_as, text_as
from fpga_gym_hardware.envs.transitions import HOLD, SLIP_0, SLIP_1, Transitions, run

CHANCE = Fixed(32, frac=30)
STATES = 500
STANDS, ABOARD = np.array([0, 4, 20, 23]), 4
REFERENCE = "toy_text:TaxiEnv"
# For each action: ahead, then a slip to the driver's left, then one to their right.
DRAWS = [(HOLD, SLIP_1, SLIP_0) if a in (1, 2) else (HOLD, SLIP_0, SLIP_1) for a in range(6)]
# The best play's mean is about 7.9, which is under Gymnasium's threshold.
PRESET = Preset("q-table", 7.7, settings={"eval_episodes": 4000})


@dataclass(frozen=True)
class TaxiV3(EnvCore):
    """Fetch a passenger and drive them to their destination."""

    is_rainy: bool = False
    fickle_passenger: bool = False

    variants = (Variant("Taxi-v3", max_episode_steps=200, reward_threshold=8, preset=PRESET),)
    design = Design(
        name="taxi",
        sources=(Path(__file__).with_name("taxi.sv"),),
        state=Struct(
            heading=UInt(2),
            branch=UInt(2),
            whim=UInt(2),
            position=UInt(5),
            passenger=UInt(3),
            destination=UInt(2),
        ),
        options=Struct(
            is_v3=Bool(),
            is_rainy=Bool(),
            fickle_passenger=Bool(),
            fickle_chance=CHANCE,
            hold_chance=CHANCE,
            held_prob=Float64(),
            slipped_prob=Float64(),
        ),
        action=Discrete(6),
        obs=Discrete(STATES),
        info=Struct(prob=Float64(), action_mask=UInt(1, np.int8)[6]),
        reward=Int(6),
        reset_random_bits=64,
        tick_random_bits=32,
    )
    listed_under = "Toy text"
    render_fps = 4

    def option_values(self) -> dict[str, Any]:
        return {
            "is_v3": True,
            "is_rainy": self.is_rainy,
            "fickle_passenger": self.fickle_passenger,
            "fickle_chance": 0.3,
            "hold_chance": 0.8,
            "held_prob": 0.8,
            "slipped_prob": 0.1,
        }

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"position": (0, 24), "passenger": (0, 4)}

    ended_state_limits = state_limits

    def hidden_state(self) -> Sequence[str]:
        return ("whim",) if self.fickle_passenger else ()

    def redraw(self, state: Mapping[str, Any], deal: Callable[[], Any]) -> dict[str, Any]:
        """The first move aboard spends a whim, so one is left only where a passenger can board."""
        position = state["position"]
        can_board = np.isin(position, STANDS) & (position != STANDS[state["destination"]])
        return {"whim": np.where(can_board | (state["passenger"] != ABOARD), deal()["whim"], 0)}

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions(self, _fields, DRAWS)

    @cached_property
    def action_masks(self) -> NDArray[np.int8]:
        return run(self, _fields(np.arange(STATES))).columns[-1]

    def action_mask(self, state: int) -> NDArray[np.int8]:
        return np.array(self.action_masks[checks.integer("state", state, 0, STATES - 1)])

    def attributes(self) -> dict[str, Any]:
        return constants_of(REFERENCE, self, "encode", "decode") | {
            "s": StateAttribute(_encoded, _fields),
            "P": self.transitions,
            "action_mask": self.action_mask,
            "fickle_step": StateAttribute(lambda state: state["whim"] != 0),
            "taxi_orientation": StateAttribute(lambda state: state["heading"]),
        }

    def legend(self) -> Legend:
        moves, stands = ("south", "north", "east", "west"), ("red", "green", "yellow", "blue")
        values = {
            "heading": moves,
            "branch": BRANCHES,
            "passenger": (*stands, "aboard"),
            "destination": stands,
        }
        return Legend(
            actions=(*moves, "pick up", "drop off"),
            values=values,
            unpack=partial(with_row_and_column, width=5),
        )

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        return text_as(REFERENCE, s=_encoded(state), lastaction=action)

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return draw_as(REFERENCE, s=_encoded(state), lastaction=state["heading"])


@dataclass(frozen=True)
class TaxiV4(TaxiV3):
    """Taxi with its slips in the rain put right, and both probabilities as keywords."""

    rainy_probability: float = 0.8
    fickle_probability: float = 0.3

    variants = (Variant("Taxi-v4", max_episode_steps=200, reward_threshold=8, preset=PRESET),)
    ranges = MappingProxyType({"rainy_probability": (0, 1), "fickle_probability": (0, 1)})

    def option_values(self) -> dict[str, Any]:
        hold = self.rainy_probability
        return super().option_values() | {
            "is_v3": False,
            "fickle_chance": self.fickle_probability,
            "hold_chance": hold,
            "held_prob": hold,
            "slipped_prob": (1 - hold) / 2,
        }


def _encoded(state: Mapping[str, Any]) -> Any:
    return state["position"] * 20 + state["passenger"] * 4 + state["destination"]


def _fields(encoded: NDArray[Any]) -> dict[str, Any]:
    return {"position": encoded // 20, "passenger": encoded // 4 % 5, "destination": encoded % 4}
