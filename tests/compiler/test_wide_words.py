"""Arithmetic across words, on the edge values that random inputs almost never line up."""

from itertools import product

from support.modules import compile_module

from fpga_gym_compiler.netlist import to_signed

BITS = 96
TOP = """
module top(
    input logic [95:0] a, b,
    output logic [95:0] sum, difference, times,
    output logic below, less, same
);
  assign sum = a + b, difference = a - b, times = a * b;
  assign below = a < b, less = $signed(a) < $signed(b), same = a == b;
endmodule
"""
EXPECTED = {
    "sum": lambda a, b: a + b,
    "difference": lambda a, b: a - b,
    "times": lambda a, b: a * b,
    "below": lambda a, b: a < b,
    "less": lambda a, b: to_signed(a, BITS) < to_signed(b, BITS),
    "same": lambda a, b: a == b,
}


def test_carries_borrows_and_ties_pass_through_whole_words(tmp_path):
    edges = product((0, 1, 2**31, 2**32 - 1), repeat=3)
    pairs = list(product([x << 64 | y << 32 | z for x, y, z in edges], repeat=2))
    a, b = zip(*pairs, strict=True)
    found = compile_module(TOP, tmp_path)(a=a, b=b)
    for name, expected in EXPECTED.items():
        assert found[name] == [expected(*pair) % 2**BITS for pair in pairs], name


def test_quotients_of_words_with_bits_after_the_point(tmp_path):
    shifts = (1, 2, 22, 30, 31, 32)
    ports = ", ".join(f"y{shift}" for shift in shifts)
    lines = " ".join(f"assign y{shift} = (64'(a) << {shift}) / 64'(b);" for shift in shifts)
    top = f"module top(input [31:0] a, input [30:0] b, output [63:0] {ports}); {lines} endmodule"
    edges = (0, 1, 2, 3, 640, 2**22 + 1, 2**30, 2**31 - 3, 2**31 - 2, 2**31 - 1)
    a, b = zip(*product((*edges, 2**31, 2**32 - 3, 2**32 - 1), edges), strict=True)
    found = compile_module(top, tmp_path)(a=a, b=b)
    for shift in shifts:
        assert found[f"y{shift}"] == [y and (x << shift) // y for x, y in zip(a, b, strict=True)]


def test_slices_of_products_with_constants(tmp_path):
    factors = (13, -13, 2**23 - 1, 2**23 + 1, -(2**23) - 1, 2**31 - 1)
    cases = list(product(factors, (5, 24, 32, 40), ("signed", "unsigned")))
    ports = ", ".join(f"y{i}" for i in range(len(cases)))
    lines = [
        f"assign y{i} = 32'((96'(${kind}(a)) * 96'(${kind}(32'({factor})))) >> {start});"
        for i, (factor, start, kind) in enumerate(cases)
    ]
    top = f"module top(input [31:0] a, output [31:0] {ports}); {' '.join(lines)} endmodule"
    values = (0, 1, 12345, 2**31 - 1, 2**31, 0xDEADBEEF, 2**32 - 1)
    found = compile_module(top, tmp_path)(a=values)
    for i, (factor, start, kind) in enumerate(cases):
        pairs = [
            (to_signed(a, 32), factor) if kind == "signed" else (a, factor % 2**32) for a in values
        ]
        assert found[f"y{i}"] == [(a * b >> start) % 2**32 for a, b in pairs], cases[i]
