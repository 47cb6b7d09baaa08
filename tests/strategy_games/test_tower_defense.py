"""Each rule of Tower Defense on hand-built states, and its mazes against a search through them."""

import numpy as np
import pytest
from support.strategy_games import TOWERS, OneGame, road_in_range

import fpga_gym
from fpga_gym_hardware.envs.tower_defense.views import walls

WAIT = 0


class Siege(OneGame):
    """The road runs along the top row to (18, 0) and then down. The second row is all wall."""

    def __init__(self, **keywords):
        super().__init__(TOWERS, **keywords)
        self.state["road"][...] = np.minimum(np.arange(32), 18)
        self.state["south"][...] = np.arange(10) == 9
        self.state["south"][9] = False
        self.state["sites"][...] = walls(self.state["south"][None])[0]

    def __getitem__(self, name):
        return self.state[name].tolist()

    def __setitem__(self, name, value):
        self.state[name][...] = value

    def play(self, ticks, at=(0, 0)):
        reward, over = self.step(ticks, 20 * at[1] + at[0])
        return pytest.approx(reward, abs=1e-5), over

    def send(self, *cells):
        self.state["attackers"][list(cells)] = True

    @property
    def attackers(self):
        return np.flatnonzero(self.state["attackers"]).tolist()

    @property
    def legal(self):
        return np.flatnonzero(self.look()[1]["action_mask"]).tolist()


@pytest.fixture
def game():
    return Siege()


@pytest.fixture(scope="module")
def mazes():
    envs = fpga_gym.make_vec(TOWERS, 300, obs_type="planes", seed=0)
    return envs.reset()[0], envs.snapshot().state


def steps_from_the_base(walls):
    """By a breadth-first search. -1 where there is no way."""
    steps, front = np.full(walls.shape, -1), np.zeros_like(walls)
    front[:, 0, 0] = True
    while front.any():
        steps[front] = steps.max() + 1
        p = np.pad(front, ((0, 0), (1, 1), (1, 1)))
        beside = p[:, :-2, 1:-1] | p[:, 2:, 1:-1] | p[:, 1:-1, :-2] | p[:, 1:-1, 2:]
        front = beside & ~walls & (steps < 0)
    return steps


def test_a_maze_has_182_walls_and_a_way_to_every_other_cell(mazes):
    walls = mazes[1]["sites"]
    assert (walls.sum(axis=(1, 2)) == 182).all()
    assert not walls[:, ::2, ::2].any()
    assert not walls[:, 14:, 14:].any()
    assert ((steps_from_the_base(walls) >= 0) == ~walls).all()
    assert len({maze.tobytes() for maze in walls}) == 300


def test_the_road_is_the_shortest_way_to_the_yard(mazes):
    walls, x = mazes[1]["sites"], mazes[1]["road"]
    steps, y = steps_from_the_base(walls), np.arange(32) - x
    assert (steps[np.arange(300)[:, None], y, x] == np.arange(32)).all()
    assert (np.abs(np.diff(x)) + np.abs(np.diff(y)) == 1).all()
    assert (np.maximum(14 - x[:, -1], 0) + np.maximum(14 - y[:, -1], 0) <= 1).all()
    assert len(np.unique(x, axis=0)) > 280


def test_the_planes_show_the_walls_and_the_road(mazes):
    planes, state = mazes
    np.testing.assert_array_equal(planes[:, 0], 255 * state["sites"])
    game, y, x = np.nonzero(planes[:, 1])
    assert len(game) == 300 * 32
    assert (state["road"][game, x + y] == x).all()


def test_a_tower_takes_a_wall_and_50_of_the_first_100(game):
    game.play(50, (7, 1))
    assert (game["built"], game["money"]) == (1, 50)
    assert (game["towers.x"][0], game["towers.y"][0]) == (7, 1)
    assert 27 not in game.legal


def test_the_mask_has_waiting_and_the_free_walls_while_a_tower_can_be_had(game):
    game["money"] = 50
    assert game.legal == [WAIT, *np.flatnonzero(game.state["sites"])]
    game["money"] = 49
    assert game.legal == [WAIT]
    game["money"], game["built"] = 500, 16
    assert game.legal == [WAIT]


