"""The scales on which a network takes observations."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_evaluation.spaces import Encoder, Observations, parts_of

Floats = NDArray[np.float32]

_WIDEST_BOUND = 1e6  # a float's bound beyond this only stands for none


class Inputs(NamedTuple):
    """A network is given `(pack(obs) - centre) / spread`."""

    seen: Observations
    encoder: Encoder
    centre: Floats
    spread: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        """An array keeps its own, and anything else is flat."""
        return self.centre.shape

    def pack(self, obs: Any) -> NDArray[Any]:
        """It takes observations with any leading axes, and keeps their small dtypes."""
        flat: NDArray[Any] = self.encoder(self.seen.parts(obs))
        return flat.reshape(*flat.shape[:-1], *self.shape)

    def folded(self, weights: NDArray[Any], biases: NDArray[Any]) -> tuple[Any, Any]:
        """A first layer that does to packed observations what this one does to inputs."""
        weights = weights / self.spread.ravel()
        return weights, biases - (weights * self.centre.ravel()).sum(-1)


def inputs_of(space: spaces.Space[Any], *, standard: bool = True) -> Inputs:
    """Integers are divided by their bounds, since a small code may stand beside a large count.

    `standard` also brings bounded floats within ±1, and makes a MultiDiscrete one-hot.
    """
    seen, parts = Observations.of(space), parts_of(space)
    for part, one_hot in zip(parts, seen.split(seen.one_hot), strict=True):
        one_hot &= standard or isinstance(part, spaces.Discrete)
    scales = [_scales(part, standard) for part in parts]
    joined = scales[0] if parts[0] is space else np.hstack([it.reshape(2, -1) for it in scales])
    return Inputs(seen, Encoder(seen), *joined.astype(np.float32))


def legal_actions(masks: Any) -> Any:
    """From an array or tensor of `action_mask`s. One that allows nothing is taken to allow all."""
    flags = masks != 0
    return flags | ~flags.any(axis=-1, keepdims=True)


def _scales(part: spaces.Space[Any], standard: bool) -> NDArray[Any]:
    """The centres, and under them the spreads."""
    if not isinstance(part, spaces.Box):
        is_choice = isinstance(part, (spaces.Discrete, *[spaces.MultiDiscrete] * standard))
        low = -(high := np.ones(spaces.flatdim(part) if is_choice else part.shape or ()))
    elif part.low.dtype.kind in "iu":
        low = -(high := np.maximum(abs(part.low.astype(float)), abs(part.high)).clip(1))
    else:
        low, high = part.low.astype(float), part.high.astype(float)
        bounded = (np.maximum(abs(low), abs(high)) < _WIDEST_BOUND) & (low < high)
        bounded &= standard and part.low.dtype.kind == "f"
        low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
    return np.stack([high + low, high - low]) / 2
