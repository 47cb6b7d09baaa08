"""Runs a command in the `cpu` device's kernel, through XLA's foreign function interface."""

import ctypes
import functools
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from fpga_gym_core import Design
from fpga_gym_cpu.hosts import action_word, kernel_here
from fpga_gym_jax.command import Command, Given, Outcome, outcome_types
from fpga_gym_jax.handler import handler_source, load_handler, remember
from fpga_gym_jax.on_xla import finals


def run(command: Command, given: Given) -> Outcome:
    """The operands and the plan are in the order in which handler.h reads them."""
    design = command.design
    target, kernel = load(design)
    settings, options = jnp.asarray(np.frombuffer(command.settings, "<u4")), given.options
    if options and not options[0].ndim:
        settings, options = settings.at[np.array(design.own_words)].set(jnp.stack(options)), ()
    actions = None if given.actions is None else given.actions.astype(action_word(design))
    plan = [
        *(kernel, command.op, design.register_words, design.memory_words, len(options)),
        *(given.keys is not None, given.mask is not None, bool(given.lanes), command.finals),
        len(design.columns),
        0 if actions is None else design.action_field.offsets.size * actions.itemsize,
        4 * design.players,
        *(column.offsets.size * column.dtype.itemsize for column in design.columns),
    ]
    inputs = settings, given.keys, actions, given.mask, options, given.lanes
    operands = jax.tree.leaves([np.array(plan, np.uint64), *inputs])
    types, tree = jax.tree.flatten(written_types(command, given))
    in_place = {len(operands) - len(given.lanes) + word: word for word in range(len(given.lanes))}
    call = jax.ffi.ffi_call(target, types, input_output_aliases=in_place)
    return with_finals(jax.tree.unflatten(tree, call(*operands)))


def written_types(command: Command, given: Given) -> Outcome:
    types = outcome_types(command.design, given.shape)
    return types if command.finals else types._replace(final_columns=())


def with_finals(outcome: Outcome) -> Outcome:
    """A kernel writes only the final rows of lanes that ended, and only if they are wanted."""
    if not outcome.final_columns:
        return outcome._replace(final_columns=outcome.columns)
    done = outcome.terminated | outcome.truncated
    return outcome._replace(final_columns=finals(done, outcome.final_columns, outcome.columns))


def load(design: Design) -> tuple[str, int]:
    """The handler's name in XLA, and the number by which it knows the design's kernel."""
    kernel, isa = kernel_here(design)
    return f"fpga_gym_{isa}", _remembered(kernel, isa)


@functools.cache
def _remembered(path: Path, isa: str) -> int:
    return remember(_handler(isa), path.name, ctypes.CDLL(str(path))["fpga_gym_kernel"])


@functools.cache
def _handler(isa: str) -> ctypes.CDLL:
    library = load_handler(handler_source(), isa)
    jax.ffi.register_ffi_target(f"fpga_gym_{isa}", jax.ffi.pycapsule(library.handle))
    return library
