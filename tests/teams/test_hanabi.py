"""Hanabi beside JaxMARL's, and what it hides from a search."""

import itertools
from collections import Counter

import jax
import numpy as np
import pytest
from scipy import stats
from support.jaxmarl_games import deal, hanabi, peek

import fpga_gym
from fpga_gym_hardware.envs.hanabi.cards import DECK, MARKS, hand_size
from fpga_gym_kit.sampling import legal_choice

ID = "Hanabi-v0"


@pytest.mark.parametrize(
    "players", [2, *(pytest.param(n, marks=pytest.mark.large) for n in (3, 4)), 5]
)
def test_steps_equal_jaxmarls(players):
    """The more lanes there are before one, the better it plays."""
    lanes, rng = 48, np.random.default_rng(players)
    decks = rng.permuted(np.tile(DECK, (lanes, 1)), axis=1)
    everyone = fpga_gym.make_vec(ID, lanes, players=players, everyone_observes=True)
    mover = fpga_gym.make_vec(ID, lanes, players=players, global_state=True)
    (obs, infos), (own, own_infos) = deal(everyone, decks), deal(mover, decks)
    reference, expected = hanabi(decks, players)
    legal_moves = jax.jit(jax.vmap(reference.env.get_legal_moves))
    running, scores, ends = np.ones(lanes, bool), np.zeros(lanes), Counter()
    while True:
        turn = np.arange(lanes), np.array(reference.state.cur_player_idx).argmax(axis=1)
        hands = np.array(reference.state.player_hands)[turn].reshape(lanes, -1)
        for found, wanted in [
            (obs, expected),
            (own, expected[turn]),
            (own_infos["global_state"], np.hstack([hands, expected[turn]])),
            (infos["player"], turn[1]),
            (infos["action_mask"], reference.stacked(legal_moves(reference.state))[turn]),
        ]:
            # XLA divides by way of a reciprocal, so its chances may be off in their last bit.
            np.testing.assert_allclose(found[running], wanted[running], rtol=1.2e-7)
        running &= ~np.array(reference.state.terminal)
        if not running.any():
            break
        masks, slips = infos["action_mask"], rng.random(lanes) < 0.8 ** np.arange(lanes)
        skilled = peek(everyone.snapshot().state, masks, hand_size(players), rng)
        actions = np.where(slips, legal_choice(masks, rng.random(lanes)), skilled)
        obs, rewards, terminated, _, infos = everyone.step(actions)
        own, *_, own_infos = mover.step(actions)
        expected, their_rewards, done, _ = reference.step(np.tile(actions[:, None], players))
        np.testing.assert_array_equal(rewards[running], their_rewards[running])
        np.testing.assert_array_equal(terminated[running], done[running])
        scores += rewards[:, 0] * running
        ends.update(
            "lost" if it == 0 else "won" if it == 25 else "ran out" for it in scores[running & done]
        )
    assert ends.keys() == {"lost", "won", "ran out"}


def test_every_card_is_as_likely_in_every_place():
    envs = fpga_gym.make_vec(ID, 20_000, seed=0)
    envs.reset()
    decks = envs.snapshot().state["deck"]
    assert (np.sort(decks) == DECK).all()
    for place in decks.T:
        assert stats.chisquare(np.bincount(place), np.bincount(DECK) * 400).pvalue > 1e-4
    twins = (decks[:, 1:] == decks[:, :-1]).sum(axis=1).mean()
    assert twins == pytest.approx(5 * (6 + 3 * 2) / 50, abs=0.03)


@pytest.mark.parametrize("action", [0, 20])  # to discard with every token in hand, and to pass
def test_an_illegal_move_forfeits_the_score(action):
    envs = fpga_gym.make_vec(ID, 1)
    deal(envs, np.array([DECK]))
    assert envs.step([5])[1].tolist() == [[1, 1]]
    assert [it.tolist() for it in envs.step([action])[1:3]] == [[[-1, -1]], [True]]


def late_game(lanes):
    """Copies of one position, with few cards left and some hints given."""
    envs, rng = fpga_gym.make_vec(ID, lanes), np.random.default_rng(1)
    masks = envs.reset(seed=[3] * lanes)[1]["action_mask"]
    while (state := envs.snapshot().state)["left"][0] > 2:
        masks = envs.step(peek(state, masks, 5, rng)[:1].repeat(lanes))[-1]["action_mask"]
    return envs, {name: rows[0] for name, rows in state.items()}


def test_a_redeal_is_even_among_all_that_the_hints_allow():
    envs, state = late_game(1)
    player, copies = state["player"], fpga_gym.make_vec(ID, 20_000, seed=0)
    seen = envs.restore(envs.snapshot())[0]
    copies.reset()
    saved = copies.snapshot()
    for name, value in state.items():
        saved.state[name][:] = value
    copies.restore(saved)
    copies.copy_lanes(np.zeros(20_000, int), np.arange(20_000), rng=False)

    after = copies.snapshot()
    assert (copies.restore(after)[0] == seen).all()
    found = Counter(
        map(tuple, np.c_[after.state["hands.card"][:, player], after.state["deck"][:, :2]])
    )
    orders = itertools.permutations([*state["hands.card"][player], *state["deck"][:2]])
    hints = state["hands.possible"][player]
    allowed = Counter(
        it for it in orders if all(MARKS[c] & ~h == 0 for c, h in zip(it, hints, strict=False))
    )
    assert 10 < len(allowed) < 1000
    assert found.keys() == allowed.keys()
    shares = np.array([*allowed.values()]) / allowed.total()
    assert stats.chisquare([found[it] for it in allowed], shares * 20_000).pvalue > 1e-3


@pytest.mark.parametrize("players", [2, 4])
def test_a_search_cannot_tell_the_movers_own_cards(players):
    decks = np.tile(DECK, (2, 1))
    decks[1, [0, 1, 2, 19, 29, 39]] = decks[1, [19, 29, 39, 0, 1, 2]]  # fives in place of ones
    envs = fpga_gym.make_vec(ID, 2, players=players)
    deal(envs, decks)
    fair, cheating = (
        fpga_gym.search(envs, 300, seed=[1, 1], horizon=1, see_hidden=it) for it in (False, True)
    )
    assert fair[0].tolist() == fair[1].tolist()
    assert cheating[0].tolist() != cheating[1].tolist()


def test_a_search_plays_a_card_that_the_hints_prove():
    envs = fpga_gym.make_vec(ID, 1, players=3)
    hands = [3, 4, 8, 9, 13, 14, 18, 5, 19, 23]  # the only 1 is the next player's third card
    deal(envs, np.array([[*hands, *(Counter(DECK) - Counter(hands)).elements()]]))
    envs.step([envs.unwrapped._batch.core.legend().actions.index("show +1 1s")])
    assert fpga_gym.search(envs, 400, seed=0, horizon=1).argmax() == 5 + 2
