"""Many more levels of every id. `nox -s grids_and_teams` runs this."""

import pytest
from minigrid_envs.test_reference import compare_levels, each_case, play_beside
from support.minigrid_levels import IDS, solve_levels


@each_case
def test_steps_equal_minigrids(env_id, keywords):
    play_beside(env_id, keywords, "partial", lanes=30, steps=400)


@each_case
def test_levels_agree_in_distribution(env_id, keywords):
    compare_levels(env_id, keywords, 5000)


@pytest.mark.parametrize("env_id", IDS)
def test_a_thousand_levels_can_be_solved(env_id):
    solve_levels(env_id, 1000)
