"""The one loop. The pool is the task queue: a group that arrives is its worker's turn."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fpga_gym_core import CallOrderError
from fpga_gym_learners.asynchronous.shared import Shared
from fpga_gym_learners.asynchronous.workers import Rollout, Worker
from fpga_gym_learners.inputs import legal_actions
from fpga_gym_pool import Arrival, Pool


class Loop:
    """Runs workers on a few threads, until a number of steps, an exception or a closed pool.

    `evaluate` is the further worker. Each `eval_interval` steps, the first free thread runs it.
    With `masked`, the workers keep to the `action_mask` of the infos.
    """

    def __init__(
        self,
        pool: Pool,
        shared: Shared,
        workers: Sequence[Worker],
        encode: Callable[[Any], Tensor],
        evaluate: Callable[[], None],
        masked: bool = False,
    ) -> None:
        self._pool, self._shared, self._workers = pool, shared, workers
        self._encode, self._evaluate = encode, evaluate
        self._settings = workers[0].settings
        self._ages = [0] * len(workers)  # each group's steps
        # A pool's history has no infos. These are each group's, before and after any reset.
        kept = self._settings.update_interval + 1
        self._masks = [deque[Tensor](maxlen=kept) for _ in workers] if masked else None
        self._evaluating = threading.Lock()
        self._evaluated_at = shared.steps
        self._finished = threading.Event()
        self._errors: list[BaseException] = []

    def run(self, steps: int, threads: int) -> None:
        """The caller only waits, so that Ctrl-C never lands in the middle of an update."""
        crew = [threading.Thread(target=self._serve, args=(steps,)) for _ in range(threads)]
        try:
            for thread in crew:
                thread.start()
            self._finished.wait()
        finally:
            self._pool.close()
            for thread in filter(threading.Thread.is_alive, crew):
                thread.join()
        if self._errors:
            raise self._errors[0]

    def _serve(self, steps: int) -> None:
        try:
            while self._shared.steps < steps:
                self._take_turn(self._pool.recv())
                self._evaluate_if_due()
        except BaseException as error:
            if not (isinstance(error, CallOrderError) and self._pool.closed):
                self._errors.append(error)
        finally:
            self._finished.set()

    def _take_turn(self, arrival: Arrival) -> None:
        """The worker is this thread's alone until its group is sent."""
        index = arrival.env_ids[0] // self._pool.batch_size
        worker, age = self._workers[index], self._ages[index]
        self._ages[index] += 1
        actions = worker.explore(self._encode(arrival.obs), self._note_masks(index, arrival))
        if age and age % self._settings.update_interval == 0:
            worker.learn(self._rollout(index, arrival, torch.as_tensor(actions)))
        self._pool.send(actions, arrival.env_ids)
        self._shared.count(self._pool.batch_size)

    def _note_masks(self, index: int, arrival: Arrival) -> Tensor | None:
        """Returns the actions that are legal now."""
        if self._masks is None:
            return None
        masks = [arrival.final_info["action_mask"], arrival.info["action_mask"]]
        both = torch.from_numpy(legal_actions(np.stack(masks)))
        self._masks[index].append(both)
        return both[1]

    def _rollout(self, index: int, arrival: Arrival, next_action: Tensor) -> Rollout:
        assert arrival.history is not None
        obs, *outcome, final_obs = arrival.history
        action, reward, terminated, truncated = map(torch.from_numpy, outcome)
        obs, final_obs = self._encode(obs), self._encode(final_obs)
        following = torch.cat([action[1:], next_action[None].long()])
        rollout = Rollout(obs, action, reward, terminated, truncated, final_obs, following)
        if self._masks is None:
            return rollout
        masks = torch.stack(list(self._masks[index]), dim=1)
        return rollout._replace(legal=masks[1, :-1], final_legal=masks[0, 1:])

    def _evaluate_if_due(self) -> None:
        if self._evaluating.acquire(blocking=False):
            try:
                is_due = self._shared.steps >= self._settings.evaluation_after(self._evaluated_at)
                if is_due and not self._pool.closed:  # the last evaluation may have ended the run
                    self._evaluated_at = self._shared.steps
                    self._evaluate()
            finally:
                self._evaluating.release()
