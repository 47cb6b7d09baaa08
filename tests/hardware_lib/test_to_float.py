import random

import numpy as np
import pytest
from support.modules import compile_module

from fpga_gym_core import DesignError

TOP = """
module top(input logic [{bits}-1:0] value, output logic [31:0] result);
  to_float #(.BITS({bits}), .FRAC({frac})) convert (.*);
endmodule
"""


def awkward_values(bits):
    """Every magnitude, with the ties and near-ties that decide rounding."""
    draw = random.Random(bits)
    values = {0, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1}
    for size in range(1, bits):
        values |= {draw.getrandbits(size) for _ in range(50)} | {2**size - 1}
        if size > 24:
            ties = [(draw.getrandbits(23) * 2 + 2**24 + 1) << size - 25 for _ in range(20)]
            values |= {tie + off for tie in ties for off in (-1, 0, 1)}
    values |= {-value for value in values}
    return sorted(v for v in values if -(2 ** (bits - 1)) <= v < 2 ** (bits - 1))


@pytest.mark.parametrize("intrinsics", [False, True], ids=["verilog", "cpu-lowering"])
@pytest.mark.parametrize(
    ("bits", "frac"), [(2, 0), (12, 0), (26, 3), (32, 24), (33, 0), (49, 7), (53, 64)]
)
def test_rounds_as_ieee_754_does(tmp_path, bits, frac, intrinsics):
    values = awkward_values(bits)
    convert = compile_module(TOP.format(bits=bits, frac=frac), tmp_path, intrinsics=intrinsics)
    expected = np.ldexp(np.array(values, np.float64), -frac).astype(np.float32)
    assert convert(value=values)["result"] == expected.view(np.uint32).tolist()


@pytest.mark.parametrize("intrinsics", [False, True])
def test_refuses_a_format_it_cannot_round_exactly(tmp_path, intrinsics):
    with pytest.raises(DesignError, match="2 to 53 BITS"):
        compile_module(TOP.format(bits=54, frac=0), tmp_path, intrinsics=intrinsics)
