"""Generated designs: the netlist, and its C for every instruction set, against Icarus Verilog."""

import random
import subprocess

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from support.isas import runnable_isas
from support.modules import compile_netlists
from support.random_verilog import awkward_value, modules

from fpga_gym_compiler.c import halves, pieces
from fpga_gym_compiler.evaluate import evaluate
from fpga_gym_compiler.front import elaborate

VECTORS = 64


def simulate(module, stimuli, folder):
    lines = [
        *(f"reg [{width - 1}:0] {name};" for name, width in module.inputs.items()),
        *(f"wire [{width - 1}:0] {name};" for name, width in module.outputs.items()),
        f"top dut({', '.join([*module.inputs, *module.outputs])});",
        "initial begin",
    ]
    for row in range(VECTORS):
        lines.append("#1;")
        lines += [f"{n} = {w}'h{stimuli[n][row]:x};" for n, w in module.inputs.items()]
        lines.append(f'#1 $display("{"%h " * len(module.outputs)}", {", ".join(module.outputs)});')
    (folder / "bench.v").write_text("\n".join(["module bench;", *lines, "end endmodule\n"]))
    build = ["iverilog", "-g2005", "-gstrict-expr-width", "-o", "bench", "bench.v", "top.v"]
    subprocess.run(build, cwd=folder, check=True, capture_output=True)
    printed = subprocess.check_output(["vvp", "bench"], cwd=folder, text=True, timeout=60)
    rows = [[int(word, 16) for word in line.split()] for line in printed.splitlines()]
    return dict(zip(module.outputs, map(list, zip(*rows, strict=True)), strict=True))


def check_design(module, folder, isas):
    (folder / "top.v").write_text(module.text)
    draw = random.Random(0)
    stimuli = {
        n: [awkward_value(draw, w) for _ in range(VECTORS)] for n, w in module.inputs.items()
    }
    expected = simulate(module, stimuli, folder)

    netlist = elaborate([folder / "top.v"], ["top"])["top"]
    rows = [evaluate(netlist, {n: v[row] for n, v in stimuli.items()}) for row in range(VECTORS)]
    results = {"netlist": {name: [row[name] for row in rows] for name in expected}}
    for isa in isas:
        results[isa] = compile_netlists([netlist], folder, runnable_isas()[isa])[0](**stimuli)
    for where, found in results.items():
        for name in expected:
            assert found[name] == expected[name], f"{name} differs in {where}"


@pytest.mark.parametrize("paired_share", [0, 99], ids=["words", "halves"])
@pytest.mark.parametrize(
    ("isa", "most_words"), [*((isa, pieces.MOST_WORDS) for isa in runnable_isas()), ("baseline", 9)]
)
def test_agrees_with_icarus(tmp_path, monkeypatch, isa, most_words, paired_share):
    monkeypatch.setattr(halves, "PAIRED_SHARE", paired_share)
    monkeypatch.setattr(pieces, "MOST_WORDS", most_words)

    @seed(f"{isa} {paired_share}")
    @settings(
        max_examples=6,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(modules())
    def run(module):
        check_design(module, tmp_path, [isa])

    run()
