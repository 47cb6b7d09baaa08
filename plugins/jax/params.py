"""An env's options as a pytree."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from fpga_gym_core import (
    Configuration,
    EnvCore,
    Field,
    InvalidTypeError,
    InvalidValueError,
    PerLane,
    checks,
    per_lane,
)
from fpga_gym_core.registry import registry
from fpga_gym_jax.meshes import all_of
from fpga_gym_jax.state import require_words

_LIMIT = "max_episode_steps"
_ALIASES = {"max_steps_in_episode": _LIMIT}  # gymnax's names
_MOST_STEPS = 2**31 - 1
_NAN = np.uint32(0x7FF80000)  # the upper word of a float64


@dataclass(frozen=True, eq=False)
class Static:
    """What a trace is compiled for: all of a configuration but the options that are `leaves`."""

    configuration: Configuration
    leaves: frozenset[str]
    address: str = ""  # the env's name in any process, which pickles of 0.1.0 lack

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self._facts() == other._facts()

    def __hash__(self) -> int:
        return hash(self._facts())

    def __reduce__(self) -> tuple[Any, ...]:
        address = self.address or self.configuration.variant.id
        return _static_at, (address, self.configuration.options, self.leaves)

    def _facts(self) -> tuple[Any, ...]:
        configuration = self.configuration
        options = [item for item in configuration.options.items() if item[0] not in self.leaves]
        return type(configuration.core), configuration.variant.id, *options


def _static_at(address: str, options: Mapping[str, Any], leaves: frozenset[str]) -> Static:
    return Static(Configuration(*registry().envs[address], options), leaves, address)


@jax.tree_util.register_pytree_node_class
class Params:
    """Each option is an attribute. Only `replace` changes them, since it also encodes them.

    The leaves are bits, so that JAX's float32 rounds no option on its way into `jit`.
    """

    _static: Static
    _values: dict[str, Any]  # for a keyword in the env's `ranges`, a float64 as two words
    _words: tuple[Any, ...]  # the design's `own_words`

    def replace(self, **changes: Any) -> Params:
        """Arrays make params with their leading axes, for `vmap`.

        A traced value outside its range becomes NaN, and so does the reward of every step under it.
        """
        require_words("params", self._words)
        changes = {_ALIASES.get(name, name): value for name, value in changes.items()}
        configuration = self._static.configuration
        checks.keywords(configuration.variant.id, "option", changes, configuration.options)
        changes = {k: v.values if isinstance(v, PerLane) else v for k, v in changes.items()}
        if any(map(_is_traced, jax.tree.leaves([self, changes]))):
            return _in_trace(self, changes)
        options = configuration.options | {name: getattr(self, name) for name in self._values}
        options, shape = _by_lane(options | changes, configuration.options)
        return params_of(self._static.address, configuration.replaced(options), shape)

    def __getattr__(self, name: str) -> Any:
        if name == "max_steps_in_episode":
            return _as_loop_bound(self.max_episode_steps, self._static.configuration.variant.id)
        if (
            name.startswith("_")
            or name not in (configuration := self._static.configuration).options
        ):
            raise AttributeError(f"these params have no option {name!r}")
        if name not in configuration.core.ranges:
            return self._values.get(name, configuration.options[name])
        bits = self._values[name]
        require_words("params", bits)
        if not _is_traced(bits):
            return np.ascontiguousarray(bits).view(np.float64)[..., 0][()]
        dtype = jax.dtypes.canonicalize_dtype(float)
        with jax.enable_x64():
            return lax.bitcast_convert_type(bits, np.float64).astype(dtype)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"params cannot change: write params.replace({name}=...)")

    def __eq__(self, other: object) -> bool:
        (ours, tree), (theirs, other_tree) = jax.tree.flatten(self), jax.tree.flatten(other)
        return tree == other_tree and all(map(_known_equal, ours, theirs))  # type: ignore[operator]

    def __hash__(self) -> int:
        return hash(self._static)

    def __repr__(self) -> str:
        configuration = self._static.configuration
        return f"<Params of {configuration.variant.id}: {', '.join(configuration.options)}>"

    def tree_flatten(self) -> tuple[tuple[Any, ...], Static]:
        return (self._values, self._words), self._static

    @classmethod
    def tree_unflatten(cls, static: Static, children: tuple[Any, ...]) -> Params:
        params = cls()
        vars(params).update(_static=static, _values=children[0], _words=children[1])
        return params


def configuration_of(params: Params) -> Configuration:
    """Right in all but the options that are leaves."""
    return params._static.configuration


def words_of(params: Params) -> tuple[Any, ...]:
    return params._words


def in_range(params: Params) -> Any:
    """Whether one lane's options are all allowed. Only a traced one can fail to be."""
    reals = [params._values[name] for name in configuration_of(params).core.ranges]
    limit = params._values.get(_LIMIT, 1)
    return all_of([limit != 0, *(bits[1] & _NAN != _NAN for bits in reals)])


