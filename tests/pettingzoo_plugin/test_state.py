"""`state()`, for a central critic."""

import numpy as np
import pytest
from pettingzoo.test import state_test
from pettingzoo.utils import parallel_to_aec
from support.catalogue import RELAY

import fpga_gym
import fpga_gym_pettingzoo


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice on spaces
@pytest.mark.parametrize("env_id", ["Overcooked-v0", "MiniRTS-v0"])
def test_pettingzoos_own_test(env_id):
    first, second = (fpga_gym_pettingzoo.parallel_env(env_id) for _ in range(2))
    state_test(parallel_to_aec(first), second, num_cycles=10)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("env_id", ["Hanabi-v0", "ConnectFour-v0", RELAY], ids=range(3))
def test_its_parts_for_games_with_turns(env_id):
    from pettingzoo.test.state_test import test_state, test_state_space

    test_state_space(env := fpga_gym_pettingzoo.env(env_id))
    test_state(env, num_cycles=10)


def test_it_is_the_global_state_if_there_is_one():
    env = fpga_gym_pettingzoo.env("Hanabi-v0", players=3)
    env.reset(seed=4)
    plain = fpga_gym.make("Hanabi-v0", players=3, global_state=True)
    np.testing.assert_array_equal(env.state(), plain.reset(seed=4)[1]["global_state"])
    assert env.infos == {agent: {} for agent in env.agents}


def test_it_is_otherwise_all_that_the_agents_observe():
    env = fpga_gym_pettingzoo.parallel_env("Overcooked-v0")
    observations, _ = env.reset(seed=0)
    np.testing.assert_array_equal(env.state(), np.ravel([*observations.values()]))
