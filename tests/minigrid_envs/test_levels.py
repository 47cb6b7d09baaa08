"""Sets of levels, a level of one's own, and what is refused."""

from pathlib import Path

import numpy as np
import pytest
from support.catalogue import DOOR_KEY
from support.minigrid_levels import solve_levels
from support.states import set_state

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_core import DesignError
from fpga_gym_hardware.envs import minigrid

BRIDGE = str(Path(__file__).parents[2] / "examples/minigrid_level.py")


def levels_of(env_id, seed, **keywords):
    """Each one's grid, by its number."""
    envs = fpga_gym.make_vec(env_id, 300, seed=seed, obs_type="full", image_only=True, **keywords)
    grids, found = envs.reset()[0], {}
    for number, grid in zip(envs.snapshot().state["level"].tolist(), grids, strict=True):
        assert found.setdefault(number, grid.tobytes()) == grid.tobytes()
    return found


@pytest.mark.parametrize("name", ["DoorKey-16x16", "FourRooms", "MultiRoom-N6"])
def test_a_number_always_gives_the_same_level(name):
    env_id = f"MiniGrid-{name}-v0"
    train, other = levels_of(env_id, 0, levels=20), levels_of(env_id, 1, first_level=15, levels=10)
    assert (sorted(train), sorted(other)) == ([*range(20)], [*range(15, 25)])
    assert len({*train.values(), *other.values()}) == 25
    assert all(train[number] == other[number] for number in range(15, 20))
    assert min(levels_of(env_id, 2, first_level=2**32 - 3)) == 2**32 - 3


def test_a_level_of_ones_own_passes_check_and_can_be_solved():
    assert main(["check", BRIDGE, "--runs-on", "cpu", "--steps", "300"]) == 0
    solve_levels(BRIDGE, 20)
    assert len(Path(BRIDGE).read_text().splitlines()) <= 20


def test_the_image_alone():
    both, alone = (fpga_gym.make(DOOR_KEY, seed=0, image_only=it) for it in (False, True))
    np.testing.assert_array_equal(alone.reset()[0], both.reset()[0]["image"])
    assert alone.observation_space == both.observation_space["image"]


@pytest.mark.parametrize(
    ("name", "keywords", "why"),
    [
        ("DoorKey-8x8", {"size": 17}, "size must be.* 5 to 16"),
        ("DoorKey-8x8", {"obs_type": "onehot"}, "one_hot"),
        ("DoorKey-8x8", {"levels": 0}, "levels must be"),
        ("DoorKey-8x8", {"first_level": 2**32 - 1, "levels": 2}, "levels must be"),
        ("MemoryS7", {"size": 8}, "size must be odd"),
        ("Empty-8x8", {"agent_start_pos": (7, 1)}, r"agent_start_pos\[0\] must be"),
        ("Empty-8x8", {"agent_start_pos": 3}, r"must be \(x, y\) or None"),
        ("LavaCrossingS9N1", {"num_crossings": 6}, "num_crossings must be"),
        ("MultiRoom-N6", {"minNumRooms": 5, "maxNumRooms": 4}, "maxNumRooms must be"),
    ],
)
def test_bad_keywords(name, keywords, why):
    with pytest.raises(fpga_gym.Error, match=why):
        fpga_gym.make(f"MiniGrid-{name}-v0", **keywords)


def test_a_design_past_the_limits_is_refused():
    with pytest.raises(DesignError, match="side must be 3 to 32"):
        minigrid.design("vast", print, side=33, things=1)


def test_a_batch_cannot_change_what_it_observes():
    envs = fpga_gym.make_vec(DOOR_KEY, 2, size=7, obs_type="full", image_only=True)
    for keywords in ({"obs_type": "partial"}, {"size": 8}):
        with pytest.raises(fpga_gym.Error, match="would change"):
            envs.configure(**keywords)


def test_two_things_in_one_cell_are_refused():
    envs = fpga_gym.make_vec(DOOR_KEY, 1)
    envs.reset()
    with pytest.raises(fpga_gym.Error, match="must not share a cell"):
        set_state(envs, **{"things.x": 2, "things.y": 2})


def test_lanes_that_reset_here_and_there_get_the_levels_that_they_would_alone():
    """MultiRoom retries, so the few lanes that reset are gathered from all over the batch."""
    count, chosen = 1500, [0, 63, 64, 700, 1499]
    keywords = {"obs_type": "full", "image_only": True}
    large, small = (
        fpga_gym.make_vec("MiniGrid-MultiRoom-N6-v0", lanes, **keywords) for lanes in (count, 5)
    )
    seeds, rng = np.array(fpga_gym.lane_seeds(0, count), np.uint64), np.random.default_rng(0)
    large.reset(seed=seeds), small.reset(seed=seeds[chosen])
    for share in (0.001, 0.05, 0.5):
        mask = rng.random(count) < share
        mask[chosen[1:]] = True
        found, _ = large.reset(options={"reset_mask": mask})
        expected, _ = small.reset(options={"reset_mask": mask[chosen]})
        np.testing.assert_array_equal(found[chosen], expected)
