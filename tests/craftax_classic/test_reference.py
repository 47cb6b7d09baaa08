"""Our rules beside the `craftax` package's. test_compiled.py holds the compiled env to them."""

import copy
from collections import Counter

import jax
import numpy as np
import pytest
from craftax.craftax_classic import constants, game_logic
from scipy import stats
from support.craftax_classic import KINDS, PARAMS, STATIC, play_beside, their_state
from support.craftax_players import at_random, crowded, new_game, scripted

from fpga_gym_hardware.envs.craftax import creatures
from fpga_gym_hardware.envs.craftax.player import ACHIEVEMENTS, Action
from fpga_gym_tools.checking.cpython import Draws


def test_the_actions_and_achievements_are_the_packages():
    assert [(a.name, a.value) for a in Action] == [(a.name, a.value) for a in constants.Action]
    assert [*ACHIEVEMENTS] == [each.name.lower() for each in constants.Achievement]


def test_every_step_is_the_same_in_an_episode_with_all_achievements():
    *_, state = play_beside(new_game(8), scripted, 900, seed=8)
    assert state.achievements.bit_count() == len(ACHIEVEMENTS) == 22


def test_every_step_is_the_same_in_random_play_until_death():
    for seed in range(3):
        *_, state = play_beside(new_game(seed), at_random(seed), 1000, seed)
        assert state.health == 0


def test_every_step_is_the_same_in_crowded_places():
    for seed in range(60):
        start = 167 * seed
        list(play_beside(crowded(seed, start), at_random(seed, restless=True), 60, seed, start))


def test_the_time_limit_brings_the_infos():
    state = crowded(4, 9997)
    state.achievements = 0b1011
    assert len(list(play_beside(state, at_random(0), 9, 0, 9997))) == 3


@pytest.mark.parametrize("herd", KINDS)
def test_a_creature_appears_evenly_on_the_places_that_the_package_allows(herd):
    state = crowded(7, 0)
    state.row, state.column = 9, 58  # so that two edges cut the range
    for creature in creatures.everyone(state):
        creature.row, creature.column = 19, 58
        creature.present, creature.mark = True, creatures.number(19, 58)
    getattr(state, herd)[1].present = False

    certain = {f"spawn_{name}_chance": 1 for name in ("cow", "zombie_base", "skeleton")}
    theirs, params = jax.tree.map(jax.numpy.asarray, their_state(state, 0)), PARAMS.replace(**certain)

    def their_place(key):
        return getattr(game_logic.spawn_mobs(theirs, key, params, STATIC), herd).position[1]

    allowed = jax.jit(jax.vmap(their_place))(jax.random.split(jax.random.PRNGKey(0), 1500))
    ours, random = Counter(), Draws([1, 2, 3, 4])
    for _ in range(1500):
        spare = getattr(state, herd)[1]
        before = copy.copy(spare)
        creatures.add(state, KINDS[herd], getattr(state, herd), True, random)
        ours[spare.row, spare.column] += 1
        vars(spare).update(vars(before))
    assert ours.keys() == set(map(tuple, np.asarray(allowed).tolist()))
    assert stats.chisquare([*ours.values()]).pvalue > 0.001
