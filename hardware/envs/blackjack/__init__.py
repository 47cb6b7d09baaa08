"""Blackjack-v1."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    Bool,
    Design,
    EnvCore,
    Fixed,
    Legend,
    Preset,
    StateAttribute,
    Struct,
    UInt,
    Variant,
    checks,
)
from fpga_gym_hardware.envs.reference import draw_as

CARD = UInt(4)
# The best play loses 0.043 a hand, and so much luck takes many hands to see through.
PRESET = Preset(
    "es",
    -0.05,
    200_000_000,
    {
        "depth": 0,
        "member_episodes": 512,
        "learning_rate": 15,
        "noise_rate": 0,
        "eval_interval": 5_000_000,
        "eval_episodes": 400_000,
        "attempt_steps": 100_000_000,
    },
)


@dataclass(frozen=True)
class Blackjack(EnvCore):
    """Get nearer to 21 than the dealer, without going over."""

    natural: bool = False
    sab: bool = False

    variants = (Variant("Blackjack-v1", keywords={"sab": True, "natural": False}, preset=PRESET),)
    design = Design(
        name="blackjack",
        sources=(Path(__file__).with_name("blackjack.sv"),),
        state=Struct(
            hidden_card=CARD,
            shown_card=CARD,
            is_natural=Bool(),
            player=Struct(has_ace=Bool(), hard=UInt(5)),
        ),
        options=Struct(natural=Bool(), sab=Bool()),
        action=UInt(1),
        obs=Struct(total=UInt(5), shown_card=CARD, has_usable_ace=UInt(1)),
        reward=Fixed(3, frac=1),
        reset_random_bits=64,
        tick_random_bits=160,
    )
    listed_under = "Toy text"
    render_fps = 4

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Tuple((spaces.Discrete(32), spaces.Discrete(11), spaces.Discrete(2)))

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"hidden_card": (1, 10), "shown_card": (1, 10), "player.hard": (2, 21)}

    def ended_state_limits(self) -> dict[str, tuple[float, float]]:
        return {"hidden_card": (0, 10), "shown_card": (0, 10)}

    def derived_state(self, state: Mapping[str, Any]) -> dict[str, Any]:
        is_21 = state["player.has_ace"] & (state["player.hard"] == 11)
        return {"is_natural": state["is_natural"] & is_21}

    def hidden_state(self) -> Sequence[str]:
        return ("hidden_card",)

    def redraw(self, state: Mapping[str, Any], deal: Callable[[], Any]) -> dict[str, Any]:
        """The deck is endless, so the other cards tell nothing."""
        return {"hidden_card": deal()["hidden_card"]}

    def attributes(self) -> dict[str, Any]:
        dealer = StateAttribute(
            lambda state: np.array([state["shown_card"], state["hidden_card"]]),
            lambda cards: {"shown_card": cards[0], "hidden_card": cards[1]},
            shape=(2,),
        )
        # The core keeps the player's sum and not their cards, so there are none to read.
        return {"dealer": dealer, "player": StateAttribute(None, _hand, shape=(-1,))}

    def legend(self) -> Legend:
        cards = ("none", "ace", *map(str, range(2, 11)))
        return Legend(actions=("stick", "hit"), values={"hidden_card": cards, "shown_card": cards})

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        hard, shown = int(state["player.hard"]), int(state["shown_card"])
        return draw_as(
            "toy_text:BlackjackEnv",
            player=[1, hard - 1] if state["player.has_ace"] else [hard],  # only the sum is drawn
            dealer=[shown],
            dealer_top_card_suit="S",
            dealer_top_card_value_str={1: "A", 10: "K"}.get(shown, str(shown)),
        )


def _hand(cards: NDArray[Any]) -> dict[str, Any]:
    checks.elements("player", cards, np.isin(cards, range(1, 11)), "from 1 to 10", lanes=False)
    hard, has_ace = cards.sum(axis=0), (cards == 1).any(axis=0)
    is_natural = has_ace & (hard == 11) & (len(cards) == 2)
    return {"player.hard": hard, "player.has_ace": has_ace, "is_natural": is_natural}
