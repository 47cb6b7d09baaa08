"""Atari games in a pool, against ale-py's own vector env."""

import os
import subprocess
import sys
import threading
import time
from functools import partial

import ale_py
import gymnasium
import numpy as np
import psutil
import pytest

import fpga_gym
from fpga_gym_atari.games import Games
from fpga_gym_core import DeviceError, MissingDependencyError

gymnasium.register_envs(ale_py)

PONG = "ALE/Pong-v5"


def ales_steps(env_id, seed, actions, **keywords):
    """Its first observations, and each field of a history, by step and env."""
    envs = gymnasium.make_vec(env_id, actions.shape[1], autoreset_mode="SameStep", **keywords)
    obs, _ = envs.reset(seed=seed)
    steps = []
    for action in actions:
        after, reward, terminated, truncated, info = envs.step(action)
        ended = (terminated | truncated).reshape(-1, *[1] * (obs.ndim - 1))
        final = np.where(ended, info.get("final_obs", after), after)
        steps.append((obs, action, reward, terminated, truncated, final))
        obs = after
    return [np.array(field) for field in zip(*steps, strict=True)]


def histories(pool, actions):
    """Serves the groups as they come, each in two parts, until all have taken their actions."""
    taken, done = np.zeros(pool.num_envs, int), {}
    while len(done) * pool.batch_size < pool.num_envs:
        arrival = pool.recv()
        ids = arrival.env_ids
        if taken[ids[0]] == len(actions):
            done[ids[0]] = arrival.history
            continue
        for part in ids[1:], ids[:1]:
            pool.send(actions[taken[part], part], part)
        taken[ids] += 1
    groups = [done[first] for first in sorted(done)]
    return [np.concatenate(field, axis=1) for field in zip(*groups, strict=True)]


def test_episodes_equal_ales_for_the_same_seed_and_actions():
    actions = np.random.default_rng(0).integers(4, size=(300, 4))
    expected = ales_steps("ALE/Breakout-v5", 7, actions, max_num_frames_per_episode=700)
    keywords = {"seed": 7, "history": len(actions), "max_episode_steps": 700}
    with fpga_gym.make_pool("ALE/Breakout-v5", 4, 2, **keywords) as pool:
        found = histories(pool, actions)
    _, _, reward, terminated, truncated, final_obs = found
    expected[-1][truncated, -1] = final_obs[truncated, -1]  # ale-py's is stale: see the next test
    np.testing.assert_equal(found, expected)
    assert all(field.any() for field in (reward, terminated, truncated))


