"""What any author has for a team: turns for several, a shared reward and a global state."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from support import gpu
from support.catalogue import RELAY
from support.high_card import HighCard
from support.in_jax import compare
from support.policies import assert_same, policy_for, stepped
from support.relay import Relay

import fpga_gym
from fpga_gym import conformance
from fpga_gym.cli import main
from fpga_gym_core import DesignError, UInt, Variant


def test_everyone_observes_and_earns_after_each_move():
    envs = fpga_gym.make_vec(RELAY, 50, seed=0)
    secrets = envs.reset()[1]["global_state"]
    for move in range(7):
        obs, rewards, terminated, _, infos = envs.step(np.ones(50, int))
        assert rewards.tolist() == [[float(it == 1)] * 3 for it in secrets[:, move % 3]]
        np.testing.assert_array_equal(obs, np.where(np.eye(3), move + 1, secrets[:, None]))
        assert (infos["player"] == (move + 1) % 3).all()
    assert terminated.all()


def test_it_passes_check_beside_cpython_and_the_simulated_card():
    assert main(["check", RELAY, "--runs-on", "sim", "--steps", "200"]) == 0


def test_on_the_gpu():
    with gpu.machine():
        for name in conformance.CHECKS:
            conformance.check(name, RELAY, runs_on="cuda", steps=100)


@pytest.mark.parametrize("kernel", [True, False])
def test_in_jax(kernel):
    assert compare(RELAY, kernel=kernel) > 0


def test_evaluate_shows_each_policy_its_own_row():
    policies = [policy_for(RELAY, (9,), seed=seed) for seed in range(3)]
    found = fpga_gym.evaluate(RELAY, policies, 200, seed=1)
    assert_same(found, stepped(RELAY, policies, 200, 1))
    assert found.returns.std() > 0


def test_a_search_draws_the_secret_anew():
    envs = fpga_gym.make_vec(RELAY, 200, seed=0)
    _, infos = envs.reset()
    own, is_legal = infos["global_state"][:, 0], infos["global_state"][:, 0] != 0
    fair, cheating = (
        fpga_gym.search(envs, 60, seed=0, horizon=1, see_hidden=it).argmax(axis=1) == own
        for it in (False, True)
    )
    assert cheating[is_legal].all()
    assert fair[is_legal].mean() == pytest.approx(1 / 3, abs=0.12)


def test_a_game_in_c_writes_one_shared_reward(add_plugin, tmp_path):
    (source,) = HighCard.design.sources
    text = source.read_text().replace("reward[i] = ", "reward[0] = ").replace("reward[i]", "0")
    Path(shared := tmp_path / "high_card.c").write_text(text)

    class Together(HighCard):
        variants = (Variant("Together-v0"),)
        design = dataclasses.replace(HighCard.design, sources=[shared], shared_reward=True)

    add_plugin(envs=[Together])
    envs = fpga_gym.make_vec("Together-v0", 2)
    envs.reset()
    assert envs.step([[0, 4], [2, 1]])[1].tolist() == [[4, 4], [-1, -1]]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"obs": UInt(3)[2, 3]}, "a first axis of 3 players on obs"),
        ({"shared_reward": 1}, "shared_reward must be True or False"),
    ],
)
def test_a_design_that_contradicts_itself(changes, why):
    with pytest.raises(DesignError, match=why):
        dataclasses.replace(Relay.design, **changes)
