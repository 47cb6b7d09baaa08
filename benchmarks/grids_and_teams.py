"""MiniGrid, Overcooked and Hanabi under random play on one core, resets included, beside peers.

A peer in JAX has the better of steps from Python and `lax.scan`. The step after an episode's end
only resets, and is not counted for us or for EnvPool.
"""

import argparse
import itertools
import os
import sys
import warnings

import numpy as np
from support import grid_peers
from support.steady import endings_of

import fpga_gym
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import Calls, LegalPlay, race_timers

LANES, STEPS, LEAD = 4096, 8, 20


def ours(env_id):
    """It plays on from one step to the next, so that whole batches meet their time limits too."""
    envs = fpga_gym.make_vec(
        env_id, LANES, seed=0, runs_on="cpu", threads=1, **grid_peers.IDS[env_id]
    )
    if "action_mask" in (infos := envs.reset()[1]):
        return LegalPlay(envs, infos["action_mask"])
    return Calls(cycling(envs.step, envs.action_space.sample))


def envpool(env_id):
    import envpool

    envs, rng = (
        envpool.make_gymnasium(env_id, num_envs=LANES, num_threads=1),
        np.random.default_rng(0),
    )
    envs.reset()
    return Calls(
        cycling(envs.step, lambda: rng.integers(envs.action_space.n, size=LANES, dtype=np.int32))
    )


def cycling(step, sample):
    actions = itertools.cycle([sample() for _ in range(251)])
    return lambda: step(next(actions))


def rates_of(env_id):
    endings = LANES * endings_of(env_id)
    timers = {("fpga-gym", 0): ours(env_id)}
    if env_id.startswith("MiniGrid-"):
        timers["EnvPool", 0] = envpool(env_id)
    steps = dict.fromkeys(timers, LANES - endings)
    for name, peer in grid_peers.peers_of(env_id).items():
        timers |= {
            (name, i): it for i, it in enumerate(grid_peers.timers(peer, LANES, endings, STEPS))
        }
    rates = {}
    for key, timing in race_timers(timers, seconds=1, rounds=5).items():
        rates[key[0]] = max(rates.get(key[0], 0), steps.get(key, LANES) / timing.median)
    return rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", metavar="ENV", default=[*grid_peers.IDS])
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # before JAX starts its threads
    warnings.simplefilter("ignore")  # of what the peers use that is deprecated
    rows = []
    for env_id in parser.parse_args().envs:
        rates = rates_of(env_id)
        print(env_id, *(f"{name} {rate:,.0f}" for name, rate in rates.items()), file=sys.stderr)
        own, peer = rates.pop("fpga-gym"), max(rates, key=rates.get)
        lead = own / rates[peer]
        figures = f"{own / 1e6:.1f}", peer, f"{rates[peer] / 1e6:.2f}", f"{lead:.0f}x"
        rows.append([env_id, *figures, "met" if lead >= LEAD else "missed"])
    headers = ["measured on one core", "M steps/s", "fastest peer", "its rate", "lead", f"{LEAD}x"]
    print_table(headers, rows, numbers=[headers[1], *headers[3:5]])
    return all(row[-1] == "met" for row in rows)


if __name__ == "__main__":
    sys.exit(not main())
