"""Choices that the C back end turns into one instruction, on every pair of inputs."""

import re
from itertools import product

import pytest
from support.isas import runnable_isas
from support.modules import compile_module

from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.front import elaborate
from fpga_gym_compiler.netlist import to_signed
from fpga_gym_compiler.words import Fill, lowered, word_slots

TOP = """
module top(
    input logic [4:0] a, b,
    output logic [4:0] least, most, signed_least, signed_most, magnitude, apart
);
  wire signed [4:0] p = a, q = b;
  wire signed [5:0] difference = 6'(a) - 6'(b);
  assign least = a < b ? a : b, most = a < b ? b : a;
  assign signed_least = p > q ? q : p, signed_most = p > q ? p : q;
  assign magnitude = p < 0 ? -p : p, apart = 5'(difference < 0 ? -difference : difference);
endmodule
"""
EXPECTED = {
    "least": min,
    "most": max,
    "signed_least": lambda a, b: min(to_signed(a, 5), to_signed(b, 5)),
    "signed_most": lambda a, b: max(to_signed(a, 5), to_signed(b, 5)),
    "magnitude": lambda a, b: abs(to_signed(a, 5)),
    "apart": lambda a, b: abs(a - b),
}
INSTRUCTIONS = {
    "least": ["min"],
    "most": ["max"],
    "signed_least": ["min"],
    "signed_most": ["max"],
    "magnitude": ["abs"],
    "apart": ["sub", "abs"],
}
FIELD_ACCESS = ("load", "shl", "sra", "and")  # to extend a sign, and to cut the result to 5 bits


@pytest.mark.parametrize("isa", runnable_isas())
def test_extremes_and_magnitudes(isa, tmp_path):
    pairs = list(product(range(32), repeat=2))
    a, b = zip(*pairs, strict=True)
    found = compile_module(TOP, tmp_path, flags=runnable_isas()[isa])(a=a, b=b)
    for name, expected in EXPECTED.items():
        assert found[name] == [expected(*pair) % 32 for pair in pairs], name


def test_each_choice_is_one_instruction(tmp_path):
    (source := tmp_path / "top.sv").write_text(TOP)
    netlist = elaborate([source], ["top"])["top"]
    inputs = {name: word_slots(5, Fill.ZERO) for name in netlist.inputs}
    found = {}
    for name, signal in netlist.outputs.items():
        text = c_function("f", lowered(netlist, inputs, {name: [signal]})).text
        found[name] = [op for op in re.findall(r"= vec_(\w+)\(", text) if op not in FIELD_ACCESS]
    assert found == INSTRUCTIONS
