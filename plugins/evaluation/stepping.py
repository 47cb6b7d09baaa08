"""Plays a trial on any device, with the networks on the host and a call for each step."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Batch, Configuration, Mask, Results, Seat, Trial

_MOST_LANES = 4096


class _Lanes(NamedTuple):
    """Each array begins with axes of members and episodes."""

    rows: list[NDArray[Any]]  # for each column
    seeds: NDArray[np.uint64]
    running: NDArray[np.bool_]


class Played(NamedTuple):
    """A row for each episode. With several players, rewards have a column for each."""

    returns: NDArray[np.float64]
    lengths: NDArray[np.int64]
    verdicts: NDArray[np.float64]  # the reward with which it terminated, or 0
    truncated: Mask


def play_once(first: Any, advance: Callable[[Any, Mask], Any], shape: tuple[int, ...]) -> Played:
    """Each lane plays one episode, since the first to finish, of many, would be the shortest.

    `advance` gives the next results from the last, at least for the lanes that still run. Their
    rewards have that `shape`.
    """
    returns, verdicts = np.zeros((2, *shape))
    lengths, truncated = np.zeros(shape[0], np.int64), np.zeros(shape[0], bool)
    results, running = first, np.ones(shape[0], bool)
    while running.any():
        results = advance(results, running)
        returns += (results.reward.T * running).T
        lengths += running
        if (ended := running & (results.terminated | results.truncated)).any():
            is_decided = ended & results.terminated
            verdicts[is_decided] = results.reward[is_decided]
            truncated, running = truncated | (ended ^ is_decided), running ^ ended
    return Played(returns, lengths, verdicts, truncated)


def play_by_steps(trial: Trial, address: str, configuration: Configuration, runs_on: str) -> str:
    """Returns the device's name. Each round is some members, with some episodes each."""
    members, episodes = trial.lengths.shape
    across = min(episodes, _MOST_LANES)
    down = min(members, _MOST_LANES // across)

    def options_from(left: int) -> dict[str, Any]:
        return configuration.options_of(np.tile(np.arange(left, left + across), down))

    keywords = {"runs_on": runs_on, "threads": trial.threads, **options_from(0)}
    with contextlib.closing(Batch(address, down * across, np.float64, **keywords)) as batch:
        # The last round along each axis overlaps the one before, so that all have one size.
        for top, left in itertools.product(range(0, members, down), range(0, episodes, across)):
            top, left = min(top, members - down), min(left, episodes - across)
            if configuration.per_lane and episodes > across:
                batch.configure(**options_from(left))
            done = top * episodes + left * down
            _round(trial, batch, slice(top, top + down), slice(left, left + across), done)
        return batch.runs_on


def _round(trial: Trial, batch: Batch, members: slice, episodes: slice, done: int) -> None:
    returns, lengths = trial.returns[members, episodes], trial.lengths[members, episodes]
    seeds = np.broadcast_to(trial.seeds[episodes], lengths.shape)
    seats = [seat._replace(network=seat.network.part(members)) for seat in trial.seats]
    start = getattr(batch.core.action_space(), "start", 0)
    signature = batch.core.signature
    shape = (batch.num_envs, *signature.action_field.shape)
    turn = signature.column_named("info.player") if signature.turns else None
    limit, steps = batch.core.action_limit(), itertools.count()

    def advance(results: Results, running: Mask) -> Results:
        trial.progress(done + batch.num_envs - int(running.sum()))
        rows = [column.reshape(*seeds.shape, -1) for column in results.columns]
        lanes = _Lanes(rows, seeds, running.reshape(seeds.shape))
        step = next(steps)
        each = [_act(seat, lanes, step, p % signature.movers) for p, seat in enumerate(seats)]
        if turn is not None:
            player = rows[turn][..., 0]
            each = [np.select([player == p for p in range(len(seats))], each)]
        actions = np.stack(each, axis=2).reshape(shape) + start
        return batch.step(actions if limit == np.inf else actions.clip(-limit, limit), running)

    first = batch.reset(seed=seeds.ravel())
    played = play_once(first, advance, (batch.num_envs, *signature.reward_shape))
    returns[:] = played.returns.reshape(returns.shape)
    lengths[:] = played.lengths.reshape(lengths.shape)
    trial.progress(done + batch.num_envs)


def _act(seat: Seat, lanes: _Lanes, step: int, mover: int) -> NDArray[Any]:
    network, (rows, seeds, running) = seat.network, lanes
    legal = None
    if seat.mask:
        column, first = seat.mask
        legal = rows[column][..., first : first + network.outputs]
    if not network.layers:
        return network.act(seeds, legal, network.draws(seeds, step, mover))
    elements = np.empty((*seeds.shape, len(seat.elements)), np.float32)
    for column, row in enumerate(rows):
        own = seat.elements[:, 0] == column
        elements[..., own] = row[..., seat.elements[own, 1]]
    return network.act(elements, legal, None, running)
