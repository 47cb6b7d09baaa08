"""The integer network that a device runs beside an env. `Network.act` defines it.

Weights and activations have 16 bits and sums have 32, which whoever makes a network must keep from
overflowing. An array whose first axis is `members` has a row for each network of a population, or
one row that they all share.
"""

import math
from enum import IntEnum
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.errors import InvalidValueError

Integers = NDArray[Any]

MOST = 2**15 - 1
ONE = 2**8
"""The input that a set flag gives, or the hot one of a one-hot group."""

TANH_IN, TANH_OUT = 12, 15
"""The fraction bits of tanh's argument and result."""
TANH_STEP = 9
"""A segment of `TANH_KNOTS` covers this many bits of the argument."""
# Each knot is raised by half of its chords' sag, which halves the greatest error, to 8e-4.
TANH_KNOTS = tuple(
    round(2**TANH_OUT * (t + t * (1 - t * t) / 512)) for t in (math.tanh(k / 8) for k in range(33))
)

LUCK_PER_STEP, LUCK_PER_DRAW = 0x9E3779B9, 0x3C6EF373
LUCK_MIXERS = (0x7FEB352D, 0x846CA68B)
LUCK_MACROS = {
    "LUCK_PER_STEP": f"{LUCK_PER_STEP}u",
    "LUCK_PER_DRAW": f"{LUCK_PER_DRAW}u",
    "LUCK_MIXERS": ",".join(f"{mixer}u" for mixer in LUCK_MIXERS),
}
"""What it takes to draw random actions in C."""


class Activation(IntEnum):
    LINEAR = 0
    RELU = 1
    TANH = 2


