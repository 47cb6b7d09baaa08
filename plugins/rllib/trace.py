"""Steps of all lanes, kept as they come and cut into episodes only at the end."""

import time
import uuid
from typing import Any, NamedTuple

import numpy as np
import tree
from gymnasium import Space
from numpy.typing import NDArray
from ray.rllib.env.single_agent_episode import SingleAgentEpisode
from ray.rllib.env.utils.infinite_lookback_buffer import InfiniteLookbackBuffer
from ray.rllib.utils.spaces.space_utils import unbatch

from fpga_gym_core.device import Mask


class Row(NamedTuple):
    """What each lane saw at one moment, and the step that led there unless it was just reset."""

    observations: Any
    infos: list[dict[str, Any]]
    time: float
    actions: Any = None
    rewards: Any = None
    model_outputs: dict[str, Any] = {}  # noqa: RUF012


class Span(NamedTuple):
    """The rows of one lane from `first` to `last`, all of one episode."""

    lane: int
    episode_id: str
    reset: int  # the row of the episode's reset, which is negative once that row is dropped
    first: int
    last: int
    terminated: bool = False
    truncated: bool = False


class Trace:
    """Follows a vector env with next-step autoreset, from a reset of every lane."""

    def __init__(self, observations: Any, infos: list[dict[str, Any]]) -> None:
        self._rows = [Row(observations, infos, time.perf_counter())]
        self._first = 0  # rows before this one were handed out, and stay only as lookback
        self._ids = [uuid.uuid4().hex for _ in infos]
        self._resets = [0] * len(infos)
        self._finished: list[Span] = []
        self._resetting = 0

    @property
    def observations(self) -> Any:
        return self._rows[-1].observations

    @property
    def num_finished(self) -> int:
        return len(self._finished)

    def add(self, row: Row, terminated: Mask, truncated: Mask) -> int:
        """Returns how many lanes took a step rather than being reset."""
        last = len(self._rows)
        self._rows.append(row)
        ended: NDArray[np.intp] = np.flatnonzero(terminated | truncated)
        for lane in ended.tolist():
            self._finished.append(self._span(lane, last, terminated[lane], truncated[lane]))
            self._ids[lane], self._resets[lane] = uuid.uuid4().hex, last + 1
        steps, self._resetting = len(self._ids) - self._resetting, len(ended)
        return steps

    def cut(self, lookback: int) -> tuple["Table", list[Span], list[Span]]:
        """Hands out the steps since the last cut: the rows, the finished spans and the others."""
        last = len(self._rows) - 1
        spans = (self._span(lane, last) for lane in range(len(self._ids)))
        ongoing = [span for span in spans if span.first < last]
        table, finished = Table(self._rows, lookback), self._finished

        dropped = max(last - lookback, 0)
        self._rows, self._first, self._finished = self._rows[dropped:], last - dropped, []
        self._resets = [row - dropped for row in self._resets]
        return table, finished, ongoing

    def _span(self, lane: int, last: int, *flags: bool) -> Span:
        reset = self._resets[lane]
        return Span(lane, self._ids[lane], reset, max(reset, self._first), last, *flags)


class Table:
    """Rows as arrays of [lane, row], so that an episode's data are contiguous slices."""

    def __init__(self, rows: list[Row], lookback: int) -> None:
        self._lookback = lookback
        self._times = [row.time for row in rows]
        self._infos = list(zip(*(row.infos for row in rows), strict=True))
        self._observations = _stack([row.observations for row in rows])
        self._actions = _stack([row.actions for row in rows])
        self._rewards = _stack([row.rewards for row in rows])
        self._model_outputs = {
            name: _stack([row.model_outputs.get(name) for row in rows])
            for name in rows[-1].model_outputs
        }

    def episode(
        self, span: Span, spaces: tuple[Space[Any], Space[Any]], as_numpy: bool
    ) -> SingleAgentEpisode:
        lookback = min(self._lookback, span.first - span.reset)
        seen = slice(span.first - lookback, span.last + 1)
        steps = slice(seen.start + 1, seen.stop)

        def buffer(column: Any, rows: slice) -> InfiniteLookbackBuffer:
            if isinstance(column, np.ndarray):  # as good as always, and much the quicker
                data = column[span.lane, rows]
            else:
                data = tree.map_structure(lambda leaf: leaf[span.lane, rows], column)
            result = InfiniteLookbackBuffer(data if as_numpy else unbatch(data))
            result.lookback = lookback  # the constructor would cap it at a tuple's length
            return result

        rewards = self._rewards[span.lane, steps]
        episode = SingleAgentEpisode(
            span.episode_id,
            observations=buffer(self._observations, seen),
            observation_space=spaces[0],
            infos=list(self._infos[span.lane][seen]),
            actions=buffer(self._actions, steps),
            action_space=spaces[1],
            rewards=rewards if as_numpy else list(rewards),
            terminated=span.terminated,
            truncated=span.truncated,
            extra_model_outputs={k: buffer(v, steps) for k, v in self._model_outputs.items()},
            t_started=span.first - span.reset,
            len_lookback_buffer=lookback,
        )
        # As in the stock runner, the clock of a continued episode starts at its next step.
        started = span.first + (span.first > span.reset)
        episode._start_time = self._times[started]  # type: ignore[assignment]
        episode._last_step_time = self._times[span.last]  # type: ignore[assignment]
        return episode


def _stack(values: list[Any]) -> Any:
    """A row that lacks the value, as a reset lacks an action, borrows the last row's."""
    rows = [values[-1] if value is None else value for value in values]
    return None if rows[-1] is None else tree.map_structure(lambda *a: np.stack(a, axis=1), *rows)
