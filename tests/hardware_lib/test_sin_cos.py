import numpy as np
import pytest
from support.modules import compile_module

TOP = """
module top(input logic [31:0] angle, output logic [31:0] sine, cosine);
  sin_cos both (.*);
endmodule
"""
QUARTER = 2**30


@pytest.fixture(scope="module")
def sin_cos(tmp_path_factory):
    module = compile_module(TOP, tmp_path_factory.mktemp("sin_cos"))

    def call(angles):
        found = module(angle=angles)
        return np.array([found["sine"], found["cosine"]], np.uint32).view(np.int32) / 2**24

    return call


def test_is_within_its_bound_and_never_beyond_one(sin_cos):
    seams = np.add.outer(np.arange(8) * QUARTER // 2, np.arange(-4096, 4096, 31)).ravel()
    angles = np.concatenate([np.random.default_rng(0).integers(2**32, size=200_000), seams])
    radians, found = angles * (2 * np.pi / 2**32), sin_cos(angles)
    assert abs(found - [np.sin(radians), np.cos(radians)]).max() < 2.5e-7
    assert abs(found).max() == 1


def test_is_exact_at_quarter_turns(sin_cos):
    assert sin_cos(np.arange(4) * QUARTER).tolist() == [[0, 1, 0, -1], [1, 0, -1, 0]]
