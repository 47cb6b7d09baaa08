"""Gymnasium's spaces as a network meets them: flat, and with the range of each element."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, checks

# How far from 0 an element is taken to go. A float that its space leaves open is mostly a small
# velocity, which needs the extra bit; with no space, it must hold any classic env's.
_OPEN_FLOAT, _UNKNOWN_FLOAT, _INTEGER = 16, 32, 1024


class Observations(NamedTuple):
    """The elements of an observation, in the order of `gymnasium.spaces.flatten`.

    Outside its range an element is held at the nearer end, or refused if it is among the `guarded`.
    """

    keys: Sequence[str] | None  # of a Dict
    shapes: Sequence[Sequence[int]]  # of its parts
    one_hot: NDArray[np.bool_]
    flags: NDArray[np.bool_]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    guarded: Sequence[int] = ()

    @classmethod
    def of(cls, space: spaces.Space[Any], *, bounds: bool = True) -> "Observations":
        """Without `bounds`, a Box counts for its dtype alone. A guessed range is guarded."""
        keys = list(space.keys()) if isinstance(space, spaces.Dict) else None
        parts = parts_of(space)
        elements = zip(*(_elements(part, bounds) for part in parts), strict=True)
        one_hot, flags, lows, highs, is_guessed = map(np.concatenate, elements)
        shapes = [part.shape or () for part in parts]
        return cls(keys, shapes, one_hot, flags, lows, highs).guarding(is_guessed)

    def guarding(self, chosen: NDArray[np.bool_]) -> "Observations":
        return self._replace(guarded=np.flatnonzero(chosen).tolist())

    @property
    def is_guarded(self) -> NDArray[np.bool_]:
        return np.bincount(np.array(self.guarded, int), minlength=len(self.lows)) > 0

    @property
    def is_number(self) -> NDArray[np.bool_]:
        return ~self.one_hot & ~self.flags

    @property
    def groups(self) -> list[tuple[int, int] | None]:
        """The values of each one-hot element. Observations that agree in this mean the same."""
        elements = zip(self.one_hot.tolist(), self.lows.tolist(), self.highs.tolist(), strict=True)
        return [(low, high) if one_hot else None for one_hot, low, high in elements]

    @property
    def inputs(self) -> int:
        return int(np.where(self.one_hot, self.highs - self.lows + 1, 1).sum())

    def require_inputs(self, count: int) -> None:
        if self.inputs != count:
            raise InvalidValueError(
                f"observation_space makes {self.inputs} inputs, and the first layer takes {count}"
            )

    def checked(self) -> "Observations":
        """As a file gave it."""
        count = sum(map(math.prod, self.shapes))
        for name, dtype in (("one_hot", bool), ("flags", bool), ("lows", float), ("highs", float)):
            if checks.array(name, getattr(self, name), (count,)).dtype != dtype:
                raise InvalidValueError(f"{name} must hold {dtype.__name__}")
        _check_order(self.lows, self.highs, most=2.0**31)
        for element in self.guarded:
            checks.integer("a guarded element", element, 0, count - 1)
        return self._replace(shapes=[tuple(shape) for shape in self.shapes])

    def elements(self, obs: Any) -> NDArray[Any]:
        """`flatten`, of a user's observations."""
        elements = self.flatten(obs)
        checks.elements("obs", elements, elements == elements, "a number", lanes=False)
        if self.one_hot.any():
            inside = (elements >= self.lows) & (elements <= self.highs)
            good = ~self.one_hot | (inside & (elements % 1 == 0))
            checks.elements("obs", elements, good, "a value of its Discrete", lanes=False)
        return elements

    def flatten(self, obs: Any) -> NDArray[Any]:
        """Observations with any leading axes, as those axes and one of elements."""
        parts = self.parts(obs)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def parts(self, obs: Any) -> list[NDArray[Any]]:
        """The same, with each part of a Tuple or Dict apart, and so in its own dtype."""
        if isinstance(obs, Mapping) and self.keys and set(obs) == set(self.keys):
            obs = tuple(obs[key] for key in self.keys)
        if len(self.shapes) > 1 and isinstance(obs, tuple) and len(obs) == len(self.shapes):
            parts = [_flat(part, shape) for part, shape in zip(obs, self.shapes, strict=True)]
            if len({part.shape[:-1] for part in parts}) > 1:
                raise InvalidValueError("the parts of obs must have the same leading axes")
            return parts
        if isinstance(obs, tuple) and self.shapes == [(len(obs),)]:  # SB3's form of a Tuple
            return [_flat(np.stack(obs, axis=-1), self.shapes[0])]
        whole = self.shapes[0] if len(self.shapes) == 1 else self.lows.shape
        return self.split(_flat(obs[0] if self.keys and isinstance(obs, tuple) else obs, whole))

    def split(self, elements: NDArray[Any]) -> list[NDArray[Any]]:
        """From what `flatten` gives to what `parts` does."""
        ends = [0, *itertools.accumulate(map(math.prod, self.shapes))]
        return [elements[..., start:end] for start, end in itertools.pairwise(ends)]


