"""Random programs give what CPython gives. Set FPGA_GYM_TEST_SEED to try others."""

import contextlib
import os
from pathlib import Path

import numpy as np
import pytest
from support.python_rules import compile_ticks, design_of, outcomes
from support.random_python import INTEGER_STATE, REAL_STATE, integer_program, real_program
from support.tricky_python import KINDS, STATE, tricky_program

from fpga_gym_compiler.python import translate
from fpga_gym_core import DesignError

COUNT = 24
FIRST = COUNT * int(os.environ.get("FPGA_GYM_TEST_SEED", "0"))
PAST_A_LIMIT = ("could need over", "could exceed", "never fits", "draws at most")


def compiled_programs(write, state, folder):
    designs = []
    for seed in range(FIRST, FIRST + COUNT):
        design = design_of(write(seed), folder, f"p{seed}", state=state)
        try:
            translate(design)
            designs.append(design)
        except DesignError as error:
            if not any(words in str(error) for words in PAST_A_LIMIT):
                raise
    assert len(designs) > 0.7 * COUNT
    return compile_ticks(designs, folder)


def source(compiled):
    return Path(compiled.design.rules.__file__).read_text()


def test_integers_are_exact(tmp_path):
    compared = 0
    for compiled in compiled_programs(integer_program, INTEGER_STATE, tmp_path):
        for name, found, expected in outcomes(compiled):
            assert np.all(found == expected), (
                f"{name} in {compiled.design.name}\n{source(compiled)}"
            )
            compared += 1
    assert compared > 8000


@pytest.mark.filterwarnings("ignore:overflow encountered", "ignore:Bitwise inversion")
@pytest.mark.parametrize("kind", KINDS)
def test_at_the_edges_a_program_is_refused_or_does_as_in_cpython(kind, tmp_path):
    designs, count = [], max(2 * COUNT, 3 * len(KINDS[kind]))
    for seed in range(FIRST * 3, FIRST * 3 + count):
        design = design_of(tricky_program(kind, seed), tmp_path, f"p{seed}", state=STATE)
        with contextlib.suppress(DesignError):
            translate(design)
            designs.append(design)
    assert len(designs) > count / 5  # to refuse them all would pass too
    for compiled in compile_ticks(designs, tmp_path):
        for name, found, expected in outcomes(compiled, 150):
            tick = source(compiled).partition("import")[0]
            assert np.all(found == expected), f"{name} in {compiled.design.name}\n{tick}"


def test_reals_are_within_the_stated_tolerance(tmp_path):
    programs = compiled_programs(real_program, REAL_STATE, tmp_path)
    for compiled in programs:
        for name, found, expected in outcomes(compiled):
            error = np.max(abs(found * 1.0 - expected))
            assert error <= compiled.module.error, (
                f"{name} in {compiled.design.name}\n{source(compiled)}"
            )
    # A bound that said nothing would pass too. The results' last place is 4e-6.
    assert np.median([compiled.module.error for compiled in programs]) < 2e-5
