"""Large arrays and long loops do what they do in CPython. Set FPGA_GYM_TEST_SEED to try others."""

import os
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from support import in_jax
from support.python_rules import assert_plays_as_in_cpython, design_of
from support.random_worlds import random_world

from fpga_gym_compiler.c import pieces
from fpga_gym_compiler.python import translate
from fpga_gym_core import Batch, DesignError, Discrete, Fixed, Struct, UInt
from fpga_gym_tools.checking.cpython import Draws

CAVERN = Path(__file__).with_name("envs") / "cavern.py"
FIRST = 2 * int(os.environ.get("FPGA_GYM_TEST_SEED", "0"))


@pytest.mark.parametrize(("seed", "piece"), [(FIRST + 1, pieces.MOST_WORDS), (FIRST + 2, 60)])
def test_random_programs(seed, piece, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MOST_WORDS", piece)
    world = random_world(seed, tmp_path)
    assert_plays_as_in_cpython(world, lanes=77, steps=4)
    assert in_jax.compare(world, lanes=300, steps=14)


def test_jax_numpy():
    assert in_jax.compare(CAVERN, kernel=False, lanes=5, steps=7, draws=900, rock=1, margin=3)


def test_the_largest_map_and_the_most_draws():
    batch = Batch(CAVERN, 2, runs_on="cpu", seed=0)
    draws = Draws(batch.snapshot().lanes["rng"][1].tolist())
    batch.reset()
    expected = np.zeros((128, 128))
    for _ in range(50_000):
        expected[draws.below(128), draws.below(128)] = 200
    batch.step([2, 2])
    state = batch.snapshot().state
    assert np.array_equal(state["map"][1], expected)
    assert state["mean"][1] == pytest.approx(expected[state["row"][1]].mean() / 256, abs=2e-6)


def goes_wrong(mark, lane, why):
    lines = CAVERN.read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if text.endswith(f"# {mark}"))
    return pytest.raises(DesignError, match=f"in lane {lane}, at .*cavern.py:{line}: {why}")


def test_a_bad_index_in_a_loop_and_a_value_that_does_not_fit():
    batch = Batch(CAVERN, 40, runs_on="cpu", seed=0)
    batch.reset()
    with goes_wrong("index", 33, "IndexError"):
        batch.step(3 * (np.arange(40) == 33))
    batch.reset()
    batch.step(np.arange(40) == 7)
    with goes_wrong("fit", 7, "state.map holds 0 to 255"):
        batch.step(np.arange(40) == 7)


def test_an_endless_while_in_a_reset():
    batch = Batch(CAVERN, 1, runs_on="cpu", seed=0, draws=1, rows=1)
    with goes_wrong("reset", 0, "`while` has gone round 100,000 times"):
        batch.reset()


def test_a_lane_takes_at_most_twice_the_bytes_of_its_state(tmp_path):
    for element in map(Discrete, [2, 3, 5, 17, 257, 2**16 + 1]):
        design = design_of("", tmp_path, state=Struct(map=element[64, 64], row=Discrete(64)))
        assert 32 * design.lane_words <= 2 * (64 * 64 * element.bits + 6)


STATE = Struct(n=UInt(4), x=Fixed(16, frac=8), m=UInt(4)[40, 40], k=UInt(4)[40, 40], s=UInt(4)[40])
REFUSED = [
    ("state.m = state.k", "second name", "list()"),
    ("state.m[0], state.m[1] = state.m[1], state.m[0]", "second name", "list()"),
    ("state.s = state.m[0]", "two names for one list", "list()"),
    ("row = [0] * 40; state.m[0] = row; row[0] = 1", "become part of the state", "copy"),
    ("row = state.m[0]; state.m[0] = [1] * 40; row[0]", "before one was replaced", "again"),
    ("(state.m if state.n else state.k)[0][0] = 1", "one of several", "its own branch"),
    ("state.m[0].sort()", "too large to sort in place", "sorted()"),
    ("state.m[0].append(1)", "must keep its length", "Mark"),
    ("state.m[0] = [1, 2]", "has 40 entries here", "gets 2"),
    ("state.m[0][0] = 16", "holds 0 to 15", "does not fit"),
    ("state.m[0][0] = state.x", "holds integers", "round()"),
    ("for i in range(1_000_001): pass", "1,000,000 times in all", "Shorten"),
]


@pytest.mark.parametrize(("line", "cause", "way_out"), REFUSED, ids=[row[0] for row in REFUSED])
def test_refused(line, cause, way_out, tmp_path):
    source = f"def reset(): pass\ndef observe(): return 0\ndef tick(state):\n {line}\n return 0, 0"
    with pytest.raises(DesignError, match=f"py:4: .*{re.escape(cause)}.*{re.escape(way_out)}"):
        translate(design_of(source, tmp_path, state=STATE))


def test_observe_must_be_proved_safe(tmp_path):
    source = """
        def reset(): pass
        def tick(): return 0, False
        def observe(state): return state.m[state.n * 3][0] > 0
    """
    with pytest.raises(DesignError, match=r"py:3: IndexError.*observe must be proved safe"):
        translate(design_of(textwrap.dedent(source), tmp_path, state=STATE))