def options_of(params: Params, shape: tuple[int, ...]) -> dict[str, Any]:
    """As a batch of that many lanes takes them."""
    if (own := np.shape(params._words[0])) not in ((), shape):
        raise InvalidValueError(f"the params are for lanes in the shape {own}, not {shape}")
    options = configuration_of(params).options
    for name in params._values:
        values = np.ravel(getattr(params, name))
        options[name] = per_lane(values) if (values != values[0]).any() else values[0].item()
    return options


def params_of(
    address: str, configuration: Configuration, shape: tuple[int, ...] | None = None
) -> Params:
    """`shape` arranges the lanes of options that are `per_lane`."""
    rows, core, options = configuration.lane_settings(), configuration.core, configuration.options
    if not configuration.fits_own_words(rows):
        raise InvalidValueError(
            "in JAX all lanes share their frame_skip and any table, such as a map"
        )
    shape = shape or ((len(rows),) if configuration.per_lane else ())
    values = {}
    for name in {*core.ranges, *configuration.per_lane}:
        given = options[name]
        lanes = given.values.reshape(shape) if isinstance(given, PerLane) else np.full(shape, given)
        is_real = name in core.ranges
        values[name] = lanes.astype(np.float64)[..., None].view(np.uint32) if is_real else lanes
    words = tuple(rows[:, place].reshape(shape) for place in core.design.own_words)
    static = Static(configuration.lane(0), frozenset(values), address)
    return Params.tree_unflatten(static, (values, words))


def _is_traced(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer)


def _known_equal(one: Any, other: Any) -> bool:
    return one is other if _is_traced(one) or _is_traced(other) else np.array_equal(one, other)


def _as_loop_bound(limit: Any, env_id: str) -> Any:
    """gymnax's users play that many steps, so -1 for no limit would have them play none."""
    if _is_traced(limit):
        return jnp.where(limit < 0, _MOST_STEPS, limit)
    if np.any(limit < 0):
        raise AttributeError(
            f"{env_id} has no time limit here, and so no max_steps_in_episode. "
            f"Give it one, as in make({env_id!r}, max_episode_steps=1000)."
        )
    return limit


def _by_lane(
    options: Mapping[str, Any], examples: Mapping[str, Any]
) -> tuple[dict[str, Any], tuple[int, ...]]:
    """The options, with each array of numbers that stands for one number in `per_lane`."""
    arrays = {
        name: value
        for name, value in options.items()
        if getattr(value, "ndim", 0) and value.dtype.kind in "biuf"
        if not isinstance(examples[name], tuple)
    }
    shape = _common_shape(arrays)
    lanes = {
        name: per_lane(np.broadcast_to(value, shape).ravel()) for name, value in arrays.items()
    }
    return {**options, **lanes}, shape


def _common_shape(arrays: Mapping[str, Any]) -> tuple[int, ...]:
    shapes = {name: np.shape(value) for name, value in arrays.items()}
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise InvalidValueError(f"these options' shapes do not go together: {shapes}") from None


