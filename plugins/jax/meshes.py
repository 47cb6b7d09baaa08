"""Tells JAX how the results of a call that it cannot see into lie across devices."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array


def varying_like(results: Sequence[Array], operands: Sequence[Array]) -> list[Array]:
    """`shard_map` would take them to be the same on every device, and sum no gradient over them."""
    axes = {axis for one in operands for axis in jax.typeof(one).manual_axis_type.varying}
    return [jax.lax.pcast(result, tuple(axes), to="varying") for result in results]


def on_each_device(call: Callable[..., Any], operands: Sequence[Array], names: Any) -> Any:
    """`call`, whose results lead with the explicit axes `names`, on each device's own operands."""
    shardings = [jax.typeof(operand).sharding for operand in operands]
    mesh = next(sharding.mesh for sharding in shardings if not sharding.mesh.empty)
    specs = tuple(sharding.spec for sharding in shardings)
    return jax.shard_map(call, mesh=mesh, in_specs=specs, out_specs=jax.P(names), check_vma=False)
