"""What the second release's pickles hold, beyond those in tests/formats."""

import pickle
import subprocess
import sys

import cloudpickle
import gymnasium
import numpy as np

import fpga_gym
import fpga_gym_pettingzoo
from fpga_gym_core import Batch


def test_classes_that_are_gone_have_stand_ins():
    assert pickle.loads(b"cfpga_gym_gymnasium.callers\nUnderGymEnv\n.") is gymnasium.Wrapper
    assert pickle.loads(b"cfpga_gym_sb3.infos\nRecycler\n.") is object


def test_a_vector_env_without_a_stepper_keeps_its_mode():
    envs = fpga_gym.make_vec("CartPole-v1", 2, max_episode_steps=1)
    envs.reset()
    del envs._stepper, envs.step
    envs._step = Batch.step_then_reset
    assert "final_obs" in pickle.loads(pickle.dumps(envs)).step(np.ones(2, int))[4]


def test_a_function_that_names_a_stand_in_goes_to_another_process():
    maker = cloudpickle.dumps(lambda: fpga_gym_pettingzoo.env("ConnectFour-v0"))
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)().possible_agents)"
    printed = subprocess.check_output([sys.executable, "-c", script], input=maker)
    assert printed == b"['player_0', 'player_1']\n"
