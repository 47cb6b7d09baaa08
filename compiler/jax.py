"""The JAX back end: each operation of a word program in `jax.numpy`, one lane in each element.

Where the C divides or takes a root in doubles, these use integers, which every device computes
exactly.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from fpga_gym_compiler.words import Listing, Routine
from fpga_gym_compiler.words.routine import Loop, segments_of

Words = Sequence[Array]
"""A port: int32 arrays, least significant first. Each is a scalar, or has the lanes' shape."""


def run_listing(listing: Listing, inputs: Mapping[str, Words]) -> dict[str, list[Array]]:
    """The program's outputs. One that no lane's own input reaches is a scalar."""
    steps, outputs = listing
    values: list[Array] = []
    with jax.enable_x64():
        for op, distances, immediates in steps:
            args = [values[-distance] for distance in distances]
            if op in _READERS:
                values.append(_READERS[op](inputs, *args, *immediates))
            else:
                values.append(_OPERATORS[op](*args, *immediates))
    return {name: [values[place] for place in places] for name, places in outputs.items()}


class _Carry(NamedTuple):
    again: Any
    held: dict[int, Array]
    memory: Any


def run_routine(
    routine: Routine, inputs: Mapping[str, Any], run: Callable[..., dict[str, list[Array]]]
) -> tuple[dict[str, list[Array]], Any]:
    """Its outputs, and the input "memory" afterwards, whose last axis is a lane's words.

    `run` is as `run_listing`, but gives every output the lanes' shape. Lanes loop together.
    """
    outputs: dict[str, list[Array]] = {}

    def through(parts: Loop, now: _Carry) -> _Carry:
        for part in parts:
            now = segment(part, now) if isinstance(part, int) else loop(part, now)
        return now

    def segment(number: int, now: _Carry) -> _Carry:
        given = {**inputs, "held": now.held, "memory": now.memory}
        outputs.update(run(routine.segments[number], given))
        held = now.held | dict(zip(routine.plan[number].held, outputs["held"], strict=True))
        return _Carry(outputs["again"][0], held, _stored(now.memory, outputs["stores"]))

    def loop(parts: Loop, now: _Carry) -> _Carry:
        changed = (word for number in segments_of(parts) for word in routine.plan[number].held)
        start = now._replace(held=dict.fromkeys(changed, jnp.zeros_like(now.again)) | now.held)
        return lax.while_loop(lambda now: now.again.any(), partial(through, parts), start)

    if not routine.plan:
        return run(routine.segments[0], inputs), inputs["memory"]
    return outputs, through(routine.nested(), _Carry(None, {}, inputs["memory"])).memory


def _stored(memory: Array, stores: Words) -> Array:
    for address, mask, value in zip(stores[::3], stores[1::3], stores[2::3], strict=True):
        word = _fetch({"": memory}, address, "") & ~mask | value
        memory = jnp.put_along_axis(memory, address[..., None], word[..., None], -1, inplace=False)
    return memory


def _word(a: Array) -> Array:
    return lax.convert_element_type(a, np.int32)


def _unsigned(a: Array) -> Array:
    return lax.convert_element_type(a, np.uint32)


def _long(a: Array) -> Array:
    return lax.convert_element_type(a, np.int64)


def _shifted(shift: Callable[[Any, Any], Array]) -> Callable[[Array, int], Array]:
    return lambda a, places: shift(a, np.int32(places))


def _slice_of(product: Array, start: int) -> Array:
    return _word(product >> start)


def _divide(a: Array, b: Array) -> Array:
    return jnp.where(b == 0, 0, _word(lax.div(_unsigned(a), _unsigned(b))))


def _fixed_div(a: Array, b: Array, shift: int, bits: int) -> Array:
    top, bottom = abs(_long(a)), abs(_long(b))
    too_big = top >> bits - 1 - shift >= bottom
    quotient = _word(jnp.where(too_big, 2 ** (bits - 1) - 1, lax.div(top << shift, bottom)))
    return jnp.where(a ^ b < 0, -quotient, quotient)


def _root(*words: Array) -> Array:
    """Rounded down, a digit at a time. Before the last step the remainder fits 60 bits."""
    root = remainder = jnp.zeros((), np.int64)
    for word in reversed(words):
        for place in reversed(range(0, 32, 2)):
            remainder = remainder << 2 | _long(word >> place & 3)
            rest = remainder - (root << 2 | 1)
            root, remainder = root << 1 | (rest >= 0), jnp.where(rest >= 0, rest, remainder)
    return root


def _to_float(whole: Array, frac: int) -> Array:
    scaled = lax.convert_element_type(whole, np.float32) * np.float32(2.0**-frac)
    return lax.bitcast_convert_type(scaled, np.int32)


def _halves_to_float(low: Array, high: Array, frac: int) -> Array:
    return _to_float(high.astype(np.float32) * 2**24 + low.astype(np.float32), frac)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "splat": np.int32,
    "add": lax.add,
    "sub": lax.sub,
    "mul": lax.mul,
    "not": lax.bitwise_not,
    "and": lax.bitwise_and,
    "or": lax.bitwise_or,
    "xor": lax.bitwise_xor,
    "min": lax.min,
    "max": lax.max,
    "abs": lax.abs,
    "shl": _shifted(lax.shift_left),
    "shr": _shifted(lax.shift_right_logical),
    "sra": _shifted(lax.shift_right_arithmetic),
    "shl_by": lax.shift_left,  # XLA too makes 0 of a shift by 32 or more
    "shr_by": lax.shift_right_logical,
    "equal": lambda a, b: lax.neg(_word(lax.eq(a, b))),
    "less": lambda a, b: lax.neg(_word(lax.lt(a, b))),
    "lookup": lambda index, table, _: jnp.take(np.array(table, np.int32), index, mode="clip"),
    "select": lambda mask, a, b: jnp.where(lax.lt(mask, np.int32(0)), a, b),
    "mul_signed": lambda a, b, start: _slice_of(_long(a) * _long(b), start),
    "mul_unsigned": lambda a, b, start: _slice_of(_long(_unsigned(a)) * _long(_unsigned(b)), start),
    "divide": _divide,
    "scaled_divide": lambda a, b, shift: _word(lax.div(_long(a) << shift, _long(b))),
    "fixed_div": _fixed_div,
    "sqrt": lambda low, high: _word(_root(low, high)),
    "wide_sqrt": lambda a, b, c, d, start: _slice_of(_root(a, b, c, d), start),
    "to_float": _to_float,
    "halves_to_float": _halves_to_float,
    "wide_to_float": lambda low, high, frac: _to_float(
        _long(high) << 32 | _long(_unsigned(low)), frac
    ),
}


def _load(inputs: Mapping[str, Words], port: str, index: int) -> Array:
    return inputs[port][index]


def _fetch(inputs: Mapping[str, Any], address: Array, port: str) -> Array:
    places = jnp.broadcast_to(address, inputs[port].shape[:-1])[..., None]
    return jnp.take_along_axis(inputs[port], places, -1, mode="promise_in_bounds")[..., 0]


def _lookup_shared(
    inputs: Mapping[str, Words], index: Array, port: str, first: int, size: int
) -> Array:
    entries = inputs[port][first : first + size]
    if all(isinstance(entry, np.generic) for entry in entries):
        return jnp.take(np.array(entries), index, mode="clip")
    index, *entries = jnp.broadcast_arrays(index, *entries)
    return lax.select_n(jnp.clip(index, 0, size - 1), *entries)


_READERS: dict[str, Callable[..., Array]] = {
    "load": _load,
    "share": _load,
    "fetch": _fetch,
    "lookup_shared": _lookup_shared,
}
