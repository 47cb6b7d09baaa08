"""Overcooked beside JaxMARL's, and kitchens as users type them."""

import numpy as np
import pytest
from scipy import stats
from support.jaxmarl_games import cook, kitchen, kitchen_fields
from support.states import set_state

import fpga_gym
from fpga_gym_hardware.envs.overcooked.kitchens import CLASSIC
from fpga_gym_hardware.envs.overcooked.rules import Tile

ID = "Overcooked-v0"
LARGEST = """
WWWPWPWWWWOWWWWW
W              W
O A   WWWW     P
W     W  W     W
W     WWWW   A B
X              W
W              P
WWWBWWWWWXWWWWWW
"""
SMALL = "WPW\nOAX\nBAW\nWWW"


FIRST, *OTHERS = CLASSIC


@pytest.mark.parametrize(
    "layout",
    [
        FIRST,
        *(pytest.param(it, marks=pytest.mark.large) for it in OTHERS),
        pytest.param(LARGEST, id="largest"),
    ],
)
def test_steps_equal_jaxmarls(layout):
    """Some lanes play at random, and the others well, with slips that free them from each other."""
    lanes, rng = 12, np.random.default_rng(0)
    reference = kitchen(layout, random_reset=layout in ("coord_ring", "forced_coord"))
    envs = fpga_gym.make_vec(ID, lanes, layout=layout)
    expected, _ = reference.reset(lanes), envs.reset()
    obs, _ = set_state(envs, **kitchen_fields(reference))
    np.testing.assert_array_equal(obs, expected)
    earned = set()
    for _ in range(400):
        state, actions = envs.snapshot().state, rng.integers(6, size=(lanes, 2))
        for lane, number in np.argwhere(
            rng.random((lanes, 2)) < np.arange(lanes)[:, None] / 4 - 0.1
        ):
            if rng.random() < 0.85:
                actions[lane, number] = cook(state, lane, number, obs.shape[3], rng)
        obs, rewards, terminated, truncated, infos = envs.step(actions)
        expected, their_rewards, done, their_infos = reference.step(actions)
        np.testing.assert_array_equal(obs, expected)
        np.testing.assert_array_equal(rewards, their_rewards)
        np.testing.assert_array_equal(
            infos["shaped_reward"], reference.stacked(their_infos["shaped_reward"])
        )
        assert (truncated.tolist(), terminated.any()) == (done.tolist(), False)
        earned |= {*rewards.flat, *infos["shaped_reward"].flat}
    assert done.all()
    assert earned >= {3, 5, 20}


@pytest.mark.parametrize("random_reset", [False, True])
def test_resets_agree_in_distribution(random_reset):
    reference = kitchen("counter_circuit", random_reset=random_reset)
    reference.reset(4000)
    envs = fpga_gym.make_vec(ID, 4000, seed=0, layout="counter_circuit", random_reset=random_reset)
    envs.reset()
    for name, theirs in kitchen_fields(reference).items():
        ours = envs.snapshot().state[name]
        for joint in ([1, 0], [0, 1], [1, -1]):
            both = [rows[:, :2] @ joint + 128 for rows in (ours, theirs)]
            table = np.array([np.bincount(it, minlength=256) for it in both])
            assert stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue > 1e-4, name


@pytest.mark.parametrize(
    "typed",
    [
        SMALL.replace("\n", "\r\n") + "\r\n",
        f"\ufeff{SMALL}\n\n",
        "\n    " + SMALL.replace("\n", "  \n    ") + "\n    ",
        "\t" + SMALL.replace("\n", "\n\t"),
        SMALL.split(),
        "WPW\nO1X\nB2W\nWWW",
    ],
)
def test_a_kitchen_as_people_save_it(typed):
    first, second = (fpga_gym.make(ID, layout=it).reset(seed=0)[0] for it in (SMALL, typed))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("layout", "why"),
    [
        ("cramped", "no layout 'cramped'.*cramped_room"),
        ("", "no layout ''"),
        (7, "must be a name, a text or its rows"),
        (SMALL.replace("X", "S"), "row 2 of layout has 'S'"),
        (SMALL + "W", "row 4 of layout has 4 cells, and the first has 3"),
        (SMALL.replace("BA", "B "), "two cooks"),
        (SMALL.replace("BA", "B2"), "two cooks"),
        (SMALL.replace("WWW", "W W"), "floor at its edge, in row 4 and column 2"),
        (SMALL.replace("W", "P"), "7 pots, and may have 4"),
        (LARGEST + "W" * 16, "144 cells, and may have 128"),
        ("W\n" * 10**6, "2,000,000 characters"),
    ],
    ids=range(11),
)
def test_a_bad_kitchen_is_refused(layout, why):
    with pytest.raises(fpga_gym.Error, match=why):
        fpga_gym.make(ID, layout=layout)


def test_later_episodes_may_have_another_kitchen_of_the_same_size():
    env, other = (fpga_gym.make(ID, layout=name) for name in ("coord_ring", "forced_coord"))
    env.configure(layout="forced_coord")
    np.testing.assert_array_equal(env.reset(seed=5)[0], other.reset(seed=5)[0])
    with pytest.raises(fpga_gym.Error, match="observation_space"):
        env.configure(layout="cramped_room")


def test_an_edited_kitchen_is_checked_and_its_plates_counted():
    envs = fpga_gym.make_vec(ID, 1)
    envs.reset()
    cells = envs.snapshot().state["cells"]
    cells[0, 0] = Tile.PLATE
    set_state(envs, cells=cells)
    assert envs.snapshot().state["plates"] == 1
    with pytest.raises(fpga_gym.Error, match="on the floor"):
        set_state(envs, **{"cooks.place": [0, 6]})
