"""Seeds, and the independence of the streams they start."""

import numpy as np
import pytest
from scipy import stats
from support.streams import next_words

import fpga_gym


def starts(lanes, seed):
    return fpga_gym.make_vec("CartPole-v1", lanes).reset(seed=seed)[0]


def streams(seed, lanes):
    return fpga_gym.make_vec("CartPole-v1", lanes, seed=seed).snapshot().lanes["rng"]


def test_an_integer_means_its_lane_seeds():
    seeds = fpga_gym.lane_seeds(2**64 - 1, 5)
    assert seeds[0] == 2**64 - 1
    assert seeds == fpga_gym.lane_seeds(2**64 - 1, 9)[:5]
    singles = [fpga_gym.make("CartPole-v1").reset(seed=seed)[0] for seed in seeds]
    for seed in (seeds[0], seeds, np.array(seeds, np.uint64)):
        np.testing.assert_array_equal(starts(5, seed), singles)
        np.testing.assert_array_equal(
            fpga_gym.make_vec("CartPole-v1", 5, seed=seed).reset()[0], singles
        )


def test_none_in_a_list_leaves_that_stream_alone():
    envs, twin = (fpga_gym.make_vec("CartPole-v1", 2, seed=1) for _ in range(2))
    obs, _ = envs.reset(seed=[None, 8])
    np.testing.assert_array_equal(obs, [twin.reset()[0][0], starts(1, 8)[0]])


def test_without_a_seed_no_two_lanes_agree():
    lanes = np.concatenate([streams(seed, 2) for seed in (None, None, [None, None], [None, None])])
    assert len(np.unique(lanes, axis=0)) == 8


def test_neighbouring_seeds_share_no_stream():
    seeds = [seed for base in range(100) for seed in fpga_gym.lane_seeds(base, 4096)]
    assert len(set(seeds)) == len(seeds)


@pytest.mark.parametrize(
    "seed", [0, list(range(2**15)), [i << 40 for i in range(2**15)]], ids=["one", "low", "high"]
)
def test_lanes_are_independent_even_under_counting_seeds(seed):
    words, _ = next_words(streams(seed, 2**15), 4)
    bits = np.unpackbits(words.view(np.uint8), axis=1) * 2.0 - 1
    # Each of these is a standard normal if the bits are fair and independent. Among some 100,000
    # of them, one lies beyond 5.5 about once in 250 seeds.
    scores = [bits.sum(axis=0) / len(bits) ** 0.5]
    scores.append((bits.T @ bits)[np.triu_indices(128, 1)] / len(bits) ** 0.5)
    for lag in (1, 2, 16, 256, 4096):
        scores.append((bits[lag:].T @ bits[:-lag]).ravel() / (len(bits) - lag) ** 0.5)
    scores = np.concatenate(scores)
    assert abs(scores).max() < 5.5
    assert stats.tstd(scores) == pytest.approx(1, abs=0.02)


def test_each_bit_of_a_seed_flips_half_of_the_state():
    base = np.random.default_rng(0).integers(2**64, size=1000, dtype=np.uint64)
    before = streams(base, 1000)
    for bit in range(64):
        flips = np.unpackbits((streams(base ^ np.uint64(1 << bit), 1000) ^ before).view(np.uint8))
        assert abs(flips.reshape(1000, 128).mean(axis=0) - 0.5).max() < 0.08
