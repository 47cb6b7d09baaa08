"""CartPole's counts on several simulated cards, and each env's projected speed on each board."""

import time

import numpy as np
from support.card import LANES, count, projected

import fpga_gym
from fpga_gym_core.registry import registry
from fpga_gym_fpga.project.board import board_names, load_board
from fpga_gym_fpga.rtl import Build

BUILDS = (
    Build(),
    Build(clock_mhz=250),
    Build(units=4, clock_mhz=250),
    Build(units=4, clock_mhz=250, bus_bits=512),
)


def sim_steps_per_second(rounds: int = 5, steps: int = 50) -> float:
    """The median round, through the Gymnasium vector env."""
    envs = fpga_gym.make_vec("CartPole-v1", LANES, runs_on="sim")
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(2, size=(steps, LANES))
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        for action in actions:
            envs.step(action)
        seconds.append(time.perf_counter() - start)
    envs.close()
    return steps * LANES / float(np.median(seconds))


def print_counters() -> None:
    print(f"Counted in simulation, CartPole at {LANES:,} lanes:\n")
    print("| Units | Bus bits | Pipelined for | Latency | Clocks/step | Bus fill | Bytes/step |")
    print("|---|---|---|---|---|---|---|")
    for build in BUILDS:
        _, latency, clocks, fill, size = count(build)
        print(
            f"| {build.units} | {build.bus_bits} | {build.clock_mhz:g} MHz "
            f"| {latency} | {clocks:.3f} | {fill:.1%} | {size:.2f} |"
        )
    print(f"\nMeasured: sim runs {sim_steps_per_second():,.0f} steps/s.\n")


def print_rates() -> None:
    boards = [load_board(name) for name in board_names()]
    boards.sort(key=lambda board: board.link.gigabytes_per_second)
    env_ids = {}
    for env, variant in registry().envs.values():
        # The strategy games and Craftax have benchmarks of their own.
        if "frame_skip" not in variant.keywords and not env.design.memory_words:
            env_ids.setdefault(env.design, variant.id)
    print(f"Projected M steps/s at {LANES:,} lanes on one unit, and the link's limit:\n")
    print("| Env | Clocks/step | Bytes/step |", *(f"`{board.name}` |" for board in boards))
    print("|---" * (3 + len(boards)) + "|")
    for env_id in env_ids.values():
        counts = count(Build(), env_id, commands=20, warm_up=20)
        rates = (projected(counts, board) for board in boards)
        print(
            f"| {env_id} | {counts.clocks_per_step:.2f} | {counts.bytes_per_step:.1f} |",
            *(f"{one / 1e6:.0f} ({limit / 1e6:.0f}) |" for one, limit in rates),
        )


if __name__ == "__main__":
    print_counters()
    print_rates()
