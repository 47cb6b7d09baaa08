"""Random netlists with values of around 16 bits, computed in halves, against their meaning."""

import random

import pytest
from support.isas import runnable_isas
from support.modules import compile_netlists
from support.random_verilog import awkward_value

from fpga_gym_compiler import build, c
from fpga_gym_compiler.c import halves
from fpga_gym_compiler.evaluate import evaluate
from fpga_gym_compiler.netlist import Netlist, Node, Op, concat, constant
from fpga_gym_compiler.words import lowered

WIDTHS = [1, 3, 8, 14, 15, 16, 17, 24, 32]
LANES = 64


def extreme(a, b, signed):
    return build.mux(build.less(a, b, signed=signed), a, b)


def looked_up(a, b, signed):
    index, draw = b[: 3 + a.width % 5], random.Random(a.width)
    entries = [constant(awkward_value(draw, a.width), a.width) for _ in range(2**index.width)]
    return build.choose(index, entries)


OPERATORS = [
    lambda a, b, signed: build.add(a, b),
    lambda a, b, signed: build.subtract(a, b),
    lambda a, b, signed: build.multiply(a, b),
    lambda a, b, signed: build.bitwise(Op.AND, a, build.invert(b)),
    lambda a, b, signed: build.bitwise(Op.OR, a, b),
    lambda a, b, signed: build.bitwise(Op.XOR, a, b),
    lambda a, b, signed: build.mux(b[0], a, b),
    lambda a, b, signed: build.negate_if(a[-1], a),
    lambda a, b, signed: build.equal(a, b),
    lambda a, b, signed: build.any_set(a),
    lambda a, b, signed: build.less(a, b, signed=signed),
    lambda a, b, signed: build.shift_left(a, b[:4], a.width),
    lambda a, b, signed: build.shift_right(a, b[:4], a.width, signed=signed),
    lambda a, b, signed: concat(a, b),
    looked_up,
    extreme,
    lambda a, b, signed: extreme(b, a, signed),
]


def random_netlist(draw):
    inputs = {name: Node(Op.INPUT, 32, name=name) for name in "abc"}
    signals = [node.output for node in inputs.values()]

    def operand(width):
        if draw.random() < 0.15:
            return constant(awkward_value(draw, width), width)
        whole = draw.choice(signals)
        field = whole[draw.choice([0, draw.randrange(whole.width)]) :][: draw.choice(WIDTHS)]
        return field.resized(width, signed=draw.random() < 0.5)

    for _ in range(30):
        width = draw.choice(WIDTHS)
        signals.append(draw.choice(OPERATORS)(operand(width), operand(width), draw.random() < 0.5))
    return Netlist("", inputs, {f"y{i}": signal for i, signal in enumerate(signals[-12:])})


@pytest.mark.parametrize("isa", runnable_isas())
def test_halves_compute_what_words_do(isa, tmp_path, monkeypatch):
    monkeypatch.setattr(halves, "PAIRED_SHARE", 99)
    draw = random.Random(isa)
    netlists = [random_netlist(draw) for _ in range(3 if isa == "avx512" else 25)]
    compiled = compile_netlists(netlists, tmp_path, runnable_isas()[isa])
    for netlist, function in zip(netlists, compiled, strict=True):
        inputs = {name: [awkward_value(draw, 32) for _ in range(LANES)] for name in netlist.inputs}
        rows = [evaluate(netlist, {n: v[i] for n, v in inputs.items()}) for i in range(LANES)]
        assert function(**inputs) == {y: [row[y] for row in rows] for y in netlist.outputs}


@pytest.mark.parametrize(("width", "span"), [(8, 2), (32, 1)])
def test_only_small_values_take_two_vectors_at_once(width, span):
    port = Node(Op.INPUT, 64, name="a")
    a, b = port.output[:width], port.output[32:][:width]
    for _ in range(20):
        a, b = extreme(a, b, signed=False), build.add(a, b)
    netlist = Netlist("", {"a": port}, {"y": a})
    assert c.c_function("f", lowered(netlist, outputs={"y": [a]}), pairs=True).span == span
