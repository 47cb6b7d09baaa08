"""Hanabi-v0: two to five players take turns, and share a reward, as in JaxMARL."""

from collections.abc import Callable, Mapping, Sequence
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
    Int,
    Legend,
    Preset,
    Struct,
    UInt,
    Variant,
    View,
    checks,
)
from fpga_gym_hardware.envs.hanabi import features, rules, sight
from fpga_gym_hardware.envs.hanabi.cards import (
    COLOUR_NAMES,
    COLOURS,
    COPIES,
    DECK,
    KINDS,
    LIVES,
    MARKS,
    NO_CARD,
    RANKS,
    SEATS,
    SLOTS,
    TOKENS,
    Move,
    hand_size,
)
from fpga_gym_hardware.envs.hanabi.picture import picture
from fpga_gym_hardware.envs.hanabi.redeal import redealt
from fpga_gym_hardware.envs.legends import words

State = Mapping[str, Any]

SEAT, CARD_OR_NONE, HINTS = Discrete(SEATS), Discrete(KINDS + 1), UInt(COLOURS + RANKS)
CARD_NAMES = [f"{colour} {rank + 1}" for colour in COLOUR_NAMES for rank in range(RANKS)]
STATE = Struct(
    player=SEAT,
    tokens=Discrete(TOKENS + 1),
    lives=Discrete(LIVES + 1),
    left=Discrete(len(DECK) + 1),  # in the deck
    last_turns=Discrete(SEATS + 2),  # since it ran out
    fireworks=Discrete(RANKS + 1)[COLOURS],
    discards=Discrete(max(COPIES) + 1)[KINDS],
    last=Struct(
        move=Discrete(len(Move)),
        player=SEAT,
        target=SEAT,
        value=Discrete(COLOURS),  # of a hint
        slots=UInt(SLOTS),
        card=CARD_OR_NONE,
        scored=Bool(),
        gained_token=Bool(),
    ),
    hands=Struct(card=CARD_OR_NONE, possible=HINTS, told=HINTS)[SEATS, SLOTS],
    deck=Discrete(KINDS)[len(DECK)],
)
# Looking far ahead, a beginner finds that every card played is lost in the end, and plays none.
LEARNING = {"width": 64, "epochs": 1, "standardise": 1, "learning_rate": 0.001, "discount": 0.7}
PRESET = Preset("ppo", 3, settings=LEARNING | {"eval_episodes": 1000})


@dataclass(frozen=True)
class Hanabi(EnvCore):
    """Each card that is played in order pays 1. To lose the last life takes all that back."""

    players: int = 2
    everyone_observes: bool = False
    global_state: bool = False

    variants = (Variant("Hanabi-v0", preset=PRESET),)
    design = Design(
        name="hanabi",
        rules=rules,
        players=SEATS,
        turns=True,
        shared_reward=True,
        state=STATE,
        options=Struct(players=Discrete(SEATS + 1), everyone_observes=Bool(), global_state=Bool()),
        action=Discrete(rules.ACTIONS),
        obs=UInt(16, np.uint16)[len(sight.NAMES)],
        info=Struct(player=SEAT, action_mask=Bits(rules.ACTIONS)),
        reward=Int(6),
    )
    listed_under = "Teams"
    render_fps = 1

    def __post_init__(self) -> None:
        checks.integer("players", self.players, 2, SEATS)

    def view(self) -> View:
        return features.view(
            self.design, self.players, bool(self.everyone_observes), bool(self.global_state)
        )

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, 1, self.signature.columns[0].shape, np.float32)

    def state_conditions(self, state: State) -> dict[str, Any]:
        cards, kinds = state["hands.card"], np.arange(KINDS)
        deck = np.where(np.arange(len(DECK)) < state["left"][:, None], state["deck"], NO_CARD)
        around = (np.hstack([deck, cards.reshape(len(cards), -1)])[..., None] == kinds).sum(axis=1)
        played = kinds % RANKS < state["fireworks"][:, kinds // RANKS]
        marks = np.array(MARKS)[cards]
        return {
            f"player must be under {self.players}": state["player"] < self.players,
            "the deck, hands, discards and fireworks must have every card once": (
                around + state["discards"] + played == np.bincount(DECK)
            ).all(axis=1),
            "a card must be possible by its hints": (marks & state["hands.possible"] == marks).all(
                axis=(1, 2)
            ),
        }

    def hidden_state(self) -> Sequence[str]:
        return ("deck", "hands.card")

    def redraw(self, state: State, deal: Callable[[], State]) -> dict[str, Any]:
        return redealt(state, deal()["deck"])

    def turned_to(self, state: State, player: int) -> dict[str, Any]:
        return {"player": player}

    def legend(self) -> Legend:
        slots, others = range(1, hand_size(self.players) + 1), range(1, self.players)
        hints = [COLOUR_NAMES, [f"{rank + 1}s" for rank in range(RANKS)]]
        actions = [f"{move} card {slot}" for move in ("discard", "play") for slot in slots]
        actions += [f"show +{n} {hint}" for names in hints for n in others for hint in names]
        cards = [*CARD_NAMES, "none"]
        return Legend(
            actions=[*actions, "pass"],
            unpack=self._unpacked,
            values={"hands.card": cards, "last.card": cards, "last.move": words(Move)},
        )

    def draw(self, state: State) -> NDArray[np.uint8]:
        return picture(self._unpacked(state), state["hands.possible"])

    def _unpacked(self, state: State) -> dict[str, Any]:
        """With only the hands in use, and no more of the hints than the picture shows."""
        shown = {k: v for k, v in state.items() if k != "deck" and not k.startswith("hands.")}
        cards = state["hands.card"][: self.players, : hand_size(self.players)]
        return shown | {"hands.card": cards, "discards": state["discards"].reshape(COLOURS, RANKS)}
