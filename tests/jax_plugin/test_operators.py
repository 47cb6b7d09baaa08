"""The JAX back end's operators, one at a time, since compiling would cost far more."""

import jax
from support.operators import check_generated_designs, check_the_library

from fpga_gym_compiler.jax import run_listing


def run(listing, inputs):
    return jax.device_get(run_listing(listing, inputs))


def test_the_librarys_modules_equal_their_verilog(tmp_path):
    check_the_library(run, tmp_path)


def test_generated_designs(tmp_path):
    check_generated_designs(run, tmp_path, 3)
