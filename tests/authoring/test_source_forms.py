"""Verilog as people write and save it."""

import pytest
from authoring.counter import SOURCE, assert_counts, compiled, design, edited

from fpga_gym_core import DesignError
from fpga_gym_hardware.fingerprints import fingerprint

COMMENTED = "// Zähler, café\n" + SOURCE + "/* café */"
ENUM = "typedef enum logic [1:0] {A, B, C, D} action_t;\n"
SAVED = {
    "crlf": COMMENTED.replace("\n", "\r\n").encode(),
    "cr": COMMENTED.replace("\n", "\r").encode(),
    "bom": COMMENTED.encode("utf-8-sig"),
    "cp1252": COMMENTED.encode("cp1252"),
    "shift-jis": ("// 表示ソ\n" + SOURCE).encode("shift-jis"),
    "utf-16": COMMENTED.encode("utf-16"),
    "directives": ("`timescale 1ns / 1ps\n`default_nettype none\n" + SOURCE).encode(),
    "enum port": (ENUM + edited(SOURCE, ("logic [1:0] action", "action_t action"))).encode(),
}

# `logic`, `bit` and `final` are names here, as Verilog-2005 allows.
OLD_STYLE = """\
module counter_reset (next);
  output [11:0] next;
  assign next = 0;
endmodule
module counter_tick (state, action, next, reward, terminated);
  input [11:0] state;
  input [1:0] action;
  output reg [11:0] next;
  output [1:0] reward;
  output terminated;
  assign terminated = final;
  wire [3:0] logic = state[3:0] + 1;
  wire final = &logic;
  always @(state or action or logic) next = {state[11:4] + action, logic};
  assign reward = 1;
endmodule
module counter_observe (input wire [11:0] state, output wire [7:0] obs);
  genvar bit;
  generate for (bit = 0; bit < 8; bit = bit + 1) assign obs[bit] = state[4 + bit]; endgenerate
endmodule
"""


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("form", SAVED)
def test_however_it_is_saved(tmp_path, form):
    assert_counts(design(saved(tmp_path / "counter.sv", SAVED[form])))


@pytest.mark.parametrize("name", ["counter.v", "my counter.v"])
def test_verilog_2005(tmp_path, name):
    assert_counts(design(saved(tmp_path / name, OLD_STYLE)))


def test_systemverilog_in_a_v_file_is_explained(tmp_path):
    with pytest.raises(DesignError, match=r"counter.v:1: .*name it .sv"):
        compiled(design(saved(tmp_path / "counter.v", SOURCE)))


@pytest.mark.parametrize(
    "name", ["a b/c d.sv", "a*/b.sv", "a/*.sv", "$HOME/-D,x.sv", "é;[x]|'\"\\/...sv", "a\n!ls/b.sv"]
)
def test_a_path_stays_text(tmp_path, name):
    saved(tmp_path / "aa" / "b.sv", "what a wildcard would match")
    saved(tmp_path / "a" / "b.sv", "the same")
    path = saved(tmp_path / name, SOURCE)
    assert_counts(design(path))
    saved(path, edited(SOURCE, ("assign reward = 1;", "")))
    with pytest.raises(DesignError) as caught:
        compiled(design(path))
    assert str(caught.value).startswith(f"{path}:8: ")


@pytest.mark.parametrize("name", ["tick.sv", "the tick.sv"])
def test_several_files_and_includes(tmp_path, name):
    types, rest = SOURCE.split("\n", 1)
    rest, observe = edited(rest, ("4'd1", "`ONE")).split("module counter_observe")
    saved(tmp_path / "rtl" / "sub" / "types.svh", ('`include "../../one.svh"\n' + types).encode())
    saved(tmp_path / "one.svh", '`include "shared.svh"\r\n'.encode("utf-16"))
    shared = saved(tmp_path / "my includes" / "shared.svh", "`define ONE 4'd1")
    files = (
        saved(tmp_path / "rtl" / name, '`include "sub/types.svh"\n' + rest),
        saved(tmp_path / "other" / "observe.sv", "module counter_observe" + observe),
    )
    whole = design(*files, include_dirs=[shared.parent])
    assert_counts(whole)
    before = fingerprint(whole)
    saved(shared, "`define ONE 4'd2")
    assert fingerprint(whole) != before


OWN = """
package math_pkg; localparam logic [3:0] ONE = 1; endpackage
module /* not the library's */ fixed_sqrt (input logic [1:0] a, output logic [7:0] b);
  assign b = 8'(a);
endmodule
// module fixed_log is still the library's
"""


def test_a_module_or_package_of_its_own_takes_the_place_of_the_librarys(tmp_path):
    uses = "wire [7:0] b; fixed_sqrt mine (.a(action), .b); fixed_log it (.value(1), .result());"
    edits = ("4'd1", "math_pkg::ONE"), ("8'(action);", f"b; {uses}")
    saved(tmp_path / "own.svh", OWN)
    own = design(saved(tmp_path / "a.sv", '`include "own.svh"\n' + edited(SOURCE, *edits)))
    assert_counts(own)
    before = fingerprint(own)
    saved(tmp_path / "own.svh", OWN + "\n")
    assert fingerprint(own) != before


def test_a_name_that_the_lane_relies_on_cannot_be_taken(tmp_path):
    with pytest.raises(DesignError, match="duplicate definition of 'to_float'"):
        compiled(design(saved(tmp_path / "a.sv", SOURCE + "module to_float; endmodule")))
