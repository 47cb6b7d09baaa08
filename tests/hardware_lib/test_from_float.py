import numpy as np
import pytest
from support.modules import compile_module

from fpga_gym_core import DesignError

TOP = """
module top(input logic [31:0] value, output logic [31:0] result);
  from_float #(.FRAC({frac})) convert (.*);
endmodule
"""
MOST = 2**31 - 1


@pytest.mark.parametrize("frac", [0, 24, 64])
def test_rounds_towards_zero_and_saturates(tmp_path, frac):
    fractions = [0, 1, 2**23 - 1, *np.random.default_rng(0).integers(2**23, size=10)]
    patterns = np.add.outer(np.arange(512) << 23, fractions).ravel().astype(np.uint32)
    numbers = patterns.view(np.float32).copy()
    numbers[np.isnan(numbers)] = np.copysign(np.inf, numbers[np.isnan(numbers)])
    expected = np.clip(numbers.astype(np.float64) * 2.0**frac, -MOST, MOST).astype(np.int32)
    convert = compile_module(TOP.format(frac=frac), tmp_path)
    assert convert(value=patterns)["result"] == expected.view(np.uint32).tolist()


def test_refuses_a_format_out_of_range(tmp_path):
    with pytest.raises(DesignError, match="0 to 64 FRAC"):
        compile_module(TOP.format(frac=65), tmp_path)
