"""Choosing a GPU, what goes wrong with one, and the commands that know of it."""

import dataclasses
import gc
import json
import logging
import multiprocessing
import subprocess
import sys
import threading

import numpy as np
import pytest
from support import gpu, high_card

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_core import DeviceError, DeviceUnavailableError, MissingDependencyError
from fpga_gym_cuda import device, driver, nvrtc
from fpga_gym_cuda.lanes import CudaLanes
from fpga_gym_kit import rates

pytestmark = pytest.mark.usefixtures("machine")
POLE = "CartPole-v1"


def started(runs_on="cuda", lanes=8):
    envs = fpga_gym.make_vec(POLE, lanes, runs_on=runs_on)
    envs.reset(seed=0)
    return envs


def test_importing_the_package_and_running_on_cpu_load_nothing_of_cuda():
    script = """import fpga_gym, sys
fpga_gym.make_vec("CartPole-v1", 4095).reset()
sys.exit(any(name.partition(".")[0] in ("cuda", "torch") for name in sys.modules))"""
    subprocess.run([sys.executable, "-c", script], check=True)


@gpu.emulated_only
def test_a_built_in_env_needs_neither_yosys_nor_torch():
    script = """import sys
sys.modules.update(pyosys=None, pyslang=None, torch=None)
import fpga_gym
from support import gpu
with gpu.machine():
    assert fpga_gym.make_vec("Breakout-v1", 3, runs_on="cuda").reset()[0].any()
sys.exit(any(name.startswith("fpga_gym_compiler.front") for name in sys.modules))"""
    subprocess.run([sys.executable, "-c", script], cwd=gpu.HERE.parents[1], check=True)


@gpu.emulated_only
def test_each_batch_keeps_to_its_own_gpu_in_any_thread(machine):
    batches = [started("cuda"), started("cuda:1")]
    assert [envs.runs_on for envs in batches] == ["cuda:0", "cuda:1"]
    for index in 1, 0:
        thread = threading.Thread(target=batches[index].step, args=[np.ones(8, int)])
        thread.start()
        thread.join()
        assert machine.last_gpu == index
    with pytest.raises(DeviceUnavailableError, match=r"no cuda:2\. The GPUs are: cuda:0, cuda:1\."):
        started("cuda:2")


@gpu.emulated_only
@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"gpus": 0}, "finds no GPU.*CUDA_VISIBLE_DEVICES"),
        ({"version": 12040}, r"driver is for CUDA 12\.4, and the installed NVRTC for 13\. Update"),
        ({"capability": 61}, r"compute capability 6\.1"),
    ],
)
def test_a_machine_that_will_not_do(machine, facts, message, capsys):
    for name, value in facts.items():
        setattr(machine, name, value)
    with pytest.raises(DeviceUnavailableError, match=message):
        started()
    main(["devices", "--json"])
    rows = [row for row in json.loads(capsys.readouterr().out) if "cuda" in row["runs_on"]]
    assert {row["ready"] for row in rows} == {False}
    assert main(["doctor"]) == 1


def test_no_driver_and_no_extra(monkeypatch):
    monkeypatch.setattr(driver, "bindings", driver.bindings.__wrapped__)
    monkeypatch.setattr(driver, "gpu", driver.gpu.__wrapped__)
    monkeypatch.setitem(sys.modules, "cuda.bindings.driver", None)
    with pytest.raises(MissingDependencyError, match=r'pip install "\.\[cuda\]"'):
        started()
    assert started("auto", 4096).runs_on == "cpu"
    monkeypatch.setattr(driver, "_LIBRARY", "libabsent.so")
    with pytest.raises(DeviceUnavailableError, match="no NVIDIA driver"):
        started()


def test_a_game_in_c_is_refused():
    with pytest.raises(DeviceUnavailableError, match="written in C, which cuda cannot run"):
        fpga_gym.make_vec(high_card.PATH, 2, runs_on="cuda")


@gpu.emulated_only
def test_memory_is_refused_whole_and_given_back(machine):
    gc.collect()
    before = machine.used
    machine.memory = before + 10**6
    with pytest.raises(DeviceUnavailableError, match=r"too little memory: [\d,]+ bytes are left"):
        started(lanes=20_000)
    assert machine.used == before
    closed, dropped = started(lanes=4000), started(lanes=4000)
    expected = dropped.reset()[0]
    closed.close()
    del dropped
    gc.collect()
    assert machine.used == before
    np.testing.assert_array_equal(closed.reset()[0], expected)


