"""Each mistake is refused with the author's file and line, and with what to do."""

import re

import pytest
from authoring.counter import SOURCE, assert_counts, compiled, design, edited

from fpga_gym_compiler import review
from fpga_gym_compiler.front import yosys
from fpga_gym_core import Bool, DesignError, Float32, Int, Struct, UInt
from fpga_gym_fpga.rtl import Build, write_design

REWARD, ACTION = "assign reward = 1;", "input logic [1:0] action,"
CLOCKED = "always_ff @(posedge clk) reward <= action;"
EFFECT = "int k; function g(); return ++k; endfunction function f(); return g(); endfunction"
FLAT_OBS = "output logic [7:0] obs"

MISTAKES = {
    "syntax": ([(REWARD, "assign reward = 1 +;")], "11: expected expression"),
    "clock": ([(ACTION, ACTION + " input clk,"), (REWARD, CLOCKED)], "11: this logic has a clock"),
    "latch": ([(REWARD, "always_comb if (action[0]) reward = 1;")], "11: .*a latch.*every path"),
    "old latch": ([(REWARD, "always @* if (action[0]) reward = 1;")], "11: .*a latch"),
    "loop": ([(REWARD, "assign reward = reward + action;")], "11: .*combinational loop"),
    "loop through the library": (
        [(REWARD, "wire [31:0] k = fixed_pkg::fixed_mul(k, 32'(action), 0); assign reward = k;")],
        "11: .*combinational loop",
    ),
    "sensitivity list": (
        [(REWARD, "always @(state) reward = state[1:0] + action;")],
        r"11: this block reads action, .* Write `always @\*`",
    ),
    "static variable": (
        [(REWARD, "function f(); int n = 0; return ++n; endfunction assign reward = f() + f();")],
        "11: n is static, .* `automatic`",
    ),
    "effect after &&": (
        [(REWARD, "logic k; always_comb begin reward = 0; k = action[0] && reward++; end")],
        r"11: `reward\+\+` changes a variable, .* if statement",
    ),
    "effect of a call in ?:": (
        [(REWARD, f"{EFFECT} always_comb begin k = 0; reward = action[0] ? f() : 0; end")],
        r"11: `f\(\)` changes a variable",
    ),
    "undriven output": ([(REWARD, "")], "8: in counter_tick, reward is never assigned"),
    "undriven member": ([("assign next.x =", "wire [7:0] x =")], r"8: .* next\.x is never"),
    "undriven signal": ([(REWARD, "logic k; assign reward = action + k;")], "11: .* k is never"),
    "two drivers": ([(REWARD, REWARD + " assign reward = action;")], "8: .*several places"),
    "missing port": (
        [(", output logic terminated);", "); logic terminated;")],
        r"5: counter_tick lacks a port. Add `output \[0:0\] terminated`",
    ),
    "misspelt port": ([(ACTION, ACTION + " input stat,")], "7: .*'stat'.*Did you mean 'state'"),
    "no random bits": ([(ACTION, ACTION + " input random,")], "7: .*'random'.*tick_random_bits"),
    "width": ([("[1:0] action", "[2:0] action")], "7: .*action is 3 bits wide .* but 2"),
    "member's width": (
        [("[7:0] x; logic [3:0]", "[6:0] x; logic [4:0]")],
        r"2: .*next\.x is 7 bits wide in the Verilog but 8",
    ),
    "member's sign": ([("signed [7:0] x", "[7:0] x")], r"2: .*next\.x is unsigned in the Verilog"),
    "members' order": (
        [("logic signed [7:0] x; logic [3:0] age;", "logic [3:0] age; logic signed [7:0] x;")],
        r"2: .*\(age, x\) in the Verilog but \(x, age\)",
    ),
    "unpacked": ([("struct packed", "struct"), ("= '0", "= '{0, 0}")], "2: .*next is unpacked"),
    "delay": ([(REWARD, "always #1 reward = 1;")], "11: .*no clock and no delays"),
    "real": ([(REWARD, "assign reward = $rtoi($sqrt(action));")], "11: .*synthesisable"),
    "real literal": (
        [(REWARD, "assign reward = action * 0.5;")],
        r"11: a real number must be a constant.*fixed_const\(0.5",
    ),
    "real in a function": (
        [
            (
                REWARD,
                "function int f(int x);\nreturn x / 2.0; endfunction assign reward = f(action);",
            )
        ],
        "12: a real number must be a constant",
    ),
    "real that varies, given to the library": (
        [(REWARD, "assign reward = fixed_pkg::fixed_const(action[0] ? 0.5 : 1.0, 1);")],
        "11: a real number must be a constant",
    ),
    "unknown module": ([(REWARD, "other o (.reward);")], "11: unknown module 'other'.*`sources`"),
    "missing include": ([(REWARD, '`include "none.svh"')], "11: .*`include_dirs`"),
    "missing module": ([("counter_observe", "observe")], " there is no module counter_observe"),
    "long generate loop": (
        [(REWARD, REWARD + " for (genvar i = 0; i < 10**9; i++) wire k = i;")],
        "11: .*20,000 iterations at most",
    ),
    "wide product": (
        [(REWARD, "wire [2047:0] k = {1024{action}} * state; assign reward = ^k;")],
        "11: a product, quotient or power has at most 1,024 bits",
    ),
    "endless loop": (
        [(REWARD, "always_comb while (1) reward = 1;")],
        "11: .*20,000 iterations at most",
    ),
}


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "my é folder" / "counter.sv"
    path.parent.mkdir()
    path.write_text(SOURCE)
    return path


