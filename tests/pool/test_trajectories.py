"""Whoever serves the groups, and in whatever order, each lane does what a vector env's does."""

import math
import queue
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.catalogue import DESIGN_IDS

import fpga_gym

STEPS = 25
KEYWORDS = {"seed": 7, "max_episode_steps": 12}
FIELDS = ("obs", "reward", "terminated", "truncated", "final_obs")


def leaves(value):
    if isinstance(value, dict):
        value = tuple(value.values())
    return value if isinstance(value, tuple) else (value,)


def reference(env_id, num_envs):
    """Random actions, and what each step gives, after the reset: field -> arrays."""
    keywords = KEYWORDS | {"autoreset_mode": "SameStep", "runs_on": "cpu"}
    with fpga_gym.make_vec(env_id, num_envs, **keywords) as envs:
        envs.action_space.seed(0)
        actions = [envs.action_space.sample() for _ in range(STEPS)]
        obs, infos = envs.reset()
        steps = [{"obs": leaves(obs), "final_obs": leaves(obs), "infos": infos}]
        for action in actions:
            obs, *outcome, infos = envs.step(action)
            finals = [leaf.copy() for leaf in leaves(obs)]
            for lane in np.flatnonzero(infos.get("_final_obs", [])):
                for leaf, final in zip(finals, leaves(infos["final_obs"][lane]), strict=True):
                    leaf[lane] = final
            values = map(leaves, (obs, *outcome, tuple(finals)))
            steps.append(dict(zip(FIELDS, values, strict=True), infos=infos))
    return actions, steps


def assert_rows(ours, theirs, ids):
    for our, their in zip(leaves(ours), leaves(theirs), strict=True):
        assert np.array_equal(our, their[ids])


def assert_arrival(batch, step):
    for name in step.keys() - {"infos"}:
        assert_rows(getattr(batch, name), step[name], batch.env_ids)
    ended = batch.terminated | batch.truncated
    for name, values in batch.info.items():
        assert_rows(values, step["infos"][name], batch.env_ids)
        if ended.any():
            finals = step["infos"]["final_info"][name]
            assert_rows(batch.final_info[name][ended], finals, batch.env_ids[ended])


def serve(pool, actions, steps, actors):
    """Each actor hoards some groups, and answers them in a random order and in random parts."""
    counts = np.zeros(pool.num_envs, int)

    def act(seed):
        rng, held = random.Random(seed), []
        while counts.min() <= STEPS or held:
            try:
                held.append(pool.recv(timeout=0.002))
            except TimeoutError:
                pass
            else:
                if rng.random() < 0.5:
                    continue
            if held:
                answer(held.pop(rng.randrange(len(held))), rng)

    def answer(batch, rng):
        ids, step = batch.env_ids, counts[batch.env_ids[0]]
        counts[ids] += 1
        try:
            assert_arrival(batch, steps[step])
        except AssertionError:
            pool.close()
            raise
        time.sleep(rng.choice([0, 0, 0.0005]))
        if step < STEPS:
            shuffled = np.array(rng.sample(list(ids), len(ids)))
            for part in [ids] if rng.random() < 0.7 else np.array_split(shuffled, 3):
                pool.send(actions[step][part], part)

    with ThreadPoolExecutor(actors) as threads:
        list(threads.map(act, range(actors)))
    assert (counts == STEPS + 1).all()


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_every_env_on_native_threads(env_id):
    with fpga_gym.make_pool(env_id, 5 * 21, 21, runs_on="cpu", threads=1, **KEYWORDS) as pool:
        serve(pool, *reference(env_id, pool.num_envs), actors=3)


@pytest.mark.parametrize(
    ("batch_size", "keywords"),
    [
        (1, {"runs_on": "cpu"}),
        (600, {"runs_on": "cpu", "threads": 2}),
        (70, {"runs_on": "sim:0"}),
        (3, {"runs_on": "sim"}),
    ],
)
def test_every_way_of_stepping(batch_size, keywords):
    with fpga_gym.make_pool(
        "CartPole-v1", 4 * batch_size, batch_size, **keywords, **KEYWORDS
    ) as pool:
        assert pool.runs_on == keywords["runs_on"]
        serve(pool, *reference("CartPole-v1", pool.num_envs), actors=4)


def test_one_actor_may_answer_several_groups_at_once():
    actions, steps = reference("CartPole-v1", 12)
    with fpga_gym.make_pool("CartPole-v1", 12, 4, **KEYWORDS) as pool:
        for step in range(STEPS):
            batches = [pool.recv() for _ in range(3)]
            for batch in batches:
                assert_arrival(batch, steps[step])
            ids = np.concatenate([batch.env_ids for batch in batches])[::-1]
            pool.send(actions[step][ids].tolist(), ids.tolist())


def test_one_thread_may_receive_and_another_send():
    actions, steps = reference("CartPole-v1", 4)
    inbox = queue.Queue()
    with fpga_gym.make_pool("CartPole-v1", 4, 4, **KEYWORDS) as pool:
        model = threading.Thread(target=lambda: [pool.send(a, inbox.get()) for a in actions])
        model.daemon = True
        model.start()
        for step in steps:
            batch = pool.recv(timeout=math.inf)
            assert_arrival(batch, step)
            inbox.put(batch.env_ids)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Blackjack-v1", "Pendulum-v1", "Taxi-v3"])
def test_history_holds_the_last_steps_whatever_the_caller_does_to_its_arrays(env_id):
    actions, steps = reference(env_id, 6)
    with fpga_gym.make_pool(env_id, 6, 3, history=4, threads=1, **KEYWORDS) as pool:
        kept = []
        for now in range(STEPS):
            for batch in [pool.recv(), pool.recv()]:
                ids = batch.env_ids.copy()
                mine = actions[now][ids]
                pool.send(mine, batch.env_ids)
                kept.append((now, ids, batch))
                for name in ("env_ids", *FIELDS):
                    for leaf in (mine, *leaves(getattr(batch, name))):
                        leaf[...] = 1

    for now, ids, batch in kept:
        history, times = batch.history, range(max(now - 4, 0), now)
        assert history.action.shape == (len(times), *actions[0][ids].shape)
        for row, then in enumerate(times):
            expected = steps[then + 1] | {"obs": steps[then]["obs"], "action": actions[then]}
            for name, values in history._asdict().items():
                assert_rows(tuple(leaf[row] for leaf in leaves(values)), expected[name], ids)


def test_seeds_are_a_vector_envs():
    def first_obs(seed):
        with fpga_gym.make_pool("CartPole-v1", 4, 2, seed=seed) as pool:
            first, second = pool.recv(), pool.recv()
            assert first.history is None
            return np.concatenate([first.obs, second.obs])

    assert np.array_equal(first_obs(5), first_obs(fpga_gym.lane_seeds(5, 4)))
    assert not np.array_equal(first_obs(None), first_obs(None))
    same = (first_obs([1, None, None, 2]) == first_obs([1, None, None, 2])).all(axis=1)
    assert same.tolist() == [True, False, False, True]


def test_no_group_starves():
    with fpga_gym.make_pool("CartPole-v1", 8, 1) as pool:
        order = []
        for _ in range(80):
            batch = pool.recv()
            order += batch.env_ids.tolist()
            pool.send([0], batch.env_ids)
    assert order == list(range(8)) * 10
