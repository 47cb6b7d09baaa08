"""The single env that `gymnasium.make` wraps."""

import copy
import functools
import logging
from typing import Any

import gymnasium

from fpga_gym_core import NO_LIMIT, Batch, CallOrderError, InvalidValueError, Snapshot
from fpga_gym_gymnasium.single import Env, MaskedEnv

_LIMIT = "max_episode_steps"


class Registered(Env):
    """The time limit is a wrapper's, which counts steps and tells the env nothing.

    The env takes that to be the id's usual limit, and keeps it itself while steps are not ticks.
    """

    _usual_limit = NO_LIMIT
    _ending: tuple[Any, Any, bool, bool, dict[str, Any]] | None = None

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self._warn_of_ticks()

    def leave_limit_to_wrapper(self) -> None:
        usual = self._batch.configuration
        if usual.frame_skip == 1:
            self.configure(max_episode_steps=NO_LIMIT)
        self._usual_limit = usual.max_episode_steps

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Gymnasium's own envs only warn of a step after the end, and scripts rely on that."""
        try:
            observation, reward, terminated, truncated, info = result = super().step(action)
        except CallOrderError:
            batch = self._batch
            if not (self._ending and batch.running and batch.snapshot().lanes["ended"][0]):
                raise
            gymnasium.logger.warn("the episode has ended, so this step repeats its end: call reset")
            return copy.deepcopy(self._ending)
        if terminated or truncated:
            self._ending = observation, reward - reward, terminated, truncated, info
        return result

    def configure(self, **options: Any) -> None:
        """Changes the env's keywords, `max_episode_steps` or `frame_skip`, in mid-run."""
        if self._usual_limit != NO_LIMIT and options.keys() & {_LIMIT, "frame_skip"}:
            options = self._within_wrapper(options)
        super().configure(**options)
        self._warn_of_ticks()

    def snapshot(self) -> Snapshot:
        """The lane and the options, for `restore`, with the usual limit for the wrapper's."""
        saved = super().snapshot()
        if saved.options[_LIMIT] == NO_LIMIT != self._usual_limit:
            saved.options[_LIMIT] = self._usual_limit
            _warn_once(
                f"a snapshot of {saved.env_id} has the usual time limit, {self._usual_limit}, and "
                f"not one that was given to gymnasium.make. Give that to fpga_gym.make."
            )
        return saved

    def restore(self, saved: Snapshot) -> tuple[Any, dict[str, Any]] | None:
        """Goes back to a snapshot, options too. The usual limit stays the wrapper's to keep."""
        was_wrappers = self._batch.configuration.max_episode_steps == NO_LIMIT
        seen, self._ending = super().restore(saved), None
        now = self._batch.configuration
        if was_wrappers and (now.max_episode_steps, now.frame_skip) == (self._usual_limit, 1):
            super().configure(max_episode_steps=NO_LIMIT)
        return seen

    def _within_wrapper(self, options: dict[str, Any]) -> dict[str, Any]:
        wanted = self._batch.configuration.replaced(self._batch.configuration.options | options)
        if wanted.max_episode_steps == NO_LIMIT and _LIMIT not in options:
            return options | {_LIMIT: NO_LIMIT if wanted.frame_skip == 1 else self._usual_limit}
        if not 0 < wanted.max_episode_steps <= self._usual_limit * wanted.frame_skip:
            raise InvalidValueError(
                f"gymnasium.make's TimeLimit would still end episodes after {self._usual_limit} "
                f"steps, or as many as it was given. Use fpga_gym.make, which adds none."
            )
        return options

    def _warn_of_ticks(self) -> None:
        if self._batch.configuration.frame_skip > 1:
            _warn_once(
                f"{self._batch.env_id} skips frames, so it keeps its own time limit, in ticks. A "
                f"max_episode_steps given to gymnasium.make counts steps, and can only end "
                f"episodes sooner. Give it to fpga_gym.make to count ticks."
            )


class MaskedRegistered(Registered, MaskedEnv):
    pass


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("fpga_gym").warning(message)
