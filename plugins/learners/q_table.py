"""Q-learning in a table, for an env with few states. It needs only NumPy."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import Columns, InvalidValueError, checks
from fpga_gym_evaluation import Policy
from fpga_gym_kit.sampling import legal_choice
from fpga_gym_learners.algorithm import Round, Synchronous
from fpga_gym_learners.checkpoint import State
from fpga_gym_learners.inputs import legal_actions
from fpga_gym_learners.players import seed_from
from fpga_gym_learners.settings import TableSettings
from fpga_gym_learners.task import CoreTask, Task


class QTable(Synchronous[TableSettings]):
    """A round begins new episodes, so nothing but the table lasts from one to the next."""

    task: CoreTask
    score_name = "value"

    def __init__(self, task: Task, name: str, settings: TableSettings, seed: int) -> None:
        super().__init__(task, name, settings, seed)
        seen, acted = task.observation_space, task.action_space
        is_table = isinstance(seen, spaces.Discrete) and isinstance(acted, spaces.Discrete)
        if not (is_table and isinstance(task, CoreTask) and task.players == 1):
            raise InvalidValueError(
                f"q-table needs one player whose observations and actions are Discrete, unlike "
                f"{task.env_id}. ppo can learn it."
            )
        assert isinstance(seen, spaces.Discrete)
        assert isinstance(acted, spaces.Discrete)
        checks.memory("the table", 32 * int(seen.n) * int(acted.n))
        self._first_state, self._first_action = seen.start, acted.start
        self._values = np.zeros((seen.n, acted.n))

    @property
    def network(self) -> Policy:
        return self.to_policy()

    @contextlib.contextmanager
    def training(self, threads: int) -> Iterator[Round]:
        settings, task = self.settings, self.task
        batch = task.batch(settings.envs, settings.eval_ticks, threads=threads)

        def seen(columns: Columns) -> tuple[Any, NDArray[np.float32]]:
            masks = batch.reader.info(columns)["action_mask"] if task.masked else None
            return columns[0] - self._first_state, self.scores(columns[0], masks, None)

        def one_round(rng: np.random.Generator) -> None:
            results = batch.reset(seed=seed_from(rng))
            for explores, draws in rng.random((settings.rollout_steps, 2, settings.envs)):
                states, scores = seen(results.columns)
                any_legal = legal_choice(scores > -np.inf, draws)
                actions = np.where(explores < settings.epsilon, any_legal, scores.argmax(1))
                results = batch.step_then_reset(actions + self._first_action)
                later = seen(results.before_reset())[1].max(1) * ~results.terminated
                self._update(states, actions, results.reward + settings.discount * later)
            self._steps += settings.rollout_steps * settings.envs
            self._updates += settings.rollout_steps

        with contextlib.closing(batch):
            yield one_round

    def act(self, obs: Any, masks: Any, memory: Any) -> NDArray[Any]:
        return np.asarray(self._first_action + self.scores(obs, masks, memory).argmax(1))

    def scores(self, obs: Any, masks: Any, memory: Any) -> NDArray[np.float32]:
        values = self._values[np.asarray(obs) - self._first_state]
        legal = True if masks is None else legal_actions(masks)
        return np.where(legal, values, -np.inf).astype(np.float32)

    def capture(self) -> State:
        with self._between_rounds:
            return self._plain_state(values=self._values.copy())

    def restore(self, saved: State, *, keep_rate: bool) -> None:
        name = "the checkpoint's values"
        values = checks.array(name, saved.arrays.get("values"), self._values.shape)
        checks.elements(name, values, np.isfinite(values), "finite", lanes=False)
        self._values, self._steps, self._updates = values.astype(float), saved.steps, saved.updates

    def to_policy(self) -> Policy:
        layer = self._values.T, np.zeros(self._values.shape[1])
        seen, acted = self.task.observation_space, self.task.action_space
        return Policy([layer], observation_space=seen, action_space=acted)

    def _update(self, states: Any, actions: Any, targets: NDArray[Any]) -> None:
        """Lanes that meet in one entry move it as far as they would one after another."""
        places = np.ravel_multi_index((states, actions), self._values.shape)
        entries, each, counts = np.unique(places, return_inverse=True, return_counts=True)
        values, rates = (
            self._values.ravel(),
            1 - (1 - min(self.settings.learning_rate, 1)) ** counts,
        )
        values[entries] += rates * (np.bincount(each, targets) / counts - values[entries])