@pytest.mark.parametrize(
    ("at", "money", "built"),
    [((0, 0), 100, 0), ((5, 0), 100, 0), ((5, 1), 49, 0), ((5, 1), 50, 16)],
)
def test_an_action_outside_the_mask_does_nothing(game, at, money, built):
    game["money"], game["built"] = money, built
    assert game.play(5, at) == (0, False)
    assert (game["money"], game["built"]) == (money, built)


def test_an_order_is_met_as_soon_as_a_kill_pays_for_it(game):
    game.play(1, (7, 1))
    game["money"] = 40
    game.send(7)
    game.play(2, (8, 1))
    assert (game["built"], game["money"]) == (2, 0)


def test_a_tower_reaches_3_cells_in_a_straight_line():
    envs = fpga_gym.make_vec(TOWERS, 2000, frame_skip=1, seed=0)
    obs, infos = envs.reset()
    cells = 1 + (np.random.default_rng(0).random((2000, 399)) * infos["action_mask"][:, 1:]).argmax(
        1
    )
    envs.step(cells)
    expected = road_in_range(obs[:, 4:36])[np.arange(2000), cells]
    np.testing.assert_array_equal(envs.snapshot().state["towers.reach"][:, 0], expected)


def test_wave_n_comes_at_tick_200n_with_n_attackers_in_single_file(game):
    for ticks, attackers in (199, []), (1, [31]), (9, [31]), (1, [30]), (200, [10, 30, 31]):
        game.play(ticks)
        assert game.attackers == attackers
    game.play(220)
    assert game.attackers == [8, 9, 28, 29, 30]


def test_a_shot_kills_the_foremost_in_range_and_pays_10(game):
    game.send(4, 6, 8, 10)
    assert game.play(1, (7, 1)) == (0, False)
    assert (game.attackers, game["money"]) == ([4, 8, 10], 60)


def test_two_towers_never_waste_a_shot_on_one_attacker(game):
    game.play(1, (7, 1))
    game.play(1, (8, 1))
    game.send(8)
    game.play(1)
    assert (game["towers.pause"][:2], game["money"]) == ([100, 0], 10)


@pytest.mark.parametrize("reload", [15, 100])
def test_a_tower_shoots_again_after_reloading(reload):
    game = Siege(reload=reload)
    game.send(7, 7 + reload // 10)
    game.play(reload, (7, 1))
    assert game["money"] == 60
    game.play(1)
    assert (game["money"], game.attackers) == (70, [])


def test_an_attacker_strikes_the_base_once_and_dies_for_no_money(game):
    game.send(1, 2)
    assert game.play(9) == (0, False)
    assert game.play(50) == (-0.2, False)
    assert (game["health"], game["money"], game.attackers) == (80, 100, [])


def test_the_tenth_blow_loses_even_from_the_last_attacker(game):
    game["health"], game["wave"] = 10, 14
    game.send(1)
    assert game.play(10) == (-1.1, True)


def test_outlasting_the_last_wave_wins():
    game = Siege(waves=2)
    assert game.play(719) == (-0.2, False)
    assert game.play(1) == (0.9, True)


def test_the_observation_and_its_planes():
    games = Siege(), Siege(obs_type="planes")
    for game in games:
        game["health"], game["money"], game["wave"], game["clock"] = 70, 400, 3, 120
        game.send(7, 20)
        game.play(1, (7, 1))
    vector, planes = (game.look()[0] for game in games)
    assert vector[:36].tolist() == [7, 31, 3, 12, *game["road"]]
    assert np.flatnonzero(vector[36:68]).tolist() == [20]
    assert vector[68:116].tolist() == [7, 1, 10] + [0] * 45
    assert vector[116:].tolist() == game.state["south"].ravel().tolist()
    expected = np.zeros((7, 20, 20), np.uint8)
    expected[0, 2, 18], expected[1:3, 1, 7] = 255, (255, 80)
    expected[3:] = np.reshape([56, 248, 24, 96], (4, 1, 1))
    np.testing.assert_array_equal(planes[2:], expected, strict=True)


@pytest.mark.parametrize("keywords", [{"obs_type": "units"}, {"waves": 21}, {"reload": 0}])
def test_a_bad_keyword_is_named(keywords):
    with pytest.raises(fpga_gym.Error, match=next(iter(keywords))):
        fpga_gym.make_vec(TOWERS, **keywords)
