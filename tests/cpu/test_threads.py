"""Threads, forks, and what a batch leaves behind."""

import gc
import multiprocessing
import os
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from fpga.odd import assert_same

import fpga_gym
from fpga_gym_core import Batch, CallOrderError
from fpga_gym_cpu.device import default_threads


def started(lanes, **keywords):
    batch = Batch("CartPole-v1", lanes, seed=0, runs_on="cpu", **keywords)
    batch.reset()
    return batch


def thread_count():
    return psutil.Process().num_threads()


def settles_at(count):
    """A joined thread can stay in the system's list for a moment."""
    deadline = time.monotonic() + 5
    while thread_count() > count and time.monotonic() < deadline:
        time.sleep(0.01)
    return thread_count() <= count


@pytest.mark.parametrize(("lanes", "threads"), [(257, 2), (5000, 3), (70_001, 16)])
def test_results_do_not_depend_on_the_thread_count(lanes, threads):
    one, many = started(lanes, threads=1), started(lanes, threads=threads)
    rng = np.random.default_rng(0)
    for step in range(40):
        actions, mask = rng.integers(2, size=lanes), rng.random(lanes) < 0.9 if step % 2 else None
        assert_same(many.step_then_reset(actions, mask), one.step_then_reset(actions, mask))


@pytest.mark.parametrize("lane", [0, 2600, 4999])
def test_a_bad_action_in_any_threads_share_changes_no_lane(lane):
    batch, actions = started(5000, threads=3), np.ones(5000, int)
    before, actions[lane] = batch.observe(), 2
    with pytest.raises(ValueError, match=f"lane {lane}"):
        batch.step_or_reset(actions)
    assert_same(batch.observe(), before)


def test_only_a_large_batch_starts_threads_and_close_ends_them(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    gc.collect()
    before = thread_count()
    small = started(1024)
    small.step_or_reset(np.zeros(1024, int))
    assert thread_count() == before
    large = started(200_000)
    large.step_or_reset(np.zeros(200_000, int))
    assert thread_count() == before + 2
    large.close()
    assert settles_at(before)


@pytest.mark.parametrize(
    ("cores", "variable", "expected"),
    [(8, "", 8), (8, "3", 3), (2, "16", 2), (8, "4,2", 4), (8, "0", 8), (8, "many", 8)],
)
def test_default_threads_respect_affinity_and_openmp(monkeypatch, cores, variable, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert default_threads() == expected


def test_a_step_releases_the_gil_and_refuses_a_second_caller():
    batch, actions = started(500_000, threads=1), np.zeros(500_000, int)
    refused = threading.Event()

    def keep_stepping():
        for _ in range(2000):
            try:
                if not refused.is_set():
                    batch.step_or_reset(actions)
            except CallOrderError:
                refused.set()

    # Without forced switches, the threads overlap only if a step itself lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=keep_stepping)
        other.start()
        keep_stepping()
        other.join()
    finally:
        sys.setswitchinterval(interval)
    assert refused.is_set()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on_alone_with_threads_of_its_own():
    batch, actions = started(5000, threads=3), np.ones(5000, int)
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def child():
        results = batch.step_or_reset(actions)
        theirs.send((results, thread_count()))
        batch.close()

    process = context.Process(target=child)
    process.start()
    assert ours.poll(60)
    results, threads = ours.recv()
    process.join(60)
    assert (process.exitcode, threads) == (0, 3)
    assert_same(results, batch.step_or_reset(actions))


@pytest.mark.parametrize("close", [True, False], ids=["closed", "dropped"])
def test_no_thread_descriptor_or_object_is_left_behind(close):
    def cycle():
        envs = fpga_gym.make_vec("CartPole-v1", 1000, threads=2, autoreset_mode="SameStep")
        envs.reset()
        for _ in range(12):
            envs.step(np.zeros(1000, int))
        if close:
            envs.close()

    def live_blocks():
        gc.collect()
        sys._clear_type_cache()  # it keeps up to 4,096 names alive
        return sys.getallocatedblocks()

    cycle()
    blocks = live_blocks()
    threads, descriptors = thread_count(), psutil.Process().num_fds()
    for _ in range(300):
        cycle()
    assert live_blocks() - blocks < 300
    assert settles_at(threads)
    assert psutil.Process().num_fds() <= descriptors


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_threads_that_only_a_heavy_step_needs_sleep_through_light_ones(monkeypatch):
    def switches():
        return [psutil.Process(task).num_ctx_switches().voluntary for task in helpers]

    def task_ids():
        return {thread.id for thread in psutil.Process().threads()}

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    batch, alone = started(32768), started(32768, threads=1)
    actions = np.zeros(32768, int)
    batch.step_or_reset(actions)
    alone.step_or_reset(actions)
    before = task_ids()
    for _ in range(2):  # the second heavy step recalls them
        for one in (batch, alone):
            one.configure(frame_skip=64)
        assert_same(batch.step_or_reset(actions), alone.step_or_reset(actions))
        helpers = task_ids() - before
        for one in (batch, alone):
            one.configure(frame_skip=1)
        start = switches()
        for _ in range(100):
            time.sleep(0.001)  # steps that follow each other closely would take more threads
            assert_same(batch.step_or_reset(actions), alone.step_or_reset(actions))
        assert helpers
        assert np.subtract(switches(), start).max() < 20
