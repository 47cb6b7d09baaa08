"""A network with the distribution of actions that it stands for."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fpga_gym_learners.inputs import inputs_of
from fpga_gym_learners.networks import ActorAndCritic, Centre, Past, Trunk
from fpga_gym_learners.neural import Scaler, masked
from fpga_gym_learners.on_policy.table import Sight
from fpga_gym_learners.settings import RolloutSettings
from fpga_gym_learners.sparse import Sparse
from fpga_gym_learners.task import Task


class Thought(NamedTuple):
    outputs: Tensor
    values: Tensor
    memory: Tensor


class Agent(nn.Module, ABC):
    return_moments: Tensor
    """The count, sum and sum of squares of discounted returns, whose spread scales rewards."""

    def __init__(self, network: nn.Module, task: Task, settings: RolloutSettings) -> None:
        super().__init__()
        inputs, anchor = inputs_of(task.observation_space), settings.anchor
        self.centre = nn.Identity() if anchor < 0 else Centre(inputs.shape, anchor)
        self.encoder, self.network = Scaler(inputs, bool(settings.standardise)), network
        self.central = _central_critic(task, settings) if settings.central_critic else None
        self.skips_zeros = False
        self._space: Any = task.action_space
        self.register_buffer("return_moments", torch.zeros(3, dtype=torch.float64))

    def kept(self, sight: Sight) -> Sight:
        """What `forward` takes. A rollout keeps this, which is done once and is small."""
        obs = Sparse.of(sight.obs) if self.skips_zeros else sight.obs
        return sight._replace(obs=self.centre(obs))

    def forward(self, sight: Sight, memory: Tensor) -> Thought:
        """A network that is not recurrent has a memory of no width."""
        network: Any = self.network
        inputs = self.encoder(sight.obs)
        if memory.shape[-1]:
            outputs, values, memory = network.recall(inputs, Past(memory, sight.fresh, sight.turn))
        else:
            outputs, values = network(inputs)
        if self.central and sight.state is not None:
            _, values = self.central(sight.state)
        return Thought(outputs, values.squeeze(1), memory)

    @abstractmethod
    def noise(self, shape: tuple[int, ...], luck: torch.Generator) -> Tensor:
        """What `sample` takes for so many rows."""

    @abstractmethod
    def sample(self, outputs: Tensor, legal: Tensor | None, noise: Tensor) -> Tensor:
        """A choice for each row."""

    @abstractmethod
    def judge(
        self, outputs: Tensor, legal: Tensor | None, choices: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each row's log-probability of its choice, and its entropy."""

    @abstractmethod
    def best(self, outputs: Tensor, legal: Tensor | None) -> Tensor:
        """The likeliest choices."""

    @abstractmethod
    def actions(self, choices: Tensor) -> Tensor:
        """What the env is given for them."""


class Categorical(Agent):
    def noise(self, shape: tuple[int, ...], luck: torch.Generator) -> Tensor:
        return 1 - torch.rand(shape, generator=luck, device=luck.device)  # never 0

    def sample(self, outputs: Tensor, legal: Tensor | None, noise: Tensor) -> Tensor:
        sums = columns(outputs, legal).softmax(0).cumsum(0)
        return (sums < noise * sums[-1]).sum(0)

    def judge(
        self, outputs: Tensor, legal: Tensor | None, choices: Tensor
    ) -> tuple[Tensor, Tensor]:
        logs = columns(outputs, legal).log_softmax(0)
        return logs.gather(0, choices[None]).squeeze(0), -(logs.exp() * logs).sum(0)

    def best(self, outputs: Tensor, legal: Tensor | None) -> Tensor:
        return masked(outputs, legal, -math.inf).argmax(1)

    def actions(self, choices: Tensor) -> Tensor:
        return choices + int(self._space.start) if self._space.start else choices


class Normal(Agent):
    """The outputs are the means. The spreads are learned, and the same in every state."""

    low: Tensor
    high: Tensor

    def __init__(self, network: nn.Module, task: Task, settings: RolloutSettings) -> None:
        super().__init__(network, task, settings)
        self.log_spread = nn.Parameter(torch.tensor(inputs_of(self._space).spread).flatten().log())
        for name in "low", "high":
            self.register_buffer(name, torch.tensor(getattr(self._space, name)), persistent=False)

    def noise(self, shape: tuple[int, ...], luck: torch.Generator) -> Tensor:
        return torch.randn((*shape, len(self.log_spread)), generator=luck, device=luck.device)

    def sample(self, outputs: Tensor, legal: Tensor | None, noise: Tensor) -> Tensor:
        return outputs + self.log_spread.exp() * noise

    def judge(
        self, outputs: Tensor, legal: Tensor | None, choices: Tensor
    ) -> tuple[Tensor, Tensor]:
        normal: Any = torch.distributions.Normal(outputs, self.log_spread.exp(), False)
        return normal.log_prob(choices).sum(1), normal.entropy().sum(1)

    def best(self, outputs: Tensor, legal: Tensor | None) -> Tensor:
        return outputs

    def actions(self, choices: Tensor) -> Tensor:
        return choices.reshape(-1, *self._space.shape).clamp(self.low, self.high)


def columns(logits: Tensor, legal: Tensor | None) -> Tensor:
    """With the actions first. PyTorch's softmax is slow along a short last axis."""
    return masked(logits, legal).T.contiguous()


def _central_critic(task: Task, settings: RolloutSettings) -> nn.Sequential:
    """Of its network, only the critic is heeded."""
    inputs = inputs_of(task.state_space())
    flat = inputs._replace(centre=inputs.centre.ravel(), spread=inputs.spread.ravel())
    trunk = Trunk(settings.width, settings.depth)
    return nn.Sequential(Scaler(flat), ActorAndCritic(flat.shape, 1, trunk))
