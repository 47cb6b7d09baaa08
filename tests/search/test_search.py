"""`search` against exact answers: minimax, expectimax, and its two rules written out in Python."""

import contextlib
import functools
import math
import os
import signal
import threading
import time

import gymnasium
import numpy as np
import psutil
import pytest
from support.manual import ROOT
from support.tic_tac_toe import FOLDER

import fpga_gym
from fpga_gym.conformance.rig import fields, same
from fpga_gym_core import Batch
from fpga_gym_cpu.device import CpuDevice, supported_isas

LINES = [7, 56, 448, 73, 146, 292, 273, 84]


def after_moves(count, lanes=64, env_id=FOLDER, **keywords):
    """Lanes after that many random legal moves, which may have ended some, and what they show."""
    envs = fpga_gym.make_vec(env_id, lanes, seed=1, autoreset_mode="Disabled", **keywords)
    (obs, infos), random = envs.reset(), np.random.default_rng(0)
    running = np.ones(lanes, bool)
    for _ in range(count):
        chances = random.random((lanes, envs.single_action_space.n)) * infos.get("action_mask", 1)
        obs, _, terminated, truncated, infos = envs.step(chances.argmax(1), mask=running)
        running &= ~(terminated | truncated)
    return envs, obs, running


def marks(obs):
    """The mover's and the other's, as bits."""
    return tuple(int(obs[..., side].ravel() @ 2 ** np.arange(9)) for side in (0, 1))


def has_line(own):
    return any(own & line == line for line in LINES)


def free(own, other):
    return [cell for cell in range(9) if not (own | other) >> cell & 1]


@functools.cache
def worth(own, other, cell, players):
    """Of a move, with best play after it: against the best reply, or else a random one."""
    own |= 1 << cell
    if has_line(own) or not (replies := free(own, other)):
        return float(has_line(own))
    if players == 2:
        return -max(worth(other, own, reply, 2) for reply in replies)
    boards = [other | 1 << reply for reply in replies]
    return np.mean(
        [-1 if has_line(b) else max(worth(own, b, c, 1) for c in free(own, b)) for b in boards]
    )


def uniform(obs):
    return np.ones((len(obs), 9)), np.zeros(len(obs))


@pytest.mark.parametrize("model", [None, uniform])
@pytest.mark.parametrize(("players", "moves"), [(2, 2), (2, 3), (2, 6), (1, 1), (1, 2)])
def test_the_most_visited_move_is_the_best(players, moves, model):
    envs, obs, running = after_moves(moves, players=players)
    # A model that knows nothing must try every move often enough to average out the chance.
    exploration = 10 if model and players == 1 else 1.4
    visits = fpga_gym.search(envs, 2000, model=model, seed=0, exploration=exploration)
    assert np.array_equal(visits.sum(1), 2000 * running)
    for row, seen in zip(visits[running], obs[running], strict=True):
        worths = {cell: worth(*marks(seen), cell, players) for cell in free(*marks(seen))}
        assert set(np.flatnonzero(row)) == set(worths)
        assert worths[row.argmax()] >= max(worths.values()) - 0.1


def puct(board, model, simulations, exploration, discount):
    nodes = {}

    def visit(path, own, other):
        if path not in nodes:
            priors, value = model(own, other)
            cells = free(own, other)
            nodes[path] = {c: [0, value, priors[c] / priors[cells].sum()] for c in cells}
            return value
        edges = nodes[path]
        urge = exploration * math.sqrt(1 + sum(edge[0] for edge in edges.values()))
        cell = max(edges, key=lambda c: edges[c][1] + urge * edges[c][2] / (1 + edges[c][0]))
        own |= 1 << cell
        is_over = has_line(own) or not free(own, other)
        gain = has_line(own) if is_over else -discount * visit((*path, cell), other, own)
        edges[cell][0] += 1
        edges[cell][1] += (gain - edges[cell][1]) / edges[cell][0]
        return gain

    for _ in range(simulations + 1):
        visit((), *board)
    return [nodes[()].get(cell, [0])[0] for cell in range(9)]


def test_with_a_model_it_is_puct():
    @functools.cache
    def one(own, other):
        random = np.random.default_rng([own, other])
        return random.random(9), random.uniform(-1, 1)

    def model(obs):
        answer = [np.array(part) for part in zip(*(one(*marks(o)) for o in obs), strict=True)]
        obs[:] = False
        return answer

    envs, obs, _ = after_moves(3, lanes=12, players=2)
    visits = fpga_gym.search(envs, 60, model=model, exploration=2, discount=0.9)
    assert visits.tolist() == [puct(marks(seen), one, 60, 2, 0.9) for seen in obs]


