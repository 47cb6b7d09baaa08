"""`fpga_gym_jax.pgx`."""

import pickle

import jax
import numpy as np
import pgx as theirs
import pytest
from pgx.experimental import auto_reset
from support.faces import KEY, assert_same_game_as_pgx

from fpga_gym_jax import pgx


@pytest.fixture(scope="module")
def four():
    return pgx.make("connect_four")


def test_games_equal_pgxs_and_are_drawn_alike():
    ours, real = assert_same_game_as_pgx("connect_four", steps=44)
    assert isinstance(ours, theirs.State)
    assert ours.terminated.all()
    ours, real = assert_same_game_as_pgx("connect_four", lanes=4, steps=6)
    assert ours.to_svg() == real.to_svg()


@pytest.mark.parametrize("kernel", [True, False])
def test_a_state_that_says_it_has_ended_holds_still(kernel):
    env = pgx.make("minatar-breakout", kernel=kernel)
    state = env.init(KEY)
    held = env.step(state.replace(terminated=np.True_), 0)
    assert (held.terminated, held._step_count) == (True, 0)
    np.testing.assert_array_equal(held.observation, state.observation)
    assert env.step(state, 0)._step_count == 1


def test_pgxs_auto_reset(four):
    state, step = four.init(KEY), jax.jit(auto_reset(four.step, four.init))
    first = int(state.current_player)
    for action in [0, 1] * 3 + [0]:
        state = step(state, action, KEY)
    assert (state.terminated, state.rewards[first], state.observation.any()) == (True, 1, False)
    assert step(state, 3, KEY).observation.sum() == 1


def test_the_waiting_players_view(four):
    state = pickle.loads(pickle.dumps(four.step(four.init(KEY), 2)))
    with pytest.warns(DeprecationWarning, match="player_id"):
        other = four.observe(state, 1 - state.current_player)
    np.testing.assert_array_equal(other, state.observation[..., ::-1])
    np.testing.assert_array_equal(four.observe(state), state.observation)


def test_refusals(four):
    with pytest.raises(ValueError, match="Pgx has chess, but fpga-gym does not"):
        pgx.make("chess")
    with pytest.raises(TypeError, match="state must come from"):
        four.step(theirs.make("connect_four").init(KEY), 0)
    with pytest.raises(ValueError, match="action"):
        four.step(four.init(KEY), 7)
    assert pgx.EnvId is theirs.EnvId
