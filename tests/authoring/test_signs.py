"""`check` warns where a number is read with the wrong sign, and nowhere else."""

import re

import pytest
from authoring.counter import SOURCE, design, edited
from support.catalogue import design_of

from fpga_gym_core import Int, Struct, UInt
from fpga_gym_hardware.netlists import reviewed

MIXED, NEVER = "compares a signed value with an unsigned one", "never below 0"
# `x` is 8 signed bits and `age` 4 unsigned ones; `i` and `j` count from 0, and `k` from -1.
COMPARISONS = {
    "x < 32'd0": MIXED,
    "age >= x": MIXED,
    "x + age > 3": MIXED,
    "(action[0] ? x : 8'sd1) <= age": MIXED,
    "age > -1": MIXED,
    "age == -1": MIXED,
    "x == 16'(age)": MIXED,
    "int'(x) < age": MIXED,
    "$signed(age) < action": MIXED,
    "k < age": MIXED,
    "`BELOW(x, age)": MIXED,
    "x[7:0] < 0": NEVER,
    "0 <= age - 1": NEVER,
    "x < 0": None,
    "x < int'(age)": None,
    "x < $signed({1'b0, age})": None,
    "$unsigned(x) < age": None,
    "age < 3": None,
    "age > 0": None,
    "age >= LEAST": None,
    "i < age": None,
    "age >= 9 - j": None,
    "4'(i) == age": None,
    "int'(age + action) < age": None,
    "x == age": None,
    "x == 8'h80": None,
    "32'(age) == -1": None,
}
STORES = {
    "two = 2": "two is signed, so 2 reads as -2",
    "two = action[0] ? 1 : 3": "two is signed, so 3 reads as -1",
    "one = action == 1": "one is one signed bit, so 1 reads as -1",
    "one = 1": "one is signed, so 1 reads as -1",
    "two = action[0] ? 1 : -2": None,
    "two = 2'b10": None,
    "two = action == 1": None,
    "one = action[0] ? -1 : 0": None,
}
HEAD = """\
`define BELOW(a, b) a < b
  localparam int LEAST = 0;
  wire signed [7:0] x = state.x;
  wire [3:0] age = state.age;
  logic signed [1:0] two;
  logic signed one;
  logic yes;
  integer j;
  if (0) begin : g_absent wire never = x < age; end
  always_comb for (int i = 0; i < 2; i++) for (j = 0; j < 2; j++) for (int k = -1; k < 1; k++) begin
"""


def warnings(folder, *edits, **changes):
    """By line."""
    (folder / "counter.sv").write_text(edited(SOURCE, *edits))
    found = reviewed(design(folder / "counter.sv", **changes)).warnings
    places = (re.fullmatch(r".*counter.sv:(\d+): (.*)", warning) for warning in found)
    return {int(place[1]): place[2] for place in places}


def test_comparisons_and_stores(tmp_path):
    cases = {f"yes = {test}": said for test, said in COMPARISONS.items()} | STORES
    block = HEAD + "".join(f"{statement};\n" for statement in cases) + "end\n"
    found = warnings(tmp_path, ("  assign reward", block + "  assign reward"))
    for line, (statement, said) in enumerate(cases.items(), start=11 + HEAD.count("\n")):
        assert said in found.pop(line, "") if said else line not in found, statement
    assert not found


@pytest.mark.parametrize(
    ("port", "value", "reward", "said"),
    [
        ("logic", "terminated", Int(1), "reward is one signed bit in the Design, so 1 reads as -1"),
        ("logic signed", "terminated", Int(1), "reward is one signed bit, so 1 reads as -1"),
        ("logic [1:0]", "2", Int(2), "reward is signed, so 2 reads as -2"),
        ("logic signed", "-1", Int(1), None),
    ],
)
def test_a_reward_that_reads_as_negative(tmp_path, port, value, reward, said):
    edits = ("logic signed [1:0] reward", f"{port} reward"), ("reward = 1", f"reward = {value}")
    found = list(warnings(tmp_path, *edits, reward=reward).values())
    assert [text[: len(said or "")] for text in found] == ([said] if said else [])


def test_any_field_of_one_signed_bit(tmp_path):
    edit = ("logic [3:0] age;", "logic [3:0] age; logic won;")
    state = Struct(x=Int(8), age=UInt(4), won=Int(1))
    found = warnings(tmp_path, edit, ("assign reward", "assign next.won = 1, reward"), state=state)
    assert found[8].startswith("next.won is one signed bit in the Design")


@pytest.mark.parametrize("env_id", ["Acrobot-v1", "Blackjack-v1", "MinAtar/Seaquest-v1"])
def test_a_sound_env_gets_no_warning(env_id):
    assert reviewed(design_of(env_id)).warnings == []


def test_nor_does_the_library(tmp_path):
    instances = """wire [31:0] a = 32'(action);
  fixed_sqrt s (.value(a), .result()); fixed_exp e (.value(a), .result());
  fixed_log l (.value(a), .result()); fixed_tanh t (.value(a), .result());
  fixed_atan2 d (.y(a), .x(a), .result()); random_normal n (.draw(a), .result());
  random_pick #(.BITS(64)) p (.draw(a), .mask({a, a}), .result());
  random_shuffle #(.BITS(16)) f (.draws(a), .values(a), .result());
  assign reward"""
    assert warnings(tmp_path, ("assign reward", instances)) == {}
