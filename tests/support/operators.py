"""Holds a back end that takes listings to the netlist's meaning and the library's Verilog."""

import json
import random

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from support.random_verilog import awkward_value, modules

from fpga_gym_compiler.evaluate import evaluate
from fpga_gym_compiler.front import elaborate
from fpga_gym_compiler.words import INTRINSICS, Listing, listed, lowered
from fpga_gym_hardware.sources import library_files

VECTORS = 200

LIBRARY = """
module top(
    input logic [31:0] a, b, input logic [99:0] wide, input logic [255:0] entries,
    output logic [31:0] quotient, bounded, plain, single, halves, double, entry, constant_,
    output logic [31:0] least, most, size, low_root, high_product, signed_product,
    output logic [49:0] root
);
  fixed_div #(.BITS(32), .SHIFT(28)) saturating (.a, .b, .quotient);
  fixed_div #(.SHIFT(12)) scaled (
      .a(32'($signed(a[15:0]))), .b(32'(b[7:0]) + 3), .quotient(bounded));
  to_float #(.BITS(32), .FRAC(24)) one (.value(a), .result(single));
  to_float #(.BITS(45), .FRAC(0)) two (.value(wide[44:0]), .result(halves));
  to_float #(.BITS(53), .FRAC(64)) three (.value(wide[52:0]), .result(double));
  fpga_gym_short_root #(.BITS(100)) long_ (.value(wide), .result(root));
  fpga_gym_short_root #(.BITS(64)) short_ (.value(64'(wide[51:0])), .result(low_root));
  localparam logic [7:0][31:0] TABLE = {32'd9, -32'd7, 32'd700, 32'd3, 32'd11, 32'd5, 32'd1, 32'd8};
  always_comb case (a[2:0])
    0: constant_ = TABLE[0]; 1: constant_ = TABLE[1]; 2: constant_ = TABLE[2];
    3: constant_ = TABLE[3]; 4: constant_ = TABLE[4]; 5: constant_ = TABLE[5];
    6: constant_ = TABLE[6]; 7: constant_ = TABLE[7];
  endcase
  assign entry = entries[{a[2:0], 5'd0}+:32], plain = a / b;
  assign least = $signed(a) < $signed(b) ? a : b, most = $signed(a) < $signed(b) ? b : a;
  assign size = $signed(a) < 0 ? -a : a;
  assign high_product = 32'(64'(a) * 64'(b) >> 30);
  assign signed_product = 32'(64'($signed(a)) * 64'($signed(b)) >> 24);
endmodule
"""


def as_words(values, width):
    rows = [[value >> low & 2**32 - 1 for value in values] for low in range(0, width, 32)]
    return list(np.array(rows, np.uint32).view(np.int32))


def check(run, netlist, meaning, shared=None):
    """`run` takes a listing and its inputs' words. Returns the operators that it used."""
    draw, shared = random.Random(0), shared or {}
    widths = {name: node.width for name, node in netlist.inputs.items()}
    rows = [{n: awkward_value(draw, w) for n, w in widths.items()} | shared for _ in range(VECTORS)]
    inputs = {name: as_words([row[name] for row in rows], w) for name, w in widths.items()}
    inputs |= {name: [word[0] for word in inputs[name]] for name in shared}
    stored = Listing(*json.loads(json.dumps(listed(lowered(netlist, shared=["entries"])))))
    found = run(stored, inputs)
    wanted = [evaluate(meaning, row) for row in rows]
    for name, signal in netlist.outputs.items():
        words = [np.broadcast_to(word, VECTORS) for word in found[name]]
        expected = as_words([row[name] for row in wanted], signal.width)
        np.testing.assert_array_equal(words, expected, err_msg=name, strict=True)
    return {op for op, _, _ in stored.steps}


def check_the_library(run, tmp_path):
    (tmp_path / "top.sv").write_text(LIBRARY)
    files = [*library_files(), tmp_path / "top.sv"]
    kept, whole = (elaborate(files, ["top"], keep=keep)["top"] for keep in (INTRINSICS, ()))
    used = check(run, kept, whole)
    used |= check(run, kept, whole, {"entries": random.Random(1).getrandbits(256)})
    assert used >= {"fixed_div", "scaled_divide", "divide", "sqrt", "wide_sqrt", "lookup_shared"}
    assert used >= {"to_float", "halves_to_float", "wide_to_float", "mul_signed", "mul_unsigned"}


def check_generated_designs(run, tmp_path, count):
    @seed(0)
    @settings(
        max_examples=count,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(modules())
    def check_one(module):
        (tmp_path / "top.v").write_text(module.text)
        netlist = elaborate([tmp_path / "top.v"], ["top"])["top"]
        check(run, netlist, netlist)

    check_one()
