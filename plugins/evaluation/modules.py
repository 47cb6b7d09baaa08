"""Reads the layers of a PyTorch module, and runs the module itself."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, checks
from fpga_gym_evaluation.quantise import Floats
from fpga_gym_evaluation.spaces import Encoder, Observations
from fpga_gym_kit.extras import require

torch = require("torch", extra="learners")

Linear = tuple[Floats, Floats]

_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {"relu": lambda x: x.clip(0), "tanh": np.tanh}
# By the name of a module's class, a function or a method.
_PASSIVE = {"dropout", "flatten", "float", "identity", "output"}
_MONOTONE = {"softmax", "logsoftmax", "log_softmax"}  # at the end, these change no choice


class Chain(NamedTuple):
    """What a module seems to do. Hooks and the like can make it do something else."""

    layers: list[Linear]
    activations: list[str]
    flattens: bool
    chooses: bool  # by a final softmax

    @property
    def inputs(self) -> int:
        return int(self.layers[0][0].shape[1])

    @property
    def outputs(self) -> int:
        return len(self.layers[-1][1])

    def floats(self, seen: Observations, rows: NDArray[Any]) -> Floats:
        """The outputs for rows of elements, with no rounding."""
        held = np.where(seen.is_guarded, rows, rows.clip(seen.lows, seen.highs))
        values = _inputs(seen, held)
        for (weights, biases), name in zip(self.layers, self.activations, strict=False):
            values = _FUNCTIONS[name](values @ weights.T + biases)
        return np.asarray(values @ self.layers[-1][0].T + self.layers[-1][1])

    def shaped(self, seen: Observations, rows: NDArray[Any]) -> NDArray[Any]:
        """Rows of elements as the module takes them."""
        if self.flattens and len(seen.shapes) == 1 and seen.shapes[0] and not seen.one_hot.any():
            return rows.reshape(-1, *seen.shapes[0])
        return _inputs(seen, rows)


def chain_of(module: Any, *, may_choose: bool = False) -> Chain:
    with evaluating(module):
        steps = _steps(module)
        active = [(name, part) for name, part in steps if name not in _PASSIVE]
        chooses = may_choose and bool(active) and active[-1][0] in _MONOTONE
        layers, activations = _layers(active[:-1] if chooses else active)
    if not layers:
        raise InvalidValueError("from_torch needs a Linear layer, and that module has none")
    names = [name for name, _ in steps]
    return Chain(layers, activations, "flatten" in names[: names.index("linear")], chooses)


def outputs_of(module: Any, inputs: NDArray[Any]) -> Floats:
    given = torch.tensor(inputs).to(next(module.parameters()))
    try:
        return np.asarray(module(given).cpu().double().numpy()).reshape(len(inputs), -1)
    except Exception as error:
        raise InvalidValueError(
            f"from_torch cannot run that module on inputs of shape {inputs.shape}: {error}"
        ) from error


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Afterwards each part is in the mode that it had."""
    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with torch.no_grad():
            yield
    finally:
        for part, was_training in modes:
            part.training = was_training


def _inputs(seen: Observations, rows: NDArray[Any]) -> Floats:
    return np.asarray(Encoder(seen)(seen.split(rows)), np.float64)


def _layers(steps: list[tuple[str, Any]]) -> tuple[list[Linear], list[str]]:
    layers: list[Linear] = []
    activations: list[str] = []
    for name, part in steps:
        follows_linear = len(layers) > len(activations)
        if name == "linear" and isinstance(part, torch.nn.Linear):
            outputs_of(part, np.zeros((1, part.in_features)))  # pruning sets `weight` in each call
            weights = part.weight.detach().cpu().double().numpy()
            biases = (
                np.zeros(len(weights)) if part.bias is None else part.bias.detach().cpu().double()
            )
            biases = checks.array("a bias", biases).astype(np.float64)
            if follows_linear:
                earlier = layers.pop()
                weights, biases = weights @ earlier[0], weights @ earlier[1] + biases
            layers.append((weights, biases))
        elif name in _FUNCTIONS and follows_linear:
            activations.append(name)
        else:
            raise InvalidValueError(f"from_torch takes Linear with ReLU or Tanh, not {name} there")
    if layers and len(layers) == len(activations):  # the last activation gets a layer to follow it
        width = len(layers[-1][1])
        layers.append((np.eye(width), np.zeros(width)))
    return layers, activations


def _steps(module: Any) -> list[tuple[str, Any]]:
    """What `forward` does, which must be one thing after another."""
    try:
        traced = torch.fx.symbolic_trace(torch.nn.Sequential(module))
    except Exception as error:
        raise InvalidValueError(f"from_torch cannot follow that module: {error}") from error
    steps = []
    for node in list(traced.graph.nodes)[1:]:
        part = traced.get_submodule(node.target) if node.op == "call_module" else None
        name = type(part).__name__ if part else getattr(node.target, "__name__", node.target)
        if node.all_input_nodes != [node.prev]:
            raise InvalidValueError(f"from_torch takes a chain of layers, which {name} breaks")
        steps.append((name.lower().removeprefix("parametrized"), part))
    return steps
