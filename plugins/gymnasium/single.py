"""One lane as a plain env."""

import logging
import weakref
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Batch, Snapshot, checks
from fpga_gym_gymnasium.base import Base
from fpga_gym_kit.sampling import masks_of
from fpga_gym_kit.twins import refuse_twin
from fpga_gym_kit.window import OneLane

_log = logging.getLogger("fpga_gym")

_MANY = 4  # fewer may well be one env for training and others for evaluation
_singles: weakref.WeakSet[Batch] = weakref.WeakSet()
_hinted = False


class Env(OneLane, Base, gymnasium.Env[Any, Any]):
    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        _note_single(batch)
        self.action_space = batch.core.action_space()
        self.observation_space = batch.core.observation_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is None and not (self._batch.running or self._batch.closed):
            refuse_twin(self._batch, "Leave out seed=, and seed the vector env's reset.")
        results = self._batch.reset(seed=None if seed is None else [seed], options=options)
        self._note_reset(seed)
        self._screen.refresh()
        return self._batch.reader.only_lane(results.columns)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        batch = self._batch
        shape = batch.check_actions.shape
        if type(action) is not np.ndarray or action.shape != shape or action.dtype.kind != "f":
            action = checks.array("action", action, shape)
        actions = action[None]
        results = batch.step(actions)
        if batch.render_mode:
            self._screen.refresh(actions)
        observation, info = batch.reader.only_lane(results.columns)
        reward = results.reward[0] if results.reward.ndim > 1 else results.reward.item()
        return observation, reward, results.terminated.item(), results.truncated.item(), info

    def restore(self, saved: Snapshot) -> tuple[Any, dict[str, Any]] | None:
        """Goes back to a snapshot, options too, and returns its observation and info."""
        results = self._restore(saved)
        return results and self._batch.reader.only_lane(results.columns)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        # An attribute that cannot be read just now must not be left on a wrapper instead.
        return super().set_wrapper_attr(name, value, force=force or name in self._offered())


class MaskedEnv(Env):
    """An env with an `action_mask` info. sb3-contrib knows one by its having this method."""

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now."""
        return np.asarray(masks_of(self._batch), bool)[0]  # type: ignore[no-any-return]


def _note_single(batch: Batch) -> None:
    """Says once in a process that many single envs would be faster as one batch."""
    global _hinted
    if _hinted:
        return
    _singles.add(batch)
    if sum(one.env_id == batch.env_id and not one.closed for one in _singles) >= _MANY:
        _hinted = True
        _log.warning(
            "several single envs of %s are open, and one batch would be much faster. Use "
            "fpga_gym.make_vec, or give SB3's make_vec_env vec_env_cls=fpga_gym_sb3.BatchedVecEnv, "
            "or call fpga_gym_rllib.adapt(config) for RLlib.",
            batch.env_id,
        )
