"""The strategy games' ticks a second: measured on one core, and projected for a card.

Name env ids to measure only those.
"""

import itertools
import sys

import numpy as np
from support.card import LANES, count, projected

import fpga_gym
from fpga_gym_fpga.project.board import load_board
from fpga_gym_fpga.rtl import Build
from fpga_gym_tools.timing import race

FRAME_SKIP = 50
WARM_UP_STEPS = 80  # so that games are at every stage, and end at their steady rate
PLANES, TWO = {"obs_type": "planes"}, {"players": 2}
# Each game's target, its forms, and the keywords of its form on the card, which needs no view.
GAMES = {
    "MiniRTS-v0": (2e6, {"Unit table": {}, "Planes": PLANES, "Two players": TWO}, TWO),
    "CaptureTheFlag-v0": (5e6, {"Vector": {}, "Planes": PLANES, "Two players": TWO}, TWO),
    "TowerDefense-v0": (5e6, {"Vector": {}, "Planes": PLANES}, {}),
}


class RandomPlay:
    """A call is a step. A step in which a game ends is counted as no ticks at all."""

    def __init__(self, env_id, **keywords):
        keywords |= {"runs_on": "cpu", "threads": 1, "autoreset_mode": "SameStep"}
        self._envs = fpga_gym.make_vec(env_id, LANES, seed=0, frame_skip=FRAME_SKIP, **keywords)
        self._envs.reset()
        self._envs.action_space.seed(0)
        self._actions = itertools.cycle([self._envs.action_space.sample() for _ in range(31)])
        self._whole = []
        for _ in range(WARM_UP_STEPS):
            self()
        self._whole.clear()

    def __call__(self):
        obs, _, terminated, truncated, _ = self._envs.step(next(self._actions))
        self._whole.append(LANES - np.count_nonzero(terminated | truncated))
        return obs

    @property
    def ticks_per_call(self):
        return FRAME_SKIP * np.mean(self._whole)


def report(env_id):
    """Whether every form meets the target."""
    target, forms, on_card = GAMES[env_id]
    plays = {name: RandomPlay(env_id, **keywords) for name, keywords in forms.items()}
    print(f"{env_id}, measured on one core with {LANES:,} games; target {target / 1e6:g} M:\n")
    print("| | M ticks/s | Quartiles |\n|---|---|---|")
    rates = []
    for name, timing in race(plays, seconds=4).items():
        rate, high, low = (plays[name].ticks_per_call / seconds for seconds in timing)
        print(f"| {name} | {rate / 1e6:.1f} | {low / 1e6:.1f} to {high / 1e6:.1f} |", flush=True)
        rates.append(rate)

    counts = count(Build(), env_id, 2, 0, frame_skip=FRAME_SKIP, **on_card)
    board = load_board("vc707")
    one_batch, link = (FRAME_SKIP * rate / 1e6 for rate in projected(counts, board))
    clocks = counts.clocks_per_step / FRAME_SKIP
    print(
        f"\nCounted in simulation: {clocks:.3f} clocks a tick, {counts.bytes_per_step:.0f} bytes a "
        f"step.\nProjected for one unit on the {board.title} at {board.clock_mhz:g} MHz: "
        f"{one_batch:.0f} M ticks/s with nothing overlapped, {board.clock_mhz / clocks:.0f} M with "
        f"transfers hidden; the link allows {link:.0f} M.\n"
    )
    return min(rates) >= target


if __name__ == "__main__":
    met = [report(env_id) for env_id in sys.argv[1:] or GAMES]
    sys.exit(not all(met))
