"""What is particular to tensors on a GPU: streams, graphs, and errors that must wait."""

from pathlib import Path

import numpy as np
import pytest
import torch
from support import gpu

import fpga_gym
from fpga_gym_core import (
    Bid,
    CallOrderError,
    DesignError,
    DeviceUnavailableError,
    InvalidValueError,
)

LANES = 37
LEDGE = Path(__file__).parents[1] / "python_rules/envs/ledge.py"


def started(env_id="CartPole-v1", runs_on="cuda", **keywords):
    envs = fpga_gym.make_vec(env_id, LANES, library="torch", runs_on=runs_on, seed=0, **keywords)
    envs.reset()
    return envs, torch.ones(LANES, dtype=torch.int64, device=envs.device)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_step_is_one_launch_that_waits_for_nothing(machine, mode):
    envs, actions = started("ConnectFour-v0", autoreset_mode=mode)
    before = machine and machine.launches
    with gpu.no_waiting(machine):
        _, _, terminated, *_ = envs.step(actions, actions > 0)
        envs.reset(options={"reset_mask": terminated})
        envs.finished()
    assert not machine or (machine.launches - before, machine.last_stream) == (2, gpu.STREAM)
    with pytest.raises((RuntimeError, pytest.fail.Exception)), gpu.no_waiting(machine):
        terminated.cpu()


@pytest.mark.skipif(not gpu.IS_REAL, reason="torch has streams only on a GPU")
def test_it_keeps_its_place_on_a_busy_stream():
    (envs, actions), (twin, _) = started(), started(runs_on="cpu")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        envs.step(actions - 1)
    twin.step([0] * LANES)
    assert envs.snapshot().to_bytes() == twin.snapshot().to_bytes()


@pytest.mark.usefixtures("machine")
def test_a_graph_replays_steps_and_heeds_later_options():
    (envs, actions), (twin, _) = started(), started(runs_on="cpu")
    kept, graph = torch.zeros(2, LANES, 4, device=envs.device), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        held = [envs.step(actions, out=(obs, None, None, None)) for obs in kept]
    lengths = fpga_gym.per_lane(np.linspace(0.3, 1, LANES))
    for options in {}, {"frame_skip": 2}, {"length": lengths}, {}, {"length": 0.4}:
        for each in envs, twin:
            each.configure(**options)
            each.reset(options={"reset_mask": np.arange(LANES) == 3, "low": 0.01})
        graph.replay()
        for found in held:
            expected = twin.step(actions.cpu())
            assert all(a.cpu().equal(b) for a, b in zip(found[:4], expected[:4], strict=True))
    found, expected = envs.finished(), twin.finished()
    assert found.returns.cpu().equal(expected.returns)
    assert found.episodes.any()


@pytest.mark.usefixtures("machine")
@pytest.mark.parametrize("wait", ["snapshot", "reset", "close"])
@pytest.mark.parametrize("bad", [2, -1, 2**32, 0.5, float("nan")])
def test_a_bad_action_holds_its_lane_until_a_call_can_raise(wait, bad):
    envs, actions = started()
    before = envs.step(actions)[0]
    actions = actions.to(torch.tensor(bad).dtype)
    actions[33] = bad
    obs, rewards, *_ = envs.step(actions)
    assert rewards.isnan().nonzero().tolist() == (obs == before).all(1).nonzero().tolist() == [[33]]
    message = rf"actions\[33\] \(lane 33\) must be an integer from 0 to 1, not {bad}"
    with pytest.raises(InvalidValueError, match=message):
        getattr(envs, wait)()
    envs.reset()


@pytest.mark.usefixtures("machine")
def test_so_does_a_step_past_an_episodes_end():
    envs, actions = started(autoreset_mode="Disabled", max_episode_steps=1)
    envs.step(actions, torch.arange(LANES) == 5)
    assert envs.step(actions)[1].isnan().nonzero().tolist() == [[5]]
    with pytest.raises(CallOrderError, match="the episode of lane 5 has ended"):
        envs.snapshot()


@pytest.mark.usefixtures("machine")
def test_and_rules_that_go_wrong():
    envs, actions = started(LEDGE, frame_skip=2)
    actions[7] = 3
    assert envs.step(actions)[1].isnan().nonzero().tolist() == [[7]]
    with pytest.raises(DesignError, match=r"went wrong in lane 7, at .*ledge.py:\d+: state"):
        envs.reset()
    envs.reset()
    assert not envs.step(actions.clamp(max=1))[1].isnan().any()


@pytest.mark.parametrize("library", ["torch", "torchrl"])
def test_auto_gives_tensors_on_the_host_wherever_the_envs_are(library, monkeypatch):
    monkeypatch.setattr("fpga_gym_cuda.device.CudaDevice.bid", lambda *_: Bid("cuda"))
    with gpu.machine():
        envs = fpga_gym.make_vec("CartPole-v1", LANES, library=library)
        first = envs.reset()
        obs = first[0] if library == "torch" else first["observation"]
        assert (envs.runs_on, obs.device.type) == ("cuda:0", "cpu")


@pytest.mark.parametrize("library", ["torch", "torchrl"])
def test_a_torch_without_cuda_is_named(library, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with gpu.machine(), pytest.raises(DeviceUnavailableError, match="a build of torch for CUDA"):
        fpga_gym.make_vec("CartPole-v1", LANES, library=library, runs_on="cuda")
