"""Options for each lane on a card: built for them, and built without."""

import numpy as np
from support.per_lane import assert_each_lane_is_its_own, each
from support.states import card_of

import fpga_gym
from fpga_gym import per_lane

CAR, POLE = "MountainCar-v0", "CartPole-v1"


def commands_for_a_step(envs):
    before = card_of(envs._batch).counters()["commands"]
    envs.step(np.zeros(envs.num_envs, int))
    return card_of(envs._batch).counters()["commands"] - before


def test_a_card_built_for_them_takes_one_command():
    options = each(force=np.linspace(0, 0.02, 70), max_episode_steps=np.arange(70) % 9 + 3)
    envs = fpga_gym.make_vec(CAR, 70, runs_on="sim", frame_skip=2, **options)
    assert_each_lane_is_its_own(envs, [0, 1, 63, 69], options={"low": 0, "high": 0.1})
    envs.configure(gravity=per_lane(0.01, [64]))
    assert_each_lane_is_its_own(envs, [63, 64])
    assert commands_for_a_step(envs) == 1
    for force in (0.003, 0.007):
        envs.configure(force=force, gravity=0.001, max_episode_steps=9)
        assert_each_lane_is_its_own(envs, [0, 69])


def test_any_other_takes_one_for_each_distinct_value():
    envs = fpga_gym.make_vec(POLE, 5, runs_on="sim", autoreset_mode="SameStep")
    envs.configure(length=per_lane([0.25, 1, 0.25, 2, 1]))
    assert_each_lane_is_its_own(envs)
    assert commands_for_a_step(envs) == 3
