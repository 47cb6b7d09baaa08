"""The vector env. It gives what `SyncVectorEnv` would, in each autoreset mode."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from fpga_gym_core import Batch, CallOrderError, InvalidValueError, Mask, Snapshot, seeds
from fpga_gym_gymnasium.lanes import EachLane
from fpga_gym_gymnasium.stepper import Infos, Stepper
from fpga_gym_kit.attributes import read_only

_STEPS = {
    AutoresetMode.NEXT_STEP: Batch.step_or_reset,
    AutoresetMode.SAME_STEP: Batch.step_then_reset,
    AutoresetMode.DISABLED: Batch.step,
}


class VectorEnv(EachLane, gymnasium.vector.VectorEnv[Any, Any, Any]):
    _stepper_type = Stepper

    def __init__(self, batch: Batch, autoreset_mode: AutoresetMode) -> None:
        super().__init__(batch)
        self._stepper = self._stepper_type(batch, self._screen, _STEPS[autoreset_mode])
        self.step = self._stepper.step  # type: ignore[method-assign]
        self.autoreset_mode = autoreset_mode
        self.single_action_space = batch.core.action_space()
        self.single_observation_space = batch.core.observation_space()

    @property
    def num_envs(self) -> int:  # type: ignore[override]
        return self._batch.num_envs

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return next(mode for mode, step in _STEPS.items() if step is self._stepper.advance)

    @autoreset_mode.setter
    def autoreset_mode(self, given: Any) -> None:
        mode = known_mode(given)
        if mode is AutoresetMode.SAME_STEP and self._batch.running and self.prev_done.any():
            raise CallOrderError(
                f"the episode of lane {self.prev_done.argmax()} has ended, and SameStep has no "
                f"lane between two episodes: reset it first"
            )
        self.metadata["autoreset_mode"] = mode
        self._stepper.advance = _STEPS[mode]
        if self.spec is not None:
            self.spec = replace(self.spec, kwargs=self.spec.kwargs | {"autoreset_mode": mode.value})

    @property
    def prev_done(self) -> Mask:
        """The lanes whose episode has ended, as Gymnasium's own vector CartPole calls them."""
        ended: Mask = read_only(self.snapshot().lanes["ended"])
        return ended

    # Made on first use: for a large batch they take more memory than the lanes do.
    @cached_property
    def action_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    @cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: seeds.Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        mask = None
        if isinstance(options, Mapping):
            options = dict(options)
            mask = options.pop("reset_mask", None)
        results = self._batch.reset(seed=seed, options=options, mask=mask)
        self.closed = False
        self._note_reset(seed)
        self._screen.refresh(mask=mask)
        return self._stepper.seen(results.columns, mask)

    def restore(self, saved: Snapshot) -> tuple[Any, Infos] | None:
        """Goes back to a snapshot, options too, and returns its observations and infos."""
        results = self._restore(saved)
        ended = np.asarray(saved.lanes["ended"], bool)
        if results and self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            results = self._batch.reset(mask=ended)  # this mode has no lane between two episodes
        self.closed = False
        return results and self._stepper.seen(results.columns)

    def copy_lanes(
        self, source_ids: Any, target_ids: Any, *, rng: bool = True, see_hidden: bool = False
    ) -> tuple[Any, Infos]:
        """Makes each target what its source was before the call, and observes every lane.

        One source may serve all targets. Without `rng` the targets keep their own random streams,
        from which they draw the env's hidden state anew, unless `see_hidden`.
        """
        self._batch.copy_lanes(source_ids, target_ids, rng=rng, see_hidden=see_hidden)
        return self._stepper.seen(self._batch.observe().columns)

    def render(self) -> tuple[Any, ...] | None:
        frames = self._screen.render()
        return None if frames is None else tuple(frames)

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.close()
        self._screen.close()

    def __enter__(self) -> "VectorEnv":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def known_mode(mode: Any) -> AutoresetMode:
    for known in AutoresetMode:
        if mode in (known, known.value, known.name.lower()):
            return known
    names = ", ".join(repr(known.value) for known in AutoresetMode)
    raise InvalidValueError(f"autoreset_mode must be an AutoresetMode or {names}, not {mode!r}")
