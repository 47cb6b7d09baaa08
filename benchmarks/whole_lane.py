"""Why the CPU and JAX run `lane.sv` a stage at a time: their speed over that module's, whole.

    python benchmarks/whole_lane.py [--envs ID ...]

The whole module has the advantage of a constant command, which is a step and then a reset.
"""

import argparse
import ctypes
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from unittest import mock

import jax
import numpy as np
from support.builds import keep_to_one_core

import fpga_gym_jax
from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.netlist import Netlist
from fpga_gym_compiler.words import (
    INTRINSICS,
    Program,
    Routine,
    Slot,
    cut,
    listed,
    lowered,
    word_slots,
)
from fpga_gym_core import Batch, Design, Op
from fpga_gym_cpu.device import chosen_isa
from fpga_gym_cpu.toolchain import ISAS, compile_c
from fpga_gym_hardware.netlists import lane_netlists
from fpga_gym_hardware.programs import element_bits
from fpga_gym_hardware.rows import row_of
from fpga_gym_jax import on_xla
from fpga_gym_jax.command import Outcome
from fpga_gym_kit.terminal import print_table

ENV_IDS = ["CartPole-v1", "Acrobot-v1", "Taxi-v4", "Breakout-v1", "Freeway-v1", "2048-v0"]
LANES = 4096
KNOWN = {"op": Op.STEP_THEN_RESET, "last": 1, "seed": 0, "tally": 0}
RESULTS = ("lane_next", "reward", "terminated", "truncated")


def whole(lane: Netlist, more: Mapping[str, list]) -> Program:
    slots = {port: word_slots(node.width) for port, node in lane.inputs.items()}
    for port, value in KNOWN.items():
        slots[port] = [Slot(slot.width, bounds=(value, value)) for slot in slots[port]]
    outputs = {port: cut(lane.outputs[port]) for port in RESULTS} | dict(more)
    program = lowered(lane, slots, outputs, ["settings"])
    return program._replace(inputs={"settings": True, "action": False, "lane_now": False})


def seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=3, repeat=7))


def lead_in_c(batch: Batch, lane: Netlist, actions: np.ndarray) -> float:
    """The whole module is followed by the kernel's own code to observe and store the rows."""
    program = whole(lane, {port: cut(lane.outputs[port]) for port in ("final_obs", "final_info")})
    sizes = {port: len(words) for port, words in program.outputs.items()} | {"action": 32}
    arrays = ", ".join(f"{port}[i]" for port in ["action", "lane_next", *program.outputs])
    source = f"""#include "vector.h"
        {c_function("whole", program).text}
        {" ".join(f"vec {port}[{LANES} / LANES][{words}];" for port, words in sizes.items())}
        __attribute__((visibility("default"))) void step(const int32_t *settings) {{
            for (int i = 0; i < {LANES} / LANES; i++)
                whole(settings, {arrays});
        }}"""
    with tempfile.TemporaryDirectory() as folder:
        compile_c(source, ISAS[chosen_isa()], Path(folder, "whole.so"))
        step = partial(ctypes.CDLL(f"{folder}/whole.so").step, batch.configuration.settings)
    staged = seconds(partial(batch.step_then_reset, actions))
    return (seconds(step) + seconds(batch.observe)) / staged


def whole_in_xla(design: Design, lane: Netlist) -> Callable[..., Outcome]:
    """In place of `on_xla.run`."""
    finals = Netlist("", {}, {part: lane.outputs[f"final_{part}"] for part in ("obs", "info")})
    rows = {
        when + column.name: cut(row_of(source, column, element_bits(column)))
        for when, source in (("", lane), ("final ", finals))
        for column in design.columns
    }
    listing = listed(whole(lane, rows))

    def run(command, given, *, on_cpu):
        parts = on_xla._Lane(command, given, fenced=True)
        parts._programs["lane"] = Routine([listing])
        action, words = parts._packed(given.actions), on_xla._signed(given.lanes)
        out = parts._run("lane", action=action, lane_now=words)
        seen = (
            tuple(parts._unpacked(column, out[when + column.name]) for column in design.columns)
            for when in ("", "final ")
        )
        reward, *flags = (out[port][0] for port in RESULTS[1:])
        return Outcome(tuple(out["lane_next"]), reward.view(np.float32), *flags, *seen)

    return run


def lead_in_xla(batch: Batch, lane: Netlist, actions: np.ndarray) -> float:
    times, results = [], []
    for run in (whole_in_xla(batch.core.design, lane), on_xla.run):
        jax.clear_caches()
        env, _ = fpga_gym_jax.make(batch.env_id, kernel=False)
        step = jax.jit(jax.vmap(lambda *given, env=env: env.step(None, *given)[:4]))
        call = partial(step, env.restore(batch.snapshot())[0], actions)
        with mock.patch.object(on_xla, "run", run):
            results.append(jax.tree.leaves(call()))
        times.append(seconds(lambda call=call: jax.block_until_ready(call())))
    assert all(map(np.array_equal, *results))
    return times[0] / times[1]


def row(env_id: str) -> list[str]:
    batch = Batch(env_id, LANES, runs_on="cpu", threads=1, seed=0)
    batch.reset()
    design, actions = batch.core.design, np.zeros(LANES, int)
    lane = lane_netlists(design, ["lane"], INTRINSICS)["lane"]
    return [env_id, *(f"{lead(batch, lane, actions):.2f}" for lead in (lead_in_xla, lead_in_c))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--envs", nargs="+", default=ENV_IDS, metavar="ID")
    keep_to_one_core()
    print_table(["env", "in XLA", "in C"], map(row, parser.parse_args().envs))
