"""The Verilog as written, in a tool that shares nothing with our compiler."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from gymnasium.vector.utils import batch_space
from support.catalogue import DESIGN_IDS, ONE_PASS_IDS, design_of, has, simulated
from support.mini_rts import crowded

from fpga_gym_core import Op, Request
from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.env.records import pack, unpack, word_count
from fpga_gym_core.registry import registry
from fpga_gym_cpu.device import CpuDevice
from fpga_gym_fpga.protocol import OP_SEED
from fpga_gym_hardware import sources

HERE = Path(__file__).parent
LANES, STEPS = 40, 100


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def verilator(design, *arguments):
    defines = [f"-D{name}={value}" for name, value in sources.lane_defines(design).items()]
    run("verilator", *defines, *sources.lane_files(design), *arguments)


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    """Builds a folder of Verilator's C++ into ./replay."""
    include = Path(run("verilator", "--getenv", "VERILATOR_ROOT").strip(), "include")
    cxx = ["c++", "-std=gnu++17", "-w", "-pthread", "-DVL_TIME_CONTEXT", f"-I{include}", "-I."]

    def as_one_unit(files, folder):
        (folder / "unit.cc").write_text("".join(f'#include "{file}"\n' for file in files))
        return "unit.cc"

    shared = tmp_path_factory.mktemp("runtime")
    runtime = as_one_unit(["verilated.cpp", "verilated_threads.cpp"], shared)
    run(*cxx, "-c", runtime, folder=shared)

    def build(folder):
        model = as_one_unit([HERE / "replay.cpp", *folder.glob("*.cpp")], folder)
        run(*cxx, model, shared / "unit.o", "-o", "replay", folder=folder)

    return build


def integers(rows):
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def play_on_cpu(env_id):
    """Yields the stimuli, the lanes afterwards and the results of each command."""
    options = {"max_episode_steps": 60, "frame_skip": 1}
    if design_of(env_id).action_field.shape == (2,) and has(env_id, "players"):
        options["players"] = 2  # both act
    configuration = Configuration(*registry().envs[env_id], options)
    design, settings = configuration.core.design, configuration.settings
    lanes = CpuDevice().open(Request(design, LANES))
    space = batch_space(configuration.core.action_space(), LANES)
    space.seed(0)
    seeds = np.random.default_rng(0).integers(2**64, size=LANES, dtype=np.uint64)
    for op in [OP_SEED, Op.RESET, *[Op.STEP, Op.STEP_THEN_RESET] * (STEPS // 2)]:
        before, actions = lanes.read(), space.sample().astype(design.action_dtype)
        packed = np.zeros((LANES, word_count(design.action.bits)), np.uint32)
        pack([design.action_field], {"action": actions}, packed)
        results = (
            lanes.seed(seeds, None) if op == OP_SEED else lanes.run(op, settings, actions, None)
        )
        shared = int.from_bytes(settings, "little") << 3 | op
        stimuli = [
            ((shared << 64 | seed) << design.action.bits | action) << design.lane.bits | lane
            for seed, action, lane in zip(*map(integers, (seeds, packed, before)), strict=True)
        ]
        yield stimuli, integers(lanes.read()), results
        if op == Op.RESET and env_id == "MiniRTS-v0":  # a new game would take long to any blows
            lanes.write(crowded(LANES)._lanes.read())


def columns_of(layout, values):
    size = 4 * word_count(max(layout.bits, 1))
    data = b"".join(value.to_bytes(size, "little") for value in values)
    return unpack(layout.fields(), np.frombuffer(data, np.uint32).reshape(LANES, -1)).values()


@pytest.mark.parametrize("env_id", simulated(ONE_PASS_IDS))
def test_the_unpipelined_source_agrees_with_the_cpu(env_id, tmp_path, link):
    design, commands = design_of(env_id), list(play_on_cpu(env_id))
    cases = [f"{case:x}\n" for stimuli, _, _ in commands for case in stimuli]
    (tmp_path / "stimuli.hex").write_text("".join(cases))
    bench = [HERE / "replay.sv", f"-DCASES={len(cases)}", "--top-module", "replay"]
    verilator(design, "--cc", *bench, "--Mdir", tmp_path, "-Wno-fatal")
    link(tmp_path)
    lines = run("./replay", folder=tmp_path).splitlines()[: len(cases)]
    printed = np.array([[int(word, 16) for word in line.split()] for line in lines], object)

    for (_, lanes, results), rows in zip(commands, printed.reshape(-1, LANES, 6), strict=True):
        lane_next, reward, terminated, truncated, obs, info = rows.T.tolist()
        assert lane_next == lanes
        if results is not None:
            assert reward == integers(results.reward)
            assert (terminated, truncated) == ([*results.terminated], [*results.truncated])
            columns = [*columns_of(design.obs, obs), *columns_of(design.info, info)]
            assert [c.tobytes() for c in columns] == [c.tobytes() for c in results.columns]


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_passes_verilators_lint(env_id):
    design = design_of(env_id)
    for top in (
        ["lane_reset", "lane_tick", "lane_observe"] if sources.staging_of(design) else ["lane"]
    ):
        verilator(design, "--lint-only", "-Wall", "--top-module", top)
