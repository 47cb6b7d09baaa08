"""The compiled env's worlds, beside the `craftax` package's."""

import functools

import jax
import numpy as np
import pytest
from scipy import stats
from support.craftax_classic import ID, PARAMS, REFERENCE

import fpga_gym
from fpga_gym_hardware.envs.craftax import INSIDE, noise, world
from fpga_gym_hardware.envs.craftax.blocks import SIDE, Block

COUNT = 2000


def worlds(count, seed=0, **keywords):
    """The number and the map of each."""
    with fpga_gym.make_vec(ID, count, seed=seed, obs_type="compact", **keywords) as envs:
        envs.reset()
        state = envs.snapshot().state
    return state["world"], state["map"][INSIDE]


@jax.jit
def their_maps(keys, turns=(None,) * 4):
    """One at a time: under `vmap`, XLA's CPU code gets the noise wrong from the ninth on."""

    def their_map(given):
        key, turns = given
        return REFERENCE.reset_env(key, PARAMS.replace(fractal_noise_angles=turns))[1].map - 1

    return jax.lax.map(their_map, (keys, turns))


def our_turns(number, field):
    """The angles of a field's gradients."""
    seed, shape = noise.scrambled(int(number)), (SIDE // field.height + 1, SIDE // field.width + 1)
    down, across = np.transpose([noise.gradient(seed, field, *at) for at in np.ndindex(shape)])
    return np.arctan2(across, down).reshape(shape) / (2 * np.pi)


def test_the_terrain_is_the_packages_for_the_same_gradients():
    numbers, ours = worlds(20)
    fields = (world.WATER, world.MOUNTAINS, world.TUNNELS, world.FOREST)
    turns = [np.array([our_turns(number, field) for number in numbers]) for field in fields]
    theirs = their_maps(jax.random.split(jax.random.PRNGKey(0), len(numbers)), turns)
    bare = np.arange(len(Block))
    bare[[Block.COAL, Block.IRON, Block.DIAMOND]], bare[Block.TREE] = Block.STONE, Block.GRASS
    assert (bare[ours] != bare[theirs]).mean(axis=(1, 2)).max() < 0.003


def figures(maps):
    """For each kind of block: how many there are, how they clump, and how near the nearest is."""
    distances = np.abs(np.indices((SIDE, SIDE)) - SIDE // 2).sum(axis=0)
    for block in Block:
        found = maps == block
        yield f"{block.name} count", found.sum(axis=(1, 2))
        yield f"{block.name} side by side", (found[..., 1:] & found[..., :-1]).sum(axis=(1, 2))
        yield f"{block.name} in columns", (found[:, 1:] & found[:, :-1]).sum(axis=(1, 2))
        yield f"{block.name} nearest", np.where(found, distances, SIDE).min(axis=(1, 2))


@functools.cache
def their_figures():
    return dict(figures(np.asarray(their_maps(jax.random.split(jax.random.PRNGKey(0), COUNT)))))


@pytest.mark.parametrize("among", [None, 20 * COUNT], ids=["all", "close numbers"])
def test_worlds_agree_in_distribution(among):
    for name, values in figures(worlds(COUNT, worlds=among)[1]):
        assert stats.ks_2samp(values, their_figures()[name], method="asymp").pvalue > 1e-4, name


def test_a_set_of_worlds_is_the_same_for_any_seed():
    numbers, maps = worlds(64, seed=1, first_world=100, worlds=5)
    assert set(numbers) == set(range(100, 105))
    assert len(np.unique(maps, axis=0)) == 5
    _, alone = worlds(2, seed=2, first_world=103, worlds=1)
    assert (maps[numbers == 103] == alone[0]).all()


def test_the_first_world_alone_leaves_out_those_before_it():
    assert set(worlds(64, first_world=2**32 - 3)[0]) == set(range(2**32 - 3, 2**32))


def test_every_reset_makes_a_new_world():
    with fpga_gym.make_vec(ID, 8, seed=0, obs_type="compact") as envs:
        maps = [(envs.reset(), envs.snapshot().state["map"])[1] for _ in range(3)]
    assert len(np.unique(np.concatenate(maps), axis=0)) == 24


@pytest.mark.parametrize(
    "keywords", [{"worlds": 0}, {"first_world": -1}, {"worlds": 2, "first_world": 2**32 - 1}]
)
def test_worlds_that_do_not_exist_are_refused(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        fpga_gym.make_vec(ID, 1, **keywords)
