"""Lanes as the learner meets them: one seat in each game, with an opponent in the others."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Batch, Columns, Mask, Results
from fpga_gym_kit.players import rows_of
from fpga_gym_pool import Pool

Lanes = NDArray[np.intp]


class Sight(NamedTuple):
    """What a player has to choose by, in each of `games`."""

    obs: Any
    masks: NDArray[Any] | None
    games: int


Opponent = Callable[[Sight], NDArray[Any]]


class Cut(NamedTuple):
    """Episodes that ran out of time, and how they stood."""

    lanes: Lanes
    obs: Any
    signs: NDArray[Any]  # -1 where `obs` is the opponent's, whose gain is the learner's loss


class Outcome(NamedTuple):
    reward: NDArray[Any]
    terminated: Mask
    ended: Mask
    cuts: list[Cut]


class Table(ABC):
    """A lane whose episode ends begins another within the same step."""

    lanes: int

    @abstractmethod
    def start(self) -> None:
        """Begins every lane's first episode."""

    @abstractmethod
    def see(self, lanes: Lanes | None = None) -> Sight:
        """The learner's sight of those lanes, or of all."""

    @abstractmethod
    def step(self, actions: NDArray[Any], playing: Mask | None = None) -> Outcome:
        """There is an action for every lane. Those that are not `playing` may hold still."""

    @abstractmethod
    def close(self) -> None:
        """Gives the device back."""


class Pooled(Table):
    """A pool of one group, whose observations are arrays."""

    def __init__(self, pool: Pool) -> None:
        self.lanes, self._pool = pool.num_envs, pool

    def start(self) -> None:
        self._last = self._pool.recv()

    def see(self, lanes: Lanes | None = None) -> Sight:
        obs = self._last.obs if lanes is None else self._last.obs[lanes]
        return Sight(obs, None, len(obs))

    def step(self, actions: NDArray[Any], playing: Mask | None = None) -> Outcome:
        self._pool.send(actions, self._last.env_ids)
        self._last = last = self._pool.recv()
        lanes = np.flatnonzero(last.truncated & ~last.terminated)
        cuts = [Cut(lanes, last.final_obs[lanes], np.ones(len(lanes)))] if len(lanes) else []
        return Outcome(last.reward, last.terminated, last.terminated | last.truncated, cuts)

    def close(self) -> None:
        self._pool.close()


class Solo(Table):
    def __init__(self, batch: Batch, masked: bool, opponent: Opponent) -> None:
        self.lanes, self._batch, self._opponent = batch.num_envs, batch, opponent
        self._mask_column = batch.core.signature.mask_column if masked else None
        self._all = np.arange(self.lanes)
        self._seats = self._all % batch.core.signature.players  # the learner's

    def start(self) -> None:
        self._columns = self._batch.reset().columns

    def see(self, lanes: Lanes | None = None) -> Sight:
        return self._sight(self._columns, slice(None) if lanes is None else lanes)

    def step(self, actions: NDArray[Any], playing: Mask | None = None) -> Outcome:
        results = self._batch.step_then_reset(actions, playing)
        self._columns = results.columns
        reward = results.reward.reshape(self.lanes, -1)[self._all, self._seats]
        is_cut = results.truncated & ~results.terminated
        cuts = [self._cut(results, is_cut)] if is_cut.any() else []
        return Outcome(reward, results.terminated, results.terminated | is_cut, cuts)

    def close(self) -> None:
        self._batch.close()

    def _cut(self, results: Results, is_cut: Mask) -> Cut:
        assert results.final_lanes is not None
        assert results.final_columns is not None
        rows = np.flatnonzero(is_cut[results.final_lanes])
        return self._last_sight(results.final_columns, rows, results.final_lanes[rows])

    def _last_sight(self, columns: Columns, rows: Lanes, lanes: Lanes) -> Cut:
        return Cut(lanes, self._sight(columns, rows).obs, np.ones(len(lanes)))

    def _sight(self, columns: Columns, rows: Any, seats: Any = None) -> Sight:
        chosen = rows_of(self._batch.core.signature, columns, rows, seats)
        masks = None if self._mask_column is None else chosen[self._mask_column]
        return Sight(self._batch.reader.observation(chosen), masks, len(chosen[0]))


class Together(Solo):
    """All players act at once."""

    def see(self, lanes: Lanes | None = None) -> Sight:
        lanes = self._all if lanes is None else lanes
        return self._sight(self._columns, lanes, self._seats[lanes])

    def step(self, actions: NDArray[Any], playing: Mask | None = None) -> Outcome:
        players = self._batch.core.signature.players
        theirs = np.nonzero(np.arange(players) != self._seats[:, None])
        everyone = np.repeat(actions[:, None], players, axis=1)
        everyone[theirs] = self._opponent(self._sight(self._columns, *theirs))
        return super().step(everyone, playing)

    def _last_sight(self, columns: Columns, rows: Lanes, lanes: Lanes) -> Cut:
        return Cut(lanes, self._sight(columns, rows, self._seats[lanes]).obs, np.ones(len(lanes)))


class Turns(Solo):
    """A step is the learner's move and the replies, up to the learner's next turn."""

    def start(self) -> None:
        super().start()
        none = np.zeros(self.lanes, bool)
        self._reply(Outcome(np.zeros(self.lanes), none, none, []), ~none)

    def step(self, actions: NDArray[Any], playing: Mask | None = None) -> Outcome:
        outcome = super().step(actions, playing)
        return self._reply(outcome, np.ones(self.lanes, bool) if playing is None else playing)

    def _reply(self, outcome: Outcome, playing: Mask) -> Outcome:
        """Once a lane's episode has ended, the moves there open the next, and count for nothing."""
        while (waiting := playing & (self._movers(self._columns) != self._seats)).any():
            actions = np.zeros(self.lanes, np.int64)
            actions[waiting] = self._opponent(self._sight(self._columns, waiting))
            reply, counts = super().step(actions, waiting), ~outcome.ended
            outcome = Outcome(
                outcome.reward + reply.reward * counts,
                outcome.terminated | (reply.terminated & counts),
                outcome.ended | reply.ended,
                outcome.cuts + [c._replace(signs=c.signs * counts[c.lanes]) for c in reply.cuts],
            )
        return outcome

    def _last_sight(self, columns: Columns, rows: Lanes, lanes: Lanes) -> Cut:
        is_ours = self._movers(columns)[rows] == self._seats[lanes]
        is_ours |= self._batch.core.signature.shared_reward
        return Cut(lanes, self._sight(columns, rows).obs, np.where(is_ours, 1, -1))

    def _movers(self, columns: Columns) -> NDArray[Any]:
        return np.asarray(self._batch.reader.info(columns)["player"])
