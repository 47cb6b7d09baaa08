"""Every game that Pgx has too, under Pgx's own test and beside its own games."""

import jax
import pgx as theirs
import pytest
from support.faces import assert_same_game_as_pgx

from fpga_gym_jax import pgx


@pytest.mark.parametrize("name", pgx.available_envs())
def test_pgxs_api_test(name, monkeypatch):
    """Its own choice of a move fails for a single game under JAX 0.10, on Pgx's games too."""

    def choose(key, legal):
        return jax.random.categorical(key, jax.numpy.log(legal))

    monkeypatch.setattr("pgx._src.api_test.act_randomly", choose)
    theirs.api_test(pgx.make(name), 1 if name == "minatar-freeway" else 3)


@pytest.mark.parametrize("name", ["othello", "go_9x9"])
def test_games_equal_pgxs_and_are_drawn_alike(name):
    ours, real = assert_same_game_as_pgx(name, steps=170 if name == "go_9x9" else 70)
    assert ours.terminated.all()
    ours, real = assert_same_game_as_pgx(name, lanes=2, steps=7)
    assert ours.to_svg() == real.to_svg()
    env, real_env = pgx.make(name), theirs.make(name)
    waiting = 1 - ours.current_player
    found, wanted = (
        jax.vmap(env._observe)(ours, waiting),
        jax.vmap(real_env._observe)(real, waiting),
    )
    assert (found == wanted).all()
    assert (env.version, env.num_actions) == (real_env.version, real_env.num_actions)
