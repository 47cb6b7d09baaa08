"""Runs in processes of their own, which share the cores or a GPU."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def run_each(jobs: Sequence[Callable[[], T]], threads: int) -> list[T]:
    """As many at once as there are cores for. After an error or Ctrl-C, no more are begun."""
    waiters = ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // threads, 1))
    has_failed = threading.Event()

    def run_apart(job: Callable[[], T]) -> T | None:
        if has_failed.is_set():
            return None
        spawning = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        try:
            with ProcessPoolExecutor(1, spawning, _end_with_parent) as process:
                return process.submit(job).result()
        except BaseException:
            has_failed.set()
            raise

    try:
        return [result for result in waiters.map(run_apart, jobs) if result is not None]
    finally:
        has_failed.set()
        waiters.shutdown()


def _end_with_parent() -> None:
    """Otherwise a killed run's seeds would go on, and keep their checkpoints from its next."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
