"""Between JaxMARL's states and our fields, and players who are good at its games."""

import contextlib
import io
import warnings

import jax
import numpy as np
from support.states import set_state

from fpga_gym_hardware.envs.hanabi.cards import KINDS, NO_CARD, RANKS, hand_size
from fpga_gym_hardware.envs.overcooked.rules import EMPTY, FULL, READY, Action, Item, Tile

with contextlib.redirect_stdout(io.StringIO()):
    from jaxmarl import environments
    from jaxmarl.environments.overcooked import layouts

HELD = np.zeros(10, int)  # by JaxMARL's number
HELD[[3, 5, 9]] = Item.ONION, Item.PLATE, Item.SOUP


class Reference:
    """A batch of games, with players along the second axis."""

    def __init__(self, env):
        self.env, self._step = env, jax.jit(jax.vmap(env.step_env, (None, 0, 0)))

    def reset(self, lanes):
        return self._took(
            *jax.jit(jax.vmap(self.env.reset))(jax.random.split(jax.random.key(0), lanes))
        )

    def step(self, actions):
        by_agent = dict(zip(self.env.agents, actions.T, strict=True))
        obs, state, rewards, dones, infos = self._step(jax.random.key(0), self.state, by_agent)
        return self._took(obs, state), self.stacked(rewards), np.array(dones["__all__"]), infos

    def stacked(self, by_agent):
        return np.stack([by_agent[agent] for agent in self.env.agents], axis=1)

    def _took(self, obs, state):
        self.state = state
        return self.stacked(obs)


def kitchen(layout, **keywords):
    known = layouts.overcooked_layouts
    with warnings.catch_warnings(action="ignore"):
        described = known[layout] if layout in known else layouts.layout_grid_to_dict(layout)
        return Reference(environments.Overcooked(described, **keywords))


def kitchen_fields(reference):
    """Of episodes that have just begun."""
    state, width = jax.tree.map(np.array, reference.state), reference.env.width
    (x, y), lanes = state.pot_pos.transpose(2, 0, 1), np.arange(len(state.step))[:, None]
    statuses = np.full((len(lanes), 4), EMPTY)
    statuses[:, : x.shape[1]] = state.maze_map[lanes, y + 4, x + 4, 2]
    return {
        "cooks.place": state.agent_pos @ [1, width],
        "cooks.facing": state.agent_dir_idx,
        "cooks.held": HELD[state.agent_inv],
        "pots.status": statuses,
    }


def cook(state, lane, number, width, rng):
    """The next action towards something useful. If none can be reached, any counter will do."""
    cells, held = state["cells"][lane], state["cooks.held"][lane, number]
    pots = dict(zip(state["pots.place"][lane], state["pots.status"][lane], strict=True))
    is_cooking = any(status <= FULL for status in pots.values())
    sources = (
        (Tile.PLATE_PILE, Tile.PLATE)
        if is_cooking and not number
        else (Tile.ONION_PILE, Tile.ONION)
    )
    wanted = {
        Item.NOTHING: lambda place: cells[place] in (*sources, Tile.SOUP),
        Item.ONION: lambda place: cells[place] == Tile.POT and pots[place] > FULL,
        Item.PLATE: lambda place: cells[place] == Tile.POT and pots[place] == READY,
        Item.SOUP: lambda place: cells[place] == Tile.WINDOW,
    }[held]
    steps, start = (-width, width, 1, -1), state["cooks.place"][lane, number]
    for is_wanted in (wanted, lambda place: cells[place] == Tile.COUNTER and rng.random() < 0.5):
        firsts, queue = {start: None}, [start]
        for place in queue:
            for action, step in enumerate(steps):
                first = action if place == start else firsts[place]
                if is_wanted(place + step):
                    faces = place == start and state["cooks.facing"][lane, number] == action
                    return Action.INTERACT if faces else first
                if cells[place + step] == Tile.FLOOR and place + step not in firsts:
                    firsts[place + step] = first
                    queue.append(place + step)
    return Action.STAY


def deal(envs, decks):
    """Begins a game with each of those decks, whose first card is dealt first."""
    envs.reset()
    players, size = envs.players, hand_size(envs.players)
    cards = np.full((len(decks), 5, 5), NO_CARD)
    cards[:, :players, :size] = decks[:, : players * size].reshape(-1, players, size)
    return set_state(envs, deck=decks[:, ::-1], **{"hands.card": cards})


def hanabi(decks, players):
    reference = Reference(environments.Hanabi(num_agents=players))
    pairs = np.stack(np.divmod(decks, RANKS), axis=-1)
    return reference, reference._took(*jax.vmap(reference.env.reset_from_deck_of_pairs)(pairs))


def peek(state, masks, size, rng):
    """Moves of a player who looks at their own cards, and hints at random."""
    cards = state["hands.card"][np.arange(len(masks)), state["player"], :size].clip(max=KINDS - 1)
    behind = np.take_along_axis(state["fireworks"], cards // RANKS, axis=1) - cards % RANKS
    scores = rng.random(masks.shape) + 2
    scores[:, :size] = np.where(behind > 0, 2.8, cards % RANKS < 4)
    scores[:, size : 2 * size] = np.where(behind == 0, 4, 0.01)
    return np.where(masks, scores, -1).argmax(axis=1)
