"""FrozenLake-v1 and FrozenLake8x8-v1."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    Bool,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    Float64,
    Legend,
    Preset,
    StateAttribute,
    Struct,
    UInt,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.frozen_lake import maps
from fpga_gym_hardware.envs.legends import BRANCHES, with_row_and_column
from fpga_gym_hardware.envs.reference import constants_of, draw_as, text_as
from fpga_gym_hardware.envs.transitions import HOLD, SLIP_0, SLIP_1, Transitions

REFERENCE = "toy_text:FrozenLakeEnv"
REWARD = Fixed(43, frac=30)
MAX_REWARD = 4000
SMALL_SIDE = 16


def _design(name: str, side: int, *sources: str) -> Design:
    """For lakes of up to that many rows and columns."""
    bits, tiles = (side - 1).bit_length(), side**2
    return Design(
        name=name,
        sources=[Path(__file__).with_name(source) for source in sources],
        state=Struct(heading=UInt(2), branch=UInt(2), position=UInt(2 * bits)),
        options=Struct(
            is_slippery=Bool(),
            last_row=UInt(bits),
            width=UInt(bits + 1),
            per_width=UInt(3 * bits + 1),
            start_count=UInt(2 * bits + 1),
            goal_reward=REWARD,
            hole_reward=REWARD,
            ice_reward=REWARD,
            hold_chance=Fixed(32, frac=30),
            held_prob=Float64(),
            slipped_prob=Float64(),
            is_final=Bool()[tiles],
            is_goal=Bool()[tiles],
            starts=UInt(16 if tiles > 256 else 8)[tiles],
        ),
        action=Discrete(4),
        obs=UInt(2 * bits),
        info=Struct(prob=Float64()),
        reward=REWARD,
        reset_random_bits=32,
        tick_random_bits=32,
    )


SMALL = _design("frozen_lake", SMALL_SIDE, "frozen_lake.sv")
# Its tables are too large to burden the usual lakes with.
LARGE = _design("large_lake", maps.MAX_SIDE, "large_lake.sv", "frozen_lake.sv")
PRESET = Preset(
    "es",
    steps=100_000_000,
    settings={
        "depth": 0,
        "member_episodes": 32,
        "learning_rate": 4,
        "eval_interval": 2_000_000,
        "eval_episodes": 2000,
    },
)


@dataclass(frozen=True)
class FrozenLake(EnvCore):
    """Cross slippery ice to a goal without falling into a hole."""

    desc: Sequence[Sequence[str]] | None = None
    map_name: str | None = "4x4"
    is_slippery: bool = True
    success_rate: float = 1 / 3
    reward_schedule: Sequence[float] = (1, 0, 0)

    variants = (
        Variant("FrozenLake-v1", max_episode_steps=100, reward_threshold=0.70, preset=PRESET),
        Variant(
            "FrozenLake8x8-v1",
            max_episode_steps=200,
            reward_threshold=0.85,
            keywords={"map_name": "8x8"},
            preset=PRESET,
        ),
    )
    design = SMALL
    other_designs = (LARGE,)
    ranges = MappingProxyType({"success_rate": (0, 1)})
    listed_under = "Toy text"
    render_fps = 4

    def __post_init__(self) -> None:
        if self.desc is None and self.map_name is None:
            # As a keyword, the random map reaches snapshots and outlasts `configure`.
            object.__setattr__(self, "desc", maps.named(None))
        if max(len(self.rows), len(self.rows[0])) > SMALL_SIDE:
            object.__setattr__(self, "design", LARGE)

    @cached_property
    def rows(self) -> tuple[str, ...]:
        return maps.named(self.map_name) if self.desc is None else maps.checked(self.desc)

    @cached_property
    def tiles(self) -> NDArray[np.str_]:
        return np.array(list("".join(self.rows)))

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(self.tiles))

    def option_values(self) -> dict[str, Any]:
        hold = self.success_rate
        schedule = checks.array("reward_schedule", self.reward_schedule, (3,))
        allowed = f"a number from {-MAX_REWARD} to {MAX_REWARD}"
        checks.elements(
            "reward_schedule",
            schedule,
            abs(schedule.astype(float)) <= MAX_REWARD,
            allowed,
            lanes=False,
        )
        goal, hole, ice = schedule.astype(np.float32)  # as they will be paid: rounded only once
        width, starts = len(self.rows[0]), np.flatnonzero(self.tiles == "S")
        side = SMALL_SIDE if self.design is SMALL else maps.MAX_SIDE
        return {
            "is_slippery": self.is_slippery,
            "last_row": len(self.rows) - 1,
            "width": width,
            "per_width": math.ceil(side**3 / width),
            "start_count": len(starts),
            "goal_reward": goal,
            "hole_reward": hole,
            "ice_reward": ice,
            "hold_chance": hold,
            "held_prob": hold,
            "slipped_prob": (1 - hold) / 2,
            "is_final": _table(np.isin(self.tiles, ["G", "H"]), side),
            "is_goal": _table(self.tiles == "G", side),
            "starts": _table(starts, side),
        }

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"position": (0, len(self.tiles) - 1)}

    ended_state_limits = state_limits

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions(self, _fields, [(SLIP_1, HOLD, SLIP_0)] * 4)

    def attributes(self) -> dict[str, Any]:
        return constants_of(REFERENCE, self, **self._map) | {
            "desc": np.array(self._map["desc"], "c"),
            "reward_range": (min(self.reward_schedule), max(self.reward_schedule)),
            "s": StateAttribute(lambda state: state["position"], _fields),
            "P": self.transitions,
        }

    def legend(self) -> Legend:
        moves = ("left", "down", "right", "up")
        return Legend(
            actions=moves,
            values={"heading": moves, "branch": BRANCHES},
            unpack=partial(with_row_and_column, width=len(self.rows[0])),
        )

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        return text_as(REFERENCE, self._map, s=state["position"], lastaction=action)

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return draw_as(REFERENCE, self._map, s=state["position"], lastaction=state["heading"])

    @cached_property
    def _map(self) -> dict[str, Any]:
        """As the reference's keyword."""
        return {"desc": tuple(map(tuple, self.rows))}


def _fields(position: NDArray[Any]) -> dict[str, Any]:
    return {"position": position}


def _table(entries: NDArray[Any], side: int) -> NDArray[Any]:
    return np.pad(entries, (0, side**2 - len(entries)))