def test_root_priors_apply_to_the_roots_alone():
    envs, *_ = after_moves(0, lanes=2, players=2)
    boards = []

    def model(obs):
        boards.append(obs.any(-1).reshape(2, 9))
        return np.eye(9)[[1, 1]], np.zeros(2)

    visits = fpga_gym.search(envs, 2, model=model, root_priors=np.eye(9)[[4, 8]])
    assert np.array_equal(visits, 2 * np.eye(9)[[4, 8]])
    assert [np.flatnonzero(board).tolist() for board in boards[-1]] == [[1, 4], [1, 8]]


def test_without_a_model_it_is_uct():
    """Near the cliff's edge, with a horizon of one step, each arm's return is known."""
    envs = fpga_gym.make_vec("CliffWalking-v1", 1)
    envs.reset()
    counts, means = np.ones(4), np.array([-1, -100, -1, -1])
    for done in range(4, 500):
        counts[np.argmax(means + 3 * 99 / 2 * np.sqrt(np.log(done) / counts))] += 1
    assert counts[1] > 2
    (visits,) = fpga_gym.search(envs, 500, exploration=3, horizon=1)
    assert (visits[1], sorted(visits)) == (counts[1], sorted(counts))


@pytest.mark.parametrize("model", [None, lambda obs: (np.ones((len(obs), 2)), [10] * len(obs))])
def test_rewards_before_the_end_count(model):
    envs = fpga_gym.make_vec("CartPole-v1", 4, seed=0)
    envs.reset()
    envs.set_attr("state", [(0, 0, 0.1 * side, 0.9 * side) for side in (1, -1, -1, 1)])
    visits = fpga_gym.search(envs, 300, model=model, seed=0, discount=0.9)
    assert visits.argmax(1).tolist() == [1, 0, 0, 1]


def test_a_discount_of_0_counts_only_the_next_reward():
    envs = fpga_gym.make_vec("CartPole-v1", 3)
    envs.reset()
    assert fpga_gym.search(envs, 100, discount=0).tolist() == [[50, 50]] * 3


@pytest.mark.parametrize("model", [None, uniform])
def test_it_neither_changes_the_lanes_nor_reads_their_luck(model):
    envs, *_ = after_moves(1)
    before = fields(Batch.of(envs))
    visits = fpga_gym.search(envs, model=model, seed=4)
    same("after a search", fields(Batch.of(envs)), before)
    envs.np_random = np.random.default_rng(0)
    assert np.array_equal(fpga_gym.search(envs, model=model, seed=4), visits)
    assert not np.array_equal(fpga_gym.search(envs, model=model, seed=5), visits)
    assert not np.array_equal(*(fpga_gym.search(envs, model=model) for _ in range(2)))


def test_a_lanes_result_depends_only_on_its_position_and_its_seed():
    envs, *_ = after_moves(2, lanes=300, players=2, threads=3)
    visits = fpga_gym.search(envs, 50, seed=9)
    env = fpga_gym.make(FOLDER, players=2)
    env.restore(envs.snapshot()[277])
    alone = fpga_gym.search(env, 50, seed=fpga_gym.lane_seeds(9, 300)[277])
    assert np.array_equal(alone, visits[277:278])


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (FOLDER, {"players": 2}),
        (FOLDER, {"players": 1}),
        ("Othello-v0", {"players": 2}),
        ("2048-v0", {}),
        ("Seaquest-v0", {"frame_skip": 3}),
        ("FrozenLake-v1", {"max_episode_steps": 12}),
        ("MiniRTS-v0", {}),
    ],
)
def test_the_devices_playouts_equal_the_hosts(env_id, keywords, monkeypatch):
    envs, *_ = after_moves(3, lanes=21, env_id=env_id, **keywords)
    settings = {"discount": 0.97, "horizon": 15, "see_hidden": env_id == "MiniRTS-v0"}
    search = functools.partial(fpga_gym.search, envs, 30, seed=2, **settings)
    visits = search()
    assert visits.any()
    monkeypatch.setattr(CpuDevice, "play_out", lambda self, playouts: None)
    assert np.array_equal(search(), visits)


@pytest.mark.parametrize("isa", supported_isas()[:-1])
def test_every_instruction_set_gives_the_same(isa, monkeypatch):
    envs, *_ = after_moves(2, env_id="CartPole-v1")
    visits = fpga_gym.search(envs, seed=0, discount=0.9)
    monkeypatch.setenv("FPGA_GYM_ISA", isa)
    assert np.array_equal(fpga_gym.search(envs, seed=0, discount=0.9), visits)


