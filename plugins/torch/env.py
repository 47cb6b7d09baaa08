"""Gymnasium's vector env, with tensors for arrays, and a tally of episodes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode

from fpga_gym_core import Batch, Op, Snapshot, seeds
from fpga_gym_gymnasium.stepper import Infos
from fpga_gym_gymnasium.vector import VectorEnv, known_mode
from fpga_gym_torch.on_gpu import on_host
from fpga_gym_torch.stepper import TensorStepper
from fpga_gym_torch.tally import Finished


def make_vec(env_id: str, num_envs: int, /, **keywords: Any) -> "TensorEnv":
    mode = known_mode(keywords.pop("autoreset_mode", AutoresetMode.NEXT_STEP))
    return TensorEnv(Batch(env_id, num_envs, np.float32, **keywords), mode)


class TensorEnv(VectorEnv):
    """On a GPU, only `step`, `finished` and a reset by a mask that is there too do not wait."""

    _stepper_type = TensorStepper
    _stepper: TensorStepper

    def __init__(self, batch: Batch, autoreset_mode: AutoresetMode) -> None:
        super().__init__(batch, autoreset_mode)
        self.metadata["torch"] = True

    @property
    def device(self) -> torch.device:
        return self._stepper.device

    def finished(self) -> Finished:
        """The episodes that have ended since the last call."""
        return self._stepper.tally.take(self.device)

    def reset(
        self, *, seed: seeds.Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        stepper = self._stepper
        mask = options.get("reset_mask") if isinstance(options, Mapping) else None
        if mask is not None and options is not None:
            is_plain = seed is None and len(options) == 1 and self.render_mode is None
            is_there = isinstance(mask, torch.Tensor) and mask.device == self.device
            if is_plain and is_there and self._batch.running and stepper.on_gpu:
                _, _, _, *columns = stepper.on_gpu.run(Op.RESET, None, mask, stepper.tally.rows)
                return stepper.seen(columns)  # type: ignore[arg-type]
            options = {**options, "reset_mask": (mask := on_host(mask))}
        seen = super().reset(seed=on_host(seed), options=options)
        stepper.tally.restart(mask)
        stepper.ended = stepper.ended > (True if mask is None else np.asarray(mask))
        return seen

    def snapshot(self) -> Snapshot:
        """Every lane and the options, for `restore`, and each episode's return and length."""
        return replace(super().snapshot(), episodes=self._stepper.tally.so_far())

    def restore(self, saved: Snapshot) -> tuple[Any, Infos] | None:
        seen = super().restore(saved)
        self._stepper.tally.resume(saved)
        is_between = self.autoreset_mode is not AutoresetMode.SAME_STEP
        self._stepper.ended = np.logical_and(saved.lanes["ended"], is_between)
        return seen

    def copy_lanes(
        self, source_ids: Any, target_ids: Any, *, rng: bool = True, see_hidden: bool = False
    ) -> tuple[Any, Infos]:
        sources, targets = on_host(source_ids), on_host(target_ids)
        seen = super().copy_lanes(sources, targets, rng=rng, see_hidden=see_hidden)
        sources, targets = (np.ravel(ids).astype(np.int64) for ids in (sources, targets))
        self._stepper.tally.copy(sources, targets)
        ended = self._stepper.ended.copy()
        ended[targets] = ended[sources]
        self._stepper.ended = ended
        return seen
