"""What users hold: an env, an algorithm, a network, and how far they have come."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, UnknownNameError, checks, seeds
from fpga_gym_core.registry import registry
from fpga_gym_evaluation import Policy
from fpga_gym_kit.extras import require
from fpga_gym_kit.players import mapped
from fpga_gym_learners import checkpoint
from fpga_gym_learners.algorithm import Algorithm
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.inputs import inputs_of
from fpga_gym_learners.settings import ALGOS, MAX_EPISODES, MAX_STEPS, MAX_THREADS, settings_for
from fpga_gym_learners.task import task_for

if TYPE_CHECKING:
    from torch import nn

    from fpga_gym_learners.asynchronous.exploration import Exploration
    from fpga_gym_learners.neural import MakeOptimizer

Measure = Callable[[Evaluation], object]
"""Sees each evaluation, perhaps on another thread. A true result stops training."""


class Learner:
    """Trains a network on an env.

    Args:
        algo: "es", "ppo", "one-step-q", "one-step-sarsa", "n-step-q" or "actor-critic".
        options: The env's keywords, `max_episode_steps` and `frame_skip`.
        network: From a float32 batch of observations to a value for each action, or for "ppo" and
            "actor-critic" to a pair: the logits or mean actions, and a column of values.
        optimizer: Makes a PyTorch optimiser from the network's parameters.
        exploration: `(scores, steps, rng) -> actions`, on NumPy arrays. Not for "es" or "ppo".
        device: Where "ppo" keeps its network, such as "cuda".
        settings: Any that `fpga-gym train --help` lists for `algo`, such as `learning_rate`.
    """

    def __init__(
        self,
        env_id: str,
        algo: str,
        *,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
        runs_on: str | None = None,
        network: nn.Module | None = None,
        optimizer: MakeOptimizer | None = None,
        exploration: Exploration | None = None,
        device: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = settings_for(algo, settings)
        seed = seeds.fresh_seed() if seed is None else seed
        self.seed = checks.integer("seed", seed, 0, seeds.MAX_SEED)
        self._task = task = task_for(env_id, options or {}, runs_on)
        self.env_id, self.algo, self.options = task.env_id, algo, task.options
        self.curve: list[Evaluation] = []
        self._inputs = inputs_of(task.observation_space)

        module, name, _ = ALGOS[algo]
        kind = getattr(require(f"{__package__}.{module}", extra="learners"), name)
        parts = dict(network=network, optimizer=optimizer, exploration=exploration, device=device)  # noqa: C408
        given = {name: part for name, part in parts.items() if part is not None}
        checks.keywords(algo, "keyword", given, kind.parts)
        self._algorithm: Algorithm[Any] = kind(task, algo, self.settings, self.seed, **given)

    @property
    def network(self) -> Any:
        """The PyTorch module that learns or, for "es", the best guess so far as a `Policy`."""
        return self._algorithm.network

    @property
    def steps(self) -> int:
        """Env steps of training so far."""
        return self._algorithm.steps

    @property
    def score_name(self) -> str:
        """What `scores` gives: "value", "probability" or "score"."""
        return self._algorithm.score_name

    def train(self, steps: int, *, measure: Measure | None = None, threads: int = 2) -> None:
        """Goes on until there have been `steps` env steps in all, or `measure` stops it.

        It ends on an evaluation, the last of `curve`, and `network` is the one evaluated.
        With one thread, on the cpu device, a seed's run is repeatable.
        """
        steps = checks.integer("steps", steps, 0, MAX_STEPS)
        threads = checks.integer("threads", threads, 1, MAX_THREADS)

        def report(result: Evaluation) -> bool:
            self.curve.append(result)
            return bool(measure and measure(result))

        if steps > self.steps:
            self._algorithm.train(steps, threads, report)

    def act(self, obs: Any, action_mask: Any = None) -> NDArray[Any]:
        """The best action for each of a batch of observations, of those that the masks allow.

        Where players act at once, the batch has the env's axis of players, and it acts for all.
        """
        return self._for_each(self._algorithm.act, obs, action_mask)

    def scores(self, obs: Any, action_mask: Any = None) -> NDArray[np.float32]:
        """What `act` chooses a discrete action by. Where its mask forbids one, it is the least."""
        if not isinstance(space := self._task.action_space, spaces.Discrete):
            raise InvalidValueError(f"only discrete actions have scores, not those of {space}")
        return self._for_each(self._algorithm.scores, obs, action_mask)

    def evaluate(self, episodes: int = 100, *, seed: int | None = None) -> Evaluation:
        """Plays that many episodes with the best actions. Any other players move at random.

        If the env has no time limit, the result's `cut` counts those that outlast `eval_ticks`.
        """
        return self._algorithm.evaluate(checks.integer("episodes", episodes, 1, MAX_EPISODES), seed)

    def to_torch(self) -> nn.Module:
        """A copy of the actor, from a batch of observations to scores or continuous actions.

        An array is given as it is, and any other observation as `gymnasium.spaces.flatten` has it.
        """
        module: nn.Module = self._algorithm.to_torch()
        return module

    def to_policy(self) -> Policy:
        """A copy of the actor that runs on a device, if it has only dense layers."""
        return self._algorithm.to_policy()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes exactly `path`, all at once or not at all. It may be called while training."""
        keywords = {"env_id": self.env_id, "algo": self.algo, "seed": self.seed}
        keywords |= {"options": self.options, **vars(self.settings)}
        checkpoint.Checkpoint(keywords, list(self.curve), self._algorithm.capture()).save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], env_id: str | None = None, **keywords: Any) -> Self:
        """Reads a checkpoint, which runs no code. `keywords` and `options` amend the saved ones.

        A network, optimiser or exploration of your own is code, so give it again. So is an env
        that is not installed: give its path as `env_id`.
        """
        saved = checkpoint.load(path)
        envs, trained_on = registry().envs, saved.learner["env_id"]
        is_installed = trained_on in envs.names() or envs.engine_of(trained_on)
        if env_id is None and not is_installed:  # a path here would run code
            raise UnknownNameError(
                f"{path} plays {trained_on}, which is not installed: give its path"
            )
        found = env_id if env_id is None or envs.engine_of(env_id) else envs[env_id].variant.id
        if found not in (None, trained_on):
            raise InvalidValueError(f"{path} plays {trained_on}, not {found}")
        options = saved.learner["options"] | dict(keywords.get("options") or {})
        keywords |= {"env_id": env_id or trained_on, "options": options}
        learner = cls(**saved.learner | keywords)
        learner._algorithm.restore(saved.state, keep_rate="learning_rate" not in keywords)
        learner.curve = saved.curve
        return learner

    def _for_each(self, choose: Callable[[Any, Any], Any], obs: Any, masks: Any) -> NDArray[Any]:
        """Checks the arguments, and hides any axis of players from `choose`."""
        task, packed = self._task, self._inputs.pack(obs)
        leading = packed.shape[: 1 + (task.movers > 1)]
        checks.array("obs", packed, (*leading, *self._inputs.shape))
        if masks is None or not task.is_discrete or (task.has_mask and not task.masked):
            masks = None
        else:
            masks = checks.array("action_mask", masks, (*leading, task.outputs()))
        if task.movers == 1:
            return np.asarray(choose(obs, masks))
        chosen = choose(_merged(obs), _merged(masks))
        return np.reshape(chosen, (*leading, *chosen.shape[1:]))


def _merged(values: Any) -> Any:
    """With the first two axes of each array as one."""
    return None if values is None else mapped(np.concatenate, values)
