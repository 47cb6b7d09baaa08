"""Plays the board games beside Pgx's, and counts their move trees."""

import functools
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from numpy.testing import assert_array_equal
from pgx import play2048
from support.states import set_state

import fpga_gym
from fpga_gym_kit.sampling import legal_choice

PGX_IDS = {"ConnectFour-v0": "connect_four", "Othello-v0": "othello", "Go9x9-v0": "go_9x9"}

# By ply, from 1. The first two count sequences of moves, and the last distinct positions.
PUBLISHED = {
    ("Othello-v0", "paths"): [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288],
    ("ConnectFour-v0", "paths"): [7, 49, 343, 2401, 16807, 117649, 823536, 5673234],
    ("ConnectFour-v0", "positions"): [7, 49, 238, 1120, 4263, 16422, 54859, 184275],
}


def random_legal(rng, masks):
    return legal_choice(masks, rng.random(len(masks)))


def other_side(obs):
    planes = np.arange(obs.shape[-1])
    return np.where(planes < 16, obs[..., np.minimum(planes ^ 1, planes[-1])], ~obs)


def counts(env_id, what, depth):
    envs = fpga_gym.make_vec(env_id, 4096, players=2)
    paths, found = np.zeros((1, 0), np.int8), []
    _, onward = _replay(envs, paths)
    for _ in range(depth):
        parents, moves = np.nonzero(onward)
        paths = np.column_stack([paths[parents], moves.astype(np.int8)])
        positions, onward = _replay(envs, paths)
        if what == "positions":
            _, distinct = np.unique(positions, axis=0, return_index=True)
            paths, onward = paths[distinct], onward[distinct]
        found.append(len(paths))
    return found


def _replay(envs, paths):
    """The position at the end of each path, and the moves that can follow."""
    positions, onward = [], []
    for first in range(0, len(paths), envs.num_envs):
        some = paths[first : first + envs.num_envs]
        (obs, infos), over = envs.reset(), np.zeros(envs.num_envs, bool)
        for moves in some.T:
            obs, _, over, _, infos = envs.step(np.resize(moves, envs.num_envs))
        positions.append(np.packbits(obs.reshape(len(obs), -1), axis=1)[: len(some)])
        onward.append((infos["action_mask"] & ~over[:, None])[: len(some)])
    return np.concatenate(positions), np.concatenate(onward)


class PgxGames:
    """A batch of Pgx's games for two, with the players renumbered so that 0 moves first."""

    def __init__(self, env_id, count):
        init, self._step = self._compiled(env_id)
        self.state = jax.device_get(init(jax.random.split(jax.random.key(0), count)))
        self._first = self.state.current_player

    @staticmethod
    @functools.cache
    def _compiled(env_id):
        env = pgx.make(PGX_IDS[env_id])
        return jax.jit(jax.vmap(env.init)), jax.jit(jax.vmap(env.step))

    def step(self, actions):
        """The rewards. A game that is over stays as it is."""
        self.state = jax.device_get(self._step(self.state, actions))
        return np.where(self._first[:, None], self.state.rewards[:, ::-1], self.state.rewards)

    @property
    def player(self):
        return self.state.current_player ^ self._first


def check_games(env_id, count, *, seed=0, openings=()):
    """Plays random games, the first few after those moves. Returns their lengths and rewards."""
    rng, theirs = np.random.default_rng(seed), PgxGames(env_id, count)
    envs = fpga_gym.make_vec(env_id, count, players=2)
    obs, infos = envs.reset(seed=seed)
    live, lengths, returns = np.ones(count, bool), np.zeros(count, int), np.zeros((count, 2))
    _check_sight(obs, infos, theirs.state, live)
    while live.any():
        actions, ply = random_legal(rng, infos["action_mask"]), lengths.max()
        for lane, opening in enumerate(openings):
            if ply < len(opening):
                actions[lane] = opening[ply]
        obs, rewards, terminated, truncated, infos = envs.step(actions)
        assert_array_equal(rewards[live], theirs.step(actions)[live])
        assert_array_equal(terminated[live], theirs.state.terminated[live])
        assert_array_equal(infos["player"][live], theirs.player[live])
        assert not truncated.any()
        _check_sight(obs, infos, theirs.state, live)
        lengths += live
        returns[live] += rewards[live]
        live &= ~terminated
    return lengths, returns


def check_2048(count, *, seed=0, boards=None):
    """Plays random games, from those boards or new ones. Returns their lengths and rewards."""
    rng, envs = np.random.default_rng(seed), fpga_gym.make_vec("2048-v0", count)
    obs, infos = envs.reset(seed=seed)
    if boards is not None:
        obs, infos = set_state(envs, board=boards)
    init, step = _pgx_2048()
    state = jax.device_get(init(obs.argmax(-1)))
    live, lengths, returns = np.ones(count, bool), np.zeros(count, int), np.zeros(count)
    _check_sight(obs, infos, state, live)
    while live.any():
        actions = random_legal(rng, infos["action_mask"])
        obs, rewards, terminated, truncated, infos = envs.step(actions)
        state = jax.device_get(step(state, actions, obs.argmax(-1)))
        assert_array_equal(rewards[live], state.rewards[live, 0])
        assert_array_equal(terminated[live], state.terminated[live])
        assert not truncated.any()
        _check_sight(obs, infos, state, live)
        lengths += live
        returns[live] += rewards[live]
        live &= ~terminated
    return lengths, returns


@functools.cache
def _pgx_2048():
    """Pgx's game with our draws: in place of a key, its step takes our next board."""
    env = pgx.make("2048")

    def add_our_tile(board, ours):
        cell = jnp.argmax((board == 0) & (ours != 0))
        return board.ravel().at[cell].set(ours.ravel()[cell].clip(1, 2)).reshape(board.shape)

    def init(board):
        mask = play2048._legal_action_mask(board)
        state = play2048.State(_board=board.ravel(), legal_action_mask=mask)
        return state.replace(observation=env.observe(state))

    def step(state, action, ours):
        with mock.patch.object(play2048, "_add_random_num", add_our_tile):
            return env.step(state, action, ours)

    return jax.jit(jax.vmap(init)), jax.jit(jax.vmap(step))


def _check_sight(obs, infos, state, live):
    for ours, theirs in ((obs, state.observation), (infos["action_mask"], state.legal_action_mask)):
        assert_array_equal(ours[live], theirs[live], strict=True)
