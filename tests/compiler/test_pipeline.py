"""Pipelined Verilog, run by Icarus, against the netlist's own meaning."""

import random
import re
import subprocess
from functools import partial

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support.random_verilog import modules

from fpga_gym_compiler import build
from fpga_gym_compiler.evaluate import evaluate
from fpga_gym_compiler.front import elaborate
from fpga_gym_compiler.netlist import Netlist, Node, Op, concat, constant, mask
from fpga_gym_compiler.verilog import pipeline
from fpga_gym_compiler.verilog.lower import lower
from fpga_gym_compiler.verilog.schedule import schedule
from fpga_gym_compiler.verilog.targets import TARGETS, timing_for
from fpga_gym_core import InvalidValueError, UnknownNameError
from fpga_gym_hardware.envs.cartpole import CartPole
from fpga_gym_hardware.netlists import lane_netlists

CLOCKS = st.sampled_from(
    [
        ("xilinx7", 40),
        ("xilinx7", 125),
        ("xilinx7", 250),
        ("ecp5", 70),
        ("ecp5", 125),
        ("ecp5", 160),
    ]
)
WIDTHS = st.integers(1, 70) | st.sampled_from([17, 18, 19, 24, 25, 26, 32, 64, 150])
seeded = partial(
    settings, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)


def netlist_of(function, **widths):
    inputs = {name: Node(Op.INPUT, width, name=name) for name, width in widths.items()}
    return Netlist("dut", inputs, {"y": function(*(node.output for node in inputs.values()))})


def table(index, width):
    draw = random.Random(index.width)
    return build.choose(
        index, [constant(draw.getrandbits(width), width) for _ in range(1 << index.width)]
    )


