"""PyTorch's networks and optimisers as a checkpoint's arrays, and back."""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from fpga_gym_core import InvalidTypeError, InvalidValueError
from fpga_gym_learners.checkpoint import Arrays, State


def capture(networks: Mapping[str, nn.Module], optimizer: Optimizer) -> tuple[Any, Arrays]:
    """The `optimizer` and `arrays` of a `State`."""
    tensors: dict[str, Tensor] = {}
    plain, saved = {}, optimizer.state_dict()
    for name, network in networks.items():
        tensors |= _named(name, network.state_dict())
    for index, state in saved["state"].items():
        tensors |= _named(f"optimizer.{index}", state)
        plain[index] = {key: value for key, value in state.items() if _is_plain(key, value)}
    groups = [_portable(group) for group in saved["param_groups"]]
    header = {"class": type(optimizer).__name__, "groups": groups, "state": plain}
    return header, {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def restore(saved: State, networks: Mapping[str, nn.Module], optimizer: Optimizer) -> None:
    """The optimiser is that of "network". One of another class than the saved starts afresh."""
    weights = {name: _weights(name, saved.arrays, network) for name, network in networks.items()}
    if saved.optimizer["class"] == type(optimizer).__name__:
        _load_optimizer(saved, networks["network"], optimizer)
    for name, network in networks.items():
        network.load_state_dict(weights[name])


def _portable(group: dict[str, Any]) -> dict[str, Any]:
    """Without what only a CUDA graph needs."""
    if not torch.is_tensor(group.get("lr")):
        return group
    return group | {"lr": group["lr"].item(), "capturable": False}


def _is_plain(key: str, value: object) -> bool:
    if not isinstance(value, Tensor | int | float | None):
        raise InvalidTypeError(f"a checkpoint cannot hold the optimiser's {key!r}, a {type(value)}")
    return not isinstance(value, Tensor)


def _named(prefix: str, values: dict[str, Any]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": value for name, value in values.items() if torch.is_tensor(value)}


def _part(prefix: str, arrays: Arrays) -> dict[str, Tensor]:
    return {
        name.removeprefix(f"{prefix}."): torch.tensor(values)
        for name, values in arrays.items()
        if name.startswith(f"{prefix}.")
    }


def _weights(prefix: str, arrays: Arrays, network: nn.Module) -> dict[str, Tensor]:
    weights = _part(prefix, arrays)
    if (name := _first_misfit(network.state_dict(), weights)) is not None:
        raise InvalidValueError(
            f"the checkpoint's weights do not fit this network, at {name!r}. "
            f"If it was trained with a network of your own, give that to Learner.load."
        )
    for name, parameter in network.named_parameters():  # a buffer may hold a mask of -inf
        if name in weights and not weights[name].to(parameter.dtype).isfinite().all():
            raise InvalidValueError(f"the checkpoint's {prefix}.{name} is not finite")
    return weights


def _load_optimizer(saved: State, network: nn.Module, optimizer: Optimizer) -> None:
    """PyTorch checks nothing here, and its fused steps trust each tensor's shape and strides."""
    groups = saved.optimizer["groups"]
    try:
        state = {
            int(index): plain | _part(f"optimizer.{index}", saved.arrays)
            for index, plain in saved.optimizer["state"].items()
        }
        ours = optimizer.state_dict()["param_groups"]
        if [group["params"] for group in groups] != [group["params"] for group in ours]:
            raise ValueError("it has other groups of parameters")
        optimizer.load_state_dict({"state": {}, "param_groups": groups})
        example = _state_after_a_step(network, optimizer)
        for index, values in state.items():
            if values and (name := _first_misfit(example.get(index, values), values)) is not None:
                raise ValueError(f"optimizer.{index}.{name} is missing, unknown or misshapen")
            if not all(value.isfinite().all() for value in _named("", values).values()):
                raise ValueError(f"optimizer.{index} is not finite")
            for name, like in example.get(index, {}).items() if values else ():
                if torch.is_tensor(like):
                    values[name] = torch.empty_like(like).copy_(values[name])
        optimizer.load_state_dict({"state": state, "param_groups": groups})
    except Exception as error:  # an optimiser meets bad settings with errors of every class
        raise InvalidValueError(
            f"the checkpoint's optimiser is damaged, or does not fit this one: {error}"
        ) from error


def _state_after_a_step(network: nn.Module, optimizer: Optimizer) -> dict[int, dict[str, Any]]:
    """Only a step shows what an optimiser keeps. The network is left as it was."""
    weights = copy.deepcopy(network.state_dict())
    try:
        for parameter in network.parameters():
            parameter.grad = torch.zeros_like(parameter) if parameter.requires_grad else None
        optimizer.step()
        if not all(parameter.isfinite().all() for parameter in network.parameters()):
            raise ValueError("its settings make the weights infinite or NaN")
    finally:
        network.zero_grad()
        network.load_state_dict(weights)
    state: dict[int, dict[str, Any]] = optimizer.state_dict()["state"]
    return state


def _first_misfit(ours: dict[str, Any], theirs: dict[str, Any]) -> str | None:
    """A name that only one of them has, or whose shapes differ."""
    one, other = (
        {(name, tuple(getattr(value, "shape", ()))) for name, value in values.items()}
        for values in (ours, theirs)
    )
    return min(one ^ other)[0] if one != other else None