class Inputs(NamedTuple):
    """How each element of an observation enters the first layer.

    A number is multiplied by `2**exponent`, rounded (a half away from zero), and held from `low` to
    `high`. A `one_hot` element is held there too, and has an input for each of those values.

    To hold a `guarded` number would be wrong, so one that is over a step outside is refused.
    """

    one_hot: NDArray[np.bool_]
    exponents: Integers
    lows: Integers
    highs: Integers
    guarded: tuple[int, ...] = ()

    @property
    def widths(self) -> Integers:
        """How many inputs each element has."""
        return np.where(self.one_hot, self.highs - self.lows + 1, 1)

    @property
    def starts(self) -> Integers:
        """The first input of each element."""
        return np.asarray(np.cumsum(self.widths) - self.widths)

    @property
    def is_flag(self) -> NDArray[np.bool_]:
        """Whether an element that is 0 or 1 gives 0 or ONE."""
        unclipped = (self.lows <= 0) & (self.highs >= ONE)
        return np.asarray(~self.one_hot & (2.0**self.exponents == ONE) & unclipped)

    @property
    def limits(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The least and the most that each element may be, if it is guarded."""
        step = 2.0**-self.exponents
        return (self.lows - 1) * step, (self.highs + 1) * step

    def require_in_range(self, elements: NDArray[Any]) -> None:
        """Of elements along the last axis."""
        guarded = list(self.guarded)
        values = elements[..., guarded].astype(np.float32)
        least, most = (limit[guarded] for limit in self.limits)
        if not (inside := (values >= least) & (values <= most)).all():
            first = int(inside.argmin())
            raise self.refusal(guarded[first % len(guarded)], float(values.flat[first]))

    def refusal(self, element: int, value: float) -> InvalidValueError:
        least, most = (limit[element] for limit in self.limits)
        return InvalidValueError(
            f"element {element} of an observation is {value:g}, and the policy's 16 bits cover "
            f"{least:.4g} to {most:.4g}. Make the Policy with an observation_space whose bounds "
            f"hold all that occurs."
        )

    def encode(self, elements: NDArray[Any]) -> NDArray[np.float64]:
        """The inputs, from elements along the last axis. A NaN counts as an infinity."""
        scaled = np.ldexp(elements.astype(np.float32).astype(np.float64), self.exponents)
        finite = np.where(np.isnan(scaled), np.copysign(np.inf, scaled), scaled)
        nearest = np.trunc(finite + np.copysign(0.5, finite))
        held: NDArray[np.float64] = np.clip(nearest, self.lows, self.highs)
        if not self.one_hot.any():
            return held
        inputs = np.zeros((*held.shape[:-1], self.widths.sum()))
        places = self.starts + np.where(self.one_hot, held - self.lows, 0).astype(np.int64)
        np.put_along_axis(inputs, places, np.where(self.one_hot, ONE, held), axis=-1)
        return inputs


class Layer(NamedTuple):
    """A hidden layer shifts its sums right and activates them. The last gives them as they are."""

    weights: Integers  # (members, outputs, inputs)
    biases: Integers  # (members, outputs)
    shifts: Integers  # (members,), from 0 to 31
    activation: Activation

    def sums(self, inputs: NDArray[Any]) -> Integers:
        """From (members, lanes, inputs). Doubles hold them exactly, and multiply fastest."""
        products = inputs.astype(np.float64) @ self.weights.astype(np.float64).swapaxes(1, 2)
        return np.asarray(products.astype(np.int64) + self.biases[:, None])

    def activated(self, sums: Integers) -> Integers:
        shifted = sums >> self.shifts[:, None, None]
        if self.activation is not Activation.TANH:
            least = 0 if self.activation is Activation.RELU else -MOST
            return np.asarray(shifted.clip(least, MOST))
        segment, part = np.divmod(np.minimum(abs(shifted), (32 << TANH_STEP) - 1), 1 << TANH_STEP)
        knots = np.array(TANH_KNOTS)
        size = knots[segment] + (np.diff(knots)[segment] * part >> TANH_STEP)
        return np.asarray(np.where(shifted < 0, -size, size))


class Scale(NamedTuple):
    """Continuous actions are the outputs, held from `lows` to `highs`, over `2**fracs`."""

    fracs: Integers  # (members,), from -64 to 64
    lows: Integers  # (members, outputs)
    highs: Integers


class Network(NamedTuple):
    """Without layers it acts at random. Without a `scale` it chooses one of its outputs.

    It refuses an observation that saturates a ReLU in one of the layers numbered in `guarded`.
    """

    inputs: Inputs
    layers: tuple[Layer, ...]
    outputs: int
    scale: Scale | None
    guarded: tuple[int, ...] = ()

    @property
    def members(self) -> int:
        return len(self.layers[0].weights) if self.layers else 1

    @property
    def shape(self) -> tuple[int, ...]:
        """The width of each layer."""
        return (*(layer.biases.shape[1] for layer in self.layers[:-1]), self.outputs)

    def part(self, members: slice) -> "Network":
        """Those members of a population."""
        if self.members == 1:
            return self
        layers = tuple(Layer(w[members], b[members], s[members], a) for w, b, s, a in self.layers)
        scale = self.scale and Scale(*(array[members] for array in self.scale))
        return self._replace(layers=layers, scale=scale)

    def act(
        self,
        elements: NDArray[Any],
        legal: NDArray[Any] | None,
        luck: NDArray[np.uint32] | None,
        heeded: NDArray[np.bool_] | EllipsisType = ...,
    ) -> NDArray[Any]:
        """An action for each of (members, lanes). Only a random one needs `luck`, from `draws`.

        The first of the best outputs that are `legal` wins, or 0 if none is. Only the lanes that
        are `heeded` can be refused.
        """
        outputs = self._outputs(elements, heeded) if luck is None else self._drawn(luck, legal)
        if self.scale:
            fracs, lows, highs = (array[:, None] for array in self.scale)
            return np.ldexp(np.clip(outputs, lows, highs).astype(np.float32), -fracs[..., None])
        return np.asarray(np.where(True if legal is None else legal, outputs, -(2**31)).argmax(-1))

    @staticmethod
    def saturation() -> InvalidValueError:
        return InvalidValueError(
            "a ReLU of the policy has gone past what its 16 bits cover, because many inputs add up "
            "together. Make the Policy with an observation_space that is a Box with wider bounds."
        )

    def _outputs(self, elements: NDArray[Any], heeded: Any) -> Integers:
        if self.inputs.guarded:
            self.inputs.require_in_range(elements[heeded])
        values: NDArray[Any] = self.inputs.encode(elements)
        for number, layer in enumerate(self.layers[:-1]):
            values = layer.activated(layer.sums(values))
            if number in self.guarded and (values == MOST)[heeded].any():
                raise self.saturation()
        return self.layers[-1].sums(values)

    def _drawn(self, luck: NDArray[np.uint32], legal: NDArray[Any] | None) -> Integers:
        draws = luck.astype(np.int64)
        if self.scale:
            _, lows, highs = self.scale
            return np.asarray(lows[0] + (draws * (highs[0] - lows[0]) >> 32))
        counts = np.cumsum(np.ones(self.outputs, bool) if legal is None else legal != 0, axis=-1)
        return np.asarray(counts > draws * counts[..., -1:] >> 32, np.int64)

    def draws(self, seeds: NDArray[np.uint64], step: int, player: int) -> NDArray[np.uint32]:
        """A word for each element of a random action. The env's own stream is left alone."""
        count = self.outputs if self.scale else 1
        offsets = step * LUCK_PER_STEP + (player * count + np.arange(count)) * LUCK_PER_DRAW
        luck = (seeds ^ seeds >> 32).astype(np.uint32)[..., None] + offsets.astype(np.uint32)
        for mixer in LUCK_MIXERS:
            luck = (luck ^ luck >> 16) * np.uint32(mixer)
        return np.asarray(luck ^ luck >> 16)
