"""Recurrent networks, and teams."""

import numpy as np
import pytest
import torch

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_learners import Learner
from fpga_gym_learners.networks import ActorAndCritic, Past, Trunk
from fpga_gym_tools.commands import record

RIDDLE = """
import sys
import fpga_gym_core as core

def reset(state, random):
    state.secret, state.time = random.below(2), 0

def tick(state, action):
    state.time = min(state.time + 1, 3)
    return state.time == 3 and action == state.secret, state.time == 3

def observe(state):
    return state.secret if state.time == 0 else 2

class Riddle(core.EnvCore):
    variants = (core.Variant("Riddle-v0"),)
    design = core.Design(
        name="riddle",
        rules=sys.modules[__name__],
        state=core.Struct(secret=core.Discrete(2), time=core.Discrete(4)),
        action=core.Discrete(2),
        obs=core.Discrete(3),
        reward=core.Int(2),
    )
"""
QUICK = {"envs": 128, "width": 16, "depth": 1, "minibatch": 128, "learning_rate": 0.01, "seed": 0}


@pytest.fixture(scope="module")
def riddle(tmp_path_factory):
    """It shows a secret, and asks for it two steps later."""
    (path := tmp_path_factory.mktemp("riddle") / "riddle.py").write_text(RIDDLE)
    learner = Learner(str(path), "ppo", recurrent=1, rollout_steps=6, **QUICK)
    learner.train(40_000, threads=1)
    return str(path), learner


def test_it_learns_what_needs_a_memory(riddle):
    assert riddle[1].curve[-1].mean == 1


def test_act_and_the_torch_module_carry_a_memory(riddle):
    (path, learner), module = riddle, riddle[1].to_torch()
    envs, memory = fpga_gym.make_vec(path, 20, seed=0), learner.memory(20)
    (obs, _), theirs = envs.reset(), torch.tensor(memory)
    for _ in range(3):
        outputs, theirs = module(torch.eye(3)[obs], theirs)
        np.testing.assert_allclose(learner.scores(obs, None, memory), outputs.softmax(1).data, 1e-4)
        obs, rewards, *_ = envs.step(learner.act(obs, memory=memory))
    assert rewards.all()
    for wrong in None, memory[:2], memory.astype(float):
        with pytest.raises(fpga_gym.Error, match=r"memory\(20\)"):
            learner.act(obs, memory=wrong)
    with pytest.raises(fpga_gym.Error, match="no memory"):
        learner.to_policy()


def test_a_recording_remembers(riddle, tmp_path):
    env = fpga_gym.make(riddle[0], seed=0)
    agent = record.Agent(env, riddle[1])
    frames = agent.watch(record.play(env, agent.act, 20))
    assert sum(frame.step.reward for frame in frames if frame.step) == 20
    riddle[1].save(path := tmp_path / "a.npz")
    assert main(["record", riddle[0], f"--checkpoint={path}", f"-o{tmp_path}/a.html"]) == 0


def test_players_who_take_turns_share_no_memory_and_no_episode_has_the_lasts():
    network = ActorAndCritic((4,), 2, Trunk(8, 1, recurrent=1))
    seats, fresh = torch.tensor([0, 1, 0, 1, 0, 1]), torch.tensor([1, 0, 0, 0, 1, 0]).bool()
    past = Past(torch.randn(1, 2, 8), fresh, seats[:, None] == torch.arange(2))

    def values(inputs):
        return network.recall(inputs, past)[0][:, 0]

    heeded = torch.autograd.functional.jacobian(values, torch.randn(6, 4)).abs().sum(2) > 0
    assert heeded.nonzero().tolist() == sorted([[2, 0], [3, 1], *([n, n] for n in range(6))])


@pytest.mark.parametrize("central", [0, 1])
def test_a_team_that_takes_turns_trains_the_critic_that_it_was_given(central):
    learner = Learner("Hanabi-v0", "ppo", central_critic=central, rollout_steps=8, **QUICK)
    agent = learner._algorithm._agent
    critics = [agent.network.critic, *([agent.central[1].critic] if central else [])]
    learner.train(1, threads=1)
    assert [bool(critic.bias) for critic in critics] == [[True], [False, True]][central]


def test_two_cooks_learn_from_shaped_rewards():
    settings = {"channels": 0, "width": 32, "depth": 1, "envs": 128, "rollout_steps": 16}
    settings |= {"eval_episodes": 1, "eval_interval": 25_000, "learning_rate": 0.005, "seed": 0}
    learner = Learner("Overcooked-v0", "ppo", shaping_steps=10**6, minibatch=512, **settings)
    learner.train(500_000, measure=lambda result: result.mean >= 60, threads=1)
    assert learner.curve[-1].mean >= 60
