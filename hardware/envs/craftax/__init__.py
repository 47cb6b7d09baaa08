"""Craftax-Classic-Symbolic-v1: survival and crafting, as in the `craftax` package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core import (
    Bits,
    Bool,
    Design,
    Discrete,
    EnvCore,
    Fixed,
    Float32,
    Int,
    Layout,
    Legend,
    Preset,
    Struct,
    UInt,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.craftax import compact, floats, player, sight, spawning
from fpga_gym_hardware.envs.craftax.blocks import (
    ABOVE,
    BESIDE,
    HEIGHT,
    SIDE,
    STEPS,
    WIDTH,
    Block,
)
from fpga_gym_hardware.envs.craftax.picture import picture
from fpga_gym_hardware.envs.craftax.player import ACHIEVEMENTS, FULL, Action, Item
from fpga_gym_hardware.envs.legends import words

WORLDS = 2**32
HERDS = ("zombies", "cows", "skeletons")
INSIDE = np.s_[..., ABOVE:-ABOVE, BESIDE:-BESIDE]

COORDINATE, COUNT = Discrete(SIDE), Discrete(FULL + 1)
CREATURE = Struct(
    present=Bool(),
    mark=Discrete(HEIGHT * WIDTH),
    row=COORDINATE,
    column=COORDINATE,
    health=Discrete(spawning.ZOMBIE.health + 1),
    cooldown=Discrete(6),
)
STATE = Struct(
    world=UInt(32),
    light=Fixed(22, frac=20),
    achievements=Bits(len(ACHIEVEMENTS)),
    row=COORDINATE,
    column=COORDINATE,
    facing=Discrete(len(STEPS)),
    asleep=Bool(),
    health=COUNT,
    food=COUNT,
    drink=COUNT,
    energy=COUNT,
    recovery=Int(7),
    hunger=Discrete(player.HUNGRY + 1),
    thirst=Discrete(player.THIRSTY + 1),
    fatigue=Int(6),
    inventory=COUNT[len(Item)],
    zombies=CREATURE[3],
    cows=CREATURE[3],
    skeletons=CREATURE[2],
    arrows=Struct(present=Bool(), row=Int(8), column=Int(8), down=Int(2), across=Int(2))[3],
    sown=Discrete(player.PLANTS + 1),
    unripe=Discrete(player.PLANTS + 1),
    ripening=Discrete(player.CALENDAR * SIDE**2)[player.PLANTS],  # a date and a place for each
    map=Discrete(len(Block), np.uint8)[HEIGHT, WIDTH],
)


def _design(name: str, rules: ModuleType, obs: Layout) -> Design:
    return Design(
        name=name,
        rules=rules,
        state=STATE,
        options=Struct(first_world=UInt(32), worlds=Discrete(WORLDS + 1)),
        action=Discrete(len(Action)),
        obs=obs,
        info=Struct(**dict.fromkeys(sight.INFOS, Float32()), score=Float32()),
        reward=Fixed(30, frac=24),
    )


FLOATS = _design("craftax", floats, Float32()[floats.SIZE])
COMPACT = _design("compact_craftax", compact, UInt(8, np.uint8)[len(compact.HIGHS)])
PRESET = Preset(
    "ppo",
    5,
    settings={
        "standardise": 1,  # or the items, which count in tenths, are lost among the flags
        "envs": 256,
        "rollout_steps": 16,
        "minibatch": 512,
        "epochs": 1,
        "learning_rate": 0.001,
        "discount": 0.97,
        "gae_lambda": 0.7,
    },
)


@dataclass(frozen=True)
class Craftax(EnvCore):
    """Stay alive, and earn 22 achievements, from collecting wood to mining a diamond."""

    obs_type: str = "floats"
    worlds: int | None = None
    first_world: int = 0

    variants = (Variant("Craftax-Classic-Symbolic-v1", max_episode_steps=10_000, preset=PRESET),)
    design = FLOATS
    other_designs = (COMPACT,)
    listed_under = "Craftax"
    render_fps = 8
    draw = staticmethod(picture)

    def __post_init__(self) -> None:
        checks.choice("obs_type", self.obs_type, ("floats", "compact"))
        checks.integer("first_world", self.first_world, 0, WORLDS - 1)
        if self.worlds is not None:
            checks.integer("worlds", self.worlds, 1, WORLDS - self.first_world)
        if self.obs_type == "compact":
            object.__setattr__(self, "design", COMPACT)

    def option_values(self) -> dict[str, Any]:
        return {"first_world": self.first_world, "worlds": self.worlds or WORLDS - self.first_world}

    def observation_space(self) -> spaces.Space[Any]:
        if self.obs_type == "compact":
            return spaces.Box(0, np.array(compact.HIGHS, np.uint8), dtype=np.uint8)
        return spaces.Box(0, 1, (floats.SIZE,), np.float32)

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {
            "health": (1, FULL),
            "light": (0, 1),
            "recovery": (player.HARMED, player.HEALED),
            "fatigue": (player.RESTED, player.TIRED),
            "arrows.down": (-1, 1),
            "arrows.across": (-1, 1),
        }

    def ended_state_limits(self) -> dict[str, tuple[float, float]]:
        return {"light": (0, 1)}

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        blocks = np.count_nonzero(state["map"], axis=(1, 2))
        inside = np.count_nonzero(state["map"][INSIDE], axis=(1, 2))
        border = f"{ABOVE} rows and {BESIDE} columns"
        return {
            f"map must be 0 in its border of {border}": blocks == inside,
            "unripe must not exceed sown": state["unripe"] <= state["sown"],
        }

    def hidden_state(self) -> Sequence[str]:
        return ("world", "map", *HERDS, "arrows")

    def legend(self) -> Legend:
        return Legend(
            actions=words(Action), unpack=_unpacked, values={"facing": words(Action)[1:5]}
        )


def _unpacked(state: Mapping[str, Any]) -> dict[str, Any]:
    """With the items by name, and without the map, which the picture shows."""
    items = dict(zip((item.name.lower() for item in Item), state["inventory"], strict=True))
    return {name: state[name] for name in state if name not in ("map", "inventory")} | items
