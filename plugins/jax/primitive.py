"""A command as one operation of JAX, which takes its form only when a platform is known.

So a CPU never traces an env's thousands of operations, and `vmap` makes one call for all lanes.
"""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir, partial_eval

from fpga_gym_jax import on_gpu, on_kernel, on_xla
from fpga_gym_jax.command import Command, Given, Outcome, outcome_types
from fpga_gym_jax.meshes import mesh_of, on_each_device, varying_like

_command = Primitive("fpga_gym_command")
_command.multiple_results = True


def run(command: Command, given: Given) -> Outcome:
    """The columns come in JAX's dtypes, which have 32 bits unless x64 is on."""
    types = outcome_types(command.design, given.shape, jax.dtypes.canonicalize_dtype)
    operands, tree = jax.tree.flatten(given)
    dtypes = tuple(result.dtype for result in jax.tree.leaves(types))
    results = _command.bind(*operands, command=command, tree=tree, dtypes=dtypes)
    results = varying_like(results, operands)
    outcome: Outcome = jax.tree.unflatten(jax.tree.structure(types), results)
    return outcome


def _result_types(*operands: Any, command: Command, tree: Any, dtypes: Sequence[Any]) -> list[Any]:
    given = tree.unflatten(operands)
    types = jax.tree.leaves(outcome_types(command.design, given.shape))
    whole = jax.NamedSharding(mesh_of(operands), jax.P())  # else `vmap` loses an explicit axis
    pairs = zip(types, dtypes, strict=True)
    return [jax.core.ShapedArray(one.shape, dtype, sharding=whole) for one, dtype in pairs]


def _mapped(mapping: Any, operands: Sequence[Array], axes: Sequence[Any], **static: Any) -> Any:
    """Where `vmap` is over an explicit axis of a mesh, each device runs its own lanes."""
    if all(axis is None for axis in axes):
        results = _command.bind(*operands, **static)
        return results, [None] * len(results)
    call = partial(_batched, axes=axes, **static)
    if names := mapping.explicit_mesh_axis:
        call = on_each_device(call, operands, names)
    results = call(*operands)
    return results, [0] * len(results)


def _batched(*operands: Array, axes: Sequence[Any], tree: Any, **static: Any) -> Any:
    """Options that all lanes share stay scalars, which costs a kernel less."""
    pairs = list(zip(operands, axes, strict=True))
    size = next(operand.shape[axis] for operand, axis in pairs if axis is not None)
    given = tree.unflatten([batching.bdim_at_front(*pair, size) for pair in pairs])
    before, options_axes = tree.unflatten(operands).options, tree.unflatten(axes).options
    if all(axis is None for axis in options_axes) and not any(word.ndim for word in before):
        given = given._replace(options=before)
    else:
        given = given._replace(options=tuple(_spread(word, given.shape) for word in given.options))
    return _command.bind(*jax.tree.leaves(given), tree=tree, **static)


def _spread(word: Array, shape: tuple[int, ...]) -> Array:
    return jax.lax.broadcast_in_dim(word, shape, range(word.ndim))


def _pruned(used: Sequence[bool], equation: Any) -> tuple[list[bool], Any]:
    """JAX calls this with the results that anybody reads. Final rows seldom are among them."""
    command = equation.params["command"]
    if not any(used[-len(command.design.columns) :]):
        command = dataclasses.replace(command, finals=False)
    pruned = equation.replace(params=equation.params | {"command": command})
    return [any(used)] * len(equation.invars), pruned if any(used) else None


def _results(
    *operands: Array, platform: str | None, command: Command, tree: Any, dtypes: Sequence[Any]
) -> list[Array]:
    given = tree.unflatten(operands)
    with jax.enable_x64():
        if platform == "cpu" and command.kernel:
            outcome = on_kernel.run(command, given)
        elif platform == "cuda" and command.kernel and on_gpu.can_run(command.design):
            outcome = on_gpu.run(command, given)
        else:
            outcome = on_xla.run(command, given, on_cpu=platform == "cpu")
        found = jax.tree.leaves(outcome)
        return [array.astype(dtype) for array, dtype in zip(found, dtypes, strict=True)]


def _lowered(context: Any, *operands: Any, **static: Any) -> Any:
    """Types that say what varies under `shard_map` would have to match in every loop and branch."""
    plain = [jax.core.ShapedArray(given.shape, given.dtype) for given in context.avals_in]
    if static["platform"] == "cuda" and context.module_context.lowering_parameters.for_export:
        static["platform"] = None  # what is exported must run without fpga-gym
    return mlir.lower_fun(_results)(context.replace(avals_in=plain), *operands, **static)


def _eagerly(*operands: Array, **static: Any) -> list[Array]:
    """Only under `jax.disable_jit`."""
    return _results(*operands, platform="cpu" if jax.default_backend() == "cpu" else None, **static)


_command.def_impl(_eagerly)
_command.def_abstract_eval(_result_types)
batching.fancy_primitive_batchers[_command] = _mapped
partial_eval.dce_rules[_command] = _pruned
for _platform in (None, "cpu", "cuda"):
    mlir.register_lowering(_command, partial(_lowered, platform=_platform), platform=_platform)
