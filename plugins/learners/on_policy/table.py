"""Envs as tensors, with a row for each player who acts in a step."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fpga_gym_core import Batch, DesignError, DeviceError, MissingDependencyError, Snapshot
from fpga_gym_learners.inputs import Inputs, legal_actions
from fpga_gym_learners.task import CoreTask, Task
from fpga_gym_torch.env import make_vec


class Sight(NamedTuple):
    obs: Any  # packed
    legal: Tensor | None
    fresh: Tensor  # whether an episode begins
    turn: Tensor  # a flag for each seat that the row may stand for: one, unless there are turns
    state: Tensor | None = None  # for a central critic


class Outcome(NamedTuple):
    """A row for each lane."""

    rewards: Tensor  # for each player, and NaN if the step teaches nothing
    terminated: Tensor


class Table(ABC):
    """`shaping` weighs the infos' `shaped_reward`, and `central` asks for a sight's `state`."""

    is_on_gpu = False  # so a step can be captured

    def __init__(
        self, task: Task, inputs: Inputs, lanes: int, device: torch.device, *, central: bool
    ) -> None:
        self.task, self.lanes, self.rows, self.device = task, lanes, lanes * task.movers, device
        self.shaping: Tensor | None = None
        self._inputs, self._central = inputs, central
        self._seats = torch.arange(task.players // task.movers, device=device)
        self._everyone = torch.ones(self.rows, 1, dtype=torch.bool, device=device)
        arange = functools.partial(torch.arange, device=device)
        self._arrays = SimpleNamespace(arange=arange, concatenate=torch.concatenate)

    @abstractmethod
    def start(self, saved: Snapshot | None) -> Sight:
        """New episodes, or those that `snapshot` gave."""

    @abstractmethod
    def step(self, actions: Tensor) -> tuple[Sight, Outcome]:
        """What must last until the next step is changed in place, so that a graph carries it."""

    def snapshot(self) -> Snapshot | None:
        return None

    @abstractmethod
    def close(self) -> None:
        """Gives the device back."""

    def _pack(self, obs: Any, rows: int) -> Tensor:
        """`Inputs.pack`, of tensors."""
        if isinstance(obs, Mapping):
            obs = tuple(obs[key] for key in self._inputs.seen.keys or ())
        parts = [self._rows(part, rows) for part in (obs if isinstance(obs, tuple) else [obs])]
        flat: Tensor = self._inputs.encoder(parts, self._arrays)
        return flat.view(rows, *self._inputs.shape)

    def _sight(self, obs: Any, infos: Mapping[str, Any], fresh: Tensor) -> Sight:
        task, rows, legal, turn = self.task, self.rows, None, self._everyone
        if task.masked:
            legal = legal_actions(self._rows(infos["action_mask"], rows))
        if len(self._seats) > 1:
            turn = self._rows(infos["player"], rows) == self._seats
        if task.movers > 1:
            fresh = fresh[:, None].expand(-1, task.movers).flatten()
        packed = self._pack(obs, rows)
        state = self._state(packed, infos) if self._central else None
        return Sight(packed, legal, fresh, turn, state)

    def _state(self, packed: Tensor, infos: Mapping[str, Any]) -> Tensor:
        """The env's own, or else everyone's observations, beginning with the row's."""
        movers = self.task.movers
        if "global_state" in infos:
            views = self._rows(infos["global_state"], self.lanes)[:, None].expand(-1, movers, -1)
        else:
            each = packed.view(self.lanes, movers, -1)
            views = torch.cat([each.roll(-seat, 1) for seat in range(movers)], 2)
        return views.flatten(0, 1)

    def _rows(self, values: Any, rows: int) -> Tensor:
        return torch.as_tensor(values, device=self.device).reshape(rows, -1)


class _Batched(Table):
    """The step after an episode's last resets the lane, so final observations cost nothing more."""

    task: CoreTask

    def open(self, ticks: int, **keywords: Any) -> None:
        task = self.task
        keywords |= task.limited(ticks) | (task.state_options if self._central else {})
        envs = None
        if task.runs_on is None and self.device.type == "cuda":
            with contextlib.suppress(DesignError, DeviceError, MissingDependencyError):
                envs = make_vec(task.env, self.lanes, runs_on=str(self.device), **keywords)
        self.envs = envs or make_vec(task.env, self.lanes, runs_on=task.runs_on, **keywords)
        self.is_on_gpu = bool(Batch.of(self.envs).launcher) and self.envs.device == self.device
        self._ended = torch.zeros(self.lanes, dtype=torch.bool, device=self.device)
        self._shape = (self.lanes, *(self.envs.single_action_space.shape or ()))

    def start(self, saved: Snapshot | None) -> Sight:
        seen = self.envs.restore(saved) if saved else self.envs.reset()
        assert seen is not None
        lanes = (saved or self.envs.snapshot()).lanes
        self._ended.copy_(torch.tensor(lanes["ended"]))
        return self._sight(*seen, torch.tensor(lanes["elapsed"] == 0, device=self.device))

    def step(self, actions: Tensor) -> tuple[Sight, Outcome]:
        given = actions.view(self._shape).to(self.envs.device)
        obs, rewards, *flags, infos = self.envs.step(given)
        terminated, truncated = (flag.to(self.device) for flag in flags)
        rewards, fresh = self._rows(rewards, self.lanes), self._ended.clone()
        if self.shaping is not None:
            rewards = rewards + self.shaping * self._rows(infos["shaped_reward"], self.lanes)
        torch.logical_or(terminated, truncated, out=self._ended)
        outcome = Outcome(rewards.masked_fill(fresh[:, None], torch.nan), terminated)
        return self._sight(obs, infos, fresh), outcome

    def snapshot(self) -> Snapshot | None:
        return self.envs.snapshot()

    def close(self) -> None:
        self.envs.close()


class _Pooled(Table):
    """A pool resets within the step, so the one before a time limit is bootstrapped instead."""

    def open(self, ticks: int, **keywords: Any) -> None:
        self._pool = self.task.pool(1, self.lanes, **keywords)

    def start(self, saved: Snapshot | None) -> Sight:
        self._last = self._pool.recv()
        return self._sight(self._last.obs, {}, self._everyone[:, 0])

    def step(self, actions: Tensor) -> tuple[Sight, Outcome]:
        self._pool.send(actions.cpu().numpy(), self._last.env_ids)
        self._last = last = self._pool.recv()
        results = last.reward, last.terminated, last.truncated
        rewards, terminated, truncated = (self._rows(it, self.lanes) for it in results)
        rewards = rewards.float().masked_fill(truncated & ~terminated, torch.nan)
        sight = self._sight(last.obs, {}, (terminated | truncated)[:, 0])
        return sight, Outcome(rewards, terminated[:, 0])

    def close(self) -> None:
        self._pool.close()


def table_for(
    task: Task,
    inputs: Inputs,
    lanes: int,
    device: torch.device,
    *,
    ticks: int,
    central: bool = False,
    **keywords: Any,
) -> Table:
    """`keywords` are `seed` and `threads`. `ticks` limits episodes that have no limit."""
    kind = _Batched if isinstance(task, CoreTask) else _Pooled
    table = kind(task, inputs, lanes, device, central=central)
    table.open(ticks, **keywords)
    return table
