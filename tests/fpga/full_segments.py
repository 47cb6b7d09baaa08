"""More rules in segments on `sim`, against `cpu`. Most of these take minutes."""

import numpy as np
import pytest
from fpga import maze
from fpga.cards import new_card
from fpga.odd import OnCpu, assert_same, play
from support.python_rules import design_of
from support.random_worlds import random_world

from fpga_gym import conformance
from fpga_gym_core import Batch, Bool, Request, Struct, UInt
from fpga_gym_fpga.rtl import Build

CRAFTAX = "Craftax-Classic-Symbolic-v1"
COLLATZ = """
def reset(state, random):
    state.n = 1 + random.below(100)

def tick(state, action, options):
    n, rounds = state.n + action, 0
    while n > 1 and rounds < 100:
        n, rounds = (3 * n + 1) % 2**16 if n % 2 else n // 2, rounds + 1
    state.n = rounds
    return rounds, options.bits and rounds < 8

def observe(state):
    return state.n % 2
"""


def assert_plays_as_on_cpu(env, actions, steps, **options):
    batches = [Batch(env, 12, runs_on=device, seed=0, **options) for device in ("sim", "cpu")]
    assert_same(*(batch.reset() for batch in batches))
    for chosen in np.random.default_rng(0).integers(actions, size=(steps, 12)):
        assert_same(*(batch.step_then_reset(chosen) for batch in batches))
    assert_same(*(batch._lanes.read() for batch in batches))


@pytest.mark.parametrize("check", conformance.CHECKS)
def test_the_maze_conforms(check):
    conformance.check(check, maze.__file__, runs_on="sim", steps=1500)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_world_matches_the_cpu(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("FPGA_GYM_SIM_UNITS", str(1 << seed))
    monkeypatch.setenv("FPGA_GYM_SIM_BUS_BITS", str(128 << seed))
    assert_plays_as_on_cpu(str(random_world(seed, tmp_path, 2)), actions=2, steps=5, frame_skip=2)


def test_loops_need_no_memory(tmp_path):
    design = design_of(COLLATZ, tmp_path, state=Struct(n=UInt(7)), options=Struct(bits=Bool()))
    lanes = new_card(design, Build(lanes=128)).open(Request(design, 100))
    play(lanes, OnCpu(design, 100), 30, np.random.default_rng(0))


@pytest.mark.parametrize("obs_type", ["compact", "floats"])
def test_craftax_matches_the_cpu_through_its_resets(obs_type):
    assert_plays_as_on_cpu(CRAFTAX, actions=17, steps=30, max_episode_steps=12, obs_type=obs_type)
