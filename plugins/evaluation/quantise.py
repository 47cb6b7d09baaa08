"""From a network of floats to one of integers. Every scale is a power of two."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, network
from fpga_gym_evaluation.spaces import Actions, Observations

Floats = NDArray[np.float64]
Activation = network.Activation

_FINEST = 40  # fraction bits, which leaves every shift within a word
# A sum leaves room for its rounding, and for half a unit in each weight.
_SUM_ROOM = 2**31 - 2**27
HEADROOM = 3.0
"""A ReLU saturates at this many times the sum of uncorrelated inputs at their limits."""


def quantise(
    layers: Sequence[tuple[Floats, Floats]],
    activations: Sequence[Activation],
    observations: Observations,
    actions: Actions,
    headroom: float,
) -> network.Network:
    """Each array of `layers` has an axis of members, and each member gets its own scales."""
    inputs = _inputs(observations)
    widths, one_hot = inputs.widths, inputs.one_hot
    limits = np.where(one_hot, network.ONE, np.maximum(-inputs.lows, inputs.highs))
    units: Any = np.repeat(np.where(one_hot, 1 / network.ONE, 2.0**-inputs.exponents), widths)
    limits = usual = np.repeat(limits, widths).astype(np.float64)[None]
    result: list[network.Layer] = []
    guarded = []
    for (weights, biases), activation in zip(
        layers, (*activations, Activation.LINEAR), strict=True
    ):
        weights = weights * units  # of an integer input
        sizes = abs(weights)
        worst = _dot(sizes, limits) + abs(biases)
        room = _SUM_ROOM - limits.sum() / 2
        fracs = np.minimum(_fitting(sizes.max((1, 2)), network.MOST), _fitting(worst.max(1), room))
        shifts = np.zeros_like(fracs)
        if activation is Activation.TANH:
            # Where even whole numbers would overflow, tanh is a step, and only the signs matter.
            shifts = np.maximum(fracs - network.TANH_IN, 0)
            units, usual = 2.0**-network.TANH_OUT, np.full(biases.shape, float(network.MOST))
        elif activation is Activation.RELU:
            spread = np.sqrt(_dot(weights**2, usual**2))
            most = np.minimum(worst, abs(biases) + headroom * spread).max(1)
            shifts = np.maximum(fracs - _fitting(most, network.MOST), 0)
            units = np.ldexp(1.0, shifts - fracs)[:, None, None]
            if (worst > network.MOST * units[:, 0]).any():
                guarded.append(len(result))
            usual = np.minimum(worst, abs(biases) + spread) / units[:, 0]
        limits = np.full((1, biases.shape[1]), float(network.MOST))
        scale = np.ldexp(1.0, fracs)[:, None]
        result.append(
            network.Layer(
                np.rint(weights * scale[..., None]).astype(np.int16),
                (np.rint(biases * scale) + (1 << shifts >> 1)[:, None]).astype(np.int32),
                shifts,
                activation,
            )
        )
    scales = _scale(actions, fracs)
    return network.Network(inputs, tuple(result), actions.size, scales, tuple(guarded))


def random_network(actions: Actions) -> network.Network:
    fracs = np.zeros(1, np.int64)
    if actions.lows is not None and actions.highs is not None:
        most = np.maximum(-actions.lows, actions.highs).max()
        if most > 2**64:
            raise InvalidValueError("random actions need an action space with bounds")
        fracs = _fitting(most[None], 2**30 - 1)
    none = np.zeros(0, np.int64)
    inputs = network.Inputs(none.astype(bool), none, none, none)
    return network.Network(inputs, (), actions.size, _scale(actions, fracs))


def _inputs(observations: Observations) -> network.Inputs:
    one_hot, lows, highs = observations.one_hot, observations.lows, observations.highs
    # A range that ends on a power of two loses its last step, rather than a bit of all the rest.
    exponents = np.maximum(_fitting(np.maximum(-lows, highs), network.MOST + 1), -_FINEST)
    exponents[observations.flags] = network.ONE.bit_length() - 1
    exponents[one_hot] = 0
    ends = np.floor(np.ldexp(lows, exponents)), np.ceil(np.ldexp(highs, exponents))
    lows, highs = (np.where(one_hot, end, end.clip(-network.MOST, network.MOST)) for end in ends)
    lows, highs = lows.astype(np.int64), highs.astype(np.int64)
    return network.Inputs(one_hot, exponents, lows, highs, tuple(observations.guarded))


def _scale(actions: Actions, fracs: NDArray[Any]) -> network.Scale | None:
    if actions.lows is None or actions.highs is None:
        return None
    fracs, most = np.maximum(fracs, -64), 2**31 - 1
    lows = np.ceil(np.ldexp(actions.lows, fracs[:, None])).clip(-most, most)
    highs = np.floor(np.ldexp(actions.highs, fracs[:, None])).clip(lows, most)
    return network.Scale(fracs, lows.astype(np.int64), highs.astype(np.int64))


def _dot(weights: Floats, inputs: Floats) -> Floats:
    """Not through BLAS, whose rounding differs between machines."""
    return np.asarray(np.multiply(weights, inputs[:, None], order="F").sum(axis=2))


def _fitting(sizes: Floats, most: float) -> NDArray[np.int64]:
    """The most fraction bits with which each size is at most `most`."""
    _, exponents = np.frexp(most / np.maximum(sizes, most * 2.0**-_FINEST))
    return exponents.astype(np.int64) - 1
