"""Each game beside Pgx's and the published counts. full_checks.py does the same at length."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.board_games import (
    PGX_IDS,
    PUBLISHED,
    PgxGames,
    check_2048,
    check_games,
    counts,
    other_side,
    random_legal,
)
from support.states import set_state

import fpga_gym

GAMES = 64  # the same in every test, so that JAX compiles each game once
GO, PASS = "Go9x9-v0", 81

for_two = pytest.mark.parametrize("env_id", PGX_IDS)


@pytest.mark.parametrize(("env_id", "what"), PUBLISHED)
def test_move_counts_are_the_published_ones(env_id, what):
    depth = 8 if what == "positions" else 7
    assert counts(env_id, what, depth) == PUBLISHED[env_id, what][:depth]


@for_two
def test_random_games_are_pgxs(env_id):
    _, returns = check_games(env_id, GAMES)
    assert {-1, 1} <= set(returns[:, 0])


def test_a_full_board_of_connect_four_is_a_draw():
    moves = [*[0, 1] * 3, *[1, 0] * 3, *[2, 3] * 3, *[3, 2] * 3, *[4, 5] * 3, *[6] * 6, *[5, 4] * 3]
    lengths, returns = check_games("ConnectFour-v0", GAMES, openings=[moves])
    assert (lengths[0], *returns[0]) == (42, 0, 0)


def test_othello_ends_when_a_colour_is_gone():
    lengths, returns = check_games(
        "Othello-v0", GAMES, openings=[[19, 18, 17, 11, 4, 43, 51, 20, 29]]
    )
    assert (lengths[0], *returns[0]) == (9, 1, -1)


def round_of_kos(order):
    """Moves that build some kos, and then take them in that order, back to the same position."""
    corners = [9 * row + column for row in (0, 3, 6) for column in (0, 4)][: max(order) + 1]
    black = [corner + point for corner in corners for point in (1, 9, 19)]
    white = [corner + point for corner in corners for point in (2, 12, 20)]
    black += [corner + 11 for corner in corners[1::2]] + [80] * (len(corners) % 2)
    white += [corner + 10 for corner in corners[::2]]
    takes = [corners[ko] + (10 if ply % 2 else 11) for ply, ko in enumerate(order)]
    return [*np.ravel([black, white], order="F"), *takes]


def play(env_id, moves, **keywords):
    envs = fpga_gym.make_vec(env_id, 1, players=2, **keywords)
    envs.reset()
    return [envs.step([move]) for move in moves]


def test_whoever_repeats_one_of_the_last_eight_positions_loses():
    send_two_return_one = [1, 9, 3, 10, 11, 80, 0, 2, 1]
    cycles = [
        send_two_return_one,
        round_of_kos([0, 1, 2] * 2),
        round_of_kos([0, 1, 2, 3, 1, 0, 3, 2]),
    ]
    lengths, returns = check_games(GO, GAMES, openings=cycles)
    assert lengths[:3].tolist() == [len(moves) for moves in cycles]
    assert returns[:3].tolist() == [[-1, 1], [1, -1], [1, -1]]


def test_an_older_position_may_be_repeated_unlike_in_pgx():
    moves, theirs = round_of_kos([0, 1, 2, 3, 4] * 2), PgxGames(GO, GAMES)
    for move in moves:
        assert not theirs.state.terminated.any()
        theirs.step(np.full(GAMES, move))
    assert theirs.state.terminated.all()
    assert not any(terminated for _, _, terminated, _, _ in play(GO, moves))


# No way between two points of the board is longer than this one, from the black stone.
SNAKE = """
    . . . . . O . . O
    . O O O . . O . .
    . . . . O . . O .
    O O O . . O . O .
    . . . O . O . . .
    . O . O . . O O O
    . O . . O . . . .
    . O O . . O O O .
    . . X O . . . . .
