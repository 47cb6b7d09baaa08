"""Separable natural evolution strategies, with `evaluate` as the fitness. It needs only NumPy."""

import contextlib
import functools
import math
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, checks
from fpga_gym_evaluation import Episodes, Policy, evaluate
from fpga_gym_evaluation.stepping import Played
from fpga_gym_learners.algorithm import Round, Synchronous
from fpga_gym_learners.checkpoint import State
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.inputs import inputs_of, legal_actions
from fpga_gym_learners.players import seed_from
from fpga_gym_learners.settings import EvolutionSettings
from fpga_gym_learners.task import CoreTask, MakePlayer, Task

Floats = NDArray[np.float64]

_SPREADS = 1e-6, 100.0  # on a plateau, nothing else would stop a spread from wandering


class Evolution(Synchronous[EvolutionSettings]):
    """Each weight is a normal distribution. `network` has their means, as they were assessed."""

    task: CoreTask
    _mean: Floats
    _spread: Floats
    score_name = "score"

    def __init__(self, task: Task, name: str, settings: EvolutionSettings, seed: int) -> None:
        super().__init__(task, name, settings, seed)
        if task.players > 1 or not isinstance(task, CoreTask):
            lack = f"has {task.players} players" if task.players > 1 else "is in a pool alone"
            raise InvalidValueError(
                f"es needs one player on a device, and {task.env_id} {lack}. ppo can learn it."
            )
        self._inputs = inputs_of(task.observation_space)
        widths = self._inputs.centre.size, *[settings.width] * settings.depth, task.outputs()
        self._shapes = [(after, before + 1) for before, after in pairwise(widths)]  # with biases
        self._size = sum(map(math.prod, self._shapes))
        checks.memory("a generation", 200 * settings.pairs * self._size)
        self._start_over()
        self._keep(self._mean)

    def training(self, threads: int) -> contextlib.AbstractContextManager[Round]:
        return contextlib.nullcontext(functools.partial(self._evolve, threads=threads))

    def assess(self, seed: int, threads: int) -> Evaluation:
        """An earlier attempt's network stands until the present one beats it."""
        best, results = self._kept, []
        candidates = [self._mean, *[best] * (self._attempt() > 0)]
        try:
            for weights in candidates:
                self._keep(weights)
                results.append(super().assess(seed, threads))
            best = candidates[int(np.argmax([result.mean for result in results]))]
        finally:  # even after Ctrl-C
            self._keep(best)
        return max(results, key=lambda result: result.mean)

    def play(
        self,
        episodes: int,
        seed: int | None,
        threads: int | None = None,
        players: tuple[MakePlayer, MakePlayer] | None = None,
    ) -> Played:
        if self.task.has_winner:  # returns alone do not tell who won
            return super().play(episodes, seed, threads, players)
        played = self._episodes(self.network, episodes, seed, threads)
        at_limit = played.lengths * self.task.options["frame_skip"] >= self.settings.eval_ticks
        return Played(played.returns, played.lengths, np.zeros(episodes), at_limit)

    def act(self, obs: Any, masks: Any, memory: Any) -> NDArray[Any]:
        return self.to_policy().act(obs, masks)

    def scores(self, obs: Any, masks: Any, memory: Any) -> NDArray[np.float32]:
        values = self._inputs.pack(obs).reshape(-1, self.network.inputs)
        for number, (weights, biases) in enumerate(self.network.layers):
            values = (np.tanh(values) if number else values) @ weights.T + biases
        legal = True if masks is None else legal_actions(masks)
        return np.where(legal, values, -np.inf).astype(np.float32)

    def capture(self) -> State:
        with self._between_rounds:
            return self._plain_state(mean=self._mean, spread=self._spread, kept=self._kept)

    def restore(self, saved: State, *, keep_rate: bool) -> None:
        arrays = [saved.arrays.get(name, np.zeros(0)) for name in ("mean", "spread", "kept")]
        if any(array.shape != self._mean.shape or array.dtype != float for array in arrays):
            raise InvalidValueError("the checkpoint's weights do not fit this network")
        mean, spread, kept = arrays
        is_sound = (spread >= _SPREADS[0]) & (spread <= _SPREADS[1])
        checks.elements("the checkpoint's spread", spread, is_sound, "in range", lanes=False)
        checks.elements("the checkpoint's mean", mean, np.isfinite(mean), "finite", lanes=False)
        self._keep(kept)
        self._mean, self._spread = mean, spread
        self._steps, self._updates = saved.steps, saved.updates

    def to_policy(self) -> Policy:
        policy: Policy = self.network
        return policy

    def _evolve(self, rng: np.random.Generator, threads: int) -> None:
        settings, attempt = self.settings, self._attempt()
        half = rng.standard_normal((settings.pairs, self._size))
        noise = np.concatenate([half, -half])
        population = self._policy(self._mean + self._spread * noise)
        played = self._episodes(population, settings.member_episodes, seed_from(rng), threads)
        merits = utilities(played.returns)[:, None]
        step, growth = (merits * noise).sum(0), (merits * (noise**2 - 1)).sum(0)
        self._mean = self._mean + settings.learning_rate * self._spread * step
        self._spread = (self._spread * np.exp(settings.noise_rate / 2 * growth)).clip(*_SPREADS)
        self._steps += int(played.lengths.sum())
        self._updates += 1
        if self._attempt() > attempt:
            self._start_over()

    def _attempt(self) -> int:
        return self._steps // self.settings.attempt_steps

    def _start_over(self) -> None:
        self._mean, self._spread = np.zeros(self._size), np.full(self._size, self.settings.noise)

    def _keep(self, weights: Floats) -> None:
        self.network, self._kept = self._policy(weights), weights

    def _policy(self, vectors: Floats) -> Policy:
        """Of one vector of weights, or of a row for each member.

        Layers and actions are scaled so that noise of 1 means the same in every env and network.
        """
        ends = np.cumsum([math.prod(shape) for shape in self._shapes])
        layers = []
        for part, shape in zip(np.split(vectors, ends[:-1], -1), self._shapes, strict=True):
            layer = part.reshape(*vectors.shape[:-1], *shape) / math.sqrt(shape[1])
            layers.append((layer[..., :-1], layer[..., -1]))
        layers[0] = self._inputs.folded(*layers[0])
        seen, acted = self.task.observation_space, self.task.action_space
        if isinstance(acted, spaces.Box):
            *_, centre, spread = inputs_of(acted)
            weights, biases = layers[-1]
            layers[-1] = weights * spread.reshape(-1, 1), biases * spread.ravel() + centre.ravel()
        return Policy(layers, "tanh", observation_space=seen, action_space=acted)

    def _episodes(
        self, policy: Policy, episodes: int, seed: int | None, threads: int | None
    ) -> Episodes:
        task, options = self.task, self.task.limited(self.settings.eval_ticks)
        keywords = {"seed": seed, "runs_on": task.runs_on, "threads": threads, **options}
        return evaluate(task.env, policy, episodes, progress=False, **keywords)


def utilities(returns: Floats) -> Floats:
    """Each member's, from a row of episodes. They sum to 0.

    Members meet the same luck, so they are ranked in each episode by itself, and ties share alike.
    """
    members, episodes = returns.shape
    merits = np.log((members / 2 + 1) / np.arange(members, 0, -1)).clip(0)  # the worst first
    order = returns.T.argsort(axis=1)
    ranked = np.take_along_axis(returns.T, order, axis=1)
    ties = (np.diff(ranked, prepend=-np.inf) > 0).cumsum() - 1
    shares = np.bincount(ties, np.tile(merits / merits.sum(), episodes)) / np.bincount(ties)
    return np.asarray(np.bincount(order.ravel(), shares[ties]) / episodes - 1 / members)
