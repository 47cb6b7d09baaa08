"""Checks TorchRL's own keywords, and chooses the kind of env."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from fpga_gym_core import Batch, Configuration, InvalidTypeError, InvalidValueError, checks
from fpga_gym_kit import players
from fpga_gym_torch.on_gpu import device_of
from fpga_gym_torchrl.env import Env
from fpga_gym_torchrl.resident import ResidentEnv
from fpga_gym_torchrl.teams import ResidentTeamEnv, TeamEnv


def make_env(
    env_id: str,
    num_envs: int,
    /,
    *,
    device: torch.device | str | int | None = None,
    categorical_action_encoding: bool = False,
    batch_size: Sequence[int] | None = None,
    **keywords: Any,
) -> Env:
    if not isinstance(categorical_action_encoding, bool):
        raise InvalidTypeError(
            f"categorical_action_encoding must be a bool, not {categorical_action_encoding!r}"
        )
    try:
        device = None if device is None else torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise InvalidValueError(
            f"device is where torch keeps the tensors, and cannot be {device!r}: {error}. "
            f"The keyword for where the envs run is runs_on."
        ) from None
    unbatched = _is_unbatched(batch_size, num_envs)
    keywords = players.with_defaults(env_id, keywords, everyone_observes=True)
    batch = Batch(env_id, num_envs, np.float32, _require, **keywords)
    is_team = batch.core.signature.players > 1
    plain, resident = (TeamEnv, ResidentTeamEnv) if is_team else (Env, ResidentEnv)
    if batch.gpu is not None and (device is None or device in _names_of(batch.gpu)):
        device = device_of(batch)
        if batch.launcher:
            return resident(batch, device, categorical_action_encoding, unbatched)
    return plain(batch, device, categorical_action_encoding, unbatched)


def _require(configuration: Configuration) -> None:
    if configuration.core.signature.players > 1:
        players.require_several("library='torchrl'", configuration)


def _names_of(gpu: int) -> list[torch.device]:
    return [torch.device("cuda"), torch.device("cuda", gpu)]


def _is_unbatched(batch_size: object, num_envs: int) -> bool:
    checks.length("batch_size", batch_size)
    shape = list(batch_size) if isinstance(batch_size, Sequence) else batch_size
    if shape not in (None, [num_envs]) and (shape, num_envs) != ([], 1):
        raise InvalidValueError(
            f"batch_size must be [num_envs], or [] for a single env, "
            f"not {batch_size!r} with num_envs={num_envs!r}"
        )
    return shape == []
