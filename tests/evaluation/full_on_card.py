"""Policies of a useful size: equal to the cpu device in simulation, and small enough for a VC707.

Each test takes minutes.
"""

from dataclasses import replace

import pytest
from support.catalogue import design_of
from support.policies import assert_same, policy_for

import fpga_gym
from fpga_gym_evaluation import episodes as evaluation
from fpga_gym_fpga import synth_count
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import RESOURCES, load_board
from fpga_gym_fpga.rtl import TOP, Build, write_design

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


def assert_equals_cpu(env_id, policy, episodes, **options):
    on_card, on_cpu = (
        fpga_gym.evaluate(env_id, policy, episodes, seed=4, runs_on=name, **options)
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


def test_sim_equals_cpu_on_door_key(simulate):
    """An untrained network never reaches the goal of DoorKey, so it also plays where some do."""
    simulate(CARDS["door_key"][1])
    assert_equals_cpu(DOOR_KEY, policy_for(DOOR_KEY, HIDDEN, members=2), 4)
    easy = "MiniGrid-Empty-Random-5x5-v0"  # the same card
    policy = policy_for(easy, HIDDEN, members=12)
    assert_members_differ(assert_equals_cpu(easy, policy, 16, max_episode_steps=20))


def test_sim_equals_cpu_on_mini_rts(simulate):
    simulate(CARDS["mini_rts"][1])
    policy = policy_for("MiniRTS-v0", HIDDEN, members=4)
    assert_members_differ(assert_equals_cpu("MiniRTS-v0", policy, 4, max_episode_steps=4000))


@pytest.mark.parametrize("name", CARDS)
def test_it_fits_a_vc707_by_yosyss_count_of_the_whole(name, tmp_path):
    env_id, build = CARDS[name]
    design = design_of(env_id)
    used = synth_count.count(write_design(design, build, tmp_path).files, TOP, tmp_path)
    unit, rest = sizing.count_unit(design, build), sizing.count_rest(design, build)
    estimate = {resource: unit[resource] + rest[resource] for resource in RESOURCES}
    print(f"{name}: counted {used}, estimated {estimate}")
    for resource in RESOURCES:
        assert VC707.reserved[resource] + used[resource] <= VC707.capacity[resource], resource
    for resource in ("lut", "dsp", "bram"):  # `build` relies on the estimate
        assert estimate[resource] == pytest.approx(used[resource], rel=0.2), resource
