"""Kernels: every instruction set against the baseline, odd layouts, and where they come from."""

import dataclasses
import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from fpga import odd
from fpga.maze import Maze
from gymnasium.vector.utils import batch_space
from support import disk
from support.isas import runnable_isas

import fpga_gym
from fpga_gym.conformance import episodes
from fpga_gym_core import Batch, DesignError, Fixed, Request, Struct
from fpga_gym_cpu import kernels
from fpga_gym_cpu.device import CpuLanes, chosen_isa, supported_isas
from fpga_gym_cpu.generate import kernel_source
from fpga_gym_hardware.envs.cartpole import CartPole
from fpga_gym_kit.cache import cached_file


@pytest.fixture
def with_emulation(monkeypatch):
    monkeypatch.setattr(kernels, "ISAS", {f"test-{k}": v for k, v in runnable_isas().items()})


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FPGA_GYM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def moved(monkeypatch, tmp_path, own_cache):
    """An install that has CartPole's C, no kernel for this processor, and no Yosys."""
    monkeypatch.setattr(kernels, "_PREBUILT", tmp_path)
    (tmp_path / kernels.source_name(CartPole.design)).write_text(kernel_source(CartPole.design))
    monkeypatch.setitem(sys.modules, "fpga_gym_cpu.generate", None)
    monkeypatch.delenv("FPGA_GYM_ISA", raising=False)
    kernels.prebuilt_isas.cache_clear()
    yield tmp_path
    kernels.prebuilt_isas.cache_clear()


@pytest.fixture
def copied(tmp_path):
    """CartPole's design with a comment added, in a folder whose name needs care."""
    folder = tmp_path / "my envs; $(true) é"
    folder.mkdir()
    source = folder / "cartpole.sv"
    source.write_text(CartPole.design.sources[0].read_text() + "// mine\n")
    return dataclasses.replace(CartPole.design, sources=[source])


# Products, division and roots; tables; rows of flags; masks. `nox -s isas` has every id.
@pytest.mark.parametrize("env_id", ["Acrobot-v1", "Taxi-v4", "Seaquest-v0", "ConnectFour-v0"])
def test_each_instruction_set_agrees_with_the_baseline(env_id, monkeypatch):
    batches, skip = [], 1 if env_id == "ConnectFour-v0" else 2
    for isa in supported_isas():
        monkeypatch.setenv("FPGA_GYM_ISA", isa)
        batches.append(Batch(env_id, 333, seed=0, max_episode_steps=50, frame_skip=skip))
    space = batch_space(batches[0].core.action_space(), 333)
    space.seed(0)
    for batch in batches:
        batch.reset()
    for _ in range(100):
        actions = space.sample()
        baseline, *others = (batch.step_then_reset(actions) for batch in batches)
        for results in others:
            odd.assert_same(results, baseline)


@pytest.mark.parametrize("isa", runnable_isas())
@pytest.mark.parametrize("design", [odd.TINY, odd.WIDE], ids=lambda design: design.name)
@pytest.mark.usefixtures("with_emulation")
def test_odd_layouts_agree_with_the_lane_logic(design, isa):
    lanes = CpuLanes(Request(design, 37), f"test-{isa}")
    odd.play(lanes, odd.Model(design, 37), commands=12, rng=np.random.default_rng(0))


@pytest.mark.parametrize("isa", [*runnable_isas()][1:])
@pytest.mark.usefixtures("with_emulation")
def test_memories_and_loops_agree_on_each_instruction_set(isa):
    lanes = CpuLanes(Request(Maze.design, 300), f"test-{isa}")
    baseline = odd.OnCpu(Maze.design, 300, "test-baseline")
    odd.play(lanes, baseline, commands=30, rng=np.random.default_rng(0))


def test_an_unsupported_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("FPGA_GYM_ISA", "mmx")
    with pytest.raises(fpga_gym.Error, match=r"FPGA_GYM_ISA is 'mmx'.*baseline"):
        fpga_gym.make_vec("CartPole-v1", 1, runs_on="cpu")


