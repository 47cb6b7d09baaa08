"""Why the CPU and JAX run `lane.sv` a stage at a time: that, over the module compiled whole.

    python benchmarks/whole_lane.py [--envs ID ...]

The whole module has every advantage: its command is a constant, and its results stay words.
"""

import argparse
import ctypes
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
from support.builds import keep_to_one_core

import fpga_gym
import fpga_gym_jax
from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.jax import run_listing
from fpga_gym_compiler.words import INTRINSICS, Program, Slot, listed, lowered, word_slots
from fpga_gym_core import Batch, Op
from fpga_gym_cpu.device import chosen_isa
from fpga_gym_cpu.toolchain import ISAS, compile_c
from fpga_gym_hardware.netlists import lane_netlists
from fpga_gym_kit.terminal import print_table

LANES = 4096
KNOWN = {"op": Op.STEP_THEN_RESET, "last": 1, "action": 0, "seed": 0, "tally": 0}


def whole(batch: Batch) -> Program:
    lane = lane_netlists(batch.core.design, ["lane"], INTRINSICS)["lane"]
    slots = {port: word_slots(node.width) for port, node in lane.inputs.items()}
    for port, value in KNOWN.items():
        slots[port] = [Slot(slot.width, bounds=(value, value)) for slot in slots[port]]
    program = lowered(lane, slots, shared=["settings"])
    outputs = {port: words for port, words in program.outputs.items() if port != "tally_next"}
    return Program({"settings": True, "lane_now": False}, outputs)


def in_c(program: Program, settings: np.ndarray, lanes: np.ndarray) -> Callable[[], object]:
    others = {port: len(words) for port, words in program.outputs.items() if port != "lane_next"}
    places = ", ".join(f"{port}[i]" if port in others else "lane" for port in program.outputs)
    source = f"""#include "vector.h"
        {c_function("whole", program).text}
        vec lanes[{LANES} / LANES][{len(lanes)}];
        {" ".join(f"vec {port}[{LANES} / LANES][{words}];" for port, words in others.items())}
        __attribute__((visibility("default"))) void step(const int32_t *settings) {{
            for (int i = 0; i < {LANES} / LANES; i++) {{
                vec *lane = lanes[i];
                whole(settings, lane, {places});
            }}
        }}"""
    with tempfile.TemporaryDirectory() as folder:
        compile_c(source, ISAS[chosen_isa()], Path(folder, "whole.so"))
        library = ctypes.CDLL(f"{folder}/whole.so")
    address = ctypes.c_void_p(settings.ctypes.data)
    return lambda: library.step(address)


def in_xla(program: Program, settings: np.ndarray, lanes: np.ndarray) -> Callable[[], object]:
    listing, words = listed(program), list(jax.device_put(lanes))
    step = jax.jit(lambda now: run_listing(listing, {"settings": list(settings), "lane_now": now}))
    with jax.enable_x64():
        compiled = step.lower(words).compile()
    return lambda: jax.block_until_ready(compiled(words))


def staged_in_xla(env_id: str, actions: np.ndarray) -> Callable[[], object]:
    env, params = fpga_gym_jax.make(env_id, kernel=False)
    state = jax.vmap(env.reset, (0, None))(jax.random.split(jax.random.key(0), LANES), params)[1]
    step = jax.jit(jax.vmap(lambda state, action: env.step(None, state, action, params)))
    return lambda: jax.block_until_ready(step(state, actions))


def seconds(step: Callable[[], object]) -> float:
    return min(timeit.repeat(step, timer=time.process_time, number=3, repeat=5))


def leads(env_id: str) -> list[str]:
    with fpga_gym.make_vec(env_id, LANES, threads=1, autoreset_mode="SameStep") as envs:
        envs.reset(seed=0)
        batch, actions = Batch.of(envs), np.zeros_like(envs.action_space.sample())
        settings = np.frombuffer(batch.configuration.settings, "<i4")
        given = whole(batch), settings, np.ascontiguousarray(batch.read().T).view(np.int32)
        on_cpu = seconds(in_c(*given)) / seconds(lambda: batch.step_then_reset(actions))
        on_xla = seconds(in_xla(*given)) / seconds(staged_in_xla(env_id, actions))
    return [env_id, f"{on_cpu:.2f}", f"{on_xla:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", nargs="+", default=["CartPole-v1", "Taxi-v4", "Breakout-v1"])
    keep_to_one_core()
    print_table(["Env", "C", "XLA"], [leads(env_id) for env_id in parser.parse_args().envs])
