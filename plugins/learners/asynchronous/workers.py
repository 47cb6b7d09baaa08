"""The four algorithms. A worker chooses one group's actions, and learns from the outcome."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fpga_gym_learners.asynchronous.exploration import Exploration, epsilon_greedy, softmax
from fpga_gym_learners.asynchronous.shared import Shared
from fpga_gym_learners.networks import ActorAndCritic, Mlp, Trunk
from fpga_gym_learners.neural import masked, scores_of
from fpga_gym_learners.settings import WorkerSettings


class Rollout(NamedTuple):
    """A pool's history as tensors. The leading axes are steps and lanes."""

    obs: Tensor
    action: Tensor
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    final_obs: Tensor
    next_action: Tensor  # the lane's next, which begins another episode if this one ended
    legal: Tensor | None = None  # with `obs`, and a last axis of actions. None allows them all
    final_legal: Tensor | None = None  # with `final_obs`


class Worker(ABC):
    """It acts on, and takes gradients of, its own copy of the learning network."""

    score_name: ClassVar[str] = "value"

    def __init__(
        self,
        shared: Shared,
        settings: WorkerSettings,
        exploration: Exploration | None,
        rng: np.random.Generator,
    ) -> None:
        self.shared, self.settings, self.rng = shared, settings, rng
        self.exploration = exploration or self.default_exploration()
        self.network = shared.copy()

    @staticmethod
    def default_network(inputs: int, actions: int) -> nn.Module:
        return Mlp(inputs, actions)

    def default_exploration(self) -> Exploration:
        return epsilon_greedy(self.settings.exploration_steps)

    @staticmethod
    def output_shapes(actions: int) -> list[tuple[int, ...]]:
        """What a network must give for one observation."""
        return [(actions,)]

    def explore(self, obs: Tensor, legal: Tensor | None = None) -> NDArray[Any]:
        scores = scores_of(self.network, obs, legal)
        return np.asarray(self.exploration(scores, self.shared.steps, self.rng))

    def learn(self, rollout: Rollout) -> None:
        with torch.no_grad():
            targets = self.targets(rollout).flatten()
        outputs = self.outputs(rollout)
        self.shared.update(self.network, self.loss(outputs, rollout.action.flatten(), targets))

    def outputs(self, rollout: Rollout) -> Any:
        """The learning network's, with a row for each step of each lane."""
        return self.network(rollout.obs.flatten(0, 1))

    @abstractmethod
    def targets(self, rollout: Rollout) -> Tensor:
        """An estimate of the return from each step on."""

    def loss(self, outputs: Any, actions: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.mse_loss(_chosen(outputs, actions), targets)

    def _final_values(self, rollout: Rollout) -> Tensor:
        """The target network's value of each action, after each step."""
        values: Tensor = self.shared.target(rollout.final_obs.flatten(0, 1))
        return values.view(*rollout.reward.shape, -1)

    def _best_final_values(self, rollout: Rollout) -> Tensor:
        return masked(self._final_values(rollout), rollout.final_legal).amax(-1)

    def _one_step(self, rollout: Rollout, values: Tensor) -> Tensor:
        """A truncated episode would have gone on, so only a terminated one loses its value."""
        return rollout.reward + self.settings.discount * values * ~rollout.terminated

    def _n_step(self, rollout: Rollout, values: Tensor) -> Tensor:
        """Each return runs to the end of the rollout or its episode, and takes the value there."""
        returns = self._one_step(rollout, values)
        ended = rollout.terminated | rollout.truncated
        for step in reversed(range(len(returns) - 1)):
            longer = rollout.reward[step] + self.settings.discount * returns[step + 1]
            returns[step] = torch.where(ended[step], returns[step], longer)
        return returns


class OneStepQ(Worker):
    def targets(self, rollout: Rollout) -> Tensor:
        return self._one_step(rollout, self._best_final_values(rollout))


class OneStepSarsa(Worker):
    def targets(self, rollout: Rollout) -> Tensor:
        actions = rollout.next_action.clone()
        # Where time ran out no action followed, so ask which one would have.
        for step in rollout.truncated.any(1).nonzero().flatten():
            legal = None if rollout.final_legal is None else rollout.final_legal[step]
            would_be = torch.as_tensor(self.explore(rollout.final_obs[step], legal))
            actions[step] = torch.where(rollout.truncated[step], would_be, actions[step])
        return self._one_step(rollout, _chosen(self._final_values(rollout), actions))


class NStepQ(Worker):
    def targets(self, rollout: Rollout) -> Tensor:
        return self._n_step(rollout, self._best_final_values(rollout))


class ActorCritic(Worker):
    """Its network gives logits and a value. It has no use for the target network."""

    score_name = "probability"

    @staticmethod
    def default_network(inputs: int, actions: int) -> nn.Module:
        return ActorAndCritic((inputs,), actions, Trunk(), head=Mlp)

    def default_exploration(self) -> Exploration:
        return softmax

    @staticmethod
    def output_shapes(actions: int) -> list[tuple[int, ...]]:
        return [(actions,), (1,)]

    def outputs(self, rollout: Rollout) -> Any:
        logits, values = super().outputs(rollout)
        return masked(logits, rollout.legal), values

    def targets(self, rollout: Rollout) -> Tensor:
        _, values = self.network(rollout.final_obs.flatten(0, 1))
        return self._n_step(rollout, values.view_as(rollout.reward))

    def loss(self, outputs: Any, actions: Tensor, targets: Tensor) -> Tensor:
        log_probs, errors = outputs[0].log_softmax(-1), targets - outputs[1].flatten()
        advantages = errors.detach() - errors.detach().mean()
        advantages /= advantages.std(correction=0) + 1e-8
        entropy = -(log_probs.exp() * log_probs).sum(-1)
        gain = advantages * _chosen(log_probs, actions) + self.settings.entropy_bonus * entropy
        loss: Tensor = (errors.square() / 2 - gain).mean()
        return loss


def _chosen(values: Tensor, actions: Tensor) -> Tensor:
    return values.gather(-1, actions[..., None])[..., 0]


WORKERS: dict[str, type[Worker]] = {
    "one-step-q": OneStepQ,
    "one-step-sarsa": OneStepSarsa,
    "n-step-q": NStepQ,
    "actor-critic": ActorCritic,
}
