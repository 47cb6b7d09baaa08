"""The env whose tensordicts stay on the GPU that runs it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tensordict import TensorDictBase
from tensordict.utils import expand_as_right
from torch import Tensor
from torchrl.envs import EnvBase

from fpga_gym_core import Batch, Op, Snapshot
from fpga_gym_torch.on_gpu import OnGpu, on_host
from fpga_gym_torchrl.env import Env, uncompiled

_FLAGS = ("terminated", "truncated", "done")  # in the order of `_ends`


class ResidentEnv(Env):
    """Its steps and plain resets are launches. For the rest it waits, and does as `Env` does."""

    def __init__(self, batch: Batch, device: torch.device, *others: bool) -> None:
        super().__init__(batch, device, *others)
        self._gpu = OnGpu(batch, device)
        self._ends = torch.zeros((len(_FLAGS), batch.num_envs), dtype=torch.bool, device=device)

    @uncompiled
    def step_and_maybe_reset(
        self, tensordict: TensorDictBase
    ) -> tuple[TensorDictBase, TensorDictBase]:
        """It never asks whether an episode has ended, so a CUDA graph can capture it."""
        if "_step" in tensordict or self._awaits_seed.any():
            return EnvBase.step_and_maybe_reset(self, tensordict)  # type: ignore[no-any-return]
        tensordict = self._checked(tensordict)
        reward, flags, first, last = self._launch(Op.STEP_THEN_RESET, tensordict, None)
        flags |= self._ends  # a lane that had ended has been reset too
        self._ends.zero_()
        following = self._following(tensordict, self._there(last, flags, reward))
        first = self._there(first, self._ends.clone())
        # TorchRL zeroes what new episodes would inherit, unless they all begin at once.
        if inherited := set(following.keys(True, True)) - set(first.keys(True, True)):
            zeroed = (flags[-1] & ~flags[-1].all()).to(first.device).view(self.batch_size)
            following.update(following.select(*inherited).apply(lambda t: _zeroed(t, zeroed)))
        return tensordict, following.update(first)

    @uncompiled
    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        mask = ~self._ends[-1]
        if (chosen := self._flat_mask(tensordict, "_step")) is not None:
            mask &= chosen.to(mask.device)
        reward, flags, columns, _ = self._launch(Op.STEP, tensordict, mask)
        self._ends |= flags
        return self._there(columns, self._ends.clone(), reward)

    @uncompiled
    def _reset(self, tensordict: TensorDictBase | None, **keywords: Any) -> TensorDictBase:
        mask = self._flat_mask(tensordict, "_reset")
        is_plain = not (keywords or self._awaits_seed.any() or self.render_mode)
        if mask is None or not (is_plain and self._batch.running):
            with self._flags_on_host():
                return super()._reset(tensordict, **keywords)
        _, _, _, *columns = self._gpu.run(Op.RESET, None, mask)
        self._ends &= ~mask.to(self._ends.device)
        return self._there(columns, self._ends.clone())

    def snapshot(self) -> Snapshot:
        with self._flags_on_host():
            return super().snapshot()

    def restore(self, saved: Snapshot) -> TensorDictBase | None:
        with self._flags_on_host():
            return super().restore(saved)

    @contextlib.contextmanager
    def _flags_on_host(self) -> Iterator[None]:
        self._terminated, self._truncated, _ = on_host(self._ends).copy()
        yield
        flags = self._terminated, self._truncated, self._terminated | self._truncated
        self._ends.copy_(torch.from_numpy(np.stack(flags)))

    def _launch(self, op: Op, tensordict: TensorDictBase, mask: Tensor | None) -> Any:
        """The rewards, the flags, the columns, and those from before any reset."""
        actions = self._actions.decode_tensor(self._action_rows(tensordict), self._batch.num_envs)
        self._require_apart()
        flags, columns = (
            torch.empty_like(self._ends),
            [None] * len(self._batch.core.signature.columns),
        )
        out = [None, flags[0], flags[1], *columns, flags[2], *columns]
        reward, _, _, *rest = self._gpu.run(op, actions, mask, out=out)
        if op is Op.STEP:
            torch.bitwise_or(flags[0], flags[1], out=flags[2])
        if self.render_mode not in (None, "rgb_array"):
            self._screen.refresh(on_host(actions))
        return reward, flags, rest[: len(columns)], rest[len(columns) + 1 :]

    def _there(
        self, columns: Sequence[Tensor], flags: Tensor, reward: Tensor | None = None
    ) -> TensorDictBase:
        tensors = self._observations.encode_tensors(columns)
        tensors |= zip(_FLAGS, flags.unsqueeze(-1), strict=True)
        if reward is not None:
            tensors["reward"] = reward.unsqueeze(-1)
        return self._packed(tensors)


def _zeroed(values: Tensor, rows: Tensor) -> Tensor:
    return torch.where(expand_as_right(rows, values), values.new_zeros(()), values)
