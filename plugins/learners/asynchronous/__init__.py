"""Q-learning, Sarsa and actor-critic, by workers that share a network and a pool of envs."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor, nn

from fpga_gym_core import CallOrderError, InvalidValueError
from fpga_gym_evaluation import Policy
from fpga_gym_learners import neural, torch_state
from fpga_gym_learners.algorithm import Algorithm, Report
from fpga_gym_learners.asynchronous.exploration import Exploration
from fpga_gym_learners.asynchronous.loop import Loop
from fpga_gym_learners.asynchronous.shared import Shared
from fpga_gym_learners.asynchronous.workers import WORKERS
from fpga_gym_learners.checkpoint import State
from fpga_gym_learners.inputs import inputs_of
from fpga_gym_learners.players import Player, Sight, seed_from
from fpga_gym_learners.settings import WorkerSettings
from fpga_gym_learners.task import Task
from fpga_gym_pool import Pool


class Asynchronous(Algorithm[WorkerSettings]):
    parts = ("network", "optimizer", "exploration")

    def __init__(
        self,
        task: Task,
        name: str,
        settings: WorkerSettings,
        seed: int,
        network: nn.Module | None = None,
        optimizer: neural.MakeOptimizer | None = None,
        exploration: Exploration | None = None,
    ) -> None:
        super().__init__(task, name, settings, seed)
        self._worker = worker = WORKERS[name]
        self.score_name, self._exploration = worker.score_name, exploration
        actions = _action_count(task)
        self._inputs = inputs = inputs_of(task.observation_space, standard=False)
        self._encoder = neural.Scaler(inputs)
        self.network = neural.given_or_made(
            network, seed, lambda: worker.default_network(inputs.centre.size, actions)
        )
        made = neural.optimizer_for(self.network, optimizer, settings.learning_rate)
        self.shared = Shared(self.network, made, settings)
        neural.check_outputs(self.shared.target, inputs.shape, worker.output_shapes(actions))

    @property
    def steps(self) -> int:
        return self.shared.steps

    def train(self, steps: int, threads: int, report: Report, evaluated_at: int) -> None:
        settings, shared = self.settings, self.shared
        pool_rng, eval_rng, *rngs = np.random.default_rng([self.seed, self.steps]).spawn(
            2 + settings.workers
        )
        workers = [self._worker(shared, settings, self._exploration, rng) for rng in rngs]
        chosen: list[nn.Module] = []

        def evaluate(pool: Pool | None) -> None:
            network = shared.copy().eval()
            players = functools.partial(self._player, network, pool), self.opponent
            played = self.play(settings.eval_episodes, seed_from(eval_rng), None, players)
            if report(self.summary(played)) and pool:
                chosen.append(network)
                pool.close()

        keywords = {"seed": seed_from(pool_rng), "history": settings.update_interval}
        with self.task.pool(settings.workers, settings.envs_per_worker, **keywords) as pool:
            loop = Loop(
                pool, shared, workers, self._encode, lambda: evaluate(pool), self.task.masked
            )
            loop.run(steps, threads)
        if chosen:  # the other threads went on learning while it was measured
            self.network.load_state_dict(chosen[0].state_dict())
        else:
            evaluate(None)

    def player(self, lanes: int, rng: np.random.Generator) -> Player:
        return self._player(self.shared.copy().eval(), None)

    def act(self, obs: Any, masks: Any, memory: Any) -> NDArray[Any]:
        return np.asarray(self._current_scores(obs, masks).argmax(axis=1))

    def scores(self, obs: Any, masks: Any, memory: Any) -> NDArray[np.float32]:
        scores = self._current_scores(obs, masks)
        return neural.probabilities(scores) if self.score_name == "probability" else scores

    def capture(self) -> State:
        shared = self.shared
        with shared.lock:
            learned = torch_state.capture(self._networks(), shared.optimizer)
            return State(shared.steps, shared.updates, *learned)

    def restore(self, saved: State, *, keep_rate: bool) -> None:
        shared = self.shared
        torch_state.restore(saved, self._networks(), shared.optimizer)
        shared.steps, shared.updates = saved.steps, saved.updates
        for group in [] if keep_rate else shared.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate

    def to_torch(self) -> Any:
        return neural.exported(nn.Sequential(self._encoder, neural.Actor(self.shared.copy())))

    def to_policy(self) -> Policy:
        return neural.policy_of(self.shared.copy(), self._inputs, self.task)

    def _networks(self) -> dict[str, nn.Module]:
        return {"network": self.network, "target": self.shared.target}

    def _encode(self, obs: Any) -> Tensor:
        inputs: Tensor = self._encoder(neural.tensor(self._inputs.pack(obs)))
        return inputs

    def _current_scores(self, obs: Any, masks: Any) -> NDArray[np.float32]:
        with self.shared.lock, neural.evaluating(self.network):
            return self._scores(self.network, obs, masks)

    def _scores(self, network: nn.Module, obs: Any, masks: Any) -> NDArray[np.float32]:
        return neural.scores_of(network, self._encode(obs), neural.legal_tensor(masks))

    def _player(self, network: nn.Module, pool: Pool | None, *_: object) -> Player:
        """It gives up if `pool` closes."""

        def policy(sight: Sight) -> Any:
            if pool and pool.closed:
                raise CallOrderError("training has stopped")
            return self._scores(network, sight.obs, sight.masks).argmax(axis=1)

        return policy


def _action_count(task: Task) -> int:
    space = task.action_space
    if task.players > 1 or not isinstance(space, spaces.Discrete) or space.start:
        has = f"{task.players} players" if task.players > 1 else space
        raise InvalidValueError(
            f"the asynchronous learners need one player with Discrete actions from 0, and "
            f"{task.env_id} has {has}. `fpga-gym solve` chooses an algorithm to suit the env."
        )
    return int(space.n)