"""


@pytest.mark.parametrize(("komi", "reward"), [(-27.5, 1), (-27, -1)])
def test_scoring_follows_the_longest_snake_and_white_wins_a_tie(komi, reward):
    points = np.reshape(SNAKE.split(), (9, 9))
    envs = fpga_gym.make_vec(GO, 1, players=2, komi=komi)
    envs.reset()
    set_state(envs, own=points == "X", other=points == "O")
    envs.step([PASS])
    # Black has 1 point and white 28, if both are seen to reach every empty one.
    assert envs.step([PASS])[1].tolist() == [[reward, -reward]]


@for_two
def test_an_illegal_move_loses(env_id):
    moves = {"ConnectFour-v0": [3] * 7, "Othello-v0": [19, 64], GO: [40, 40]}[env_id]
    *_, before, (obs, rewards, terminated, _, infos) = play(env_id, moves)
    assert terminated[0]
    assert rewards[0].tolist() == ([-1, 1] if len(moves) % 2 else [1, -1])
    assert_array_equal(obs, before[0])
    assert infos["action_mask"].all()


def test_random_games_of_2048_are_pgxs():
    check_2048(GAMES)


def test_great_tiles_merge_as_pgxs():
    rng = np.random.default_rng(0)
    boards = rng.integers(0, 3, (GAMES, 4, 4)) + rng.integers(1, 16, (GAMES, 1, 1))
    boards[:, 0, 0] = 0
    _, returns = check_2048(GAMES, boards=boards)
    assert returns.max() > 2**18


def test_a_blocked_move_of_2048_ends_the_game():
    envs = fpga_gym.make_vec("2048-v0", 4)
    envs.reset()
    board = np.zeros((4, 4), int)
    board[0, :2] = 1, 2
    set_state(envs, board=board)
    _, rewards, terminated, _, _ = envs.step([0, 1, 2, 3])
    assert rewards.tolist() == [-1, -1, 0, 0]
    assert terminated.tolist() == [True, True, False, False]


def assert_shares(values, shares):
    """Within five standard deviations, for each value from 0 up."""
    expected = len(values) * np.asarray(shares)
    found = np.bincount(values, minlength=len(expected))
    assert (abs(found - expected) <= 5 * np.sqrt(expected)).all()


def test_new_tiles_are_nine_in_ten_twos_and_fall_anywhere():
    envs = fpga_gym.make_vec("2048-v0", 20_000, seed=0)
    first = envs.reset()[0].argmax(-1).reshape(-1, 16)
    assert (np.count_nonzero(first, axis=1) == 2).all()
    set_state(envs, board=np.pad([[5]], (0, 3)))
    later = envs.step(np.full(envs.num_envs, 2))[0].argmax(-1).reshape(-1, 16)
    for boards, shares in ((first, [1 / 16] * 16), (later % 5, (np.arange(16) != 3) / 15)):
        assert_shares(np.nonzero(boards)[1], shares)
        assert_shares(boards[boards != 0], [0, 0.9, 0.1])


def newcomers(env_id, before, after):
    """The moves that the opponent made between two observations, the first from its side."""
    placed = (after[..., 1] & ~before[..., :2].any(-1)).reshape(len(after), -1)
    if env_id == "ConnectFour-v0":
        return placed.argmax(1) % 7
    return np.where(placed.any(1), placed.argmax(1), placed.shape[1])


@for_two
@pytest.mark.parametrize("first", ["agent", "opponent"])
def test_a_game_against_the_built_in_opponent_is_one_of_pgxs(env_id, first):
    rng, theirs = np.random.default_rng(0), PgxGames(env_id, GAMES)
    envs, seat = fpga_gym.make_vec(env_id, GAMES, first=first), int(first == "opponent")

    def reply(obs):
        return theirs.step(newcomers(env_id, theirs.state.observation, obs))

    obs, infos = envs.reset(seed=0)
    if seat:
        reply(obs)
    live = np.ones(GAMES, bool)
    while live.any():
        actions = random_legal(rng, infos["action_mask"])
        obs, rewards, terminated, _, infos = envs.step(actions)
        expected = theirs.step(actions) + reply(obs)
        seen = theirs.state.observation.copy()
        seen[theirs.player != seat] = other_side(seen[theirs.player != seat])
        assert_array_equal(obs[live], seen[live])
        assert_array_equal(rewards[live], expected[live, seat])
        assert_array_equal(terminated[live], theirs.state.terminated[live])
        assert_array_equal(infos["action_mask"][live], theirs.state.legal_action_mask[live])
        assert not infos["player"].any()
        live &= ~terminated


def test_who_moves_first_and_the_opponents_moves_are_drawn_evenly():
    envs = fpga_gym.make_vec("ConnectFour-v0", 20_000)
    obs, _ = envs.reset(seed=0)
    opened = obs.any(axis=(1, 2, 3))
    assert_shares(opened, [0.5, 0.5])
    assert_shares(obs[opened, 5, :, 1].argmax(1), [1 / 7] * 7)
    obs, *_ = envs.step(np.zeros(envs.num_envs, int))
    assert_shares(obs[~opened, :, :, 1].any(1).argmax(1), [1 / 7] * 7)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"players": 3}, "players must be"),
        ({"first": "me"}, "first must be"),
        ({"players": 2, "first": "opponent"}, "first is for players=1"),
        ({"komi": 6.3}, "komi must be a multiple of 0.5"),
        ({"komi": 82}, "komi must be"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(fpga_gym.Error, match=message):
        fpga_gym.make_vec(GO, 1, **keywords)
