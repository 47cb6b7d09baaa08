"""Runs a command in the `cuda` device's kernel, through XLA's foreign function interface."""

import ctypes
import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from fpga_gym_compiler.words import listed
from fpga_gym_core import Design, Launcher
from fpga_gym_cpu.hosts import action_word
from fpga_gym_cuda import hosts
from fpga_gym_jax.command import Command, Given, Outcome
from fpga_gym_jax.handler import GPU_ISA, gpu_handler_source, load_handler, remember
from fpga_gym_jax.on_kernel import with_finals, written_types
from fpga_gym_jax.stirring import stirring

TARGET = "fpga_gym_cuda"


class _Buffer(NamedTuple):
    number: int  # among the operands and then the results


def can_run(design: Design) -> bool:
    return hosts.can_launch(design, _first_gpu())


def run(command: Command, given: Given) -> Outcome:
    design, count = command.design, math.prod(given.shape)
    inputs = {"settings": _settings(command, given)}
    numbers = {"op": command.op, "count": count}
    if inputs["settings"].ndim > 1:
        numbers["stride"] = inputs["settings"].shape[-1]
    if given.keys is not None and given.lanes:
        inputs["keys"] = given.keys
    elif given.keys is not None:
        inputs["seeds"] = given.keys[..., ::-1]  # a key has a seed's upper half first
    if given.actions is not None:
        inputs["actions"] = given.actions.astype(action_word(design))
        numbers["action_dtype"] = Launcher.ACTION_DTYPES.index(inputs["actions"].dtype.name)
    if given.mask is not None:
        inputs["mask"] = given.mask

    operands = [*inputs.values(), *given.lanes]
    types, tree = jax.tree.flatten(written_types(command, given))
    results = map(_Buffer, range(len(operands), len(operands) + len(types)))
    made = jax.tree.unflatten(tree, results)._asdict()
    finals = made.pop("final_columns")
    if design.memory_words:
        *made["lanes"], made["memory"] = made["lanes"]
        numbers |= {"word_stride": 1, "lane_stride": design.memory_words}
    buffers = {name: _Buffer(i) for i, name in enumerate(inputs)}
    members = hosts.command_struct(design).listed(**numbers, **buffers, **made, finals=finals)
    in_place = {len(inputs) + word: word for word in range(len(given.lanes))}
    call = jax.ffi.ffi_call(TARGET, types, input_output_aliases=in_place)
    written = call(*operands, plan=_plan(design, count, members))
    return with_finals(jax.tree.unflatten(tree, written))


def _settings(command: Command, given: Given) -> Array:
    """One record or, if the options differ, one for each lane."""
    record, own = jnp.asarray(np.frombuffer(command.settings, "<u4")), jnp.stack(given.options, -1)
    records = jnp.broadcast_to(record, (*own.shape[:-1], len(record)))
    return records.at[..., np.array(command.design.own_words)].set(own)


def _plan(design: Design, count: int, members: list[Any]) -> Any:
    """As gpu_handler.h reads it."""
    pairs = [(1, one.number) if isinstance(one, _Buffer) else (0, one) for one in members]
    head = [_kernel(design), -(-count // hosts.BLOCK), hosts.BLOCK, len(members)]
    return np.concatenate([head, np.ravel(pairs)], dtype=np.int64)


@functools.cache
def _kernel(design: Design) -> int:
    kernel = hosts.find_kernel(design, _first_gpu(), listed(stirring()))
    return remember(handler(), kernel.name, ctypes.c_void_p(int(kernel.handle)))


@functools.cache
def handler() -> ctypes.CDLL:
    library = load_handler(gpu_handler_source(), GPU_ISA)
    ctypes.c_void_p.in_dll(library, "launch").value = hosts.launch_address()
    jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(library.handle), platform="CUDA")
    return library


def _first_gpu() -> int:
    """One program runs on GPUs of one kind, so this one's kernel serves them all."""
    first = jax.local_devices()[0]
    return first.local_hardware_id if first.platform == "gpu" else 0
