"""Every env on the `cuda` device equals `cpu`."""

from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces
from support import awkward, gpu
from support.catalogue import ALL_IDS, DESIGN_IDS, FORMS, PLANES, each
from support.per_lane import assert_each_lane_is_its_own
from support.policies import DUEL, assert_same, policy_for
from support.random_worlds import random_world
from support.tic_tac_toe import FOLDER as TIC_TAC_TOE

import fpga_gym
from fpga_gym import conformance
from fpga_gym.conformance.rig import fields, outputs, same
from fpga_gym_core import Batch
from fpga_gym_kit.sampling import RandomPlay, masks_of

pytestmark = pytest.mark.usefixtures("machine")

LEDGE = Path(__file__).parents[1] / "python_rules/envs/ledge.py"
NETWORKS = [((), "relu", None), ((19, 7), "tanh", 5), ((70, 3), ["relu", "tanh"], 3)]


@pytest.mark.parametrize(
    "env_id", [*(ALL_IDS if gpu.IS_REAL else DESIGN_IDS), DUEL, awkward.FOLDER]
)
def test_conforms(env_id):
    for name in conformance.CHECKS:
        conformance.check(name, env_id, runs_on="cuda", steps=4000 if gpu.IS_REAL else 600)


def assert_equals_cpu(env_id, lanes, steps, **options):
    ours, cpu = (Batch(env_id, lanes, runs_on=on, seed=3, **options) for on in ("cuda", "cpu"))
    same("a reset", outputs(ours, ours.reset()), outputs(cpu, cpu.reset()))
    space = fpga_gym.make_vec(env_id, lanes, runs_on="cpu", **options).action_space
    play, ends = RandomPlay(space, 0, strays=True), 0
    for step in range(steps):
        actions = play(masks_of(cpu))
        found, expected = ours.step_then_reset(actions), cpu.step_then_reset(actions)
        same(f"step {step}", outputs(ours, found), outputs(cpu, expected))
        ends += len(expected.final_lanes)
    same("at the end", fields(ours), fields(cpu))
    assert ends


@each([*(form for form in FORMS if form[1]), *PLANES])
def test_other_forms(env_id, options):
    limit = 1500 if options.get("obs_type") == "planes" else 25
    assert_equals_cpu(env_id, 35, 35, max_episode_steps=limit, **options)


def test_planes_for_two():
    assert_equals_cpu(
        "CaptureTheFlag-v0", 35, 9, players=2, obs_type="planes", max_episode_steps=400
    )


@pytest.mark.parametrize("lanes", [1, 31, 32, 33, 64, 65, 1000, *[2**20 + 1] * gpu.IS_REAL])
def test_any_number_of_lanes(lanes):
    assert_equals_cpu("ConnectFour-v0", lanes, 9, max_episode_steps=4)


def test_any_option_may_differ_between_lanes_in_one_launch(machine):
    rng, lanes = np.random.default_rng(0), 40
    options = {"length": rng.uniform(0.3, 1, lanes), "frame_skip": rng.integers(1, 4, lanes)}
    options = {name: fpga_gym.per_lane(values) for name, values in options.items()}
    assert_equals_cpu("CartPole-v1", lanes, 30, **options)
    envs = fpga_gym.make_vec("CartPole-v1", lanes, runs_on="cuda", **options)
    envs.configure(length=fpga_gym.per_lane([0.25, 2], lanes=[39, 4]))
    assert_each_lane_is_its_own(envs, [0, 4, 39], options={"low": -0.2})
    if machine:
        before = machine.launches
        envs.step(envs.action_space.sample())
        assert machine.launches == before + 1


def assert_evaluates_as_cpu(env_id, policy, episodes=21, **keywords):
    found, expected = (
        fpga_gym.evaluate(env_id, policy, episodes, seed=3, runs_on=on, **keywords)
        for on in ("cuda", "cpu")
    )
    assert found.runs_on == "cuda:0"
    assert_same(found, expected)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(
    "env_id",
    DESIGN_IDS if gpu.IS_REAL else ["Pendulum-v1", "Taxi-v4", "Breakout-v1", "Blackjack-v1", DUEL],
)
def test_evaluate(env_id, network):
    assert_evaluates_as_cpu(env_id, policy_for(env_id, *network), max_episode_steps=60)