def _in_trace(params: Params, changes: Mapping[str, Any]) -> Params:
    """Works out the option words as the host does, in float64."""
    configuration = configuration_of(params)
    ranges, limit = configuration.core.ranges, changes.get(_LIMIT, params._values.get(_LIMIT))
    is_leaf = isinstance(limit, Array | np.ndarray)
    traced = [*ranges, *[_LIMIT] * is_leaf]
    others = {name: value for name, value in changes.items() if name not in traced}
    for name, value in (params._values | others).items():
        is_array = name in params._values.keys() - {_LIMIT} or isinstance(value, Array | np.ndarray)
        if name not in traced and is_array:
            raise InvalidTypeError(
                f"{name} cannot be traced. To vary it, give `replace` an "
                f"array outside of jit and vmap. These can be: {', '.join([*ranges, _LIMIT])}"
            )
    configuration = configuration.replaced(configuration.options | others)
    with jax.enable_x64():
        reals = {k: lax.bitcast_convert_type(params._values[k], np.float64) for k in ranges}
        reals |= {k: _real(k, v, *ranges[k]) for k, v in changes.items() if k in ranges}
        limits = {_LIMIT: checked_limit(limit)} if is_leaf else {}
        shape = _common_shape(reals | limits)
        values = {name: jnp.broadcast_to(one, shape) for name, one in (reals | limits).items()}
        values |= {name: lax.bitcast_convert_type(values[name], np.uint32) for name in reals}
        reals = {name: jnp.fmax(real, ranges[name][0]) for name, real in reals.items()}  # no NaN
        words = _encoded(configuration, reals, limits.get(_LIMIT))
        words = [jnp.broadcast_to(word, shape) for word in words]
    static = Static(configuration, frozenset(values), params._static.address)
    return Params.tree_unflatten(static, (values, tuple(words)))


def checked_limit(value: Any) -> Array:
    """0 stands for a traced one that is not allowed."""
    if value.dtype.kind not in "iu":
        raise InvalidTypeError(f"{_LIMIT} must hold integers, not {value.dtype}")
    good = (value == -1) | (value >= 1) & (value <= np.int64(_MOST_STEPS))
    if not _is_traced(good):
        allowed = f"from 1 to {_MOST_STEPS:,}, or -1 for none"
        checks.elements(_LIMIT, np.asarray(value), np.asarray(good), allowed, lanes=value.ndim > 0)
    return jnp.where(good, value, 0).astype(np.int32)


def _real(name: str, value: Any, low: float, high: float) -> Array:
    if not _is_traced(value):
        value = checks.array(name, value)
        good = (value >= low) & (value <= high)
        checks.elements(
            name, value, good, f"a number from {low:g} to {high:g}", lanes=value.ndim > 0
        )
    given = jnp.asarray(lax.stop_gradient(value))
    real = given.astype(np.float64)
    nearest = jnp.clip(real, low, high)
    # The float32 that stands for an end of the range may lie just beyond it.
    rounded = nearest.astype(given.dtype) if jnp.issubdtype(given.dtype, np.floating) else nearest
    return jnp.where(rounded == given, nearest, np.nan)


def _encoded(configuration: Configuration, reals: Mapping[str, Array], limit: Any) -> list[Any]:
    """The design's own words, with the fields that those keywords reach written anew."""
    core: EnvCore = copy.copy(configuration.core)
    vars(core).update(reals)
    words = list(np.frombuffer(configuration.settings, np.uint32))
    values, starts = core.option_values(), core.design.settings.starts()
    if limit is not None:
        words[starts["time_limit"] // 32] = jnp.maximum(limit, 0).astype(np.uint32)
    for field in core.design.options.fields():
        if not isinstance(value := values[field.name], Array):
            continue
        pattern, low = _pattern(field, value), starts["options"] + int(field.offsets)
        place = 2**field.scalar.bits - 1 << low
        for word in range(low // 32, math.ceil(place.bit_length() / 32)):
            shift, mask = low - 32 * word, np.uint32(place >> 32 * word & 2**32 - 1)
            moved = pattern << shift if shift >= 0 else pattern >> -shift
            words[word] = words[word] & ~mask | moved.astype(np.uint32) & mask
    return [words[place] for place in core.design.own_words]


def _pattern(field: Field, value: Array) -> Array:
    if field.scalar.is_float:
        bits = lax.bitcast_convert_type(value.astype(field.dtype), f"uint{field.scalar.bits}")
        return bits.astype(np.int64)
    return jnp.rint(value * 2.0**field.scalar.frac).astype(np.int64)
