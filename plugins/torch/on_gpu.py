"""Commands on tensors in a GPU's memory. They join torch's current stream, and wait for nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, empty_like

from fpga_gym_core import (
    Batch,
    DeviceUnavailableError,
    InvalidTypeError,
    InvalidValueError,
    Launcher,
    Op,
)

_DTYPES = {getattr(torch, name): place for place, name in enumerate(Launcher.ACTION_DTYPES)}
_DTYPES[torch.bool] = _DTYPES[torch.uint8]

_RESET = Op.RESET  # to look it up takes a fiftieth of a step


def device_of(batch: Batch) -> torch.device:
    """Where its tensors belong. It closes a batch that torch cannot reach."""
    try:
        return torch.device("cpu") if batch.gpu is None else gpu_device(batch.gpu)
    except DeviceUnavailableError:
        batch.close()
        raise


def gpu_device(index: int) -> torch.device:
    if not torch.cuda.is_available():
        raise DeviceUnavailableError(
            f"torch {torch.__version__} cannot use the GPU that the envs are on. Install a build "
            f'of torch for CUDA, or use runs_on="cpu".'
        )
    return torch.device("cuda", index)


def current_stream(index: int) -> int:
    """As torch's own compiled code asks, since `torch.cuda.current_stream` takes microseconds."""
    return torch._C._cuda_getCurrentRawStream(index)


def result_types(batch: Batch, device: torch.device) -> list[Tensor]:
    """For `empty_like`, torch's quickest way to allocate: those of `Launcher.launch`'s results."""

    def rows(dtype: Any, shape: tuple[int, ...] = ()) -> Tensor:
        one = torch.from_numpy(np.zeros((), dtype)).to(device)
        return one.expand(batch.num_envs, *shape)

    signature, flags = batch.core.signature, rows(np.bool_)
    columns = [rows(column.dtype, column.shape) for column in signature.columns]
    return [rows(np.float32, signature.reward_shape), flags, flags, *columns, flags, *columns]


def completed(out: Sequence[Tensor | None] | None, types: list[Tensor]) -> list[Tensor]:
    """Those in `out`, and new ones for the rest."""
    if out is None:
        return [*map(empty_like, types)]
    return [empty_like(like) if to is None else to for to, like in zip(out, types, strict=False)]


class OnGpu:
    """For a batch that has a launcher."""

    def __init__(self, batch: Batch, device: torch.device) -> None:
        self._batch, self._device = batch, device
        self._action_shape = (batch.num_envs, *batch.core.signature.action_field.shape)
        types = result_types(batch, device)
        self._types = dict.fromkeys(Op, types[: 3 + len(batch.core.signature.columns)])
        self._types[Op.STEP_THEN_RESET] = types

    def run(
        self,
        op: Op,
        actions: Any,
        mask: Any,
        tally: Tensor | None = None,
        out: Sequence[Tensor | None] | None = None,
        refuses_ended: bool = False,
    ) -> list[Tensor]:
        """The launch's results."""
        batch = self._batch
        if not batch.running:
            batch.observe()  # which says why not
        action_address = dtype = 0
        if op is not _RESET:
            actions = self._actions(actions)
            action_address, dtype = actions.data_ptr(), _DTYPES[actions.dtype]
        if mask is not None:
            mask = self._mask(mask)
        results = completed(out, self._types[op])
        batch.launcher.launch(  # type: ignore[union-attr]
            current_stream(batch.gpu),  # type: ignore[arg-type]
            op,
            refuses_ended,
            action_address,
            dtype,
            0 if mask is None else mask.data_ptr(),
            0 if tally is None else tally.data_ptr(),
            [*map(Tensor.data_ptr, results)],
        )
        return results

    def _actions(self, given: Any) -> Tensor:
        """The kernel checks their values, unless they come from the host."""
        if not (isinstance(given, Tensor) and given.device == self._device):
            checked = self._batch.check_actions(on_host(given), self._batch.num_envs)
            return torch.tensor(checked, device=self._device)
        if given.shape != self._action_shape:
            raise InvalidValueError(
                f"actions must have shape {self._action_shape}, not {tuple(given.shape)}"
            )
        if given.dtype not in _DTYPES:
            if given.is_complex():
                raise InvalidTypeError(f"actions must hold real numbers, not {given.dtype}")
            given = given.double()
        actions: Tensor = given.contiguous()
        return actions

    def _mask(self, given: Any) -> Tensor:
        mask = torch.as_tensor(given, device=self._device)
        if mask.dtype is not torch.bool:
            raise InvalidTypeError(f"mask must hold booleans, not {mask.dtype}")
        if mask.shape != (count := self._batch.num_envs,):
            raise InvalidValueError(f"mask must have shape ({count},), not {tuple(mask.shape)}")
        return mask.contiguous()


def on_host(given: Any) -> Any:
    """A tensor as NumPy can read it. Anything else stays as it is."""
    if not isinstance(given, Tensor):
        return given
    if given.requires_grad or not given.is_cpu:
        given = given.detach().cpu()
    return (given.float() if given.dtype is torch.bfloat16 else given).numpy()
