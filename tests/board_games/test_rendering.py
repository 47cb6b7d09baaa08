"""Pictures and text, and what becomes of a state that no game could reach."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import manual
from support.board_games import PGX_IDS, random_legal
from support.states import set_state

import fpga_gym
from fpga_gym_hardware.envs.twenty_forty_eight.picture import TILE
from fpga_gym_hardware.tabletop.picture import CELL

IDS = [*PGX_IDS, "2048-v0"]


def some_moves(env_id, render_mode, count):
    """The frames, observations and infos of eight games, after each of that many moves."""
    keywords = {"players": 2} if env_id in PGX_IDS else {}
    envs = fpga_gym.make_vec(env_id, 8, render_mode=render_mode, **keywords)
    rng, (_, infos) = np.random.default_rng(0), envs.reset(seed=0)
    for _ in range(count):
        obs, _, terminated, _, infos = envs.step(random_legal(rng, infos["action_mask"]))
        masks = infos["action_mask"] & ~terminated[:, None]
        yield from zip(envs.render(), obs, masks, infos.get("player", [0] * 8), strict=True)


@pytest.mark.parametrize("env_id", PGX_IDS)
def test_text_shows_the_pieces_and_the_legal_actions(env_id):
    for text, obs, mask, player in some_moves(env_id, "ansi", 70):
        cells = np.array([line.split() for line in text.splitlines()[: len(obs)]])
        assert_array_equal(cells == "XO"[player], obs[..., 0])
        assert_array_equal(cells == "OX"[player], obs[..., 1])
        assert list(map(int, re.findall(r"\d+", text))) == np.flatnonzero(mask).tolist()
        assert (f"{'XO'[player]} to move" if mask.any() else "over") in text


def test_text_shows_the_tiles_and_the_legal_actions():
    for text, obs, mask, _ in some_moves("2048-v0", "ansi", 100):
        *rows, moves = text.replace(".", "1").splitlines()
        assert_array_equal([list(map(int, row.split())) for row in rows], 2 ** obs.argmax(-1))
        assert re.findall(r"(\d) \w", moves) == [str(move) for move in np.flatnonzero(mask)]


def test_the_manual_shows_othellos_text():
    envs = fpga_gym.make_vec("Othello-v0", 1, players=2, render_mode="ansi")
    envs.reset()
    assert ("text", envs.render()[0]) in manual.blocks(manual.ROOT / "docs/envs/board-games.md")


@pytest.mark.parametrize("env_id", PGX_IDS)
def test_each_player_and_the_empty_cells_keep_a_colour_of_their_own(env_id):
    seen = set()
    for frame, obs, _, player in some_moves(env_id, "rgb_array", 5):
        owners = obs[..., player] + 2 * obs[..., 1 - player]
        colours = frame[CELL // 3 :: CELL, CELL // 3 :: CELL].reshape(-1, 3)
        seen |= set(zip(owners.ravel(), map(tuple, colours), strict=True))
    assert len(seen) == len({colour for _, colour in seen}) == 3


def test_every_tile_looks_different():
    envs = fpga_gym.make_vec("2048-v0", 18, render_mode="rgb_array")
    envs.reset()
    set_state(envs, board=np.pad(np.arange(18)[:, None, None], [(0, 0), (0, 3), (3, 0)]))
    corners = [frame[:TILE, -TILE:].tobytes() for frame in envs.render()]
    assert len(set(corners)) == 18


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_any_state_that_restore_takes_can_be_shown_and_played_to_an_end(env_id, render_mode):
    rng, envs = np.random.default_rng(0), fpga_gym.make_vec(env_id, 16, render_mode=render_mode)
    envs.reset(seed=0)
    limits = {"board": 18, "moves": 162}
    fields = envs.snapshot().state.items()
    noise = {name: rng.integers(limits.get(name, 2), size=field.shape) for name, field in fields}
    if "own" in noise:  # one piece on a point, and few enough that all have liberties
        owner = rng.integers(12, size=noise["own"].shape)
        noise |= {"own": owner == 0, "other": owner == 1, "player": 0}
    _, infos = set_state(envs, **noise)
    assert len(envs.render()) == 16
    ended = np.zeros(16, bool)
    for _ in range(300):
        *_, terminated, _, infos = envs.step(random_legal(rng, infos["action_mask"]))
        ended |= terminated
    assert ended.all()
