"""Steps of play under the present network, and what each was worth."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fpga_gym_learners.on_policy.agent import Agent, Thought
from fpga_gym_learners.on_policy.table import Sight, Table
from fpga_gym_learners.settings import RolloutSettings
from fpga_gym_learners.sparse import Sparse

Choose = Callable[[int, Tensor, Tensor | None], tuple[Tensor, Tensor]]
"""From a step's number, outputs and legal actions, to the choices and what to keep of them."""


class Rollout(NamedTuple):
    """Each has a row for each of a table's rows in each step, but for the first step's memory."""

    sight: Sight
    memory: Tensor
    choices: Tensor
    outputs: Tensor
    values: Tensor
    returns: Tensor
    weights: Tensor  # 0 for a row that teaches nothing, and 1 on average

    def part(self, chosen: Tensor, *others: Tensor) -> tuple[Any, ...]:
        """A sight, a memory and each of `others`. With a memory, `chosen` are the table's rows."""
        rows, memory = chosen, self.memory
        if memory.shape[-1]:
            firsts = torch.arange(0, len(self.values), len(memory), device=chosen.device)
            rows, memory = (firsts[:, None] + chosen).flatten(), memory.index_select(0, chosen)
        sight: Any = (None if it is None else it.index_select(0, rows) for it in self.sight)
        return Sight(*sight), memory, *(other.index_select(0, rows) for other in others)


class Collector:
    """What lasts from one rollout to the next is changed in place, so that a graph carries it."""

    def __init__(
        self, table: Table, agent: Agent, settings: RolloutSettings, sight: Sight, width: int
    ) -> None:
        self._table, self._agent, self._settings = table, agent, settings
        self._sight = Sight(*(None if part is None else part.clone() for part in sight))  # type: ignore[arg-type]
        players, device = table.task.players, table.device
        self.memory = torch.zeros(*sight.turn.shape, width, device=device)
        self.discounted = torch.zeros(table.lanes, players, device=device)  # rewards so far
        seats = torch.arange(table.lanes, device=device)[:, None] % players
        self._ours = (seats == torch.arange(players, device=device)).view(table.rows, -1)

    @torch.no_grad()
    def collect(self, choose: Choose, rival: Agent | None, *, scaled: bool) -> Rollout:
        """The agent has one seat in each lane if there is a `rival`, and otherwise all."""
        table, agent, steps = self._table, self._agent, []
        first, sight, memory = self.memory.clone(), self._sight, self.memory
        for step in range(self._settings.rollout_steps):
            kept = agent.kept(sight)
            outputs, values, memory = self._think(kept, memory, rival)
            choices, record = choose(step, outputs, kept.legal)
            sight, outcome = table.step(agent.actions(choices))
            steps.append((*kept, record, outputs, values, *outcome))
        *seen, choices, outputs, values, rewards, terminated = map(
            _joined, zip(*steps, strict=True)
        )
        whole, last = Sight(*seen), agent(agent.kept(sight), memory).values

        def by_lane(rows: Tensor) -> Tensor:
            return rows.view(-1, table.lanes, rows.numel() // len(rows) * table.task.movers)

        rewards = rewards.view(-1, *self.discounted.shape)
        if scaled:
            rewards = rewards / self._spread(rewards, by_lane(whole.fresh))
        returns, known = lambda_returns(
            rewards,
            terminated.view(-1, table.lanes, 1),
            by_lane(torch.cat([values, last])),
            by_lane(torch.cat([whole.turn, sight.turn])),
            self._settings,
        )
        known = known.view(-1, *self._ours.shape) & (self._ours if rival else True)
        weights = known.any(2).flatten().float()
        returns = (returns.view(whole.turn.shape) * whole.turn).sum(1)
        for to, part in zip([self.memory, *self._sight], [memory, *sight], strict=True):
            if to is not None and part is not None:
                to.copy_(part)
        weights /= weights.mean().clamp(1e-9)
        return Rollout(whole, first, choices, outputs, values, returns, weights)

    def _think(self, sight: Sight, memory: Tensor, rival: Agent | None) -> Thought:
        ours: Thought = self._agent(sight, memory)
        if rival is None:
            return ours
        theirs, is_ours = rival(sight, memory), (sight.turn & self._ours).any(1, keepdim=True)
        outputs = torch.where(is_ours, ours.outputs, theirs.outputs)
        memory = torch.where(is_ours[..., None], ours.memory, theirs.memory)
        return Thought(outputs, ours.values, memory)

    def _spread(self, rewards: Tensor, fresh: Tensor) -> Tensor:
        """Of all discounted returns so far, so that the critic's targets are always near 1."""
        sums, before = rewards.nan_to_num(), self.discounted
        for now, carried in zip(sums, ~fresh * self._settings.discount, strict=True):
            before = now.addcmul_(carried, before)
        self.discounted.copy_(before)
        moments, sums = self._agent.return_moments, sums.double()
        moments[0].add_(sums.numel())
        moments[1:].add_(torch.stack([sums.sum(), sums.square().sum()]))
        spread = (moments[2] / moments[0] - (moments[1] / moments[0]).square()).clamp(0).sqrt()
        return spread.masked_fill(spread <= 1e-6, 1).float()


def lambda_returns(
    rewards: Tensor, terminated: Tensor, values: Tensor, moves: Tensor, settings: RolloutSettings
) -> tuple[Tensor, Tensor]:
    """Each player's return from each step, and whether they moved there and it is known.

    The axes are steps, lanes and players, and `values` and `moves` have one step more. A player's
    step runs up to their next move. NaN is for what is unknown: a reward that teaches nothing, or
    what is to come for a player who is not the one shown at the end. A value then stands in.
    """
    discount, returns, known = settings.discount, [], []
    later = (discount * values[-1]).expand_as(moves[-1]).masked_fill(~moves[-1], torch.nan)
    for step in reversed(range(len(rewards))):
        gain = rewards[step] + later.masked_fill(terminated[step], 0)
        known.append(~gain.isnan())
        returns.append(torch.where(known[-1], gain, value := values[step]))
        later = torch.where(
            moves[step], discount * value.lerp(returns[-1], settings.gae_lambda), gain
        )
    return torch.stack(returns[::-1]), torch.stack(known[::-1]) & moves[:-1]


def _joined(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], Sparse):
        return Sparse.joined(parts)
    return None if parts[0] is None else torch.cat(list(parts))
