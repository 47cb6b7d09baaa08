"""What has no value in a simulator has one here, and what cannot be compiled says where it is."""

import pytest
from support.modules import compile_module

from fpga_gym_compiler.front import elaborate
from fpga_gym_core import DesignError

PORTS = "module top(input logic [7:0] a, input logic [7:0] b, output logic [7:0] y);\n"


@pytest.mark.parametrize(
    ("body", "a", "b", "y"),
    [
        ("assign y = a / b;", [9, 9], [0, 2], [0, 4]),
        ("assign y = a % b;", [9, 9], [0, 2], [0, 1]),
        ("assign y = 8'({a, 40'd0} / 48'(b) >> 40);", [9, 9], [0, 2], [0, 4]),
        ("assign y = $signed(a) / $signed(b);", [-128, -7], [-1, 2], [128, 253]),
        ("assign y = b[0] ? a : 'x;", [9, 9], [0, 1], [0, 9]),
        ("assign y[3:0] = a[3:0];", [255], [0], [15]),
        ("assign y = a[b+:8];", [255, 255], [4, 200], [15, 0]),
        ("assign y = a[$signed(b)+:8];", [255], [-2], [252]),
        ("assign y = 8'(a[b]);", [255, 255], [7, 8], [1, 0]),
        (
            "logic [2:0][7:0] t; assign t = {3{a}}; assign y = t[b];",
            [5, 5, 5],
            [2, 3, 4],
            [5, 0, 0],
        ),
        (
            "logic [7:0] t[3:5]; initial t = '{7, 8, 9}; assign y = t[b];",
            [0] * 3,
            [2, 4, 6],
            [0, 8, 0],
        ),
        ("assign y = $signed(a) ** $signed(b);", [2, -1, 1, 3], [-1, -3, -2, 2], [0, 255, 1, 9]),
        ("assign y = 8'($countones(a));", [0b1011_0001], [0], [4]),
        (
            "always_comb casez (a[7:6]) 2'b1?: y = 1; 2'b?1: y = 2; default y = 3; endcase",
            [192, 64, 1],
            [0] * 3,
            [1, 2, 3],
        ),
        ("always_comb begin y = a; unique case (b) 0: y = 1; endcase end", [7, 7], [0, 1], [1, 7]),
        ("always_comb begin y = a; priority case (b) 0: y = 1; endcase end", [7], [1], [7]),
        ("always_comb begin y = a; (* full_case *) case (b) 0: y = 1; endcase end", [7], [1], [7]),
        ("assign y = a | b & {y[6:0], 1'b0};", [0b0000_0010], [0b0101_1100], [0b0001_1110]),
        (
            "always_comb begin y = 0; for (int i = 0; i < 5000; i++) if (i > 4994) y += a; end",
            [3],
            [0],
            [15],
        ),
    ],
)
def test_values(tmp_path, body, a, b, y):
    assert compile_module(f"{PORTS}{body}\nendmodule", tmp_path)(a=a, b=b) == {"y": y}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("assign y = a +;", "expected expression"),
        ("assign y = c;", "undeclared identifier 'c'"),
        ("always_ff @(posedge b[0]) y <= a;", "has a clock"),
        ("always_latch if (b[0]) y = a;", "a latch"),
        ("always_comb if (b[0]) y = a;", "a latch"),
        ("always_comb unique case (b) 0: y = a; 1: y = 0; endcase", "a latch"),
        ("assign y = y + a;", "combinational loop"),
    ],
)
def test_errors_give_the_file_and_line(tmp_path, body, message):
    source = tmp_path / "my design.sv"
    source.write_text(f"{PORTS}{body}\nendmodule")
    with pytest.raises(DesignError, match=f"my design.sv:2: .*{message}"):
        elaborate([source], ["top"])
