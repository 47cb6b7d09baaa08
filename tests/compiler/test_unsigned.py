"""What the standard calls unsigned is compiled as unsigned, whatever its type was made from."""

import pytest
from authoring.counter import SOURCE, compiled, design, edited

from fpga_gym_compiler.evaluate import evaluate
from fpga_gym_compiler.front import Importer, elaborate
from fpga_gym_core import DesignError
from fpga_gym_hardware.netlists import reviewed

HEAD = """\
`define TWICE(x) (2 * x)  // é moves every byte after it
`define LOW named[3:0]
`define LOW_OF(x) x[3:0]
typedef logic signed [7:0] named_t;
typedef logic signed [3:0] half_t;
typedef logic signed [1:0][3:0] rows_t;
typedef half_t [1:0] pair_t;
module top #(parameter type given_t = logic signed [7:0]) (input logic [7:0] a, output int y);
  localparam named_t K = -3;
  named_t named, list[1];
  given_t given;
  rows_t rows;
  pair_t pair;
  struct packed {named_t member;} record;
  assign named = a, list[0] = a, given = a, rows = a, pair = a, record = a;
"""
A = 0xED
EXPRESSIONS = {
    "named[3:0]": 13,
    "named[2]": 1,
    "(named[a[0]+:3])": 6,
    "4'(named[3:0])": 13,
    "-named[3:0]": -13,
    "named[3:0] + named[7:4]": 27,
    "named[7:4] / named[3:0]": 1,
    "named[3:0] >>> 1": 6,
    "named[3:0] < 0": 0,
    "named[3:0] == 13": 1,
    "named[3:0] inside {[9:15]}": 1,
    "a[0] ? named[3:0] : 0": 13,
    "a[named[2:0]]": 1,
    "2 ** named[2:0]": 32,
    "`TWICE(named[3:0])": 26,
    "`LOW": 13,
    "{`LOW_OF(named)}": 13,
    "K[2:0]": 5,
    "given[3:0]": 13,
    "list[0][3:0]": 13,
    "record.member[3:0]": 13,
    "rows[0]": 13,
    "pair": A,
    "pair[0:0]": 13,
    "pair_t'(a)": A,
    # These are signed.
    "named": A - 256,
    "pair[0]": -3,
    "$signed(named[3:0])": -3,
}
BODIES = {f"assign y = {expression};": value for expression, value in EXPRESSIONS.items()} | {
    "always_comb case (named[3:0]) 13: y = 1; default y = 0; endcase": 1,
    "named_t t; always_comb begin t = a; t[3:0] >>>= 1; y = t[3:0]; end": 6,
    "int t[1]; assign t = '{default: named[3:0]}, y = t[0];": 13,
    "localparam N = K[2:0]; assign y = N;": 5,
    "if (K[2:0] > 3) assign y = 1; else assign y = 0;": 1,
    "for (genvar i = 0; i < K[2:0] + 27; i++) assign y[i] = 1;": -1,
    "logic [K[2:0] + 8:1] t; assign y = $bits(t);": 13,
    "typedef logic [K[2:0] + 8:1] t; assign y = $bits(t);": 13,
}


def test_the_values_are_the_standards(tmp_path):
    blocks = (
        f"if (1) begin int y; {body} assign all[{i}] = y; end\n" for i, body in enumerate(BODIES)
    )
    head = HEAD.replace("output int y", f"output logic [{len(BODIES) - 1}:0][31:0] all")
    (source := tmp_path / "top.sv").write_text(f"{head}{''.join(blocks)}endmodule", "utf-8")
    words = evaluate(elaborate([source], ["top"])["top"], {"a": A})["all"]
    found = {body: words >> 32 * i & 0xFFFFFFFF for i, body in enumerate(BODIES)}
    assert found == {body: value % 2**32 for body, value in BODIES.items()}


@pytest.mark.parametrize(
    "body",
    [
        "assign y = `LOW_OF(named);",
        "first #(named_t) bits (named, y); first #(pair_t) halves (pair, ); endmodule "
        "module first #(type t) (input t x, output int y); assign y = x[0];",
    ],
    ids=["half in a macro", "signed in another instance"],
)
def test_where_no_braces_would_do_it_is_refused(tmp_path, body):
    (source := tmp_path / "top.sv").write_text(f"{HEAD}{body}\nendmodule", "utf-8")
    with pytest.raises(DesignError, match=r"top.sv:16: `.*` is unsigned here.*assign it to"):
        elaborate([source], ["top"])


def test_a_build_and_the_checks_see_the_same_value(tmp_path):
    slice_of_named = "wire fixed_pkg::fixed_t x = state.x; assign next.x = x[3:0];"
    source = tmp_path / "counter.sv"
    source.write_text(edited(SOURCE, ("assign next.x = state.x + 8'(action);", slice_of_named)))
    inputs = {"enable": 1, "settings": 0, "tally": 0, "action": 0, "lane": A << 164}
    assert evaluate(compiled(design(source)), inputs)["lane_next"] >> 164 == 13
    review = reviewed(design(source))
    (tick,) = (module for module in review.modules if module.name == "counter_tick")
    assert evaluate(Importer(tick).netlist(), {"state": A << 4, "action": 0})["next"] >> 4 == 13
    assert not review.warnings
