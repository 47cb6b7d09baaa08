"""Brings one lane's action into the form that a design takes."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces

from fpga_gym_core import EnvCore, InvalidTypeError, InvalidValueError, checks


def bounds(space: spaces.Space[Any]) -> tuple[Any, Any]:
    match space:
        case spaces.Discrete():
            return space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            return space.start, space.start + space.nvec - 1
        case spaces.Box():
            return space.low, space.high
    return 0, 1


def refuse_outside(core: EnvCore, action: Any) -> None:
    """A traced action cannot be refused, so it is only `screened`."""
    if not any(isinstance(part, jax.core.Tracer) for part in jax.tree.leaves(action)):
        values = _shaped(core, checks.array("action", jax.tree.map(_for_numpy, action)))
        low, high = _allowed(core)
        good = np.asarray((values >= low) & (values <= high))
        checks.elements("action", values, good, f"from {low} to {high}", lanes=False)


def screened(core: EnvCore, action: Any) -> tuple[jax.Array, jax.Array]:
    """The nearest action that is allowed, and whether that is the one given."""
    values = _shaped(core, jnp.asarray(jax.lax.stop_gradient(action)))
    values = _as_reals(values) if core.signature.action_dtype.kind == "f" else _as_integers(values)
    low, high = (np.asarray(bound, values.dtype) for bound in _allowed(core))
    nearest = jnp.clip(jnp.where(jnp.isnan(values), 0, values), low, high)
    return nearest, (nearest == values).all()


def _for_numpy(part: Any) -> Any:
    """NumPy counts bfloat16 and its like as types of the user's own, and not as numbers."""
    is_foreign = isinstance(part, jax.Array | np.ndarray | np.generic) and part.dtype.isbuiltin == 2
    return np.asarray(part, np.float32) if is_foreign else part


def _as_reals(values: jax.Array) -> jax.Array:
    if jnp.iscomplexobj(values):
        raise InvalidTypeError(f"action must hold real numbers, not {values.dtype}")
    return values.astype(np.float32)


def _as_integers(values: jax.Array) -> jax.Array:
    """It saturates, since a cast would wrap a large value round into the space."""
    if jnp.issubdtype(values.dtype, np.inexact):
        raise InvalidTypeError(f"action must hold integers, not {values.dtype}")
    if not np.can_cast(values.dtype, np.int32):
        values = jnp.clip(values, max(np.iinfo(values.dtype).min, -(2**31)), 2**31 - 1)
    return values.astype(np.int32)


def _allowed(core: EnvCore) -> tuple[Any, Any]:
    """A core clips a continuous action to its Box itself."""
    if core.signature.action_dtype.kind == "f":
        return -core.action_limit(), core.action_limit()
    return bounds(core.action_space())


def _shaped(core: EnvCore, values: Any) -> Any:
    """As in gymnax, a number will do for an action of one element."""
    shape = core.signature.action_field.shape
    if values.shape != shape and (values.shape, shape) != ((), (1,)):
        raise InvalidValueError(
            f"action must have shape {shape}, not {values.shape}. For many envs, use jax.vmap."
        )
    return values.reshape(shape)
