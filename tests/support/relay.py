"""Relay-v0, a stranger's game for a team: three players in turn each see the others' secrets.

Whoever names their own earns 1 for all.
"""

import sys

import numpy as np

import fpga_gym_core as core

PLAYERS, SECRETS, MOVES = 3, 4, 7


def reset(state, random):
    stream = random.seeded(random.word())
    state.secrets = [stream.below(SECRETS) for _ in state.secrets]
    state.player = state.moves = 0


def tick(state, action):
    is_right = action == state.secrets[state.player]
    state.player, state.moves = (state.player + 1) % PLAYERS, min(state.moves + 1, MOVES)
    return is_right, state.moves == MOVES


def observe(state):
    seats = range(PLAYERS)
    obs = [[state.moves if it == seat else state.secrets[it] for it in seats] for seat in seats]
    mask = [it != state.moves for it in range(SECRETS)]
    return obs, {"player": state.player, "action_mask": mask, "global_state": state.secrets}


class Relay(core.EnvCore):
    variants = (core.Variant("Relay-v0"),)
    design = core.Design(
        name="relay",
        rules=sys.modules[__name__],
        players=PLAYERS,
        turns=True,
        everyone_observes=True,
        shared_reward=True,
        state=core.Struct(
            secrets=core.Discrete(SECRETS)[PLAYERS],
            player=core.Discrete(PLAYERS),
            moves=core.Discrete(MOVES + 1),
        ),
        action=core.Discrete(SECRETS),
        obs=core.UInt(3, np.uint8)[PLAYERS, PLAYERS],
        info=core.Struct(
            player=core.Discrete(PLAYERS),
            action_mask=core.Bool()[SECRETS],
            global_state=core.UInt(2, np.uint8)[PLAYERS],
        ),
        reward=core.Int(2),
    )

    def hidden_state(self):
        return ("secrets",)

    def redraw(self, state, deal):
        is_own = np.arange(PLAYERS) == state["player"][:, None]
        return {"secrets": np.where(is_own, deal()["secrets"], state["secrets"])}
