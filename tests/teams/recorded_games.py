"""Replays the recorded games of Hanabi in a clone of JaxMARL, and compares their scores.

python tests/teams/recorded_games.py CLONE
"""

import json
import sys
from pathlib import Path

import numpy as np

import fpga_gym

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.jaxmarl_games import deal

PASS = 20


def scores_of(decks, games):
    envs, running = fpga_gym.make_vec("Hanabi-v0", len(decks)), np.ones(len(decks), bool)
    deal(envs, decks)
    scores = np.zeros(len(decks))
    for turn in range(max(map(len, games))):
        moves = [game[turn] if turn < len(game) else PASS for game in games]
        running &= np.not_equal(moves, PASS)
        _, rewards, terminated, *_ = envs.step(moves)
        scores += rewards[:, 0] * running
        running &= ~terminated
    return scores


def main(folder):
    decks, games = (json.loads((folder / f"{it}.json").read_bytes()) for it in ("decks", "actions"))
    cards = [[5 * "RYGWB".index(it[0]) + int(it[1]) - 1 for it in deck["deck"]] for deck in decks]
    recorded = np.loadtxt(folder / "scores.txt", delimiter=",")[:, 1]
    same = scores_of(np.array(cards), games) == recorded
    print(
        f"{same.sum():,} of {len(same):,} games give their score, on average {recorded.mean():.2f}"
    )
    return same.all()


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1], "tests/hanabi")))
