"""1,000 seeded faults, in runs that fault-free ones on `cpu` follow."""

import contextlib

import numpy as np
import pytest
from fpga.odd import assert_same
from support import policies

import fpga_gym
from fpga_gym_core import Batch, DeviceError
from fpga_gym_fpga.xdma.device import XdmaDevice

LANES = 70


def insisting(call, *arguments, **keywords):
    """For calls that can be made twice."""
    for _ in range(20):
        try:
            return call(*arguments, **keywords)
        except DeviceError as error:
            assert "tried 3 times" in str(error)  # noqa: PT017
    raise AssertionError("the card never recovered")


def step_both(card, cpu, rng):
    """Returns how the card's step went."""
    step = (Batch.step_or_reset, Batch.step_then_reset)[rng.integers(2)]
    arguments = rng.integers(2, size=LANES), rng.random(LANES) < 0.7 if rng.integers(2) else None
    try:
        results = step(card, *arguments)
    except DeviceError as error:
        assert "tried 3 times" in str(error)  # noqa: PT017
        if not hasattr(error, "__notes__"):
            return "not taken"
        step(cpu, *arguments)
        return "taken, results lost"
    assert_same(results, step(cpu, *arguments))
    return "taken"


@pytest.mark.parametrize("seed", range(4))
def test_250_faults_never_change_the_trajectory(driver, batch, seed):
    batch(1)
    card, cpu = (batch(LANES, device, max_episode_steps=9) for device in ("xdma", "cpu"))
    rng, outcomes = np.random.default_rng(seed), set()
    driver.inject(seed=seed, rate=0.2)
    while sum(driver.report()["faults"].values()) < 250:
        outcomes |= {step_both(card, cpu, rng) for _ in range(8)}
        saved = insisting(card.snapshot)
        for name, values in cpu.snapshot().lanes.items():
            assert_same(saved.lanes[name], values)
        for each in (card, cpu):
            each.configure(frame_skip=1 + each.configuration.frame_skip % 3)
        if rng.integers(2):
            assert_same(insisting(card.restore, saved), cpu.restore(saved))
        else:
            reset = {"seed": int(rng.integers(99)), "mask": rng.random(LANES) < 0.3}
            assert_same(insisting(card.reset, **reset), cpu.reset(**reset))
    assert len(driver.report()["faults"]) == 7
    assert outcomes == {"taken", "not taken", "taken, results lost"}


def test_a_policy_plays_through_the_drivers_nodes_and_their_faults(driver):
    driver.program(env_id="CartPole-v1", network=[2])
    policy = policies.policy_for("CartPole-v1", (), members=9)
    with contextlib.closing(XdmaDevice().connect(0)) as card:
        taken = card.leases.take_network()
        assert fpga_gym.evaluate("CartPole-v1", policy).runs_on == "cpu"
        card.leases.give_back(taken)
    driver.inject(seed=0, rate=0.1)
    for seed in range(10):
        found = insisting(fpga_gym.evaluate, "CartPole-v1", policy, 20, seed=seed, runs_on="xdma")
        assert found.runs_on == "xdma:0"
        policies.assert_same(
            found, fpga_gym.evaluate("CartPole-v1", policy, 20, seed=seed, runs_on="cpu")
        )
