"""Games with turns: what an author must declare, and what a batch then gives."""

import dataclasses
from functools import partial

import gymnasium
import jax
import numpy as np
import pgx
import pytest
from gymnasium import spaces
from support.tic_tac_toe import FOLDER, TicTacToe

import fpga_gym
from fpga_gym_core import Batch, Bool, DesignError, Float32, Struct, UInt, Variant, View
from fpga_gym_core.env.signature import Signature

LANES = 200


def legal_moves(rng, masks):
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


@pytest.mark.parametrize(
    ("change", "need"),
    [
        ({"turns": 1}, "True or False"),
        ({"players": 1}, "players=2 or more"),
        ({"players": 3}, "`player` in its info, which holds 0 to 2"),
        ({"action": UInt(4)[2]}, "one integer as its action"),
        ({"action": Float32()}, "one integer as its action"),
        ({"info": Struct(action_mask=Bool()[9])}, "`player`"),
        ({"info": Struct(player=Bool(), action_mask=Bool()[9])}, "an integer `player`"),
        ({"info": Struct(player=UInt(1))}, "action_mask"),
        ({"info": Struct(player=UInt(1), action_mask=UInt(9))}, "action_mask"),
        ({"info": Struct(player=UInt(1), action_mask=Bool()[2, 9])}, "action_mask"),
    ],
)
def test_a_game_that_lacks_something_is_told_what(change, need):
    fields = {f.name: getattr(TicTacToe.design, f.name) for f in dataclasses.fields(Signature)}
    with pytest.raises(DesignError, match=need):
        Signature(**fields | change)


def test_the_mask_must_have_a_flag_for_each_action(add_plugin):
    class Short(TicTacToe):
        variants = (Variant("Short-v0"),)

        def action_space(self):
            return spaces.Discrete(8)

    add_plugin(envs=[Short])
    with pytest.raises(DesignError, match=r"9 flags, so the action space must be Discrete\(9\)"):
        Batch("Short-v0", 1)


def test_the_first_players_view_is_only_for_turns():
    with pytest.raises(DesignError, match="turns=True"):
        View.first_player(Signature(action=UInt(1), obs=Bool(), players=2))


def test_two_players_games_are_pgxs():
    rng, batch = np.random.default_rng(0), Batch(FOLDER, LANES, players=2)
    reference = pgx.make("tic_tac_toe")
    step = jax.jit(jax.vmap(reference.step))
    games = jax.vmap(reference.init)(jax.random.split(jax.random.key(0), LANES))
    ids = np.array(games.current_player)[:, None] ^ [0, 1]  # Pgx draws the id that starts
    results, running = batch.reset(), np.ones(LANES, bool)
    while running.any():
        obs, player, masks = results.columns
        assert np.array_equal(obs[running], games.observation[running])
        assert np.array_equal(masks, games.legal_action_mask)
        assert np.array_equal(ids[running, player[running]], games.current_player[running])
        moves = legal_moves(rng, masks)
        results, games = batch.step(moves, running), step(games, moves)
        assert np.array_equal(results.reward, np.take_along_axis(np.array(games.rewards), ids, 1))
        running &= ~results.terminated
        assert np.array_equal(~running, games.terminated)


def test_an_illegal_move_loses():
    batch = Batch(FOLDER, 1, players=2)
    batch.reset()
    batch.step([4])
    results = batch.step([4])
    assert results.terminated[0]
    assert results.reward.tolist() == [[1, -1]]


@pytest.mark.parametrize("form", [np.asarray, list])  # only the first takes the device's short cut
def test_one_player_gets_one_reward_against_random_replies(form):
    rng, envs = np.random.default_rng(0), fpga_gym.make_vec(FOLDER, 4096)
    _, infos = envs.reset(seed=0)
    returns, running = np.zeros(4096), np.ones(4096, bool)
    while running.any():
        _, rewards, terminated, _, infos = envs.step(form(legal_moves(rng, infos["action_mask"])))
        assert not infos["player"].any()
        returns += rewards * running
        running &= ~terminated
    assert returns.mean() == pytest.approx(737 / 1260 - 363 / 1260, abs=0.05)


def test_the_players_cannot_change_in_mid_run():
    one, two = (fpga_gym.make_vec(FOLDER, 2, players=count) for count in (1, 2))
    with pytest.raises(ValueError, match="players from 1 to 2"):
        one.configure(players=2)
    with pytest.raises(ValueError, match="players from 2 to 1"):
        two.restore(one.snapshot())


@pytest.mark.parametrize("players", [1, 2])
def test_a_frame_skip_is_refused_wherever_it_can_be_set(players):
    make = partial(fpga_gym.make_vec, "ConnectFour-v0", 2, players=players)
    envs = make(frame_skip=fpga_gym.per_lane([1, 1]))
    envs.reset(seed=0)
    edited = envs.snapshot()
    edited.options["frame_skip"] = 2
    for call in (
        partial(make, frame_skip=2),
        partial(make, frame_skip=fpga_gym.per_lane([1, 2])),
        partial(envs.configure, frame_skip=2),
        partial(envs.configure, frame_skip=fpga_gym.per_lane(2, lanes=[1])),
        partial(envs.set_attr, "frame_skip", [1, 2]),
        partial(envs.restore, edited),
        partial(gymnasium.make, "FPGA/ConnectFour-v0", players=players, frameskip=2),
        partial(fpga_gym.make_pool, "ConnectFour-v0", 2, 1, players=players, frame_skip=2),
        partial(fpga_gym.evaluate, "ConnectFour-v0", "random", 1, frame_skip=2),
    ):
        with pytest.raises(fpga_gym.Error, match="frame_skip must be 1 in ConnectFour-v0"):
            call()
    envs.step([3, 3])
    assert envs.snapshot().lanes["elapsed"].tolist() == [1, 1]


def test_2048_takes_no_frame_skip_either():
    with pytest.raises(fpga_gym.Error, match="frame_skip must be 1 in 2048-v0"):
        fpga_gym.make_vec("2048-v0", frame_skip=2)


@pytest.mark.parametrize("skip", [2, fpga_gym.per_lane([1, 3])])
def test_a_stored_snapshot_with_a_frame_skip_goes_on_one_move_at_a_time(skip):
    envs = fpga_gym.make_vec("ConnectFour-v0", 2, players=2)
    envs.reset(seed=0)
    saved = envs.snapshot()
    saved.options["frame_skip"] = skip
    with pytest.warns(UserWarning, match="frame_skip is now 1"):
        envs.restore(fpga_gym.Snapshot.from_bytes(saved.to_bytes()))
    assert envs.step([3, 3])[-1]["player"].tolist() == [1, 1]