OPERATORS = [
    build.add,
    build.subtract,
    build.multiply,
    build.equal,
    lambda a, b: build.divide(a[:40], b[:40]),
    lambda a, b: build.invert(a),
    lambda a, b: build.mux(a[-1], b, concat(a[a.width // 2 :], b[: a.width // 2])),
    lambda a, b: build.shift_left(a, b[:8], a.width + 5),
    lambda a, b: build.shift_right(a, b[:7], a.width, signed=True),
    lambda a, b: table(a[:9], b.width),
    *(partial(build.less, signed=signed) for signed in (False, True)),
    *(partial(build.bitwise, op) for op in (Op.AND, Op.OR, Op.XOR)),
]


@st.composite
def netlists(draw):
    inputs = {name: Node(Op.INPUT, draw(WIDTHS), name=name) for name in ("a", "b", "c")}
    pool = [node.output for node in inputs.values()]

    def operand(width):
        if draw(st.integers(0, 5)) == 5:
            return constant(draw(st.integers(-(1 << width), 1 << width)), width)
        signal = draw(st.sampled_from(pool[::-1]))
        part = signal[draw(st.integers(0, signal.width // 2)) :]
        return part.resized(width, signed=draw(st.booleans()))

    for _ in range(draw(st.integers(4, 14))):
        width = draw(WIDTHS)
        pool.append(draw(st.sampled_from(OPERATORS))(operand(width), operand(width)))
    outputs = {f"y{i}": operand(draw(WIDTHS)) for i in range(3)}
    return Netlist("dut", inputs, outputs | {"all": concat(*pool[::2])})


def stimulus(netlist, count, static=()):
    """Random items, rich in the values that make a carry run the whole way."""
    draw = random.Random(0)

    def value(width):
        corners = [0, 1, mask(width), 1 << width - 1, mask(width - 1)]
        bits = draw.choice([width, width, draw.randint(1, width)])
        return draw.choice(corners) if draw.random() < 0.3 else draw.getrandbits(bits)

    held = {name: draw.getrandbits(netlist.inputs[name].width) for name in static}
    widths = {name: node.width for name, node in netlist.inputs.items()}
    return [{name: value(width) for name, width in widths.items()} | held for _ in range(count)]


def simulate(netlist, pipelined, items, static, folder):
    """What comes out for items sent on consecutive clocks, with `x` before and after them."""
    ports = {**netlist.inputs, **netlist.outputs}
    lines = ["module bench;", "reg clock = 0;"]
    lines += [f"logic [{port.width - 1}:0] {name};" for name, port in ports.items()]
    lines += ["dut dut (.*);", "initial begin", "repeat (6) #1 clock = !clock;"]
    for clock in range(len(items) + pipelined.latency):
        if clock < len(items):
            lines += [f"{k} = {ports[k].width}'h{v:x};" for k, v in items[clock].items()]
        else:
            lines += [f"{name} = 'x;" for name in netlist.inputs if name not in static]
        if clock >= pipelined.latency:
            lines += [f'#1 $display("%h", {name});' for name in netlist.outputs]
        lines.append("#1 clock = 1; #1 clock = 0;")
    (folder / "bench.sv").write_text("\n".join([*lines, "end", "endmodule"]))
    (folder / "dut.v").write_text(pipelined.text)
    run("iverilog", "-g2012", "-o", "bench", "bench.sv", "dut.v", folder=folder)
    words = iter(run("vvp", "bench", folder=folder).split())
    return [{name: int(next(words), 16) for name in netlist.outputs} for _ in items]


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check(netlist, folder, target="xilinx7", clock_mhz=125, static=()):
    """Asserts that the pipeline is clean Verilog-2005 and computes what the netlist does."""
    pipelined = pipeline(netlist, name="dut", target=target, clock_mhz=clock_mhz, static=static)
    items = stimulus(netlist, 40, static)
    results = simulate(netlist, pipelined, items, static, folder)
    assert results == [evaluate(netlist, item) for item in items]
    run("verilator", "--lint-only", "-Wall", "--language", "1364-2005", "dut.v", folder=folder)
    return pipelined


def dsp_blocks(netlist, target):
    nodes = lower(netlist, timing_for(target, 125)).nodes()
    return [tuple(arg.width for arg in node.args) for node in nodes if node.op is Op.SMUL]


def register_bits(text):
    """Flip-flops and the contents of circular buffers alike."""
    declarations = re.findall(r"reg \[(\d+):0\] ([^;\[]+)(?:\[0:(\d+)\])?;", text)
    return sum(
        (int(top) + 1) * len(names.split(",")) * (int(last or 0) + 1)
        for top, names, last in declarations
    )


@seeded(max_examples=40)
@given(netlist=netlists(), clock=CLOCKS, static=st.sets(st.sampled_from("abc")))
def test_random_netlists_keep_their_meaning(netlist, clock, static, tmp_path_factory):
    check(netlist, tmp_path_factory.mktemp("random"), *clock, static)


@seeded(max_examples=12, phases=[Phase.generate])
@given(module=modules(), clock=CLOCKS)
def test_random_verilog_keeps_its_meaning(module, clock, tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    (folder / "top.v").write_text(module.text)
    check(elaborate([folder / "top.v"], ["top"])["top"], folder, *clock)


@seeded(max_examples=100)
@given(netlists(), CLOCKS, st.sets(st.sampled_from("abc")))
def test_no_stage_exceeds_the_period(netlist, clock, static):
    timing = timing_for(*clock)
    plan = schedule(lower(netlist, timing), timing, static)
    finishes = {}
    for node in plan.netlist.nodes():
        feeding = [source for arg in node.args for source in arg.nodes]
        stage = plan.stages[node]
        for source in feeding:
            if source.op is not Op.INPUT or source.name not in static:
                assert plan.stages[source] + timing.registers_after(source) <= stage
        chained = [finishes[source] for source in feeding if plan.stages[source] == stage]
        finishes[node] = max(chained, default=0) + timing.delay(node)
        assert finishes[node] + timing.target.register <= 1e6 / clock[1]
        assert stage < plan.latency


@seeded(max_examples=300)
@given(WIDTHS, WIDTHS, WIDTHS, st.data(), st.sampled_from(sorted(TARGETS)))
def test_products_are_exact_and_fit_the_blocks(a_bits, b_bits, width, data, target):
    factor = data.draw(st.none() | st.integers(0, mask(b_bits)))
    a_signed, b_signed = data.draw(st.tuples(st.booleans(), st.booleans()))

    def multiplied(a, b):
        b = b if factor is None else constant(factor, b_bits)
        return build.multiply(a.resized(width, signed=a_signed), b.resized(width, signed=b_signed))

    netlist = netlist_of(multiplied, a=a_bits, b=b_bits)
    lowered = lower(netlist, timing_for(target, 125))
    for item in stimulus(netlist, 12):
        assert evaluate(lowered, item) == evaluate(netlist, item)
    wide, narrow = TARGETS[target].dsp_ports
    assert all(a <= wide and b <= narrow for a, b in dsp_blocks(netlist, target))


@pytest.mark.parametrize(
    ("a_bits", "b_bits", "width", "target", "blocks"),
    [
        (25, 18, 43, "xilinx7", 1),
        (18, 25, 43, "xilinx7", 1),
        (25, 18, 43, "ecp5", 2),
        (26, 18, 44, "xilinx7", 1),  # the odd bit is one row in LUTs
        (25, 35, 60, "xilinx7", 2),
        (35, 35, 70, "ecp5", 4),
        (35, 35, 34, "ecp5", 3),  # nothing reads the top tile
        (32, 2, 34, "xilinx7", 0),
    ],
)
def test_a_product_takes_the_blocks_that_its_widths_need(a_bits, b_bits, width, target, blocks):
    def multiplied(a, b):
        return build.multiply(a.resized(99, signed=True), b.resized(99, signed=True))[:width]

    assert len(dsp_blocks(netlist_of(multiplied, a=a_bits, b=b_bits), target)) == blocks


@pytest.mark.parametrize("factor", [3, 10, -7, 1 << 20, (1 << 30) - 1, 0x10001])
def test_a_sparse_constant_needs_no_block(factor):
    netlist = netlist_of(lambda a: build.multiply(a.resized(64), constant(factor, 64)), a=24)
    assert dsp_blocks(netlist, "xilinx7") == []


@pytest.mark.parametrize(
    "operator",
    [
        build.add,
        build.subtract,
        build.equal,
        partial(build.less, signed=True),
        lambda a, b: build.shift_right(a, b[:11], 1000),
        lambda a, b: build.divide(a[:64], b[:64]),
    ],
)
def test_wide_operators_span_stages(operator, tmp_path):
    assert check(netlist_of(operator, a=1000, b=1000), tmp_path, "ecp5", 160).latency > 2


def after_a_wait(a):
    """A bit that takes many stages to compute."""
    for _ in range(80):
        a = build.add(a, concat(a[1:], a[0]))
    return a[0]


def test_only_live_bits_wait():
    def cost(function, static=()):
        netlist = netlist_of(lambda a, b: concat(after_a_wait(a), function(b)), a=8, b=512)
        pipelined = pipeline(netlist, name="dut", target="xilinx7", clock_mhz=125, static=static)
        return register_bits(pipelined.text) / pipelined.latency

    bare = cost(lambda b: constant(0, 1))
    assert cost(lambda b: b) - bare == pytest.approx(512, abs=1)
    assert cost(lambda b: b[100:132]) - bare == pytest.approx(32, abs=1)
    # What shrinks is computed early, what grows late, and what is static is not carried.
    assert cost(lambda b: build.equal(b[:32], b[32:64])) - bare < 8
    assert cost(lambda b: build.shift_left(constant(1, 1), b[:6], 64)) - bare < 16
    assert cost(lambda b: build.add(b[:32], b[32:64]), static={"b"}) - bare < 2


def counted(hits, total):
    for i in range(hits.width):
        more = build.add(total, constant(i + 1, total.width))
        total = build.mux(hits[i], more, total) if i % 3 else build.mux(hits[i], total, more)
    return total


def masked(hits, word):
    for i in range(hits.width):
        word = build.mux(hits[i], build.bitwise(Op.AND, constant(~(1 << i % 20), 20), word), word)
    return word


def flagged(value, hits, flags):
    flag = flags[0]
    for i in range(hits.width):
        hit, fixed = build.equal(hits[i:][:9], constant(i, 9)[: hits.width - i]), constant(value, 1)
        flag = build.mux(hit, fixed, flag) if i % 3 else build.mux(build.invert(hit), flag, fixed)
    return flag


@pytest.mark.parametrize("loop", [counted, masked, partial(flagged, 0), partial(flagged, 1)])
def test_a_loop_of_conditional_updates_becomes_a_tree(loop, tmp_path):
    assert check(netlist_of(loop, a=200, b=20), tmp_path).latency <= 6


def test_a_bus_read_in_many_stages_is_not_registered_in_each(tmp_path):
    def folded(a):
        total = a[:16]
        for low in range(16, a.width, 16):
            total = build.subtract(a[low : low + 16], concat(total[1:], total[0]))
        return total

    pipelined = check(netlist_of(folded, a=1600), tmp_path)
    flip_flops = register_bits(re.sub(r".*_ring.*", "", pipelined.text))
    assert pipelined.latency > 30
    assert flip_flops < 2 * 1600


def test_equal_work_is_done_once():
    netlist = netlist_of(
        lambda a, b: concat(build.multiply(a, b), build.multiply(a, b)), a=17, b=17
    )
    assert len(dsp_blocks(netlist, "xilinx7")) == 1


@pytest.mark.parametrize("target", TARGETS)
def test_cartpole_lane(target, tmp_path):
    design = CartPole.design
    lane = lane_netlists(design, ["lane"])["lane"]
    assert check(lane, tmp_path, target, static={"settings"}).latency <= 60


@pytest.mark.parametrize(
    ("target", "clock_mhz", "error", "message"),
    [
        ("ice40", 125, UnknownNameError, "xilinx7, ecp5"),
        ("ecp5", 900, InvalidValueError, r"at most \d+ MHz on ecp5, not 900"),
        ("ecp5", float("nan"), InvalidValueError, "not nan"),
    ],
)
def test_bad_requests_name_their_cause(target, clock_mhz, error, message):
    with pytest.raises(error, match=message):
        pipeline(netlist_of(build.invert, a=4), name="dut", target=target, clock_mhz=clock_mhz)