def test_an_edit_gets_a_new_kernel_and_damage_a_rebuilt_one(copied, own_cache):
    first = kernels.find_kernel(copied, "baseline")
    built = first.read_bytes()
    first.write_bytes(built[:100])
    assert len(kernels.find_kernel(copied, "baseline").read_bytes()) == len(built)

    (source,) = copied.sources
    source.write_text(source.read_text().replace("X_LIMIT = q(2.4)", "X_LIMIT = q(1.6)"))
    assert kernels.kernel_name(copied, "baseline") != first.name


@pytest.mark.parametrize("folder", [".", "~/cache"])
def test_the_cache_may_be_named_from_here_or_from_home(monkeypatch, tmp_path, folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("FPGA_GYM_CACHE_DIR", folder)
    path = cached_file("name", lambda path: path.write_text("built"))
    assert (path, path.read_text()) == (tmp_path / folder.removeprefix("~/") / "name", "built")


def test_a_full_cache_is_named_and_keeps_no_part_of_a_file(own_cache):
    def build(path):
        path.write_bytes(bytes(2 * disk.ROOM))
        stack.enter_context(disk.nearly_full())

    with pytest.raises(fpga_gym.Error, match="cannot write to the cache in"), ExitStack() as stack:
        cached_file("name", build)
    assert [path.name for path in own_cache.iterdir()] == ["name.lock"]


def test_an_edit_to_an_included_file_changes_the_key(copied):
    (source,) = copied.sources
    source.write_text(source.read_text() + '`include "more.svh"\n')
    names = set()
    for text in ("// one", "// two"):
        source.with_name("more.svh").write_text(text)
        names.add(kernels.kernel_name(copied, "baseline"))
    assert len(names) == 2


@pytest.mark.usefixtures("own_cache")
def test_a_layout_that_disagrees_with_the_verilog_is_named(copied):
    wrong = dataclasses.replace(copied, state=Struct(x=Fixed(32, frac=24)))
    with pytest.raises(DesignError, match=r"cartpole.sv:\d+: in cartpole_reset, next has the mem"):
        kernels.find_kernel(wrong, "baseline")


@pytest.mark.usefixtures("own_cache")
def test_a_missing_c_compiler_is_explained(copied, monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    with pytest.raises(fpga_gym.Error, match=r"needs a C compiler.*no-such-cc"):
        kernels.find_kernel(copied, "baseline")


@pytest.mark.usefixtures("moved")
def test_a_moved_install_compiles_its_stored_c():
    assert chosen_isa() == supported_isas()[-1]
    assert episodes.play("CartPole-v1", "cpu") == episodes.stored()["CartPole-v1"]


@pytest.mark.usefixtures("moved")
def test_a_moved_install_with_no_compiler_says_what_to_do(monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    with pytest.raises(fpga_gym.Error, match=f"for {chosen_isa()}: .*no-such-cc.*PREBUILD=all"):
        fpga_gym.make_vec("CartPole-v1", 1)


def test_on_a_wider_processor_an_install_keeps_to_its_own_kernels(moved):
    (moved / kernels.player_name("baseline")).touch()
    assert chosen_isa() == "baseline"


def test_built_in_envs_need_no_compiler_and_import_nothing_heavy(own_cache):
    """After an edit to the sources, this holds again once the project is reinstalled."""
    script = """
import sys, fpga_gym
for env_id in fpga_gym.list_envs():
    fpga_gym.make_vec(env_id, 3).reset()
print(*{"torch", "ray", "pyosys", "pygame", "fpga_gym_compiler"} & set(sys.modules))
"""
    heavy = subprocess.check_output(
        [sys.executable, "-P", "-c", script], env=os.environ | {"PATH": ""}, text=True
    )
    assert not heavy.strip()
    assert not own_cache.exists()
