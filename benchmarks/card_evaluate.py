"""Projects `evaluate` on a VC707, and checks the projection's clocks on the simulated card.

The first run takes some minutes, for Yosys's counts, which are then cached.
"""

import dataclasses
import heapq
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from support.card import CALL_SECONDS
from support.populations import HIDDEN, MEMBERS, population, widths_for

import fpga_gym
from fpga_gym_core import Design
from fpga_gym_core.registry import registry
from fpga_gym_fpga import sim
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, Plan, stride
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import RESOURCES, load_board
from fpga_gym_fpga.rtl import Build, write_design
from fpga_gym_tools.timing import race

BOARD = load_board("vc707")
EPISODES, GENERATIONS = 64, 30
ENV_IDS = (
    *("CartPole-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Acrobot-v1"),
    *("Blackjack-v1", "CliffWalking-v1", "FrozenLake-v1", "Taxi-v4", "Seaquest-v0", "MiniRTS-v0"),
)
BRAM_WIDTH = 72
RING_MEMORY_CLOCKS = 8  # of ring.sv, beyond its two pipelined modules


class Projection(NamedTuple):
    clocks: int
    transfer_seconds: float

    @property
    def seconds(self) -> float:
        return self.clocks / (BOARD.clock_mhz * 1e6) + self.transfer_seconds


def largest_build(design: Design, outputs: int) -> Build | None:
    """The most units for which that many whole one-unit cards fit, which errs on the safe side."""
    one = Build(lanes=64, clock_mhz=BOARD.clock_mhz, network=(HIDDEN, outputs))
    plan = Plan(design, one.network)
    least = {
        "bram": design.players * plan.record.bits / BRAM_WIDTH,
        "dsp": design.players * HIDDEN * len(plan.numbers),
    }
    if any(count > BOARD.capacity[resource] for resource, count in least.items()):
        return None
    unit, rest = sizing.count_unit(design, one), sizing.count_rest(design, one)
    for units in (16, 8, 4, 2, 1):
        used = {r: BOARD.reserved[r] + units * (unit[r] + rest[r]) for r in RESOURCES}
        if all(used[r] <= sizing.FILL * BOARD.capacity[r] for r in RESOURCES):
            return dataclasses.replace(one, units=units)
    return None


def project(design: Design, build: Build, lengths: np.ndarray) -> Projection:
    """Plays the episodes' lengths through the rings. Seeding and resetting take a lap each."""
    with tempfile.TemporaryDirectory() as folder:
        rtl = write_design(design, build, Path(folder))
    plan, stages = Plan(design, build.network), rtl.latency + rtl.agent_latency + RING_MEMORY_CLOCKS
    clocks = calls = size = 0
    for first in range(0, len(lengths), plan.members):
        loaded = lengths[first : first + plan.members]
        calls, size = calls + 1, size + len(loaded) * plan.member_bytes
        for start in range(0, loaded.size, build.units * JOB_ROWS):
            jobs = loaded.ravel()[start : start + build.units * JOB_ROWS] + 2
            shares = (jobs[unit :: build.units].tolist() for unit in range(build.units))
            clocks += stages * (1 + max(laps(share, stages) for share in shares))
            calls, size = calls + 3, size + len(jobs) * (stride(JOB) + stride(plan.score))
    link = BOARD.link.gigabytes_per_second * 1e9
    return Projection(clocks, calls * CALL_SECONDS / 2 + size / link)


def laps(jobs: list[int], stages: int) -> int:
    free_at = [0] * stages
    for job in jobs:
        heapq.heapreplace(free_at, free_at[0] + job)
    return max(free_at)


def row(env_id: str) -> str:
    design = registry().envs[env_id].env.design
    if (build := largest_build(design, widths_for(env_id)[-1])) is None:
        return f"| {env_id} | none fits | | | | | | |"
    keywords = {"seed": 0} | ({"max_episode_steps": 100} if "Cliff" in env_id else {})
    policy = fpga_gym.Policy(population(env_id, GENERATIONS, **keywords))

    def on_one_core() -> np.ndarray:
        found = fpga_gym.evaluate(env_id, policy, EPISODES, runs_on="cpu", threads=1, **keywords)
        return found.lengths

    lengths = on_one_core()
    steps, projection = lengths.sum(), project(design, build, lengths)
    core_seconds = race({"": on_one_core}, rounds=5)[""].median
    return (
        f"| {env_id} | {build.units} | {lengths.mean():.0f} "
        f"| {projection.clocks * build.units / steps:.2f} "
        f"| {projection.transfer_seconds / projection.seconds:.1%} "
        f"| {steps / projection.seconds / 1e6:,.0f} | {steps / core_seconds / 1e6:,.0f} "
        f"| {core_seconds / projection.seconds:.1f} |"
    )


def simulate(env_id: str = "CartPole-v1") -> str:
    design = registry().envs[env_id].env.design
    build = largest_build(design, widths_for(env_id)[-1])
    card = Card(sim.VerilatorLink(design, build), "sim")
    registry().devices["sim"].evaluate = card.evaluate  # this card, whose counters we can read
    policy = fpga_gym.Policy(population(env_id, GENERATIONS))
    on_card, on_cpu = (
        fpga_gym.evaluate(env_id, policy, EPISODES, seed=0, runs_on=name) for name in ("sim", "cpu")
    )
    assert np.array_equal(on_card.returns, on_cpu.returns)
    clocks, steps = card.counters()["busy_clocks"], on_card.lengths.sum()
    return (
        f"Simulated: {env_id} on {build.units} units takes {clocks:,} clocks, which is "
        f"{clocks * build.units / steps:.3f} a step for each unit. The projection has "
        f"{project(design, build, on_card.lengths).clocks:,}."
    )


def main() -> None:
    print(f"{MEMBERS} members of {HIDDEN} hidden units, with {EPISODES} episodes each:\n")
    print("| Env | Units | Steps/episode | Clocks/step | Transfers | Card | One core | Cores |")
    print("|---" * 8 + "|")
    for env_id in ENV_IDS:
        print(row(env_id), flush=True)
    print(f"\n{simulate()}")


if __name__ == "__main__":
    main()