def refusal(call, *arguments):
    with pytest.raises(DesignError) as caught:
        call(*arguments)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_the_verilog(source, mistake):
    edits, message = MISTAKES[mistake]
    source.write_text(edited(SOURCE, *edits))
    assert re.match(f"{re.escape(str(source))}:{message}", refusal(compiled, design(source)))


def test_assigning_to_a_member_of_ones_own_variable_is_no_mistake(source):
    function = "function automatic state_t f(state_t s); f = s; f.x[3:0] += 4'(action); endfunction"
    block = f"{function} state_t k; always @(state or action) begin k.x = state.x; k.age = 0;"
    block += " k.x = action ? f(k) >> 4 : k.x; end assign next.x = k.x;"
    source.write_text(edited(SOURCE, ("assign next.x = state.x + 8'(action);", block)))
    assert_counts(design(source))


@pytest.mark.parametrize(
    ("port", "message"),
    [
        ("logic [0:1][3:0]", r"obs counts upwards.*\[1:0\]"),
        ("struct packed {logic [3:0] a, b;}", "obs is a struct in the Verilog but an array"),
    ],
)
def test_an_array_that_would_come_out_reversed(source, port, message):
    source.write_text(edited(SOURCE, (FLAT_OBS, f"output {port} obs")))
    assert re.search(message, refusal(compiled, design(source, obs=UInt(4)[2])))


def test_the_way_to_a_card_has_the_same_checks(source, tmp_path):
    source.write_text(edited(SOURCE, (REWARD, "")))
    assert "reward is never assigned" in refusal(write_design, design(source), Build(), tmp_path)


@pytest.mark.parametrize(
    ("limit", "excess"),
    [("MAX_OPERATORS", "over 2 operators"), ("MAX_SIGNAL_BITS", "a signal of over 2 bits")],
)
def test_a_design_past_a_limit(source, monkeypatch, limit, excess):
    monkeypatch.setattr(review, limit, 2)
    assert f"too large: it has {excess}" in refusal(compiled, design(source))


@pytest.mark.parametrize(
    "statement", ["k[8 * action + i] = k[8 * i + action] + 1;", "k = k << action;", "k += ~k >> 1;"]
)
def test_a_design_that_would_take_minutes_is_refused_before_it_is_written_out(
    source, monkeypatch, statement
):
    monkeypatch.setattr(review, "MAX_HANDLED_BITS", 20_000)
    monkeypatch.setattr(review, "read_modules", None)
    block = "logic [511:0][7:0] k; always_comb begin k = {2048{action}};"
    block += f" for (int i = 0; i < 4; i++) {statement} reward = 2'(^k); end"
    source.write_text(edited(SOURCE, (REWARD, block)))
    said = refusal(compiled, design(source))
    assert re.search(r"too long to build. Its ports carry 197 bits .* the limit is 20,000", said)


def test_a_design_that_would_never_finish(source, monkeypatch):
    monkeypatch.setattr(yosys, "MAX_SECONDS", 1)
    tree = "module t #(N = 40) (); if (N) begin t #(N - 1) a (), b (); end endmodule"
    source.write_text(edited(SOURCE, (REWARD, REWARD + " t t ();")) + tree)
    assert "too large: reading it takes over 1 s" in refusal(compiled, design(source))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"interface": 2}, "written for interface 2, and this fpga-gym has 1"),
        ({"sources": ["counter.sv"]}, r"Path\(__file__\).parent / 'counter.sv'"),
        ({"sources": []}, "sources must be Verilog files, or C"),
        ({"sources": ["/none/a.sv"]}, "cannot read /none/a.sv"),
        ({"state": Int(8)}, "state must be a Struct"),
        ({"state": Struct(x=Bool()[10**6, 10**6])}, "the bits of state must be 1 to 262,144"),
        ({"obs": UInt(1)[20_000]}, "160,000 bytes a lane .* smaller dtypes"),
        ({"tick_random_bits": -1}, "tick_random_bits must be 0 to 4,096"),
        ({"reward": Float32()}, "reward must be an Int or Fixed"),
        ({"name": "a; rm"}, "a design's name is"),
    ],
)
def test_a_mistake_in_the_design(source, changes, message):
    assert re.search(message, refusal(lambda: compiled(design(source, **changes))))


def test_a_member_must_have_a_plain_name():
    assert "letters, digits and _" in refusal(lambda: Struct(**{"x); system(": Int(8)}))