@pytest.mark.parametrize(("frame_skip", "limit"), [(1, 120), (4, 120), (4, 118)])
def test_a_time_limit_does_not_change_what_its_step_shows(frame_skip, limit):
    actions = np.zeros((120 // frame_skip, 1), int)
    *_, expected = ales_steps(PONG, 0, actions, frameskip=frame_skip)
    keywords = {"frame_skip": frame_skip, "max_episode_steps": limit, "history": len(actions)}
    with fpga_gym.make_pool(PONG, 1, 1, seed=0, **keywords) as pool:
        *_, truncated, final_obs = histories(pool, actions)
    assert np.flatnonzero(truncated).tolist() == [len(actions) - 1]
    np.testing.assert_array_equal(final_obs, expected)


@pytest.mark.parametrize(("limit", "ends"), [(108_000, [4, 3, 2, 1, 0, 4]), (240, [4, 3, 4])])
def test_with_episodic_life_a_lost_life_ends_an_episode_and_the_game_goes_on(limit, ends):
    def play(**keywords):
        keywords |= {"seed": 0, "max_episode_steps": limit}
        with fpga_gym.make_pool("ALE/Breakout-v5", 2, 2, **keywords) as pool:
            steps = [pool.recv()]
            for _ in range(170):
                pool.send([1, 1], [0, 1])
                steps.append(pool.recv())
        return steps

    by_life, by_game = play(episodic_life=True), play()
    np.testing.assert_array_equal([one.obs for one in by_life], [one.obs for one in by_game])
    lives = [one.final_info["lives"][0] for one in by_life if one.terminated[0]]
    assert lives[: len(ends)] == ends


def test_other_vector_envs_keep_their_metadata(monkeypatch):
    monkeypatch.setattr(gymnasium.vector.VectorEnv, "metadata", {})
    fpga_gym.make_pool(PONG, 1, 1).close()
    assert gymnasium.vector.VectorEnv.metadata == {}


def test_ales_keywords_and_a_list_of_seeds_reach_it():
    actions = np.random.default_rng(0).integers(18, size=(60, 2))
    both = {"grayscale": False, "img_height": 105, "img_width": 80, "stack_num": 2, "noop_max": 9}
    both |= {"full_action_space": True, "reward_clipping": False, "repeat_action_probability": 0.5}
    expected = ales_steps("ALE/Breakout-v5", np.array([5, 3]), actions, frameskip=3, **both)
    keywords = {"seed": [5, 2**40 + 3], "history": len(actions), "frame_skip": 3, "threads": 1}
    with fpga_gym.make_pool("ALE/Breakout-v5", 2, 2, **keywords, **both) as pool:
        assert pool.single_observation_space.shape == (2, 105, 80, 3)
        assert (pool.single_action_space.n, pool.runs_on) == (18, "cpu")
        found = histories(pool, actions)
    np.testing.assert_equal(found, expected)


def test_an_ending_comes_with_the_infos_of_both_episodes():
    with fpga_gym.make_pool(PONG, 1, 1, max_episode_steps=4, noop_max=0) as pool:
        first = pool.recv()
        pool.send([0], [0])
        last = pool.recv()
    assert set(last.info) == {"lives", "frame_number", "episode_frame_number"}
    start = first.info["episode_frame_number"]
    assert last.final_info["episode_frame_number"] == start + 4
    assert last.info["episode_frame_number"] == start
    assert (last.truncated, last.reward.dtype) == ([True], np.float32)


@pytest.fixture
def pool():
    with fpga_gym.make_pool(PONG, 1, 1, max_episode_steps=-1) as pool:
        pool.recv()
        yield pool


def test_a_refused_call_changes_nothing(pool):
    for action in 6, -1, 0.5:
        with pytest.raises(ValueError, match=r"\(lane 0\) must be an integer from 0 to 5"):
            pool.send([action], [0])
    saved = fpga_gym.make_vec("CartPole-v1").snapshot()
    for call in pool.snapshot, partial(pool.restore, saved), partial(pool.configure, frame_skip=1):
        with pytest.raises(ValueError, match="cannot be saved, restored or configured"):
            call([0])
    pool.send([5], [0])
    assert not pool.recv().truncated


def test_a_wait_can_time_out_and_closing_ends_the_threads():
    def thread_ids():
        return {thread.id for thread in psutil.Process().threads()}

    before = thread_ids()
    with fpga_gym.make_pool(PONG, 1, 1, frame_skip=1024) as pool:
        pool.send([0], pool.recv().env_ids)
        with pytest.raises(TimeoutError):
            pool.recv(timeout=0)
    deadline = time.monotonic() + 2  # the kernel lists a joined thread for a moment longer
    while thread_ids() - before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not thread_ids() - before


def test_a_wait_for_the_oldest_group_ends_when_another_is_ready(monkeypatch):
    sent_first, release, step = threading.Event(), threading.Event(), Games.step

    def held_at_first(games, actions):
        if not sent_first.is_set():
            sent_first.set()
            release.wait(20)
        return step(games, actions)

    monkeypatch.setattr(Games, "step", held_at_first)
    monkeypatch.setattr("fpga_gym_pool.pool._IDLE_SECONDS", 60)  # so that no second look finds it
    with fpga_gym.make_pool(PONG, 2, 1, frame_skip=256) as pool:
        slow, quick = pool.recv().env_ids, pool.recv().env_ids
        pool.send([0], slow)
        sent_first.wait()
        pool.send([0], quick)
        arrived = pool.recv().env_ids
        release.set()
    assert arrived == quick


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_an_error_rather_than_a_wait_for_ever(pool):
    if not (child := os.fork()):
        try:
            pool.send([0], [0])
        except DeviceError as error:
            os._exit("was forked" not in str(error))
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        ("ALE/Pog-v5", {}, "no game 'ALE/Pog-v5'. Did you mean 'ALE/Pong-v5'"),
        (PONG, {"runs_on": "sim"}, "played by ale-py, on the CPU alone"),
        (PONG, {"frameskip": 2}, "no keyword 'frameskip'. Did you mean 'frame_skip'"),
        (PONG, {"continuous": True}, "no keyword 'continuous'"),
        (PONG, {"stack_num": 0}, "stack_num must be an integer from 1"),
        (PONG, {"grayscale": "no"}, "grayscale must be True or False"),
        (PONG, {"seed": -1}, "seed must be an integer from 0"),
        (PONG, {"render_mode": "human"}, "a pool has no render_mode"),
    ],
)
def test_what_ale_cannot_do_is_refused(env_id, keywords, message):
    with pytest.raises(fpga_gym.Error, match=message):
        fpga_gym.make_pool(env_id, 1, 1, **keywords)


def test_a_pool_that_is_too_large_is_refused_before_it_is_made():
    with pytest.raises(ValueError, match="from 1 to 4,096"):
        fpga_gym.make_pool(PONG, 8192, 8192)
    with pytest.raises(ValueError, match="GB of memory"):
        fpga_gym.make_pool(PONG, 4096, 4096, history=1024, img_width=1024, img_height=1024)


@pytest.mark.parametrize(
    "call", [fpga_gym.make, fpga_gym.make_vec, lambda env_id: fpga_gym.evaluate(env_id, "random")]
)
def test_all_but_a_pool_say_to_use_one(call):
    with pytest.raises(ValueError, match=r"in a pool alone: use fpga_gym.make_pool\('ALE/Pong"):
        call(PONG)


def test_without_ale_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    with pytest.raises(MissingDependencyError, match=r"\[atari\]"):
        fpga_gym.make_pool(PONG, 1, 1)


def test_no_other_env_loads_ale():
    script = "import fpga_gym, sys; fpga_gym.make_pool('Taxi-v4', 1, 1); print(*sys.modules)"
    assert "ale_py" not in subprocess.check_output([sys.executable, "-c", script], text=True)
