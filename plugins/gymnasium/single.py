"""One lane as a plain env."""

import copy
import logging
import weakref
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import NO_LIMIT, Batch, CallOrderError, InvalidValueError, Snapshot, checks
from fpga_gym_gymnasium.base import Base
from fpga_gym_kit.sampling import masks_of
from fpga_gym_kit.twins import refuse_twin
from fpga_gym_kit.window import OneLane

_log = logging.getLogger("fpga_gym")

Step = tuple[Any, Any, bool, bool, dict[str, Any]]

_MANY = 4  # fewer may well be one env for training and others for evaluation
_singles: weakref.WeakSet[Batch] = weakref.WeakSet()
_hinted = False


class Env(OneLane, Base, gymnasium.Env[Any, Any]):
    _wrapper_limit = NO_LIMIT  # in steps, of the TimeLimit that `gymnasium.make` puts around it
    _repeats_end = False  # as Gymnasium's own envs allow a step after it, and scripts rely on that
    _ending: Step | None = None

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

    def step(self, action: Any) -> Step:
        batch = self._batch
        shape = batch.check_actions.shape
        if type(action) is not np.ndarray or action.shape != shape or action.dtype.kind != "f":
            action = checks.array("action", action, shape)
        actions = action[None]
        try:
            results = batch.step(actions)
        except CallOrderError:
            if not (self._ending and batch.running and batch.snapshot().lanes["ended"][0]):
                raise
            gymnasium.logger.warn("the episode has ended, so this step repeats its end: call reset")
            return copy.deepcopy(self._ending)
        if batch.render_mode:
            self._screen.refresh(actions)
        observation, info = batch.reader.only_lane(results.columns)
        reward = results.reward[0] if results.reward.ndim > 1 else results.reward.item()
        terminated, truncated = results.terminated.item(), results.truncated.item()
        if (terminated or truncated) and self._repeats_end:
            self._ending = observation, reward - reward, terminated, truncated, info
        return observation, reward, terminated, truncated, info

    def restore(self, saved: Snapshot) -> tuple[Any, dict[str, Any]] | None:
        """Goes back to a snapshot, options too, and returns its observation and info."""
        results, self._ending = self._restore(saved), None
        return results and self._batch.reader.only_lane(results.columns)

    def configure(self, **options: Any) -> None:
        """Changes the env's keywords, `max_episode_steps` or `frame_skip`, in mid-run."""
        if self._wrapper_limit != NO_LIMIT and options.keys() & {"max_episode_steps", "frame_skip"}:
            options = self._within_wrapper(options)
        super().configure(**options)

    def _within_wrapper(self, options: dict[str, Any]) -> dict[str, Any]:
        """The wrapper counts steps. When those are not ticks, the lane takes over its limit."""
        wanted = self._batch.configuration.replaced(self._batch.configuration.options | options)
        if wanted.max_episode_steps == NO_LIMIT and "max_episode_steps" not in options:
            is_needed = wanted.frame_skip > 1 or self._batch.core.design.reads_time_limit
            limit = self._wrapper_limit if is_needed else NO_LIMIT
            return options | {"max_episode_steps": limit}
        if not 0 < wanted.max_episode_steps <= self._wrapper_limit * wanted.frame_skip:
            raise InvalidValueError(
                f"gymnasium.make's TimeLimit would still end episodes after "
                f"{self._wrapper_limit} steps. Give max_episode_steps to gymnasium.make."
            )
        return options

    def snapshot(self) -> Snapshot:
        """The lane and the options, for `restore`. The time limit may be the wrapper's."""
        saved = super().snapshot()
        if saved.options["max_episode_steps"] == NO_LIMIT != self._wrapper_limit:
            ticks = self._wrapper_limit * saved.options["frame_skip"]
            saved.options["max_episode_steps"] = ticks if ticks < 2**31 else NO_LIMIT
        return saved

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
