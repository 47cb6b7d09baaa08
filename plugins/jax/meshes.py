"""Tells JAX how the results of a call that it cannot see into lie across devices."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
from jax import Array


def varying_like(results: Sequence[Array], operands: Sequence[Array]) -> list[Array]:
    """`shard_map` would take them to be the same on every device, and sum no gradient over them."""
    axes = {axis for one in operands for axis in jax.typeof(one).manual_axis_type.varying}
    return [jax.lax.pcast(result, tuple(axes), to="varying") for result in results]


def mesh_of(types: Sequence[Any]) -> Any:
    """The empty one, if none of them lies on a mesh."""
    return min((one.sharding.mesh for one in types), key=lambda mesh: mesh.empty)


def on_each_device(call: Callable[..., Any], operands: Sequence[Array], names: Any) -> Any:
    """`call`, whose results lead with the explicit axes `names`, on each device's own operands."""
    types = [jax.typeof(operand) for operand in operands]
    mesh, specs = mesh_of(types), tuple(one.sharding.spec for one in types)
    return jax.shard_map(call, mesh=mesh, in_specs=specs, out_specs=jax.P(names), check_vma=False)


def all_of(flags: Iterable[Any]) -> Any:
    """JAX cannot stack flags that lie along an explicit axis with others, unless a mesh is set."""
    return functools.reduce(operator.and_, flags, True)
