"""A batch's results in the form that `SyncVectorEnv` gives them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Batch, Columns, Mask, Results
from fpga_gym_kit.window import Screen

Infos = dict[str, Any]
Step = tuple[Any, NDArray[Any], Mask, Mask, Infos]


class Stepper:
    """The vector env's `step`. `advance` is the method of `Batch` for its autoreset mode.

    It stands apart because the env has a `__getattr__`, which before Python 3.12 slows every other
    lookup on it, and so a small batch's step by a tenth.
    """

    def __init__(self, batch: Batch, screen: Screen, advance: Callable[..., Results]) -> None:
        self._batch, self._screen, self.advance = batch, screen, advance

    def step(self, actions: Any, mask: Any = None) -> Step:
        """Lanes outside `mask` hold still, even if they have ended: no reward, and neither flag."""
        batch, advance = self._batch, self.advance
        columns, reward, terminated, truncated, ended, finals = advance(batch, actions, mask)
        reader = batch.reader
        infos = self.infos(columns) if reader.info_names else {}
        if finals is not None and ended is not None and len(ended):
            infos |= self._final_infos(ended, finals)
        if batch.render_mode:
            self._screen.refresh(actions, mask)
        return reader.observation(columns), reward, terminated, truncated, infos

    def seen(self, columns: Columns, mask: Any = None) -> tuple[Any, Infos]:
        """The observations, and the infos of the lanes in the mask."""
        observation = self._batch.reader.observation(columns)
        if mask is None:
            return observation, self.infos(columns)
        lanes = np.flatnonzero(np.asarray(mask))
        return observation, self.infos_of(lanes, tuple(column[lanes] for column in columns))

    def infos(self, columns: Columns) -> Infos:
        reader = self._batch.reader
        infos = reader.info(columns)
        for name in reader.info_names:
            infos["_" + name] = self._everyone.copy()
        return infos

    @cached_property
    def _everyone(self) -> Mask:
        return np.ones(self._batch.num_envs, bool)

    def infos_of(self, lanes: NDArray[np.int64], rows: Columns) -> Infos:
        """Infos that only some lanes have. The others get zeros."""
        infos = {}
        for name, values in self._batch.reader.info(rows).items():
            infos[name] = np.zeros((self._batch.num_envs, *values.shape[1:]), values.dtype)
            infos[name][lanes] = values
            infos[f"_{name}"] = self._marked(lanes)
        return infos

    def _final_infos(self, lanes: NDArray[np.int64], rows: Columns) -> Infos:
        observations = map(self._batch.reader.observation, zip(*rows, strict=True))
        final_obs = np.empty(self._batch.num_envs, object)
        final_obs[lanes] = np.fromiter(observations, object, len(lanes))
        return {
            "final_obs": final_obs,
            "_final_obs": self._marked(lanes),
            "final_info": self.infos_of(lanes, rows),
            "_final_info": self._marked(lanes),
        }

    def _marked(self, lanes: NDArray[np.int64]) -> Mask:
        mask = np.zeros(self._batch.num_envs, bool)
        mask[lanes] = True
        return mask