class Encoder:
    """From the parts of observations to a network's inputs, in which a choice is one-hot."""

    def __init__(self, seen: Observations) -> None:
        facts = map(seen.split, (seen.one_hot, seen.lows, seen.highs))
        self._choices = [
            [range(int(low), int(high) + 1) for low, high in np.c_[lows, highs][one_hot]]
            for one_hot, lows, highs in zip(*facts, strict=True)
        ]

    def __call__(self, parts: Sequence[Any], arrays: Any = np) -> Any:
        """For tensors, `arrays` gives NumPy's `arange` and `concatenate` on their device."""
        columns = []
        for part, choices in zip(parts, self._choices, strict=True):
            columns += [
                part[..., place, None] == arrays.arange(values.start, values.stop)
                for place, values in enumerate(choices)
            ] or [part]
        return columns[0] if len(columns) == 1 else arrays.concatenate(columns, axis=-1)


class Actions(NamedTuple):
    """A choice among `size` from `start` up or, with `lows` and `highs`, that many numbers."""

    size: int
    shape: Sequence[int] = ()
    start: int = 0
    lows: NDArray[np.float64] | None = None
    highs: NDArray[np.float64] | None = None

    @classmethod
    def of(cls, space: spaces.Space[Any]) -> "Actions":
        if isinstance(space, spaces.Discrete):
            return cls(int(space.n), start=int(space.start))
        if isinstance(space, spaces.Box) and space.low.dtype.kind == "f":
            lows, highs = (np.ravel(bound).astype(np.float64) for bound in (space.low, space.high))
            return cls(len(lows), space.shape, lows=lows, highs=highs)
        raise InvalidValueError(
            f"a policy's actions are a Discrete or a Box of floats, not {space}"
        )

    @classmethod
    def guessed(cls, outputs: int) -> "Actions":
        """One output is a continuous action, and several are a choice."""
        return cls(1, (1,), lows=np.zeros(1)).unbounded() if outputs == 1 else cls(outputs)

    def checked(self) -> "Actions":
        """As a file gave it."""
        checks.integer("start", self.start, -(2**31), 2**31)
        if math.prod(self.shape) != (1 if self.lows is None else self.size):
            raise InvalidValueError(f"the actions cannot have shape {self.shape}")
        if self.lows is not None:
            ends = (checks.array("a bound", end, (self.size,)) for end in (self.lows, self.highs))
            _check_order(*ends, most=np.inf)
        return self

    def unbounded(self) -> "Actions":
        if self.lows is None:
            return self
        return self._replace(lows=np.full(self.size, -np.inf), highs=np.full(self.size, np.inf))


def parts_of(space: spaces.Space[Any]) -> list[spaces.Space[Any]]:
    if isinstance(space, spaces.Dict):
        return list(space.values())
    return list(space) if isinstance(space, spaces.Tuple) else [space]


def guessed_space(obs: Any, inputs: int, leading: int) -> spaces.Space[Any]:
    """What a plain array must be a batch of. Integers have at least `leading` axes before it."""
    if isinstance(obs, tuple | Mapping):
        raise InvalidValueError(
            "obs has several parts, whose sizes only its space can tell. "
            "Make the Policy with observation_space=envs.single_observation_space."
        )
    array = checks.array("obs", obs)
    is_integer = array.dtype.kind in "iu"
    for first in range(array.ndim - 1, leading * is_integer - 1, -1):
        if math.prod(array.shape[first:]) == inputs:
            dtype = np.float32 if array.dtype.kind == "f" else array.dtype.type
            return spaces.Box(0, 1, array.shape[first:], dtype)
    if is_integer and array.ndim <= leading:
        return spaces.Discrete(inputs)
    raise InvalidValueError(f"obs has shape {array.shape}, and the policy has {inputs} inputs")


def _elements(space: spaces.Space[Any], bounds: bool) -> list[NDArray[Any]]:
    lows: Any
    highs: Any
    is_guessed: Any = False
    is_flag = isinstance(space, spaces.MultiBinary) or space.dtype == bool
    match space:
        case spaces.Discrete():
            lows, highs = space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            lows, highs = space.start, space.start + space.nvec - 1
        case spaces.MultiBinary() | spaces.Box() if is_flag:
            lows, highs = np.zeros(space.shape), 1
        case spaces.Box():
            floats = _OPEN_FLOAT if bounds else _UNKNOWN_FLOAT
            most = floats if space.low.dtype.kind == "f" else _INTEGER
            low, high = (
                np.where(bounds & (abs(end) < 1e9), end, np.nan)
                for end in (space.low.astype(float), space.high.astype(float))
            )
            lows = np.where(np.isnan(low), np.fmin(high, 0) - most, low)
            highs = np.where(np.isnan(high), np.fmax(low, 0) + most, high)
            is_guessed = np.isnan(low) | np.isnan(high)
        case _:
            raise InvalidValueError(f"a policy cannot take observations of {space}")
    one_hot = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
    facts = one_hot, is_flag, np.asarray(lows, float), np.asarray(highs, float), is_guessed
    return [np.ravel(fact) for fact in np.broadcast_arrays(*facts)]


def _check_order(lows: NDArray[Any], highs: NDArray[Any], *, most: float) -> None:
    good = (-most <= lows) & (lows <= highs) & (highs <= most)
    checks.elements("lows", lows, good, "in order with highs", lanes=False)


def _flat(part: Any, shape: Sequence[int]) -> NDArray[Any]:
    array = checks.array("obs", part)
    leading = array.shape[: array.ndim - len(shape)]
    if array.shape[len(leading) :] != tuple(shape):
        raise InvalidValueError(f"obs must end in the shape {tuple(shape)}, and has {array.shape}")
    return array.reshape(*leading, math.prod(shape))
