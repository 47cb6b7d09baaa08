"""Stamped views on every device, beside a plain reading of their definition."""

import sys

import numpy as np
import pytest
from support import gpu
from support.in_jax import compare

import fpga_gym
import fpga_gym_core as core
from fpga_gym_core import DesignError, Stamp, View
from fpga_gym_cpu.device import supported_isas

CODES, LANES = 6, 53
WIDTHS = (1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 101)  # on each side of each way to copy


def reset(state, random):
    state.codes = [random.below(9) for _ in state.codes]


def tick(state, action, random):
    reset(state, random)
    return 0, action == 1


def observe(state):
    return state.codes, {"codes": state.codes}


def design_with(dtype):
    codes = core.UInt(4, dtype)[CODES]
    layouts = {"state": core.Struct(codes=codes), "obs": codes, "info": core.Struct(codes=codes)}
    return core.Design(
        name="codes", rules=sys.modules[__name__], action=core.Bool(), reward=core.Int(2), **layouts
    )


BYTES, PAIRS = design_with(np.uint8), design_with(np.uint16)
RNG = np.random.default_rng(0)
STAMPS = [
    *(Stamp(RNG.integers(256, size=(3 + n, it)), n % CODES) for n, it in enumerate(WIDTHS)),
    Stamp(RNG.integers(256, size=(5, 12)), 0, at=(1, 2)),
    Stamp(RNG.integers(256, size=(9, 12)), 3, at=(4, 2)),
]


def by_definition(codes):
    rows = [table[min(codes[code], len(table) - 1)] for table, code, _ in STAMPS]
    cells = np.concatenate(rows[: len(WIDTHS)]).reshape(5, 6, 12)
    for row, (_, _, (i, j)) in zip(rows[len(WIDTHS) :], STAMPS[len(WIDTHS) :], strict=True):
        if codes[i] < 5 and codes[j] < 6:
            cells[codes[i], codes[j]] = row
    return cells.reshape(5, 2, 3, 12)


@pytest.fixture(params=[(BYTES, core.UInt(8, np.uint8)), (PAIRS, core.Float32())], ids=["8", "16"])
def env_id(request, add_plugin):
    class Stamped(core.EnvCore):
        variants = (core.Variant("Stamped-v0"),)
        design = request.param[0]

        def view(self):
            return View.stamped(self.design, {"obs": STAMPS}, obs=request.param[1][5, 2, 3, 12])

    add_plugin(envs=[Stamped])
    return "Stamped-v0"


def assert_stamped(env_id, lanes=LANES, **keywords):
    envs = fpga_gym.make_vec(env_id, lanes, seed=0, autoreset_mode="SameStep", **keywords)
    envs.reset()
    obs, *_, infos = envs.step(np.arange(lanes) % 2)
    np.testing.assert_array_equal(obs, [*map(by_definition, infos["codes"])])
    finals = [*map(by_definition, infos["final_info"]["codes"][1::2])]
    np.testing.assert_array_equal([*infos["final_obs"][1::2]], finals)


@pytest.mark.parametrize("isa", {supported_isas()[0]: 0, supported_isas()[-1]: 0})
def test_on_cpu(env_id, isa, monkeypatch):
    monkeypatch.setenv("FPGA_GYM_ISA", isa)
    assert_stamped(env_id, runs_on="cpu")
    assert_stamped(env_id, 700, runs_on="cpu", threads=2)


def test_on_a_device_that_leaves_it_to_the_host(env_id, monkeypatch):
    monkeypatch.setattr("fpga_gym_cpu.device._taken", lambda _: {})
    assert_stamped(env_id, runs_on="cpu")


def test_on_the_gpu(env_id):
    with gpu.machine():
        assert_stamped(env_id, runs_on="cuda")


def test_in_jax(env_id):
    assert compare(env_id, steps=3) > 0


TABLE = np.zeros((2, 3))


@pytest.mark.parametrize(
    ("origins", "why"),
    [
        ({"obs": [Stamp(TABLE, 0)]}, "has 6 elements, and its stamps 3"),
        ({"obs": [Stamp(TABLE, 0), Stamp(TABLE, 6)]}, "reads past the 6 codes"),
        ({"obs": [Stamp(TABLE[0], 0)]}, "must be an array of rows"),
        ({"obs": [*[Stamp(TABLE, 0)] * 2, Stamp(TABLE.T, 0, (0, 1))]}, "the same last axes"),
        ({}, "not the beginning of a column"),
        ({"image": []}, "image"),
    ],
)
def test_stamps_that_do_not_fit_are_refused(origins, why):
    with pytest.raises(fpga_gym.Error, match=why):
        View.stamped(BYTES, origins, obs=core.Float32()[2, 3])


def test_codes_must_be_small():
    with pytest.raises(DesignError, match="uint8 or uint16"):
        View.stamped(design_with(np.int64), {"obs": [Stamp(TABLE, 0)]}, obs=core.Float32()[3])
