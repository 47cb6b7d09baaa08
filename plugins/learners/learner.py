"""What users hold: an env, an algorithm, a network, and how far they have come."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, UnknownNameError, checks, seeds
from fpga_gym_core.registry import registry
from fpga_gym_evaluation import Policy
from fpga_gym_evaluation.stepping import Played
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
Memory = NDArray[np.float32]

# If one of these changes, a loaded learner cannot go on with the episodes that were under way.
_OF_EPISODES = ("options", "seed", "envs", "eval_ticks")


class Learner:
    """Trains a network on an env.

    Args:
        algo: "es", "q-table", "ppo", "alphazero", "one-step-q", "one-step-sarsa", "n-step-q" or
            "actor-critic".
        options: The env's keywords, `max_episode_steps` and `frame_skip`.
        network: From a float32 batch of observations to a value for each action, or for "ppo",
            "alphazero" and "actor-critic" to a pair: logits or mean actions, and a value.
        optimizer: Makes a PyTorch optimiser from the network's parameters.
        exploration: `(scores, steps, rng) -> actions`, on NumPy arrays, for asynchronous learners.
        device: Where "ppo" and "alphazero" learn, such as "cuda". The envs run there if they can.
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
        """The PyTorch module that learns or, for "es" and "q-table", a `Policy`."""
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
            self._algorithm.train(steps, threads, report, self.curve[-1].steps if self.curve else 0)

    def act(self, obs: Any, action_mask: Any = None, memory: Memory | None = None) -> NDArray[Any]:
        """The best action for each of a batch of observations, of those that its mask allows.

        If the players act at once, each array has their axis second, as the env gives it. A
        recurrent network needs a `memory`, which this brings up to date.
        """
        return self._for_each(self._algorithm.act, obs, action_mask, memory)

    def scores(
        self, obs: Any, action_mask: Any = None, memory: Memory | None = None
    ) -> NDArray[np.float32]:
        """What `act` chooses a discrete action by. Where its mask forbids one, it is the least."""
        if not isinstance(space := self._task.action_space, spaces.Discrete):
            raise InvalidValueError(f"only discrete actions have scores, not those of {space}")
        return self._for_each(self._algorithm.scores, obs, action_mask, memory)

    def memory(self, lanes: int) -> Memory:
        """A blank one for `act`. Set a lane's row to 0 whenever it begins an episode."""
        players = (self._task.movers,) * (self._task.movers > 1)
        shape = checks.integer("lanes", lanes, 0, MAX_STEPS), *players
        return np.zeros((*shape, self._algorithm.memory_width), np.float32)

    @property
    def model(self) -> Callable[[Any], Any] | None:
        """For "alphazero", what guides `fpga_gym.search`."""
        return getattr(self._algorithm, "model", None)

    @property
    def opponent(self) -> str | None:
        """Whom evaluations meet, in words."""
        if self._task.has_rivals:
            count = self.settings.eval_opponent
            return f"a search of {count:,} simulations" if count else "random play"
        if not self._task.has_winner:
            return None
        script = self.options.get("opponent")
        return "the built-in opponent" + f" {script!r}" * (script is not None)

    def evaluate(
        self, episodes: int = 100, *, seed: int | None = None, against: Learner | None = None
    ) -> Evaluation:
        """Plays that many episodes with the best actions, and with each seat among rivals in turn.

        The rivals are `against`, or else as `eval_opponent` says. If the env has no time limit,
        the result's `cut` counts the episodes that outlast `eval_ticks`.
        """
        return self.episodes(episodes, seed=seed, against=against)[0]

    def episodes(
        self, count: int, *, seed: int | None = None, against: Learner | None = None
    ) -> tuple[Evaluation, Played]:
        """What `evaluate` gives, and the episodes' `returns` and `lengths`."""
        count, players = checks.integer("episodes", count, 1, MAX_EPISODES), None
        if against is not None:
            self.require_rival(against)
            players = self._algorithm.player, against._algorithm.player
        played = self._algorithm.play(count, seed, None, players)
        return self._algorithm.summary(played), played

    def require_rival(self, other: Learner) -> None:
        """Raises unless it could play against that one."""
        self._task.require_rival(other._task)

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
        saved = checkpoint.Checkpoint(self._keywords(), list(self.curve), self._algorithm.capture())
        saved.save(path)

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
        before, now = (
            json.dumps([each.get(name) for name in _OF_EPISODES], sort_keys=True, default=repr)
            for each in (saved.learner, learner._keywords())
        )
        state = saved.state if before == now else saved.state.without_episodes()
        learner._algorithm.restore(state, keep_rate="learning_rate" not in keywords)
        learner.curve = saved.curve
        return learner

    def _keywords(self) -> dict[str, Any]:
        keywords = {"env_id": self.env_id, "algo": self.algo, "seed": self.seed}
        return keywords | {"options": self.options, **vars(self.settings)}

    def _for_each(
        self, choose: Callable[..., Any], obs: Any, masks: Any, memory: Any
    ) -> NDArray[Any]:
        """Checks the arguments, and hides any axis of players from `choose`."""
        task, packed = self._task, self._inputs.pack(obs)
        leading = packed.shape[: 1 + (task.movers > 1)]
        checks.array("obs", packed, (*leading, *self._inputs.shape))
        if masks is None or not task.is_discrete or (task.has_mask and not task.masked):
            masks = None
        else:
            masks = checks.array("action_mask", masks, (*leading, task.outputs()))
        blank = self.memory(len(packed))
        memory = blank if memory is None and not blank.size else memory
        if not (isinstance(memory, np.ndarray) and _form(memory) == _form(blank)):
            raise InvalidValueError(
                f"this network needs the memory that `memory({len(blank)})` gives"
            )
        if task.movers == 1:
            return np.asarray(choose(obs, masks, memory))
        rows = memory.reshape(math.prod(leading), blank.shape[-1])
        chosen = choose(_merged(obs), _merged(masks), rows)
        return np.reshape(chosen, (*leading, *chosen.shape[1:]))


def _form(array: NDArray[Any]) -> tuple[Any, ...]:
    return array.shape, array.dtype, array.flags.c_contiguous


def _merged(values: Any) -> Any:
    """With the first two axes of each array as one."""
    return None if values is None else mapped(np.concatenate, values)