def test_a_view_that_rearranges_changes_nothing():
    both = (after_moves(9, 3, "MiniRTS-v0", obs_type=kind)[0] for kind in ("units", "planes"))
    assert np.array_equal(*(fpga_gym.search(envs, 12, seed=0, see_hidden=True) for envs in both))


def test_it_plays_a_game_in_c():
    envs, _, running = after_moves(0, env_id=ROOT / "examples" / "catch")
    returns = 0
    while running.any():
        actions = fpga_gym.search(envs, seed=0).argmax(1)
        _, reward, terminated, _, _ = envs.step(actions, mask=running)
        returns, running = returns + reward, running & ~terminated
    assert returns.tolist() == [1] * 64


def test_a_model_is_given_what_the_view_shows():
    envs, obs, _ = after_moves(1, lanes=2, env_id="MiniRTS-v0", obs_type="planes")
    given = []
    fpga_gym.search(envs, 3, model=lambda obs: given.append(obs) or uniform(obs), see_hidden=True)
    assert len(given) == 4
    assert np.array_equal(given[0], obs)


@pytest.mark.parametrize("model", [None, uniform])
def test_ctrl_c_stops_it(model):
    envs, *_ = after_moves(0, lanes=2, env_id="MiniRTS-v0")
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        fpga_gym.search(envs, 1_000_000, model=model, see_hidden=True)
    assert fpga_gym.search(envs, 2, horizon=2, see_hidden=True).sum() == 4


@pytest.mark.parametrize("model", [None, uniform, lambda obs: 1 / 0])
def test_the_trees_are_freed(model):
    envs, *_ = after_moves(7, lanes=500, players=2)
    process, sizes = psutil.Process(), []
    for _ in range(6):
        with contextlib.suppress(ZeroDivisionError):
            fpga_gym.search(envs, 300, model=model)
        sizes.append(process.memory_info().vms)
    assert sizes[-1] - sizes[1] < 70e6  # each search's trees take 36 MB


def test_too_large_a_request_is_refused_before_any_work():
    envs, *_ = after_moves(0, lanes=100_000)
    began = time.process_time()
    with pytest.raises(
        ValueError, match=r"10,000,000 simulations in 100,000 lanes would take .* GB"
    ):
        fpga_gym.search(envs, 10_000_000)
    assert time.process_time() - began < 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"simulations": 0}, "simulations must be an integer from 1"),
        ({"horizon": 2.5}, "horizon must be an integer"),
        ({"discount": 1.1}, "discount must be a number from 0 to 1"),
        ({"exploration": math.nan}, "exploration must be a number"),
        ({"see_hidden": "no"}, "see_hidden must be True or False"),
        ({"seed": [1]}, "one seed for each of 3 lanes"),
        ({"root_priors": np.ones((3, 9))}, "root_priors needs a model"),
        ({"model": uniform, "root_priors": np.ones(9)}, "root_priors must have shape"),
        ({"model": "net"}, "model must be a function"),
        ({"model": lambda obs: np.ones((3, 9))}, r"must return \(priors, values\)"),
        ({"model": lambda obs: (np.ones((3, 8)), [0] * 3)}, r"priors must have shape \(3, 9\)"),
        ({"model": lambda obs: (-np.eye(3, 9), [0] * 3)}, r"priors\[0, 0\] \(lane 0\) must be"),
        ({"model": lambda obs: (np.eye(3, 9), [0, math.nan, 0])}, r"values\[1\] \(lane 1\)"),
    ],
)
def test_a_bad_argument_is_refused(keywords, message):
    with pytest.raises(fpga_gym.Error, match=message):
        fpga_gym.search(after_moves(0, lanes=3)[0], **keywords)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fpga_gym.make_vec("Pendulum-v1"), "needs a Discrete"),
        (lambda: fpga_gym.make_vec("MiniRTS-v0", players=2), "has 2 who act at once"),
        (lambda: fpga_gym.make_vec("CartPole-v1"), "call reset first"),
        (lambda: gymnasium.make("FPGA/CartPole-v1"), "Give it envs.unwrapped"),
        (lambda: "CartPole-v1", "envs must come from fpga_gym.make_vec"),
    ],
)
def test_envs_that_cannot_be_searched_are_refused(make, message):
    with pytest.raises(fpga_gym.Error, match=message):
        fpga_gym.search(make())
