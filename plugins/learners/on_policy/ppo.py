"""Proximal policy optimisation. A team shares the network, and rivals are its past versions."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fpga_gym_core import InvalidValueError
from fpga_gym_learners import neural
from fpga_gym_learners.algorithm import Round
from fpga_gym_learners.checkpoint import State
from fpga_gym_learners.on_policy.agent import Agent, Thought
from fpga_gym_learners.on_policy.graphs import Replayed
from fpga_gym_learners.on_policy.learning import OnPolicy, Play
from fpga_gym_learners.settings import PpoSettings
from fpga_gym_learners.task import Task

_OWN_GAMES = 0.5  # the share of self-play's rollouts that are against the present version


class Ppo(OnPolicy[PpoSettings]):
    def __init__(
        self, task: Task, name: str, settings: PpoSettings, seed: int, **parts: Any
    ) -> None:
        if settings.shaping_steps and "shaped_reward" not in task.info_names:
            raise InvalidValueError(
                f"shaping_steps needs a shaped_reward in the infos, and {task.env_id} has none"
            )
        super().__init__(task, name, settings, seed, **parts)
        self._past = [self._frozen()] if task.has_rivals else []

    def restore(self, saved: State, *, keep_rate: bool) -> None:
        kept = sum(name.endswith(".return_moments") for name in saved.arrays) - 1
        first, self._past = self._past, [self._frozen() for _ in range(kept)]
        super().restore(saved, keep_rate=keep_rate)
        self._past = first and (self._past or first)  # the number of players may have changed

    def _rounds(self, play: Play) -> Round:
        settings, rival, table = self.settings, self._frozen(), play.table
        alone, against = (self._iteration(play, one) for one in (None, rival))
        table.shaping = torch.zeros((), device=self._device) if settings.shaping_steps else None

        def one_round(rng: np.random.Generator) -> None:
            if table.shaping is not None:
                table.shaping.fill_(max(1 - self._steps / settings.shaping_steps, 0))
            if self._past and rng.random() >= _OWN_GAMES:
                rival.load_state_dict(self._past[rng.integers(len(self._past))].state_dict())
                against()
            else:
                alone()
            self._keep_version_if_due()

        return one_round

    def _iteration(self, play: Play, rival: Agent | None) -> Callable[[], None]:
        work = functools.partial(self._iterate, play, rival)
        if not (play.table.is_on_gpu and self._is_all_ours):  # a user's parts might wait
            return work
        for group in self._optimizer.param_groups:
            rate = torch.as_tensor(group["lr"], device=self._device)
            group.update(lr=rate, capturable=True)
        replayed = Replayed(work)

        def iterate() -> None:
            replayed()
            neural.require_finite(next(self._agent.parameters()).sum())

        return iterate

    def _iterate(self, play: Play, rival: Agent | None) -> None:
        agent = self._agent

        def choose(step: int, outputs: Tensor, legal: Tensor | None) -> tuple[Tensor, Tensor]:
            return (agent.sample(outputs, legal, play.noise[step]),) * 2

        with neural.evaluating(agent), torch.no_grad():
            rollout = play.collector.collect(choose, rival, scaled=True)
            log_probs, _ = agent.judge(rollout.outputs, rollout.sight.legal, rollout.choices)
        gains, weights = rollout.returns - rollout.values, rollout.weights
        gains -= (gains * weights).mean()
        gains /= (gains.square() * weights).mean().sqrt() + 1e-8
        self._learn(rollout, play.orders, rollout.choices, log_probs, gains, rollout.returns)

    def _loss(self, thought: Thought, legal: Tensor | None, *targets: Tensor) -> Tensor:
        settings, (choices, before, gains, returns) = self.settings, targets
        log_probs, entropy = self._agent.judge(thought.outputs, legal, choices)
        ratios = (log_probs - before).exp()
        held = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        errors = nn.functional.mse_loss(thought.values, returns, reduction="none")
        gain = torch.minimum(ratios * gains, held * gains).add(
            entropy, alpha=settings.entropy_bonus
        )
        return errors / 2 - gain

    def _keep_version_if_due(self) -> None:
        """The first is never dropped: it plays at random, into positions that the others avoid."""
        settings, interval = self.settings, self.settings.version_interval
        if self._past and self._steps % interval + settings.round_steps >= interval:
            self._past.append(self._frozen())
            while len(self._past) > settings.past_versions:
                del self._past[1]

    def _frozen(self) -> Agent:
        return copy.deepcopy(self._agent).eval()

    def _networks(self) -> dict[str, nn.Module]:
        return super()._networks() | {f"past.{n}": one for n, one in enumerate(self._past)}
