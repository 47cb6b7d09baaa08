"""The fields of `Design.lane` in a `State`, read and written inside a trace."""

import functools
from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from fpga_gym_core import Design, DesignError, Field, Fixed
from fpga_gym_jax.state import State

OWN = "state."
"""What the names of the env's own fields begin with."""


@functools.cache
def fields_of(design: Design) -> dict[str, Field]:
    return {field.name: field for field in design.lane.fields()}


def read(design: Design, state: State, name: str) -> Any:
    """One lane's field, in JAX's default dtype for its kind of number."""
    field = _narrow(design, name)
    scalar, (numbers, places) = field.scalar, _places(field)
    words, spare = _words(design, state, numbers), 32 - scalar.bits
    word, shift = places // 32, np.uint32(places % 32)
    patterns = _taken(words, word) >> shift
    if np.any(shift > spare):  # a shift by 32 gives 0
        patterns |= _taken(words, np.minimum(word + 1, len(numbers) - 1)) << 32 - shift
    if scalar.is_float:
        return lax.bitcast_convert_type(patterns, np.float32)
    values = (patterns << spare).astype(np.int32 if scalar.signed else np.uint32) >> spare
    if isinstance(scalar, Fixed):
        return values.astype(float) * 2.0**-scalar.frac
    return values if scalar.limits[1] >= 2**31 else values.astype(_kind(field))


def read_own(design: Design, state: State) -> dict[str, Array]:
    """The env's own fields, under the names that a snapshot gives them."""
    names = (name for name in fields_of(design) if name.startswith(OWN))
    return {name.removeprefix(OWN): read(design, state, name) for name in names}


def written(design: Design, state: State, values: Mapping[str, Any], where: Any = True) -> State:
    """One lane with other values in those fields, if `where`. What does not fit wraps round."""
    words = list(state.words)
    for name, value in values.items():
        field = _narrow(design, name)
        (numbers, places), full = _places(field), np.uint32(2**field.scalar.bits - 1)
        patterns = _patterns(field, jnp.broadcast_to(value, field.shape)) & full
        old = _words(design, State(tuple(words), state.design), numbers)
        taken = _joined(np.full(field.shape, full), places, len(numbers), np)
        taken = jnp.where(where, taken, np.uint32(0))
        new = old ^ (old ^ _joined(patterns, places, len(numbers), jnp)) & taken
        if (first := numbers[0] - design.register_words) >= 0:
            words[-1] = lax.dynamic_update_slice_in_dim(words[-1], new, first, 0)
        else:
            words[numbers.start : numbers.stop] = new
    return State(tuple(words), state.design)


def _narrow(design: Design, name: str) -> Field:
    if (field := fields_of(design)[name]).scalar.bits > 32:
        raise DesignError(f"{name} of {design.name} has over 32 bits, so only a snapshot shows it")
    return field


def _kind(field: Field) -> Any:
    return bool if field.dtype == bool else np.int32


def _places(field: Field) -> tuple[range, Any]:
    """The words that hold it, and each element's lowest bit among those."""
    first, last = field.offsets.min() // 32, (field.offsets.max() + field.scalar.bits - 1) // 32
    return range(first, last + 1), field.offsets - 32 * first


def _words(design: Design, state: State, numbers: range) -> Array:
    if (first := numbers.start - design.register_words) >= 0:
        return jnp.asarray(state.words[-1][first : first + len(numbers)])
    return jnp.stack(state.words[numbers.start : numbers.stop])


def _taken(words: Any, places: Any) -> Any:
    return words[int(places) if np.ndim(places) == 0 else places]


def _patterns(field: Field, values: Array) -> Array:
    if field.scalar.is_float:
        return lax.bitcast_convert_type(values.astype(np.float32), np.uint32)
    if isinstance(field.scalar, Fixed):
        values = jnp.rint(values * 2.0**field.scalar.frac)
    is_large = field.scalar.limits[1] >= 2**31 and not field.scalar.signed
    return lax.convert_element_type(values.astype(np.uint32 if is_large else np.int32), "u4")


def _joined(patterns: Any, places: Any, count: int, arrays: Any) -> Any:
    """`count` words with each pattern at its place. One may straddle two."""
    word, shift, patterns = places.ravel() // 32, np.uint32(places.ravel() % 32), patterns.ravel()
    if count == 1:
        return (patterns << shift).sum(keepdims=True, dtype=np.uint32)
    parts = arrays.pad(arrays.hstack([patterns << shift, patterns >> 1 >> 31 - shift]), (0, 1))
    targets = np.concatenate([word, word + 1])
    members = [np.flatnonzero(targets == number) for number in range(count)]
    most = max(map(len, members))
    table = np.array([np.pad(one, (0, most - len(one)), constant_values=-1) for one in members])
    return parts[table].sum(1, dtype=np.uint32)
