"""A multi-layer perceptron as users give it, in floats, and its file."""

from __future__ import annotations

import contextlib
import os
import reprlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from fpga_gym_core import Archive, InvalidTypeError, InvalidValueError, checks, network
from fpga_gym_evaluation.quantise import HEADROOM, Floats, quantise
from fpga_gym_evaluation.spaces import Actions, Observations, guessed_space

MAX_HIDDEN_LAYERS = 3
MAX_WIDTH = 2**15
MAX_WEIGHT = 1e9

_ACTIVATIONS = {"relu": network.Activation.RELU, "tanh": network.Activation.TANH}
_ARCHIVE = Archive("policy", version=2)
_BYTES_PER_WEIGHT = 48  # at the peak of quantising


class PrecisionWarning(UserWarning):
    """The policy in 16 bits differs noticeably from the one in floats."""


class Policy:
    """A small network that a device can run beside an env, or a population of them.

    Args:
        layers: `(weights, biases)` for each layer, with weights as (outputs, inputs). A leading
            axis on every array makes a population. They are copied.
        activation: "relu" or "tanh", or a list with one for each hidden layer.
        observation_space: Its bounds set the inputs' scales, and inputs are clipped to them. One
            with no bounds is refused beyond ±16, or ±32 without any space, or ±1,024 if it is an
            integer. Without it `act` cannot take tuples or dicts.
        action_space: Continuous actions are clipped to it. Without it they are not, and `act`
            takes one output as a continuous action and several as a choice.
    """

    _headroom: float | None = None  # as in a file of format 1, whose ReLUs saturate unrefused
    _networks: dict[object, network.Network]

    def __init__(
        self,
        layers: Sequence[tuple[Any, Any]],
        activation: str | Sequence[str] = "relu",
        *,
        observation_space: Space[Any] | None = None,
        action_space: Space[Any] | None = None,
    ) -> None:
        self.layers = _checked_layers(layers)
        self.activations = _checked_activations(activation, len(self.layers) - 1)
        *members, _, self.inputs = self.layers[0][0].shape
        self.members: int | None = members[0] if members else None
        self.outputs: int = self.layers[-1][1].shape[-1]
        self._headroom = HEADROOM
        self._describe(
            None if observation_space is None else Observations.of(observation_space),
            None if action_space is None else Actions.of(action_space),
        )

    @classmethod
    def from_torch(
        cls,
        module: Any,
        *,
        observation_space: Space[Any] | None = None,
        action_space: Space[Any] | None = None,
        normalization: Any = None,
        observations: Any = None,
    ) -> Policy:
        """From a module of Linear layers with ReLU or Tanh, or from an SB3 model with an MLP.

        An SB3 model brings its spaces, and its env's `VecNormalize` if it still has that env. Else
        give that as `normalization`. The result is compared with the module or model itself: on
        `observations`, on some from play in the model's env, or on some from the inputs' ranges.
        It is refused if they differ, and a `PrecisionWarning` tells of noticeable rounding.
        """
        from fpga_gym_evaluation.comparison import compare
        from fpga_gym_evaluation.from_torch import convert

        found = convert(module, observation_space, action_space, normalization, observations)
        policy = cls(found.chain.layers, found.chain.activations)
        policy._describe(found.observations, found.actions)
        if fault := compare(policy, found):
            warnings.warn(fault, PrecisionWarning, stacklevel=2)
        return policy

    def __repr__(self) -> str:
        widths = "-".join(map(str, (self.inputs, *(b.shape[-1] for _, b in self.layers))))
        return f"<Policy {widths}{f' x {self.members:,}' if self.members else ''}>"

    def act(self, obs: Any, action_mask: Any = None) -> NDArray[Any]:
        """The actions that a device computes, for observations with any leading axes.

        For a population the first axis is its members. `action_mask` is that of the infos.
        """
        observations = self._observations or Observations.of(
            guessed_space(obs, self.inputs, leading=1 + bool(self.members)), bounds=False
        )
        actions = self._actions or Actions.guessed(self.outputs)
        elements = observations.elements(obs)
        *leading, count = elements.shape
        if self.members and leading[:1] != [self.members]:
            raise InvalidValueError(
                f"obs needs a first axis of {self.members} members, and begins {tuple(leading)}"
            )
        rows = self.members or 1, -1
        if action_mask is not None:
            action_mask = checks.array("action_mask", action_mask, (*leading, self.outputs))
            action_mask = action_mask.reshape(*rows, self.outputs)
        integers = self.network(observations, actions)
        chosen = integers.act(elements.reshape(*rows, count), action_mask, None)
        return np.asarray(chosen.reshape((*leading, *actions.shape)) + actions.start)

    def network(self, observations: Observations, actions: Actions) -> network.Network:
        """The integers, for an env with those spaces. The policy's own come first."""
        own = self._observations or observations
        is_alike = own is observations or own.groups == observations.groups
        if observations.inputs != self.inputs or not is_alike:
            raise InvalidValueError(
                f"the policy takes {self.inputs} inputs, and the observations make "
                f"{observations.inputs}. Each value of a Discrete has an input, in both."
            )
        ours = self._actions or actions.unbounded()
        if (self.outputs, ours.lows is None) != (actions.size, actions.lows is None):
            kind = "discrete" if actions.lows is None else "continuous"
            raise InvalidValueError(
                f"there are {actions.size} {kind} actions, which do not fit the policy's "
                f"{self.outputs} outputs{' and its action space' if self._actions else ''}"
            )
        key = own.lows.tobytes(), own.highs.tobytes(), own.one_hot.tobytes(), ours.lows is None
        if key not in self._networks:
            layers = self.layers if self.members else [(w[None], b[None]) for w, b in self.layers]
            activations = [_ACTIVATIONS[name] for name in self.activations]
            made = quantise(layers, activations, own, ours, self._headroom or HEADROOM)
            self._networks[key] = made if self._headroom else made._replace(guarded=())
        return self._networks[key]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes exactly `path`, all at once or not at all."""
        header: dict[str, Any] = {"activations": self.activations, "headroom": self._headroom}
        arrays = {}
        for number, layer in enumerate(self.layers):
            arrays[f"weights.{number}"], arrays[f"biases.{number}"] = layer
        for name, space in (("observations", self._observations), ("actions", self._actions)):
            members = {} if space is None else space._asdict()
            header[name] = {k: v for k, v in members.items() if not isinstance(v, np.ndarray)}
            arrays |= {f"{name}.{k}": v for k, v in members.items() if isinstance(v, np.ndarray)}
        _ARCHIVE.save(path, header, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Reads a file that `save` wrote. It runs no code from the file."""
        return _ARCHIVE.load(path, cls._from_archive)

    @classmethod
    def _from_archive(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Policy:
        def described(name: str, kind: Any) -> Any:
            own = {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{name}.")}
            return kind(**header[name], **own).checked() if header[name] else None

        count = len(header["activations"]) + 1
        layers = [(arrays[f"weights.{n}"], arrays[f"biases.{n}"]) for n in range(count)]
        policy = cls(layers, header["activations"])
        headroom = header.get("headroom")
        policy._headroom = headroom and checks.number("headroom", headroom, 1, 2**20)
        policy._describe(described("observations", Observations), described("actions", Actions))
        return policy

    def _make_room(self, observations: Observations, actions: Actions, rows: NDArray[Any]) -> None:
        """For twice what the ReLUs reach on those rows. Trained weights add up more than most."""
        self._headroom = HEADROOM / 2
        while True:
            integers = self.network(observations, actions)
            integers.inputs.require_in_range(rows)
            self._headroom, self._networks = 2 * self._headroom, {}
            with contextlib.suppress(InvalidValueError):
                integers.act(rows[None], None, None)
                return

    def _describe(self, observations: Observations | None, actions: Actions | None) -> None:
        if observations:
            observations.require_inputs(self.inputs)
        if actions and actions.size != self.outputs:
            raise InvalidValueError(
                f"action_space needs {actions.size} outputs, and the last layer has {self.outputs}"
            )
        self._observations, self._actions = observations, actions
        self._networks = {}


def _checked_layers(layers: Any) -> tuple[tuple[Floats, Floats], ...]:
    if not isinstance(layers, Sequence) or not all(
        isinstance(layer, tuple | list) and len(layer) == 2 for layer in layers
    ):
        raise InvalidTypeError(
            f"layers must be a list of (weights, biases), not {reprlib.repr(layers)}"
        )
    checks.integer("the number of layers", len(layers), 1, MAX_HIDDEN_LAYERS + 1)
    named: list[tuple[str, NDArray[Any]]] = []
    for number, (given, biases) in enumerate(layers):
        name = f"layers[{number}]"
        weights = checks.array(f"{name}[0]", given)
        before = named[-1][1].shape if named else (*weights.shape[:-2], *weights.shape[-1:])
        fits = weights.ndim in (2, 3) and (*weights.shape[:-2], weights.shape[-1]) == before
        if not fits or not weights.size or max(weights.shape[-2:]) > MAX_WIDTH:
            raise InvalidValueError(
                f"{name}[0] must be (outputs, inputs), each from 1 to {MAX_WIDTH:,}, after any "
                f"axis of members. It is {weights.shape}{f', after {before}' * bool(named)}."
            )
        biases = checks.array(f"{name}[1]", biases, weights.shape[:-1])
        named += [(f"{name}[0]", weights), (f"{name}[1]", biases)]
    checks.memory("the policy", _BYTES_PER_WEIGHT * sum(array.size for _, array in named))
    # With members innermost in memory, NumPy's loops are long however small the layers are.
    copies = [array.astype(np.float64, order="F") for _, array in named]
    for (name, _), array in zip(named, copies, strict=True):
        allowed = f"a number within ±{MAX_WEIGHT:g}"
        checks.elements(name, array, abs(array) <= MAX_WEIGHT, allowed, lanes=False)
        array.flags.writeable = False
    return tuple(zip(copies[::2], copies[1::2], strict=True))


def _checked_activations(activation: Any, hidden: int) -> tuple[str, ...]:
    is_list = isinstance(activation, list | tuple)
    for name in activation if is_list else [activation]:
        checks.choice("activation", name, _ACTIVATIONS)
    if is_list and len(activation) != hidden:
        raise InvalidValueError(
            f"activation must list one for each of {hidden} hidden layers, not {len(activation)}"
        )
    return tuple(activation) if is_list else (activation,) * hidden
