"""The default network: convolutions if the observation is planes, and then dense layers."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fpga_gym_core import InvalidValueError, checks
from fpga_gym_learners.sparse import Sparse

_WIDEST = 12  # wider planes are halved first
_HIDDEN = 64


class Trunk(NamedTuple):
    """The layers that an actor and its critic share. Each is the setting of that name."""

    width: int = 0
    depth: int = 0
    channels: int = 0
    convolutions: int = 0
    recurrent: int = 0


class Past(NamedTuple):
    """What a recurrent network recalls by. `fresh` and `turn` have a row for each step of each."""

    memory: Tensor  # (rows, seats, width), since players who take turns have one each
    fresh: Tensor  # whether an episode begins
    turn: Tensor  # a flag for the seat


class Mlp(nn.Module):
    """Two hidden layers. Their layer norms keep bootstrapped values from running away."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN)
        self.last = nn.Linear(_HIDDEN, outputs)

    def forward(self, obs: Tensor) -> Tensor:
        values = obs.reshape(len(obs), -1)
        for layer in self.first, self.second:
            values = torch.layer_norm(layer(values), [_HIDDEN]).relu()
        outputs: Tensor = self.last(values)
        return outputs


class ActorAndCritic(nn.Module):
    """A trunk that the two share, which halves the work, and a head for each.

    If there is an action for each cell of the planes, what is seen at a cell also votes for it.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        outputs: int,
        trunk: Trunk,
        head: Callable[[int, int], nn.Module] = nn.Linear,
    ) -> None:
        super().__init__()
        self.convolutions, self.votes = nn.Sequential(), None
        if _is_planes(shape) and trunk.channels:
            self.convolutions, shape = _convolutions(shape, trunk)
            if outputs - shape[0] * shape[1] in (0, 1):  # the last may be a pass
                self.votes = nn.Linear(trunk.channels, 1)
        sizes = [math.prod(shape), *[trunk.width] * trunk.depth]
        self.trunk = nn.Sequential(nn.Flatten())
        for before, after in pairwise(sizes):
            self.trunk.extend([nn.Linear(before, after), nn.ReLU(inplace=True)])
        self.actor, self.critic = head(sizes[-1], outputs), head(sizes[-1], 1)
        self.cell = nn.GRUCell(sizes[-1], sizes[-1]) if trunk.recurrent else None
        # Play starts at random. Until a reward comes, a critic's noise would be all that it learnt.
        gains = {self.actor: 0.01, self.votes: 0.01, self.critic: 0}
        for layer in *self.convolutions, self.votes, *self.trunk, self.actor, self.critic:
            if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
                nn.init.orthogonal_(layer.weight, gains.get(layer, math.sqrt(2)))
                nn.init.zeros_(layer.bias)
        self.takes_sparse = bool(trunk.depth and not self.convolutions)
        if self.takes_sparse and isinstance(first := self.trunk[1], nn.Linear):
            first.weight.data = first.weight.data.T.contiguous().T  # each input's weights together

    def forward(self, inputs: Tensor | Sparse) -> tuple[Tensor, Tensor]:
        return self._heads(*self._features(inputs))

    def recall(self, inputs: Tensor | Sparse, past: Past) -> tuple[Tensor, Tensor, Tensor]:
        """`forward` of a recurrent one, for any number of steps. It also gives the new memory."""
        assert self.cell is not None
        (features, planes), memory, recalled = self._features(inputs), past.memory, []
        rows, seats, width = memory.shape
        fresh, turn = past.fresh.view(-1, rows, 1, 1), past.turn.view(-1, rows, seats, 1)
        for step, now in enumerate(features.view(-1, rows, width).unbind()):
            memory = memory.masked_fill(fresh[step], 0)
            own = memory.squeeze(1) if seats == 1 else (memory * turn[step]).sum(1)
            recalled.append(own := self.cell(now, own))
            memory = own[:, None] if seats == 1 else torch.where(turn[step], own[:, None], memory)
        return *self._heads(features + torch.cat(recalled), planes), memory

    def _features(self, inputs: Tensor | Sparse) -> tuple[Tensor, Tensor | None]:
        """And the planes from which they come."""
        if not isinstance(inputs, Sparse):
            planes = self.convolutions(inputs)
            return self.trunk(planes), planes
        _, first, *rest = self.trunk
        features = inputs.through(first)
        for layer in rest:
            features = layer(features)
        return features, None

    def _heads(self, features: Tensor, planes: Tensor | None) -> tuple[Tensor, Tensor]:
        actor, critic = self.actor, self.critic
        if not (isinstance(actor, nn.Linear) and isinstance(critic, nn.Linear)):
            return actor(features), critic(features)
        # One product with the rows last takes a third of the time of two narrow ones.
        biases = torch.cat([actor.bias, critic.bias])[:, None]
        both = biases.addmm(torch.cat([actor.weight, critic.weight]), features.T)
        outputs, values = both.T.split_with_sizes([actor.out_features, 1], 1)
        if self.votes:
            votes = self.votes(planes).flatten(1)
            outputs = outputs + nn.functional.pad(votes, (0, outputs.shape[1] - votes.shape[1]))
        return outputs, values


class Centre(nn.Module):
    """Rolls the planes around, so that the player is always in the same cell.

    Dense layers then share what they learn among all places, as convolutions do, for far less work.
    The anchor's own plane stays put, and so still tells where the player is.
    """

    sources: Tensor
    targets: Tensor

    def __init__(self, shape: tuple[int, ...], anchor: int) -> None:
        super().__init__()
        if not _is_planes(shape) or _channels_are_first(shape) or anchor >= shape[2]:
            raise InvalidValueError(
                f"anchor={anchor} needs observations of rows, columns and over {anchor} planes, "
                f"not of shape {shape}"
            )
        rows, columns, _ = shape
        checks.integer("the cells of a plane with an anchor", rows * columns, 1, 4096)
        y, x = torch.arange(rows * columns) // columns, torch.arange(rows * columns) % columns
        sources = (y[:, None] + y) % rows * columns + (x[:, None] + x) % columns
        self.register_buffer("sources", sources.int(), persistent=False)
        self.register_buffer("targets", sources.argsort().int(), persistent=False)
        self.anchor = anchor

    def forward(self, planes: Tensor | Sparse) -> Tensor | Sparse:
        if isinstance(planes, Sparse):
            planes.roll(self.targets, self.anchor)
            return planes
        own = planes[..., self.anchor]
        count, cells = len(planes), len(self.sources)
        firsts = torch.arange(0, count * cells, cells, dtype=torch.int32, device=planes.device)
        chosen = self.sources.index_select(0, own.flatten(1).float().argmax(1)) + firsts[:, None]
        rolled = planes.flatten(0, 2).index_select(0, chosen.flatten()).view(planes.shape)
        rolled[..., self.anchor] = own
        return rolled


class Permute(nn.Module):
    def __init__(self, *order: int) -> None:
        super().__init__()
        self.order = order

    def forward(self, values: Tensor) -> Tensor:
        return values.permute(self.order)


def _is_planes(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3


def _channels_are_first(shape: tuple[int, ...]) -> bool:
    """They are taken to be last, unless a square follows them."""
    return shape[0] != shape[1] == shape[2]


def _convolutions(shape: tuple[int, ...], trunk: Trunk) -> tuple[nn.Sequential, tuple[int, ...]]:
    """The layers, and the shape that they give."""
    are_first = _channels_are_first(shape)
    channels, *sides = shape if are_first else (shape[2], *shape[:2])
    layers: list[nn.Module] = [] if are_first else [Permute(0, 3, 1, 2)]
    left = trunk.convolutions
    while left:
        if min(sides) > _WIDEST:
            layers.append(nn.Conv2d(channels, trunk.channels, 4, stride=2, padding=1))
            sides = [side // 2 for side in sides]
        else:
            layers.append(nn.Conv2d(channels, trunk.channels, 3, padding=1))
            left -= 1
        layers.append(nn.ReLU(inplace=True))
        channels = trunk.channels
    # That is how they already lie in memory, so flattening copies nothing.
    return nn.Sequential(*layers, Permute(0, 2, 3, 1)), (*sides, channels)
