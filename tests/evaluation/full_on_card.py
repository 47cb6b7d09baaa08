"""Policies of a useful size: equal to the cpu device in simulation, and small enough for a VC707.

Each test takes minutes.
"""

from dataclasses import replace

import numpy as np
import pytest
from support.catalogue import design_of
from support.policies import assert_same, policy_for, random_layers

import fpga_gym
from fpga_gym_core import Configuration
from fpga_gym_core.registry import registry
from fpga_gym_evaluation import episodes as evaluation
from fpga_gym_fpga import synth_count
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import RESOURCES, load_board
from fpga_gym_fpga.rtl import TOP, Build, write_design
from fpga_gym_kit.players import spaces_of

HIDDEN = (64, 64)
VC707 = load_board("vc707")
DOOR_KEY = "MiniGrid-DoorKey-8x8-v0"
CARD = Build(lanes=1024, bus_bits=VC707.link.bus_bits, clock_mhz=VC707.clock_mhz)
CARDS = {
    "breakout_20": ("Breakout-v1", replace(CARD, network=(*HIDDEN, 3), fold=20, members=1)),
    "breakout_50": ("Breakout-v1", replace(CARD, network=(*HIDDEN, 3), fold=50, members=2)),
    "door_key": (DOOR_KEY, replace(CARD, network=(*HIDDEN, 7), fold=37, members=8)),
    "mini_rts": ("MiniRTS-v0", replace(CARD, network=(*HIDDEN, 9), fold=83, members=4)),
}


@pytest.fixture
def simulate(monkeypatch):
    """Makes `sim` that card, and keeps the host from playing in its place."""

    def choose(build):
        monkeypatch.setattr(evaluation, "play_by_steps", lambda *_: pytest.fail("the host played"))
        for name in ("lanes", "bus_bits", "clock_mhz", "fold", "members"):
            monkeypatch.setenv(f"FPGA_GYM_SIM_{name.upper()}", str(getattr(build, name)))

    return choose


def assert_equals_cpu(env_id, policy, episodes, seed=4, **options):
    on_card, on_cpu = (
        fpga_gym.evaluate(env_id, policy, episodes, seed=seed, runs_on=name, **options)
        for name in ("sim", "cpu")
    )
    assert_same(on_card, on_cpu)
    return on_cpu


def assert_members_differ(found):
    """Or a card that ignored its weights might pass."""
    outcomes = {(r.tobytes(), n.tobytes()) for r, n in zip(*found[:2], strict=True)}
    assert len(outcomes) > 1


@pytest.mark.parametrize("name", ["breakout_20", "breakout_50"])
def test_sim_equals_cpu_for_two_foldings(simulate, name):
    env_id, build = CARDS[name]
    simulate(build)
    policy = policy_for(env_id, HIDDEN, ["relu", "tanh"], members=6)
    assert_members_differ(assert_equals_cpu(env_id, policy, 30))


def lucky_walks(lanes=4096):
    """The seed of each random episode of DoorKey that reached the goal, and its way there.

    That is each observation with its action, without the detours that led back to one.
    """
    envs, rng = fpga_gym.make_vec(DOOR_KEY, lanes, runs_on="cpu"), np.random.default_rng(0)
    obs, history, won = envs.reset(seed=0)[0], [], {}
    for step in range(400):
        actions = rng.choice([0, 1, 2, 2, 3, 5], lanes)  # never dropping the key
        inputs = [obs["image"].reshape(lanes, -1), np.eye(4, dtype=np.uint8)[obs["direction"]]]
        history.append((np.hstack(inputs), actions))
        obs, rewards, *_ = envs.step(actions)
        won = dict.fromkeys(np.flatnonzero(rewards), step + 1) | won
    for lane, length in won.items():
        way = {}
        for inputs, actions in history[:length]:
            seen = inputs[lane].tobytes()
            while seen in way:
                way.popitem()
            way[seen] = actions[lane]
        yield fpga_gym.lane_seeds(0, lanes)[lane], way


def imitator(way):
    """Random hidden layers, and a last one that is fitted to those actions."""
    *hidden, _ = random_layers([147 + 4, *HIDDEN, 7])
    hidden = [(weights / 8, biases) for weights, biases in hidden]
    values = np.array([np.frombuffer(seen, np.uint8) for seen in way])
    for weights, biases in hidden:
        values = np.tanh(values @ weights.T + biases)
    last = np.linalg.lstsq(values, np.eye(7)[list(way.values())], rcond=None)[0].T
    seen, acted = spaces_of(Configuration(*registry().envs[DOOR_KEY], {}).core, 0)
    layers = [*hidden, (last, np.zeros(7))]
    return fpga_gym.Policy(layers, "tanh", observation_space=seen, action_space=acted)


def test_sim_equals_cpu_on_door_key(simulate):
    """An untrained network earns nothing there, whatever the card computes. These find the goal."""
    taught = ((seed, imitator(way)) for seed, way in lucky_walks())
    winners = (
        (seed, policy)
        for seed, policy in taught
        if fpga_gym.evaluate(DOOR_KEY, policy, 1, seed=seed, runs_on="cpu").returns.any()
    )
    simulate(CARDS["door_key"][1])
    for _ in range(3):
        seed, policy = next(winners)
        found = assert_equals_cpu(DOOR_KEY, policy, 8, seed, max_episode_steps=80)
        assert found.returns[0] > 0


def test_sim_equals_cpu_on_mini_rts(simulate):
    simulate(CARDS["mini_rts"][1])
    policy = policy_for("MiniRTS-v0", HIDDEN, members=4)
    assert_members_differ(assert_equals_cpu("MiniRTS-v0", policy, 4, max_episode_steps=4000))


def count_in_two_parts(design, build, folder, monkeypatch):
    """The unit, whose count is cached, and all around it. The whole at once takes far longer."""
    files, unit = write_design(design, build, folder).files, folder / "compute_single.v"
    ports = unit.read_text().partition(");")[0]
    unit.write_text(ports.replace("module ", "(* blackbox *) module ", 1) + ");\nendmodule\n")
    counted = sizing.count_unit(design, replace(build, network=()))
    monkeypatch.setitem(synth_count._TAKES, "compute_single", counted)
    return synth_count.count(files, TOP, folder)


@pytest.mark.parametrize("name", CARDS)
def test_it_fits_a_vc707_by_yosyss_count(name, tmp_path, monkeypatch):
    env_id, build = CARDS[name]
    design = design_of(env_id)
    used = count_in_two_parts(design, build, tmp_path, monkeypatch)
    unit, rest = sizing.count_unit(design, build), sizing.count_rest(design, build)
    estimate = {resource: unit[resource] + rest[resource] for resource in RESOURCES}
    print(f"{name}: counted {used}, estimated {estimate}")
    for resource in RESOURCES:
        assert VC707.reserved[resource] + used[resource] <= VC707.capacity[resource], resource
    for resource in ("lut", "dsp", "bram"):  # `build` relies on the estimate
        assert estimate[resource] == pytest.approx(used[resource], rel=0.2), resource
