"""Projects `evaluate` on each board beside one CPU core, and checks its clocks in simulation.

The first run takes long, for Yosys's counts, which are then cached.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
from support import rings
from support.card import CALL_SECONDS

import fpga_gym
from fpga_gym.conformance.policies import policy_for
from fpga_gym_core import Configuration, DeviceUnavailableError, InvalidValueError
from fpga_gym_core.registry import registry
from fpga_gym_fpga import rtl, sim
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.network.flag import network_shape
from fpga_gym_fpga.network.plan import JOB_ROWS
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import Board, load_board
from fpga_gym_fpga.wire import Wire

ENV_IDS = (
    *("CartPole-v1", "Blackjack-v1", "FrozenLake-v1", "Taxi-v4", "Breakout-v1", "Go9x9-v0"),
    *("MiniGrid-DoorKey-8x8-v0", "MiniRTS-v0", "CaptureTheFlag-v0"),
    *("Overcooked-v0", "Craftax-Classic-Symbolic-v1"),
)
BOARDS = ("acorn", "vc707", "u50", "f2")
EPISODES = 1 << 20
CORE_SECONDS = 0.5


class Work(NamedTuple):
    env_id: str
    policy: fpga_gym.Policy | str
    sample: fpga_gym.Episodes
    core_rate: float

    @property
    def is_random(self) -> bool:
        return isinstance(self.policy, str)


class Projection(NamedTuple):
    rate: float
    card_rate: float  # if the host and the link took no time


def configured(env_id: str, **options) -> Configuration:
    return Configuration(*registry().envs[env_id], options)


def measure(env_id: str, policy) -> Work:
    """By CPU time, so that other work on the machine matters less. The best of three counts."""

    def timed(episodes: int):
        start = time.process_time()
        found = fpga_gym.evaluate(
            env_id, policy, episodes, seed=0, runs_on="cpu", threads=1, progress=False
        )
        return time.process_time() - start, found

    episodes = 64
    timed(1)
    while (seconds := timed(episodes)[0]) < CORE_SECONDS and episodes < EPISODES:
        episodes = min(episodes * (2 if seconds > CORE_SECONDS / 4 else 8), EPISODES)
    seconds, found = min((timed(episodes) for _ in range(3)), key=lambda run: run[0])
    return Work(env_id, policy, found, found.lengths.sum() / seconds)


def shape_for(env_id: str, text: str) -> tuple[int, ...]:
    """Empty if no card can have a network beside that env."""
    core = configured(env_id).core
    try:
        shape = network_shape(argparse.Namespace(policy=text), core)
        rtl.plan_of(core.design, shape)
    except (InvalidValueError, DeviceUnavailableError):
        return ()
    return shape


def build_for(env_id: str, board: Board, shape: tuple[int, ...]) -> rtl.Build | None:
    """What `fpga-gym build` chooses."""
    it = configured(env_id)
    base = rtl.Build(bus_bits=board.link.bus_bits, clock_mhz=board.clock_mhz, network=shape)
    try:
        return sizing.size(it.core.design, board, base, None, None, frame_skip=it.frame_skip).build
    except sizing.NoFitError:
        return None


def project(work: Work, board: Board, build: rtl.Build) -> Projection:
    it, jobs = configured(work.env_id), build.units * JOB_ROWS
    lengths = np.random.default_rng(0).choice(work.sample.lengths, jobs)
    clocks = rings.clocks_of_round(
        it.core.design, build, lengths, it.frame_skip, is_random=work.is_random
    )
    steps, on_card = lengths.mean() * EPISODES, clocks * EPISODES / jobs / (board.clock_mhz * 1e6)
    host = min(rings.host_of(work.env_id, work.policy, EPISODES, build, work.sample) for _ in "ab")
    link = host.transfers * CALL_SECONDS / 2 + host.size / (board.link.gigabytes_per_second * 1e9)
    return Projection(steps / (on_card + link + host.seconds), steps / on_card)


def millions(rate: float) -> str:
    return f"{float(f'{rate / 1e6:.3g}' if rate >= 1e7 else f'{rate / 1e6:.2g}'):,g}"


def cells(work: Work, boards: list[Board], builds: list[rtl.Build | None]) -> list[str]:
    """A rate for each board, and then the last one's in cores, with and without the host."""
    found = [it and project(work, board, it) for board, it in zip(boards, builds, strict=True)]
    cores = [f"{rate / work.core_rate:.1f}" for rate in found[-1]] if found[-1] else ["", ""]
    return [millions(one.rate) if one else "no fit" for one in found] + cores


