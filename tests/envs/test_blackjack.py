import itertools
from collections import Counter
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.blackjack import BlackjackEnv, deck, is_natural, sum_hand
from support import toy_text
from support.modules import compile_module
from support.states import set_state
from support.streams import next_words

import fpga_gym
from fpga_gym_hardware.envs.blackjack import Blackjack

RULES = [{"natural": natural, "sab": sab} for natural in (False, True) for sab in (False, True)]
CARDS = range(1, 11)
STICK = 0
STATE_FIELDS = Blackjack.design.state.fields()


def cards_from(words):
    """The two cards that each random word deals: its first two digits in base 13."""
    pairs = words.astype(np.uint64) * 169 >> 32
    return np.array(deck)[np.stack(np.divmod(pairs, 13), axis=-1)].reshape(len(words), -1).tolist()


def bits_for(cards):
    """Random bits that deal these cards, and then aces."""
    ranks = [card - 1 for card in cards] + [0] * (10 - len(cards))
    pairs = [13 * first + second for first, second in zip(ranks[::2], ranks[1::2], strict=True)]
    return sum((2 * pair + 1) * 2**31 // 169 << 32 * i for i, pair in enumerate(pairs))


def deal_from(reference, cards):
    cards = iter(cards)
    reference.np_random = SimpleNamespace(
        choice=lambda among: next(cards) if among is deck else among[0]
    )


def reference_step(reference, cards, action, is_over):
    deal_from(reference, cards)
    obs, reward, terminated, *_ = (
        (reference.reset()[0], 0, False) if is_over else reference.step(action)
    )
    return *obs, reward, terminated


def fields_of(player, dealer):
    return {
        "hidden_card": dealer[1],
        "shown_card": dealer[0],
        "is_natural": is_natural(player),
        "player.has_ace": 1 in player,
        "player.hard": sum(player),
    }


def packed(fields):
    return sum(int(fields[field.name]) << int(field.offsets) for field in STATE_FIELDS)


def dealer_hands(hand):
    """Every way in which the reference's dealer can finish this hand."""
    if sum_hand(hand) >= 17:
        return [hand]
    return [whole for card in CARDS for whole in dealer_hands([*hand, card])]


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_play_is_gymnasiums_on_the_same_cards(rules):
    envs = fpga_gym.make_vec("Blackjack-v1", 2_000, **rules)
    envs.reset(seed=0)
    envs.step(np.full(2_000, STICK))  # so that the next step deals each lane a new game
    references, over, rewards = [BlackjackEnv(**rules) for _ in range(2_000)], [True] * 2_000, set()
    for actions in np.random.default_rng(0).integers(2, size=(8, 2_000)):
        hands = cards_from(next_words(envs.snapshot().lanes["rng"], 5)[0])
        obs, reward, terminated, _, _ = envs.step(actions)
        expected = list(map(reference_step, references, hands, actions.tolist(), over))
        over = terminated
        np.testing.assert_array_equal(np.stack([*obs, reward, terminated], axis=1), expected)
        rewards |= set(reward.tolist())
    assert rewards == {-1, 0, 1} | ({1.5} if rules == {"natural": True, "sab": False} else set())


def test_every_dealer_hand_ends_as_gymnasiums_does(tmp_path):
    source = Blackjack.design.sources[0].read_text().replace("module blackjack_tick", "module top")
    tick = compile_module(source, tmp_path)
    dealers = [hand for start in itertools.product(CARDS, CARDS) for hand in dealer_hands([*start])]
    assert max(map(len, dealers)) == 2 + 10

    # A tie pins the dealer's total down exactly, and the weakest hand wins only against a bust.
    games = [([7, 7, sum_hand(d) - 14] if sum_hand(d) <= 21 else [2, 2], d) for d in dealers]
    games += [([card, 10], d) for card in CARDS for d in dealers if len(d) in (2, 12)]
    found = tick(
        state=[packed(fields_of(*game)) for game in games],
        options=[0b10] * len(games),
        action=[STICK] * len(games),
        random=[bits_for(dealer[2:]) for _, dealer in games],
    )

    reference, expected = BlackjackEnv(natural=True), []
    for player, dealer in games:
        reference.player, reference.dealer = player, dealer[:2]
        deal_from(reference, dealer[2:])
        expected.append(int(2 * reference.step(STICK)[1]) % 8)
    assert found["reward"] == expected


def test_starts_are_as_likely_as_from_gymnasiums_deck():
    reference, expected = BlackjackEnv(), Counter()
    for shown, *player in itertools.product(deck, repeat=3):
        deal_from(reference, [shown, 1, *player])
        expected[reference.reset()[0]] += 13**-3
    obs, _ = fpga_gym.make_vec("Blackjack-v1", 100_000).reset(seed=0)
    toy_text.assert_frequencies(list(zip(*(part.tolist() for part in obs), strict=True)), expected)


def test_has_gymnasiums_interface():
    toy_text.check_interface("Blackjack-v1")


@pytest.mark.parametrize(
    ("player", "shown", "face"), [([1, 1], 1, "A"), ([1, 9, 7], 10, "K"), ([10, 9], 5, "5")]
)
def test_frames_are_gymnasiums(player, shown, face):
    reference = gymnasium.make("Blackjack-v1", render_mode="rgb_array").unwrapped
    reference.player, reference.dealer = player, [shown, 2]
    reference.dealer_top_card_suit, reference.dealer_top_card_value_str = "S", face
    envs = fpga_gym.make_vec("Blackjack-v1", render_mode="rgb_array")
    envs.reset()
    set_state(envs, **fields_of(player, reference.dealer))
    np.testing.assert_array_equal(envs.render()[0], reference.render())


@pytest.mark.parametrize(
    ("field", "value"), [("shown_card", 11), ("hidden_card", 0), ("player.hard", 22)]
)
def test_restore_refuses_a_hand_that_cannot_be(field, value):
    envs = fpga_gym.make_vec("Blackjack-v1")
    envs.reset()
    with pytest.raises(fpga_gym.Error, match=rf"{field}\[0\] \(lane 0\) must be from"):
        set_state(envs, **{field: value})
