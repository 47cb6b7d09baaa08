"""What `Learner` asks of a way to learn."""

import contextlib
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fpga_gym_evaluation import Policy
from fpga_gym_evaluation.stepping import Played
from fpga_gym_kit.extras import require
from fpga_gym_learners.checkpoint import State
from fpga_gym_learners.evaluation import Evaluation, summary
from fpga_gym_learners.players import Player, Sight, random_player, searching_player, seed_from
from fpga_gym_learners.settings import Settings
from fpga_gym_learners.task import MakePlayer, Task

S = TypeVar("S", bound=Settings)
Report = Callable[[Evaluation], bool]
"""Is given each evaluation, and says whether to stop."""
Round = Callable[[np.random.Generator], None]
"""Some training, with all of its luck from that generator."""


class Algorithm(ABC, Generic[S]):
    parts: ClassVar[tuple[str, ...]] = ()
    """The keywords of `Learner`, such as `network`, that its constructor takes as well."""

    network: Any
    score_name: str
    memory_width = 0

    def __init__(self, task: Task, name: str, settings: S, seed: int) -> None:
        self.task, self.name, self.settings, self.seed = task, name, settings, seed

    @property
    @abstractmethod
    def steps(self) -> int:
        """Env steps of training so far."""

    @abstractmethod
    def train(self, steps: int, threads: int, report: Report, evaluated_at: int) -> None:
        """Up to `steps` in all. It ends on an evaluation, of the network that it leaves."""

    @abstractmethod
    def act(self, obs: Any, masks: Any, memory: NDArray[np.float32]) -> NDArray[Any]:
        """The best actions, for one player's observations with one leading axis.

        `memory` has a row of `memory_width` for each, and is brought up to date.
        """

    @abstractmethod
    def scores(self, obs: Any, masks: Any, memory: NDArray[np.float32]) -> NDArray[np.float32]:
        """What `score_name` says, for each discrete action."""

    @abstractmethod
    def capture(self) -> State:
        """A copy."""

    @abstractmethod
    def restore(self, saved: State, *, keep_rate: bool) -> None:
        """`keep_rate` is whether a saved learning rate goes before that of the settings."""

    @abstractmethod
    def to_policy(self) -> Policy:
        """See `Learner.to_policy`."""

    def to_torch(self) -> Any:
        """See `Learner.to_torch`."""
        return require("fpga_gym_learners.neural", extra="learners").module_of(self.to_policy())

    def player(self, lanes: int, rng: np.random.Generator) -> Player:
        """For one seat in that many new episodes."""
        memories = np.zeros((lanes, self.memory_width), np.float32)

        def choose(sight: Sight) -> NDArray[Any]:
            actions = self.act(sight.obs, sight.masks, memory := memories[sight.lanes])
            memories[sight.lanes] = memory
            return actions

        return choose

    def opponent(self, lanes: int, rng: np.random.Generator) -> Player:
        """The one that the settings name."""
        if simulations := self.settings.eval_opponent:
            return searching_player(simulations, rng)
        return random_player(self.task.action_space, rng)

    def play(
        self,
        episodes: int,
        seed: int | None,
        threads: int | None = None,
        players: tuple[MakePlayer, MakePlayer] | None = None,
    ) -> Played:
        """`players` are the learner's and its opponent, if not the usual ones."""
        ours, theirs = players or (self.player, self.opponent)
        task, ticks = self.task.scored(), self.settings.eval_ticks
        return task.play(episodes, ours, theirs, ticks, seed=seed, threads=threads)

    def summary(self, played: Played) -> Evaluation:
        cut = int(played.truncated.sum()) * self.task.is_endless  # an env's own limit is an end
        result = summary(self.steps, played.returns)._replace(cut=cut)
        if not self.task.has_winner:
            return result
        wins, losses = (int((sign * played.verdicts > 0).sum()) for sign in (1, -1))
        return result._replace(wins=wins, losses=losses)


class Synchronous(Algorithm[S]):
    """It learns in rounds, on the caller's thread, and is evaluated between them.

    All luck comes from the seed and the steps so far, so a resumed run has the same.
    """

    _steps = _updates = 0

    def __init__(self, task: Task, name: str, settings: S, seed: int) -> None:
        super().__init__(task, name, settings, seed)
        self._between_rounds = threading.Lock()

    @property
    def steps(self) -> int:
        return self._steps

    @abstractmethod
    def training(self, threads: int) -> contextlib.AbstractContextManager[Round]:
        """Holds whatever its rounds need."""

    def train(self, steps: int, threads: int, report: Report, evaluated_at: int) -> None:
        with self.training(threads) as one_round:
            while True:
                training, evaluation = np.random.default_rng([self.seed, self.steps]).spawn(2)
                if self.steps >= min(steps, self.settings.evaluation_after(evaluated_at)):
                    evaluated_at = self.steps
                    if report(self.assess(seed_from(evaluation), threads)) or self.steps >= steps:
                        return
                with _uninterrupted(), self._between_rounds:
                    one_round(training)

    def _plain_state(self, **arrays: Any) -> State:
        """Of an algorithm that has no optimiser."""
        optimizer = {"class": self.name, "groups": [], "state": {}}
        return State(self._steps, self._updates, optimizer, arrays)

    def assess(self, seed: int, threads: int) -> Evaluation:
        """The evaluation between two rounds."""
        return self.summary(self.play(self.settings.eval_episodes, seed, threads))


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C waits for the end of the block, so that what is saved then is whole. A second acts."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, before))
    try:
        yield
    finally:
        was_pressed = signal.signal(signal.SIGINT, before) is before
    if was_pressed:
        signal.raise_signal(signal.SIGINT)
