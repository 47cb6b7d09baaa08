"""The `cuda` device's targets. It needs a GPU, with torch and JAX built for it.

Every contender replays legal random actions that were drawn beforehand, from a state in mid-play,
and keeps each step's observations, rewards and flags. A rate is by the wall clock, up to the end of
the GPU's work. Each scan has the best of several unrollings.
"""

import argparse
import os
import sys
import time
import warnings

import torch
from support import EVERY_ID, grid_peers
from support.rollouts import (
    IN_GYMNAX,
    IN_PGX,
    MINATAR,
    PHYSICS,
    in_pgx,
    ours,
    peer,
    played,
    scanned,
)
from support.steady import endings_of

import fpga_gym
from fpga_gym_core import Batch
from fpga_gym_cuda import driver, nvrtc
from fpga_gym_cuda.generate import run_source
from fpga_gym_kit.terminal import print_table
from fpga_gym_tools.timing import Calls, race_timers

SIZES, HUGE = (4096, 65_536), 2**20
STEPS, ROLLOUT_BYTES, UNROLLINGS = 64, 2**32, (1, 4, 16)
SECONDS, ROUNDS = 0.3, 5
GRID_STEPS = 16  # fewer, since Hanabi's observations are large
STEADY = 600  # steps, after which episodes end at their steady rate
PGX_MINATAR = {f"{g}-v1": f"minatar-{g.lower().replace('spacei', 'space_i')}" for g in MINATAR}
BOUND_BY_MEMORY = ["CartPole-v1", "ConnectFour-v0", *PGX_MINATAR]
TALLY_BYTES = 8  # for an episode's steps, and for each return


