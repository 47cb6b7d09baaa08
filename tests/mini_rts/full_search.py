"""Plays `search` against MiniRTS's scripts, through the fog. It fails below 80% of wins."""

import argparse
import sys
import time

import numpy as np

import fpga_gym

LEAST_SHARE = 0.8
# Playouts win rarely, so the search must follow small leads. The discount makes it finish games.
SEARCH = {"exploration": 0.3, "discount": 0.99, "see_hidden": True}
EFFORT = {
    "simple": {"simulations": 50, "horizon": 80},
    "hit_and_run": {"simulations": 800, "horizon": 50},
    "garrison": {"simulations": 200, "horizon": 100},
}


def play(opponent, games):
    """How many it wins, how many moves they all take, and the processor's seconds."""
    keywords = {"opponent": opponent, "runs_on": "cpu", "autoreset_mode": "Disabled"}
    envs = fpga_gym.make_vec("MiniRTS-v0", games, **keywords)
    envs.reset(seed=0)
    running, wins, moves, start = np.ones(games, bool), 0, 0, time.process_time()
    while running.any():
        visits = fpga_gym.search(envs, seed=moves, **SEARCH, **EFFORT[opponent])
        _, rewards, terminated, truncated, _ = envs.step(visits.argmax(axis=1), mask=running)
        wins, moves = wins + np.sum(rewards > 0), moves + running.sum()
        running &= ~(terminated | truncated)
        print(f"{wins} won, {running.sum()} to go ", end="\r", file=sys.stderr)
    return wins, moves, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="*", default=EFFORT, help=f"of {', '.join(EFFORT)}")
    parser.add_argument("--games", type=int, default=128, help="against each")
    arguments = parser.parse_args()
    games, shares = arguments.games, []
    print("| Against | Wins | Simulations a move | Horizon | A core's seconds a move |")
    print("|---" * 5 + "|")
    for opponent in arguments.opponents:
        wins, moves, seconds = play(opponent, games)
        shares.append(wins / games)
        cells = f"{wins} of {games}, {wins / games:.0%}", *EFFORT[opponent].values()
        print(f"| `{opponent}`", *cells, f"{seconds / moves:.2g} |", sep=" | ", flush=True)
    sys.exit(int(min(shares) < LEAST_SHARE))


if __name__ == "__main__":
    main()
