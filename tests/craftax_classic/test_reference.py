"""Our rules beside the `craftax` package's. test_compiled.py holds the compiled env to them."""

from collections import Counter
from itertools import islice

import jax
import numpy as np
import pytest
from craftax.craftax_classic import constants, game_logic
from scipy import stats
from support.craftax_classic import KINDS, PARAMS, STATIC, play_beside, their_state
from support.craftax_players import at_random, crowded, new_game, scripted

from fpga_gym_hardware.envs.craftax import creatures, spawning
from fpga_gym_hardware.envs.craftax.blocks import number, place_of, put
from fpga_gym_hardware.envs.craftax.player import ACHIEVEMENTS, Action
from fpga_gym_tools.checking.cpython import Draws


def test_the_actions_and_achievements_are_the_packages():
    assert [(a.name, a.value) for a in Action] == [(a.name, a.value) for a in constants.Action]
    assert [*ACHIEVEMENTS] == [each.name.lower() for each in constants.Achievement]


def test_every_step_is_the_same_in_an_episode_with_all_achievements():
    *_, state = play_beside(new_game(0), scripted, 900, seed=0)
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


def short_of_one(herd):
    """Two edges cut the range, and all the other creatures stand on places that would suit."""
    state = crowded(7, 0)
    state.row, state.column = 9, 58
    for i, creature in enumerate(creatures.everyone(state)):
        creature.row, creature.column = 19 - i, 58 - i
        creature.present, creature.mark = True, number(creature.row, creature.column)
        put(state, creature.row, creature.column, KINDS[herd].ground[i % 2])
    getattr(state, herd)[1].present, getattr(state, herd)[1].mark = False, creatures.NOWHERE
    return state


@jax.jit
def their_spawns(state):
    certain = {f"spawn_{name}_chance": 1 for name in ("cow", "zombie_base", "skeleton")}

    def places(key):
        after = game_logic.spawn_mobs(state, key, PARAMS.replace(**certain), STATIC)
        return {herd: getattr(after, herd).position[1] for herd in KINDS}

    return jax.vmap(places)(jax.random.split(jax.random.PRNGKey(0), 1200))


@pytest.mark.parametrize("find", [spawning.guessed, spawning.searched])
@pytest.mark.parametrize("herd", KINDS)
def test_a_creature_appears_evenly_on_the_places_that_the_package_allows(herd, find):
    state, random = short_of_one(herd), Draws([1, 2, 3, 4])
    taken = [creature.mark for creature in creatures.everyone(state)]
    found = filter(None, iter(lambda: find(state, KINDS[herd], taken, random), None))
    ours = Counter(map(place_of, islice(found, 1200)))
    allowed = their_spawns(their_state(state, 0))[herd]
    assert ours.keys() == set(map(tuple, np.asarray(allowed).tolist()))
    assert stats.chisquare([*ours.values()]).pvalue > 0.001
