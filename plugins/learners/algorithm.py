"""What `Learner` asks of a way to learn."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_evaluation import Policy
from fpga_gym_kit.sampling import legal_choice
from fpga_gym_learners.checkpoint import State
from fpga_gym_learners.evaluation import Evaluation, play, summary
from fpga_gym_learners.settings import Settings
from fpga_gym_learners.tables import Opponent, Sight
from fpga_gym_learners.task import Task

S = TypeVar("S", bound=Settings)
Report = Callable[[Evaluation], bool]
"""Is given each evaluation, and says whether to stop."""


class Algorithm(ABC, Generic[S]):
    parts: ClassVar[tuple[str, ...]] = ()
    """The keywords of `Learner`, such as `network`, that its constructor takes as well."""

    network: Any
    score_name: str

    def __init__(self, task: Task, name: str, settings: S, seed: int) -> None:
        self.task, self.name, self.settings, self.seed = task, name, settings, seed

    @property
    @abstractmethod
    def steps(self) -> int:
        """Env steps of training so far."""

    @abstractmethod
    def train(self, steps: int, threads: int, report: Report) -> None:
        """Up to `steps` in all. It ends on an evaluation, of the network that it leaves."""

    @abstractmethod
    def act(self, obs: Any, masks: Any) -> NDArray[Any]:
        """The best actions, for one player's observations with one leading axis."""

    @abstractmethod
    def scores(self, obs: Any, masks: Any) -> NDArray[np.float32]:
        """What `score_name` says, for each discrete action."""

    @abstractmethod
    def capture(self) -> State:
        """A copy."""

    @abstractmethod
    def restore(self, saved: State, *, keep_rate: bool) -> None:
        """`keep_rate` is whether a saved learning rate goes before that of the settings."""

    @abstractmethod
    def to_torch(self) -> Any:
        """See `Learner.to_torch`."""

    @abstractmethod
    def to_policy(self) -> Policy:
        """See `Learner.to_policy`."""

    def evaluate(self, episodes: int, seed: int | None, threads: int | None = None) -> Evaluation:
        return self._play(lambda sight: self.act(sight.obs, sight.masks), episodes, seed, threads)

    def _play(
        self, policy: Opponent, episodes: int, seed: int | None, threads: int | None = None
    ) -> Evaluation:
        task, opponent = self.task.scored(), random_opponent(self.task, seed)
        table = task.table(episodes, opponent, self.settings.eval_ticks, seed=seed, threads=threads)
        with contextlib.closing(table):
            returns, verdicts, truncated = play(table, policy)
        cut = truncated if task.is_endless else 0  # the env's own limit ends a whole episode
        return summary(self.steps, returns, cut, verdicts if task.has_winner else None)


class Synchronous(Algorithm[S]):
    """It learns in rounds, on the caller's thread, and is evaluated between them."""

    _steps = _updates = 0

    @property
    def steps(self) -> int:
        return self._steps

    @abstractmethod
    def rounds(self, rng: np.random.Generator, threads: int) -> Generator[None]:
        """Yields after each, for ever."""

    def train(self, steps: int, threads: int, report: Report) -> None:
        training, evaluation = np.random.default_rng([self.seed, self.steps]).spawn(2)
        settings, evaluated_at = self.settings, self.steps
        with contextlib.closing(self.rounds(training, threads)) as rounds:
            for _ in rounds:
                if self.steps >= min(steps, settings.evaluation_after(evaluated_at)):
                    evaluated_at = self.steps
                    if report(self.assess(seed_from(evaluation), threads)) or self.steps >= steps:
                        return

    def assess(self, seed: int, threads: int) -> Evaluation:
        """The evaluation between two rounds."""
        return self.evaluate(self.settings.eval_episodes, seed, threads)


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def random_opponent(task: Task, seed: int | None) -> Opponent:
    rng, space = np.random.default_rng(seed), task.action_space

    def choose(sight: Sight) -> Any:
        if isinstance(space, spaces.Box):
            low, high = space.low.clip(-1e6), space.high.clip(None, 1e6)
            return rng.uniform(low, high, (sight.games, *space.shape))
        assert isinstance(space, spaces.Discrete)
        masks = np.ones((sight.games, space.n)) if sight.masks is None else sight.masks
        return space.start + legal_choice(masks, rng.random(sight.games))

    return choose
