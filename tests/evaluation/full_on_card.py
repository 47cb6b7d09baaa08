"""Policies of a useful size on the simulated card, against the cpu device. It takes minutes."""

import pytest
from support.policies import assert_same, policy_for

import fpga_gym

HIDDEN = (64, 64)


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


@pytest.mark.parametrize("fold", ["20", "50"])
def test_two_foldings_of_breakout(monkeypatch, fold):
    monkeypatch.setenv("FPGA_GYM_SIM_FOLD", fold)
    policy = policy_for("Breakout-v1", HIDDEN, ["relu", "tanh"], members=12)
    assert_members_differ(assert_equals_cpu("Breakout-v1", policy, 30))


def test_door_key():
    """An untrained network never reaches the goal of DoorKey, so it also plays where some do."""
    policy = policy_for("MiniGrid-DoorKey-8x8-v0", HIDDEN, members=2)
    assert_equals_cpu("MiniGrid-DoorKey-8x8-v0", policy, 4)
    easy = "MiniGrid-Empty-Random-5x5-v0"  # the same card
    policy = policy_for(easy, HIDDEN, members=12)
    assert_members_differ(assert_equals_cpu(easy, policy, 16, max_episode_steps=20))


def test_mini_rts():
    policy = policy_for("MiniRTS-v0", HIDDEN, members=4)
    found = assert_equals_cpu("MiniRTS-v0", policy, 4, max_episode_steps=4000)
    assert_members_differ(found)