class Graph:
    """A `Timer` of one CUDA graph of steps, as `library="torch"` takes them by default."""

    def __init__(self, env_id, num_envs, opening=8, **options):
        options |= {"players": 2} if env_id in IN_PGX and env_id != "2048-v0" else {}
        self.envs = envs = fpga_gym.make_vec(
            env_id, num_envs, library="torch", runs_on="cuda", seed=0, **options
        )
        _, self._infos = envs.reset()
        for _ in range(IN_PGX[env_id][1] if env_id in IN_PGX else opening):
            self._move()
        self._start = envs.snapshot()
        actions, results = self._move()
        self._result_bytes = sum(map(_bytes, [actions, *results]))
        self.steps = max(min(ROLLOUT_BYTES // self._result_bytes, STEPS), 2)
        self._actions = [actions, *(self._move()[0] for _ in range(self.steps - 1))]
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph):
            self._kept = [envs.step(actions) for actions in self._actions]
        self(1)
        # The step after an episode's end only resets, and no peer has such steps to count.
        resets = sum(int((ended | cut).sum()) for _, _, ended, cut, _ in self._kept[:-1])
        self.counted = self.steps * num_envs - resets - int(self._start.lanes["ended"].sum())

    def _move(self):
        if (mask := self._infos.get("action_mask")) is None:
            actions = torch.tensor(self.envs.action_space.sample(), device=self.envs.device)
        else:
            actions = (mask * (1 + torch.rand(mask.shape, device=mask.device))).argmax(-1)
        *results, self._infos = self.envs.step(actions)
        infos = [rows for name, rows in self._infos.items() if not name.startswith("_")]
        return actions, [*results, *infos]

    @property
    def moved(self):
        """The bytes that a replay must read and write."""
        core = Batch.of(self.envs).core
        kept = 4 * core.design.lane_words + TALLY_BYTES * (1 + core.signature.players)
        return self.steps * (2 * kept * self.envs.num_envs + self._result_bytes)

    def __call__(self, count):
        """Each replay begins at the same state, which is not timed."""
        seconds = 0
        for _ in range(count):
            self.envs.restore(self._start)
            seconds += waited(self._graph.replay)
        return seconds / count


def _bytes(result):
    result = tuple(result.values()) if isinstance(result, dict) else result
    return sum(map(_bytes, result)) if isinstance(result, tuple) else result.nbytes


def waited(call):
    torch.cuda.synchronize()
    began = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return time.perf_counter() - began


def graph_seconds(graph):
    """A fixed count, since putting the lanes back takes far longer than the replay."""
    return sorted(graph(1) for _ in range(3 * ROUNDS))[3 * ROUNDS // 2]


def scan_rate(contender, env_id, num_envs):
    """Steps a second at the best unrolling, and the seconds that the plain scan took to compile."""
    prepared = played(contender, env_id, num_envs, STEPS, ROLLOUT_BYTES)
    scans = [scanned(*prepared, unroll, time.perf_counter) for unroll in UNROLLINGS]
    timings = race_timers({scan: scan.timer for scan in scans}, seconds=SECONDS, rounds=ROUNDS)
    return max(num_envs * scan.steps / timings[scan].median for scan in scans), scans[0].compiling


def against_peers(env_id):
    peers = [peer(env_id), *([in_pgx(PGX_MINATAR[env_id])] if env_id in PGX_MINATAR else [])]
    for num_envs in SIZES:
        best = max(scan_rate(one, env_id, num_envs)[0] for one in peers)
        graph = Graph(env_id, num_envs)
        in_graph = graph.counted / graph_seconds(graph)
        in_scan, compiling = scan_rate(ours(env_id), env_id, num_envs)
        for what, rate, least in (
            ("graph", in_graph, 10),
            ("scan", in_scan, 2 - (env_id in PHYSICS)),
        ):
            rates = f"{rate / 1e6:,.0f} M steps/s against {best / 1e6:,.1f}"
            yield f"{what} of {num_envs:,}: {rates}", rate / best, least, None
        yield f"seconds for XLA to compile {num_envs:,}", compiling, None, 15


def against_grid_peers(env_id):
    for num_envs in SIZES:
        endings, timers = num_envs * endings_of(env_id), []
        for one in grid_peers.peers_of(env_id).values():
            timers += grid_peers.timers(one, num_envs, endings, GRID_STEPS, UNROLLINGS)
        timings = race_timers(dict(enumerate(timers)), seconds=SECONDS, rounds=ROUNDS)
        best = num_envs / min(timing.median for timing in timings.values())
        graph = Graph(env_id, num_envs, opening=STEADY, **grid_peers.IDS[env_id])
        rate = graph.counted / graph_seconds(graph)
        rates = f"{rate / 1e6:,.0f} M steps/s against {best / 1e6:,.1f}"
        yield f"graph of {num_envs:,}: {rates}", rate / best, 10, None


def against_a_copy(env_id):
    graph = Graph(env_id, HUGE)
    source, target = torch.zeros(
        2, graph.moved // graph.steps, dtype=torch.uint8, device=graph.envs.device
    )
    copying = min(waited(lambda: [target.copy_(source) for _ in range(8)]) for _ in range(ROUNDS))
    ours_rate, copy_rate = graph.moved / graph_seconds(graph), 16 * source.nbytes / copying
    rates = f"{ours_rate / 1e12:.2f} TB/s against a copy's {copy_rate / 1e12:.2f}"
    yield f"graph of {HUGE:,}: {rates}", ours_rate / copy_rate, 0.7, None


def ticks(env_id):
    graph = Graph(env_id, SIZES[-1])
    rate = graph.counted * graph.envs.frame_skip / graph_seconds(graph)
    yield f"G ticks/s in a graph of {SIZES[-1]:,}", rate / 1e9, 1, None


def with_new_worlds(env_id):
    graph = Graph(env_id, HUGE // 4, opening=STEADY, obs_type="compact")
    rate = graph.counted / graph_seconds(graph)
    yield f"M compact steps/s in a graph of {HUGE // 4:,}", rate / 1e6, 600, None


def compiling(env_id):
    core = Batch(env_id, 1, runs_on="cpu").core
    began = time.perf_counter()
    nvrtc.compiled(run_source(core.design, core.view()), driver.gpu(0).architecture, "--no-cache")
    yield "seconds for NVRTC", time.perf_counter() - began, None, 15


def host_time(env_id):
    """In bursts that are too short to fill the GPU's queue, which would make the host wait."""
    envs = fpga_gym.make_vec(env_id, SIZES[0], library="torch", runs_on="cuda")
    envs.reset()
    actions = torch.tensor(envs.action_space.sample(), device=envs.device)
    out = envs.step(actions)[:4]
    steps = {"": lambda: envs.step(actions), " with out=": lambda: envs.step(actions, out=out)}
    for name, step in steps.items():
        bursts = sorted((torch.cuda.synchronize(), Calls(step)(200))[1] for _ in range(51))
        yield f"host's µs for an eager step{name}", 1e6 * bursts[25], None, 15


MEASURES = {
    compiling: EVERY_ID,
    host_time: ["CartPole-v1", "Breakout-v1"],
    ticks: ["MiniRTS-v0"],
    with_new_worlds: ["Craftax-Classic-Symbolic-v1"],
    against_a_copy: BOUND_BY_MEMORY,
    against_peers: [*IN_GYMNAX, *IN_PGX],
    against_grid_peers: grid_peers.IN_JAX,
}


def rows_of(measure, env_id):
    for what, figure, least, most in measure(env_id):
        is_met = figure >= least if most is None else figure < most
        target = f"at least {least}" if most is None else f"under {most}"
        yield [env_id, what, f"{figure:.3g}", target, "met" if is_met else "missed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", metavar="ENV", help="by default, all")
    chosen = parser.parse_args().envs
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX would leave the others no room
    warnings.simplefilter("ignore")  # of what the peers use that is deprecated
    rows = []
    for measure, env_ids in MEASURES.items():
        for env_id in (one for one in env_ids if one in chosen or not chosen):
            for row in rows_of(measure, env_id):
                rows.append(row)
                print(*row, file=sys.stderr, flush=True)
            torch.cuda.empty_cache()
    print(f"Measured on {driver.gpu(0).name}\n")
    print_table(["env", "measured", "figure", "target", ""], rows)
    sys.exit(int(any(row[-1] == "missed" for row in rows)))


if __name__ == "__main__":
    main()
