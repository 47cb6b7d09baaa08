"""NVRTC on the kernels' text, which takes no GPU, and the operators built for the host."""

import ctypes
import re

import numpy as np
import pytest
from support import awkward, gpu
from support.operators import VECTORS, check_generated_designs, check_the_library

from fpga_gym_compiler.cuda import PRELUDE, cuda_function
from fpga_gym_compiler.words import Words, listed
from fpga_gym_compiler.words.trace import Traced
from fpga_gym_core import Configuration, DesignError, DeviceError, DeviceUnavailableError
from fpga_gym_core.registry import registry
from fpga_gym_cuda import nvrtc
from fpga_gym_cuda.generate import move_source, play_source, run_source
from fpga_gym_jax.stirring import stirring
from fpga_gym_tools.prebuild import DESIGNS

# Bytes that a thread keeps in memory for want of registers. No other design has any.
MOST_STACK = {"compact_craftax": 100, "craftax": 100, "go": 200, "mini_rts": 2000}
MOST_STACK |= dict.fromkeys(["hanabi", "minigrid_obstacles", "minigrid_rooms"], 50)


def resources(source, architecture=90):
    cubin, log = nvrtc.compiled(source, architecture, "--ptxas-options=-v", "--no-cache")
    assert cubin.startswith(b"\x7fELF")
    found = (re.search(rf"(\d+) {what}", log) for what in ("registers", "bytes stack frame"))
    return [int(each[1]) for each in found]


@pytest.mark.parametrize("name", DESIGNS)
def test_every_design_compiles_and_stays_in_registers(name):
    assert resources(run_source(DESIGNS[name]))[1] <= MOST_STACK.get(name, 0)


@pytest.mark.parametrize("architecture", [75, 90, 120])
def test_the_other_kernels_compile_for_old_and_new_gpus(architecture):
    towers = Configuration(*registry().envs["TowerDefense-v0"], {"obs_type": "planes"}).core
    for source in (
        move_source(),
        play_source(DESIGNS["connect_four"], 128),
        play_source(DESIGNS["pendulum"], 64),
        run_source(DESIGNS["breakout"], None, listed(stirring())),
        run_source(awkward.Awkward.design),
        run_source(towers.design, towers.view()),
    ):
        assert resources(source, architecture)[0] > 0


def test_a_cubin_is_compiled_once_for_each_text_and_architecture(monkeypatch, tmp_path):
    monkeypatch.setenv("FPGA_GYM_CACHE_DIR", str(tmp_path))
    cases = [(move_source(), 90), (move_source(), 80), (move_source() + "\n", 90)]
    paths = [nvrtc.find_cubin("move", *case) for case in cases]
    monkeypatch.delattr(nvrtc, "compiled")
    assert [nvrtc.find_cubin("move", *case) for case in cases] == paths
    assert len(set(paths)) == 3


def test_what_nvrtc_cannot_do_is_named():
    with pytest.raises(DeviceError, match=r'could not build a kernel: .*"nothing" is undefined'):
        nvrtc.compiled("int f() { return nothing; }", 90)
    with pytest.raises(DeviceUnavailableError, match=r"capability 3\.5\. Install an older one"):
        nvrtc.require_architecture(35)


def run(listing, inputs):
    sizes = [len(places) for places in listing.outputs.values()]
    arguments = [f"arrays[{i}]" for i in range(len(inputs) + len(sizes))]
    text = PRELUDE + cuda_function("f", listing, [*inputs])
    text += f'extern "C" __global__ void call(word **arrays) {{ f({", ".join(arguments)}); }}'
    call = ctypes.CDLL(gpu.on_the_host(text)).call
    arrays = [
        np.broadcast_to(np.transpose(words), (VECTORS, len(words))).copy()
        for words in inputs.values()
    ]
    arrays += (found := [np.zeros((VECTORS, size), np.int32) for size in sizes])
    for row in range(VECTORS):
        call(np.array([array[row].ctypes.data for array in arrays]).ctypes)
    return {name: list(rows.T) for name, rows in zip(listing.outputs, found, strict=True)}


def test_the_librarys_modules_equal_their_verilog(tmp_path):
    check_the_library(run, tmp_path)


def test_generated_designs(tmp_path):
    check_generated_designs(run, tmp_path, 6)


@pytest.mark.parametrize(
    ("work", "message"),
    [(lambda a: a % 3, "remainder cannot be compiled"), (lambda a: a // 3, "can be negative")],
)
def test_arithmetic_that_cannot_be_traced_is_refused(work, message):
    words = Words()
    with pytest.raises(DesignError, match=message):
        work(Traced.of(words, [words.make("load", of=("row", 0))]))
