"""Whatever takes a seat in an evaluation, and the episodes that such players have together."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import Batch, Mask, Results
from fpga_gym_evaluation.stepping import Played, play_once
from fpga_gym_kit.players import rows_of
from fpga_gym_kit.sampling import legal_choice
from fpga_gym_pool import Arrival, Pool
from fpga_gym_search import search


class Sight(NamedTuple):
    """What a player has to choose by, in each of `lanes`."""

    obs: Any
    masks: NDArray[Any] | None
    lanes: NDArray[np.intp]
    batch: Batch | None = None  # for a search


Player = Callable[[Sight], NDArray[Any]]


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def random_player(space: spaces.Space[Any], rng: np.random.Generator) -> Player:
    def choose(sight: Sight) -> Any:
        games = len(sight.lanes)
        if isinstance(space, spaces.Box):
            low, high = space.low.clip(-1e6), space.high.clip(None, 1e6)
            return rng.uniform(low, high, (games, *space.shape))
        assert isinstance(space, spaces.Discrete)
        masks = np.ones((games, space.n)) if sight.masks is None else sight.masks
        return space.start + legal_choice(masks, rng.random(games))

    return choose


def searching_player(simulations: int, rng: np.random.Generator, model: Any = None) -> Player:
    def choose(sight: Sight) -> Any:
        assert sight.batch is not None
        visits = search(sight.batch, simulations, model=model, seed=seed_from(rng))
        return getattr(sight.batch.core.action_space(), "start", 0) + visits[sight.lanes].argmax(1)

    return choose


def play_batch(batch: Batch, players: Sequence[Player], masked: bool) -> Played:
    """With a player for each seat. `masked` is whether they are shown the `action_mask`."""
    signature, reader = batch.core.signature, batch.reader
    mask_column = signature.mask_column if masked else None
    space: Any = batch.core.action_space()
    shape = batch.num_envs, *signature.action_field.shape
    actions = np.zeros(shape, float if isinstance(space, spaces.Box) else int)

    def advance(results: Results, running: Mask) -> Results:
        movers = reader.info(results.columns)["player"] if signature.turns else None
        for seat, player in enumerate(players):
            lanes = np.flatnonzero(running if movers is None else running & (movers == seat))
            if len(lanes):
                rows = rows_of(signature, results.columns, lanes, seat)
                masks = None if mask_column is None else rows[mask_column]
                own = actions[:, seat] if signature.movers > 1 else actions
                own[lanes] = player(Sight(reader.observation(rows), masks, lanes, batch))
        return batch.step(actions, running)

    return play_once(batch.reset(), advance, (batch.num_envs, *signature.reward_shape))


def play_pool(pool: Pool, player: Player) -> Played:
    """Of one group, whose observations are arrays. Lanes that have finished repeat an action."""
    actions = np.zeros(pool.num_envs, int)

    def advance(last: Arrival, running: Mask) -> Arrival:
        actions[running] = player(Sight(last.obs[running], None, np.flatnonzero(running)))
        pool.send(actions, last.env_ids)
        return pool.recv()

    return play_once(pool.recv(), advance, (pool.num_envs,))
