"""`tick` and `observe` may take the ticks elapsed and the time limit."""

import contextlib
import dataclasses
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest
from support.python_rules import design_of

import fpga_gym
import fpga_gym_jax
from fpga_gym_compiler.python import translate
from fpga_gym_core import Batch, Bool, DesignError, Struct
from fpga_gym_core.registry import registry
from fpga_gym_tools.checking.cpython import call
from fpga_gym_tools.checking.play import compare_devices
from fpga_gym_tools.checking.rules import Comparison

DUSK = Path(__file__).with_name("envs") / "dusk.py"
WAIT, FINISH = 0, 7


def batch(runs_on="cpu", **keywords):
    return contextlib.closing(Batch(DUSK, 16, runs_on=runs_on, seed=0, **keywords))


def test_they_count_ticks_and_each_lane_has_its_own():
    limits = fpga_gym.per_lane([10, 4, -1])
    envs = fpga_gym.make_vec(DUSK, 3, max_episode_steps=limits, frame_skip=2)
    assert envs.reset()[1]["elapsed"].tolist() == [0, 0, 0]
    infos = envs.step([WAIT] * 3)[4]
    assert (infos["elapsed"].tolist(), infos["limit"].tolist()) == ([2, 2, 2], [10, 4, 0])
    assert envs.step([FINISH] * 3)[1] == pytest.approx([0.73, 0.325, 0.1], abs=1e-4)
    assert envs.step([WAIT] * 3)[4]["elapsed"].tolist() == [0, 0, 0]


def test_gymnasium_make_keeps_no_limit_from_them(add_plugin):
    add_plugin(envs=[registry().envs[DUSK].env])
    env = gymnasium.make("FPGA/Dusk-v0", max_episode_steps=7)
    assert env.reset()[1]["limit"] == 7


@pytest.mark.parametrize("limit", [5, -1])
def test_as_in_cpython(limit):
    with batch(max_episode_steps=limit) as envs:
        (comparison := Comparison(envs)).run(40)
    assert comparison.largest_error < 1e-4


def test_sim_equals_cpu():
    with batch(max_episode_steps=5) as cpu, batch("sim", max_episode_steps=5) as sim:
        compare_devices(cpu, sim, 40)


@pytest.mark.parametrize("kernel", [True, False])
def test_in_jax(kernel):
    env, _ = fpga_gym_jax.make(DUSK, kernel=kernel, max_episode_steps=10)
    _, state = env.reset(key := jax.random.key(0))
    _, state, _, _, info = env.step(key, state, np.int32(WAIT))
    assert (info["elapsed"], info["limit"]) == (1, 10)
    assert env.step(key, state, np.int32(FINISH))[2] == pytest.approx(0.82, abs=1e-4)


def small(tmp_path, reset="", tick=""):
    source = f"def reset({reset}): pass\ndef observe(): return 0\n"
    source += f"def tick({tick}): return 0, {'elapsed == 3' if 'elapsed' in tick else 0}"
    return design_of(source, tmp_path, state=Struct(a=Bool()))


def test_a_parameter_with_a_default_keeps_it(tmp_path):
    design = small(tmp_path, tick="elapsed=3")
    assert "assign terminated[0:0] = 1;" in translate(design).verilog
    assert call(design.rules.tick, {"elapsed": 0}) == (0, True)


def test_reset_has_no_clock_and_a_slip_gets_a_hint(tmp_path):
    with pytest.raises(DesignError, match="reset is given no 'elapsed'"):
        translate(small(tmp_path, reset="elapsed"))
    with pytest.raises(DesignError, match=r"Did you mean 'time_limit'.* elapsed, time_limit"):
        translate(small(tmp_path, tick="timelimit"))


@pytest.mark.parametrize(
    ("ports", "reads"),
    [
        ("input [30:0] elapsed, // so far;\n time_limit);", True),
        ("input a /* no time_limit */); assign b = options.time_limit;", False),
    ],
)
def test_a_design_knows_whether_it_reads_the_limit(ports, reads, tmp_path):
    design = small(tmp_path, tick="time_limit" if reads else "")
    (source := tmp_path / "a.sv").write_text(f"module a_tick({ports} endmodule")
    assert design.reads_time_limit == reads
    assert dataclasses.replace(design, rules=None, sources=[source]).reads_time_limit == reads
