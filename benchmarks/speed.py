"""Every env beside its peers, through the public `step`, and each speed target as met or missed.

docs/run/performance.md has the method. `--json docs/run/speed.json` and then publish.py renew its
figures.
"""

import argparse
import math
import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import psutil
from support import BOARD_IDS, GYMNASIUM_IDS, MINATAR_IDS, limit, puffer
from support.contenders import Contender, scan_steps, started
from support.results import (
    CARTPOLE,
    GYMNAX,
    HUGE,
    LARGE,
    LIMIT,
    MEDIUM,
    OURS,
    PGX,
    SMALL,
    TARGET_HEADERS,
    Entry,
    Results,
    targets,
)

from fpga_gym_cpu.device import chosen_isa
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import race_timers

AT_EVERY_SIZE = [*GYMNASIUM_IDS, "CliffWalkingSlippery-v1", "FrozenLake8x8-v1", "Seaquest-v0"]
ENV_IDS = list(dict.fromkeys([*AT_EVERY_SIZE, *MINATAR_IDS, *BOARD_IDS]))
PACKAGES = [
    "fpga-gym",
    "gymnasium",
    "numpy",
    "envpool",
    "gymnax",
    "jax",
    "minatar",
    "pgx",
    "open_spiel",
]
ROUNDS = {SMALL: 7, MEDIUM: 7, LARGE: 5}
SECONDS = 0.2  # for each contender
LONGEST_CALL = 1.0  # seconds; a peer that is heading past it sits out the larger batches
CORES = psutil.cpu_count()
THREADS = sorted({CORES, *(2**n for n in range(CORES.bit_length()))})


def field(env_id: str, num_envs: int) -> list[Contender]:
    """At 4,096 envs ours has one thread, and in the games so does every peer."""
    is_on_one_core = num_envs == MEDIUM and env_id in MINATAR_IDS + BOARD_IDS
    if env_id in BOARD_IDS:
        plain, threaded = ["openspiel"], ["pgx"]
    elif env_id in MINATAR_IDS:
        plain, threaded = ["minatar"], [*GYMNAX, *(PGX if num_envs == MEDIUM else ())]
    else:
        plain, threaded = ["gymnasium-sync"], ["envpool", *GYMNAX]
    if env_id == CARTPOLE:
        plain += [LIMIT, "gymnasium-numpy", "pufferlib"]
    contenders = [Contender(OURS, num_envs, 1 if num_envs == MEDIUM else None)]
    contenders += [Contender(name, num_envs) for name in plain]
    counts = [1] if is_on_one_core else THREADS
    contenders += [Contender(name, num_envs, count) for name in threaded for count in counts]
    if num_envs == LARGE:
        contenders += [Contender(OURS, *size) for size in ((LARGE, 1), (LARGE, 2), (HUGE, 1))]
        contenders += [Contender(LIMIT, HUGE)] * (LIMIT in plain)
    return contenders


def measure(env_id: str) -> Iterator[Entry]:
    rates: dict[str, float] = {}  # each one's best, at the last size that it ran
    for num_envs in (SMALL, MEDIUM, LARGE) if env_id in AT_EVERY_SIZE else (MEDIUM,):
        contenders = [one for one in field(env_id, num_envs) if is_quick(env_id, one, rates)]
        with started(env_id, contenders) as workers:
            timers = {contender: worker.time for contender, worker in workers.items()}
            timings = race_timers(timers, seconds=SECONDS, rounds=ROUNDS[num_envs])
        entries = []
        for contender, timing in timings.items():
            steps, resident = workers[contender].steps_per_call, workers[contender].resident_bytes
            seconds = (float(f"{each / steps:.4g}") for each in timing)
            entries.append(Entry(env_id, *contender, *seconds, resident))
        rates |= {entry.name: entry.rate for entry in sorted(entries, key=lambda e: e.rate)}
        yield from entries


def is_quick(env_id: str, contender: Contender, rates: dict[str, float]) -> bool:
    name, num_envs, _ = contender
    steps = num_envs * (scan_steps(env_id, num_envs) if name.endswith("-scan") else 1)
    return name == OURS or steps / rates.get(name, math.inf) < LONGEST_CALL


def machine() -> str:
    listing = Path("/proc/cpuinfo")
    model = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return f"{model[1] if model else platform.machine()}, {CORES} cores, {chosen_isa()}"


def line(entry: Entry) -> str:
    name = f"{entry.name}, threads={entry.threads}" if entry.threads else entry.name
    rate = f"{entry.rate / 1e6:9.3f} M steps/s ±{entry.spread:.0%}"
    return f"{entry.env:25} {entry.num_envs:7,}  {name:24} {entry.median * 1e6:10,.1f} µs {rate}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", default=ENV_IDS, metavar="ENV", help="by default, all")
    parser.add_argument("--json", type=Path, default="build/speed.json", metavar="FILE")
    arguments = parser.parse_args()
    limit.check()
    puffer.build()
    versions = {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    results = Results(machine(), versions | {"pufferlib": puffer.VERSION}, [])
    for env_id in arguments.envs:
        for entry in measure(env_id):
            print(line(entry), flush=True)
            results.entries.append(entry)
        results.save(arguments.json)
    print_table(TARGET_HEADERS, targets(results))


if __name__ == "__main__":
    main()
