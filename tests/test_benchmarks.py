"""The speed benchmark's own parts. Its helpers' package has the name of ours, so they run apart."""

import re
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def run(script):
    return subprocess.check_output([sys.executable, "-c", script], cwd=BENCHMARKS, text=True)


def test_the_hand_written_limit_is_gymnasiums_cartpole():
    run("from support import limit; limit.check()")


def test_the_manuals_tables_are_those_of_the_stored_results():
    tables = run(
        "import publish; results = publish.Results.load(publish.DOCS / 'run/speed.json');"
        "print(*dict(publish.sections(results)).values(), sep='\\n\\n')"
    )
    page = (BENCHMARKS.parent / "docs/run/performance.md").read_text()
    assert [table for table in tables.split("\n\n") if table not in page] == []


def test_the_comparison_with_another_build_has_an_id_for_every_env():
    missing = run(
        "from fpga_gym_core.registry import registry; from support import EVERY_ID;"
        "envs = registry().envs; measured = {envs[name].env.design for name in EVERY_ID};"
        "built_in = [env for env, _ in envs.values() if 'fpga_gym_hardware' in env.__module__];"
        "print(*(env.design.name for env in built_in if env.design not in measured))"
    )
    assert missing.split() == []


def test_only_cases_that_look_slow_are_tried_again_and_their_median_counts():
    script = """
import regression

ratios = {"level": [1.0], "unlucky": [0.9, 1.0, 0.99], "slow": [0.9, 0.95, 1.1, 0.93, 0.94]}
regression.trial = lambda _, cases: {case: ratios[case].pop(0) for case in cases}
print(*regression.measure(None, [*ratios]).values(), any(ratios.values()))
"""
    assert run(script).split() == ["1.0", "0.99", "0.94", "False"]


def test_a_build_runs_its_folders_package_and_not_this_one(tmp_path):
    (tmp_path / "fpga_gym").mkdir()
    (tmp_path / "fpga_gym/__init__.py").write_text("def workload(): return lambda: 42.0")
    script = f"""
import pathlib, fpga_gym
from support.builds import Build

def workload(): ...
workload.__module__, fpga_gym.workload = "fpga_gym", workload  # it is pickled by name
with Build(pathlib.Path({str(tmp_path)!r})) as build:
    print(build.time(workload))
"""
    assert run(script).split() == ["42.0"]


def test_the_gpus_benchmark_runs_over_the_emulated_one():
    """Its figures mean nothing there. The tests' `support` is loaded first, under another name."""
    emulation = str(Path(__file__).with_name("support") / "gpu/__init__.py")
    script = f"""
import importlib.util, gpu
spec = importlib.util.spec_from_file_location("emulated", {emulation!r})
spec.loader.exec_module(emulated := importlib.util.module_from_spec(spec))
gpu.SIZES, gpu.HUGE, gpu.STEPS, gpu.UNROLLINGS = (40,), 50, 3, (2,)
gpu.SECONDS, gpu.ROUNDS, gpu.STEADY, gpu.GRID_STEPS = 0.01, 2, 5, 2
ids = {{gpu.with_new_worlds: "Craftax-Classic-Symbolic-v1"}}
ids[gpu.against_grid_peers] = "Overcooked-v0"
with emulated.with_torch():
    for measure in gpu.MEASURES:
        env_id = ids.get(measure, "CartPole-v1")
        print(*(float(row[2]) > 0 for row in gpu.rows_of(measure, env_id)))
"""
    assert re.findall("True|False", run(script)) == ["True"] * 10  # JaxMARL prints too
