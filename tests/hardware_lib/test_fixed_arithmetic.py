import itertools
import random

import pytest
from support.modules import compile_module

from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.words import lowered
from fpga_gym_core import DesignError

DIVIDE = """
module top(input logic [31:0] a, b, output logic [31:0] quotient);
  fixed_div #(.BITS({bits}), .SHIFT({shift})) divide (.*);
endmodule
"""
CLAMP = """
module top(input logic [31:0] value, low, high, output logic [31:0] result);
  assign result = fixed_pkg::fixed_clamp(value, low, high);
endmodule
"""
EDGES = [-(2**31), 1 - 2**31, -3, -1, 0, 1, 2, 2**24, 2**31 - 1]


def awkward_pairs(shift):
    """Every pair of magnitudes, and quotients that fall as little short of whole as they can."""
    draw = random.Random(shift)
    pairs = [(draw.getrandbits(i), draw.getrandbits(j)) for i in range(32) for j in range(32)]
    for _ in range(500):
        b = draw.getrandbits(31) | 1
        pairs.append((-pow(2**shift, -1, b) % b, b))
    signed = [(a * i, b * j) for a, b in pairs for i in (1, -1) for j in (1, -1)]
    return signed + list(itertools.product(EDGES, EDGES))


def exact_quotient(a, b, bits, shift):
    most = 2 ** (bits - 1) - 1
    magnitude = min((abs(a) << shift) // abs(b), most) if b else most
    return -magnitude if (a < 0) != (b < 0) else magnitude


@pytest.mark.parametrize("intrinsics", [False, True], ids=["verilog", "cpu-lowering"])
@pytest.mark.parametrize(("bits", "shift"), [(2, 0), (25, 24), (32, 0), (32, 24), (32, 31)])
def test_division_rounds_towards_zero_and_saturates(tmp_path, bits, shift, intrinsics):
    pairs = awkward_pairs(shift)
    divide = compile_module(DIVIDE.format(bits=bits, shift=shift), tmp_path, intrinsics=intrinsics)
    a, b = zip(*pairs, strict=True)
    expected = [exact_quotient(*pair, bits, shift) % 2**32 for pair in pairs]
    assert divide(a=a, b=b)["quotient"] == expected


@pytest.mark.parametrize("intrinsics", [False, True])
def test_division_refuses_a_quotient_with_no_room_for_its_fraction(tmp_path, intrinsics):
    with pytest.raises(DesignError, match="a SHIFT below BITS"):
        compile_module(DIVIDE.format(bits=16, shift=16), tmp_path, intrinsics=intrinsics)


def test_clamp(tmp_path):
    cases = [case for case in itertools.product(EDGES, repeat=3) if case[1] <= case[2]]
    value, low, high = zip(*cases, strict=True)
    found = compile_module(CLAMP, tmp_path)(value=value, low=low, high=high)["result"]
    assert found == [sorted(case)[1] % 2**32 for case in cases]


def test_a_division_whose_bounds_rule_out_the_corner_cases(tmp_path):
    narrowed = ".a(32'(signed'(a[27:0]))), .b(32'({1'b0, b[25:0]} + 27'h1000001)), .quotient"
    divide = compile_module(DIVIDE.format(bits=29, shift=24).replace(".*", narrowed), tmp_path)
    draw = random.Random(0)
    b = [draw.getrandbits(26) & ~1 for _ in range(2000)]
    # Each quotient falls as little short of a whole number as it can.
    a = [draw.choice([1, -1]) * (-pow(2**24, -1, n + 0x1000001) % (n + 0x1000001)) for n in b]
    expected = [exact_quotient(x, y + 0x1000001, 29, 24) % 2**32 for x, y in zip(a, b, strict=True)]
    assert divide(a=a, b=b)["quotient"] == expected
    assert "vec_scaled_divide(" in c_function("f", lowered(divide.netlist)).text
