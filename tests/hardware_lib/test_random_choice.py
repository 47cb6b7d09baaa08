"""Counts exactly how many of the 2**32 draws give each outcome, by finding where they change."""

from fractions import Fraction

import numpy as np
import pytest
from support.modules import compile_module

DRAWS = 2**32
TOP = """
module top
  import random_pkg::*;
(
    input  logic [31:0] draw, chance,
    input  logic [15:0] count, second_count,
    output logic [15:0] choice, second_choice,
    output logic        happens
);
  assign choice = random_below(draw, count);
  assign second_choice = random_below(random_rest(draw, count), second_count);
  assign happens = random_chance(draw, chance);
endmodule
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    module = compile_module(TOP, tmp_path_factory.mktemp("random"))

    def run(draws, count=1, second_count=1, chance=0):
        same = {"count": count, "second_count": second_count, "chance": chance}
        found = module(draw=draws, **{name: [value] * len(draws) for name, value in same.items()})
        return {name: np.array(values) for name, values in found.items()}

    return run


def draws_for_each(outcome, count):
    """How many draws give each of `count` outcomes, where a greater draw never gives a lesser."""
    sample = outcome(np.sort(np.random.default_rng(0).integers(DRAWS, size=2_000)))
    assert (np.diff(sample) >= 0).all()
    assert outcome([DRAWS - 1])[0] < count
    low, high = np.zeros(count, np.int64), np.full(count, DRAWS)
    while (low < high).any():
        middle = np.minimum((low + high) // 2, DRAWS - 1)
        reached = outcome(middle) >= np.arange(count)
        low, high = np.where(reached, low, middle + 1), np.where(reached, middle, high)
    return np.diff([*low, DRAWS]).tolist()


def assert_fair(shares):
    errors = [abs(Fraction(share, DRAWS) - Fraction(1, len(shares))) for share in shares]
    assert max(errors) < Fraction(1, 2**32)
    assert len(shares) > 256 or max(errors) * len(shares) < Fraction(1, 2**24)


@pytest.mark.parametrize("count", [1, 2, 3, 13, 100, 255, 256, 300, 1000])
def test_every_choice_is_as_likely_as_another(run, count):
    assert_fair(draws_for_each(lambda draws: run(draws, count)["choice"], count))


def test_the_greatest_count_does_not_overflow(run):
    assert run([0, 2**31, DRAWS - 1], 65_535)["choice"].tolist() == [0, 32_767, 65_534]


@pytest.mark.parametrize(("first", "second"), [(13, 13), (25, 12), (3, 8), (8, 3)])
def test_choices_that_share_a_draw_are_independent(run, first, second):
    def combination(draws):
        found = run(draws, first, second)
        return found["choice"] * second + found["second_choice"]

    assert_fair(draws_for_each(combination, first * second))


@pytest.mark.parametrize("chance", [0, 1, round(2**30 / 3), round(2**30 * 0.8), 2**30 - 1, 2**30])
def test_a_chance_is_exact(run, chance):
    hits, _ = draws_for_each(lambda draws: 1 - run(draws, chance=chance)["happens"], 2)
    assert Fraction(hits, DRAWS) == Fraction(chance, 2**30)