@gpu.emulated_only
def test_only_the_final_rows_of_lanes_that_end_cross_to_the_host(machine):
    envs = fpga_gym.make_vec("Breakout-v1", 500, runs_on="cuda", autoreset_mode="SameStep", seed=0)
    envs.reset()
    for _ in range(8):
        before = machine.copied
        ended = envs.step(np.zeros(500, int))[2].sum()
        assert machine.copied - before == 500 * (400 + 14) + ended * (400 + 8)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_told_to_spawn_and_harms_nothing():
    envs, context = started(), multiprocessing.get_context("fork")
    said = context.SimpleQueue()

    def child():
        for call in started, lambda: envs.step(np.ones(8, int)):
            try:
                call()
            except DeviceError as error:
                said.put(str(error))
        envs.close()

    (process := context.Process(target=child)).start()
    process.join()
    assert process.exitcode == 0
    assert all('"spawn"' in said.get() for _ in range(2))
    assert envs.step(np.ones(8, int))[1].sum() == 8


def test_ctrl_c_stops_evaluate(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("fpga_gym_cuda.player._REPORT_SECONDS", 0)
    monkeypatch.setattr("fpga_gym_kit.progress.Progress.show", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fpga_gym.evaluate("Pendulum-v1", "random", 99, runs_on="cuda", max_episode_steps=2**31 - 1)
    assert started().runs_on == "cuda:0"


@pytest.fixture
def speeds(monkeypatch, tmp_path):
    """The rehearsals run, but their rates are these. Each test starts with none remembered."""
    given = {"cpu": 2.0}

    def faster_than_cpu(runs_on, facts, rehearsal):
        def rate(on):
            assert rehearsal.rate(on) > 0
            return given[on]

        changed = dataclasses.replace(rehearsal, rate=rate)
        return rates.faster_than_cpu(
            runs_on, [*facts, str(tmp_path), str(tmp_path.stat())], changed
        )

    monkeypatch.setattr(device, "faster_than_cpu", faster_than_cpu)
    return given


def test_auto_takes_a_gpu_that_is_measured_to_be_faster(speeds, caplog):
    speeds["cuda:0"] = 3.0
    with caplog.at_level(logging.INFO, "fpga_gym"):
        assert [started("auto", lanes).runs_on for lanes in (4095, 4096)] == ["cpu", "cuda:0"]
    assert "cuda:0 is faster than cpu: 3 steps/s against 2" in caplog.text
    assert fpga_gym.evaluate(POLE, "random", 4096).runs_on == "cuda:0"


@gpu.emulated_only
def test_auto_remembers_a_slower_gpu_and_then_leaves_cuda_unstarted(speeds, machine):
    speeds["cuda:0"] = 1.0
    assert (started("auto", 4096).runs_on, machine.started) == ("cpu", 1)
    machine.started = 0
    driver.gpu.cache_clear()
    assert (started("auto", 4096).runs_on, machine.started) == ("cpu", 0)


def test_auto_passes_over_a_gpu_that_fails(speeds, monkeypatch):
    monkeypatch.setattr(nvrtc, "find_cubin", lambda *_: nvrtc.compiled("}", 90))
    assert started("auto", 4096).runs_on == "cpu"


def printed(capsys, *arguments):
    status = main([*arguments, "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_devices_check_and_bench(capsys):
    rows = {row["runs_on"]: row for row in printed(capsys, "devices")[1]}
    assert rows["cuda:0"]["ready"]
    assert "GiB, compute capability" in rows["cuda:0"]["detail"]
    status, report = printed(capsys, "check", POLE, "--runs-on", "cuda", "--steps", "500")
    assert (status, report["stages"]["device"]["detail"][:15]) == (0, "cuda equals cpu")


def test_bench_times_tensors_too(capsys, monkeypatch):
    monkeypatch.setattr("fpga_gym_tools.commands.bench._torch_has_cuda", lambda: True)
    flags = "--runs-on cuda --num-envs 64 --peers --seconds 0.05"
    with gpu.with_torch():
        rows = printed(capsys, "bench", "ConnectFour-v0", *flags.split())[1]["measured"]
    assert [row["name"] for row in rows] == ["fpga-gym (cuda:0)", "fpga-gym (cuda:0, torch)"]


def test_doctor_needs_no_card_and_finds_one_wrong_bit(capsys, monkeypatch):
    monkeypatch.setattr("fpga_gym_tools.doctor.selftest._SECONDS", 0.01)
    monkeypatch.setattr("fpga_gym_tools.doctor.gpus._LANES", 100)

    def verdicts():
        status, report = printed(capsys, "doctor")
        return status, {c["check"]: c["verdict"] for c in report["checks"] if c["of"] == "cuda:0"}

    assert verdicts() == (0, dict.fromkeys(["gpu", "self-test", "latency", "throughput"], "ok"))
    wait = CudaLanes.wait

    def flipped(self):
        (results := wait(self)).columns[0].flat[-1] ^= True
        return results

    monkeypatch.setattr(CudaLanes, "wait", flipped)
    assert verdicts() == (1, {"gpu": "ok", "self-test": "failed"})