def stepped_cells(work: Work, boards: list[Board]) -> list[str]:
    """Without a network every result crosses the link, whose rate is then a bound."""
    size = sum(Wire(configured(work.env_id).core.design).result_widths)
    rates = [board.link.gigabytes_per_second * 1e9 / size for board in boards]
    return [*(f"< {millions(rate)}" for rate in rates), f"< {rates[-1] / work.core_rate:.2g}", ""]


def print_rows(env_id: str, boards: list[Board]) -> None:
    # Random play needs no network, so it gets the one that leaves the most room for units.
    for name, policy, flag in (
        ("random", "random", "1"),
        ("64x64", policy_for(env_id, (64, 64), "tanh"), "64x64"),
    ):
        work, shape = measure(env_id, policy), shape_for(env_id, flag)
        builds = [build_for(env_id, board, shape) for board in boards] if shape else []
        last = f"{builds[-1].units}, {builds[-1].fold}" if builds and builds[-1] else ""
        rates = cells(work, boards, builds) if builds else stepped_cells(work, boards)
        facts = [env_id, name, f"{work.sample.lengths.mean():.3g}", millions(work.core_rate)]
        print("|", " | ".join([*facts, *rates, last]), "|", flush=True)


def simulate(env_id: str, frame_skip: int, *, is_random: bool, episodes: int = 4096) -> str:
    design = configured(env_id).core.design
    build = rtl.modest(design, rtl.Build(units=2, network=shape_for(env_id, "16")), 8, 1)
    card = Card(sim.VerilatorLink(design, build), "sim")
    registry().devices["sim"].evaluate = card.evaluate  # this card, whose counters we can read
    policy = "random" if is_random else policy_for(env_id, (16,), "tanh")
    found = fpga_gym.evaluate(
        env_id, policy, episodes, seed=0, runs_on="sim", frame_skip=frame_skip, progress=False
    )
    clocks = card.counters()["busy_clocks"]
    model = rings.clocks_of_round(design, build, found.lengths, frame_skip, is_random=is_random)
    return (
        f"{env_id}, {'random' if is_random else 'a policy'}, frame_skip={frame_skip}: "
        f"{clocks:,} clocks simulated, and {model / clocks - 1:+.1%} by the model"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", nargs="*", default=ENV_IDS)
    parser.add_argument("--boards", nargs="+", default=BOARDS)
    parser.add_argument("--no-check", action="store_true", help="leave out the simulation")
    arguments = parser.parse_args()
    names = [f"`{name}`" for name in arguments.boards]
    headers = ["Env", "Policy", "Steps/episode", "One core", *names]
    headers += [f"{names[-1]} in cores", "Its FPGA alone", "Its units, fold"]
    print(f"M steps/s over {EPISODES:,} episodes: measured on the core, projected on the boards.\n")
    print("|", " | ".join(headers), "|\n|---|---" + "|--:" * (len(headers) - 2) + "|")
    for env_id in arguments.envs:
        print_rows(env_id, [load_board(name) for name in arguments.boards])
    if not arguments.no_check:
        print()
        for frame_skip, is_random in (1, True), (1, False), (4, False):
            print(simulate("CartPole-v1", frame_skip, is_random=is_random), flush=True)


if __name__ == "__main__":
    main()