@pytest.mark.parametrize("env_id", [DUEL, TIC_TAC_TOE])
def test_evaluate_gives_each_player_its_own_policy(env_id):
    keywords = {"players": 2} if env_id == TIC_TAC_TOE else {"frame_skip": 2}
    one, other = policy_for(env_id, (9,), members=4), policy_for(env_id, (6, 6), seed=1)
    for policies in [one, other], ["random", one], [other, "random"]:
        assert_evaluates_as_cpu(env_id, policies, 50, **keywords)


@gpu.emulated_only
def test_evaluate_is_one_launch_however_many_episodes(machine, monkeypatch):
    monkeypatch.setattr("fpga_gym_cuda.player._MOST_THREADS", 128)
    before, length = machine.launches, fpga_gym.per_lane(np.linspace(0.3, 1, 300))
    assert_evaluates_as_cpu(
        "CartPole-v1", policy_for("CartPole-v1", (), members=3), 300, length=length
    )
    assert machine.launches == before + 1


def test_a_network_too_wide_for_a_thread_runs_on_the_host():
    assert_evaluates_as_cpu(
        "CartPole-v1", policy_for("CartPole-v1", (4097,)), 3, max_episode_steps=5
    )


def test_evaluate_refuses_what_act_would():
    module = torch.nn.Linear(4, 2)
    module.load_state_dict({"weight": torch.zeros(2, 4), "bias": torch.arange(2)})
    rightwards = fpga_gym.Policy.from_torch(module, observation_space=spaces.Box(-1, 1, (4,)))
    pushes = fpga_gym.per_lane(10.0 * (np.arange(2000) == 1999))
    with pytest.raises(fpga_gym.Error, match=r"element 3 of an observation is -1\.\d+, "):
        fpga_gym.evaluate(
            "CartPole-v1", rightwards, 2000, runs_on="cuda", force_mag=pushes, max_episode_steps=8
        )
    adder = np.ones((2, 100)), np.zeros(2)
    crowd = fpga_gym.Policy([(np.zeros((100, 4)), np.ones(100)), adder, (np.eye(2), np.zeros(2))])
    with pytest.raises(fpga_gym.Error, match="a ReLU of the policy"):
        fpga_gym.evaluate("CartPole-v1", crowd, runs_on="cuda")


def test_rules_that_go_wrong_raise():
    envs = fpga_gym.make_vec(LEDGE, 40, runs_on="cuda", frame_skip=2)
    envs.reset()
    with pytest.raises(fpga_gym.Error, match=r"went wrong in lane 37, at .*ledge.py:\d+: state"):
        envs.step(1 + 2 * (np.arange(40) == 37))
    envs.reset()
    assert envs.step(np.ones(40, int))[1].tolist() == [2] * 40
    walker = fpga_gym.Policy([(np.zeros((4, 13)), np.arange(4.0))])
    for divisor, cause in (1, "state"), (0, "divi"):
        with pytest.raises(fpga_gym.Error, match=rf"went wrong in episode 0, at .*: .*{cause}"):
            fpga_gym.evaluate(LEDGE, walker, 5, runs_on="cuda", divisor=divisor)


@pytest.mark.parametrize("library", ["sb3", "cleanrl"])
def test_other_libraries_get_numpy(library):
    ours, cpu = (
        fpga_gym.make_vec("CartPole-v1", 9, library=library, runs_on=on, seed=0)
        for on in ("cuda", "cpu")
    )
    for envs in ours, cpu:
        envs.reset()
    for _ in range(20):
        found, expected = (envs.step(np.ones(9, int))[0] for envs in (ours, cpu))
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("seed", range(1, 9 if gpu.IS_REAL else 2))
def test_random_programs_with_memories_and_loops(seed, tmp_path):
    assert_equals_cpu(random_world(seed, tmp_path), 35, 14)
