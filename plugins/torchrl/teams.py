"""Envs with several players, in TorchRL's multi-agent layout: one group, `agents`."""

from typing import Any

import torch
from tensordict import TensorDict, TensorDictBase
from tensordict.utils import expand_as_right
from torch import Tensor
from torchrl import data

from fpga_gym_kit import players
from fpga_gym_torchrl.encoding import require_shape
from fpga_gym_torchrl.env import Env
from fpga_gym_torchrl.resident import ResidentEnv

GROUP = "agents"


class TeamEnv(Env):
    """With turns, only the action of the agent whose `mask` is set counts."""

    _action_key = (GROUP, "action")
    _player: Tensor  # to move in each game, by the latest tensordict

    @property
    def n_agents(self) -> int:
        return self._batch.core.signature.players

    @property
    def group_map(self) -> dict[str, list[str]]:
        return {GROUP: players.names(self._batch.core.signature)}

    def _specs(self, lanes: int) -> tuple[Any, Any, Any]:
        signature, shape = self._batch.core.signature, (lanes, self.n_agents)
        seen, acted, _ = super()._specs(lanes)
        self._player = torch.zeros(lanes, dtype=torch.int64, device=self.device)
        self._seats = torch.arange(self.n_agents, device=self.device)

        def for_each(spec: Any) -> Any:
            return spec.unsqueeze(1).expand(*shape, *spec.shape[1:]).clone()

        specs = {name: for_each(it) if self._is_movers(name) else it for name, it in seen.items()}
        if signature.turns:
            specs["mask"], acted = data.Categorical(2, shape, dtype=torch.bool), for_each(acted)
        reward = data.Unbounded((*shape, 1), dtype=torch.float32)
        parts = specs, {"action": acted}, {"reward": reward}
        seen, acted, reward = (self._grouped(data.Composite, (lanes,), part) for part in parts)
        return seen, acted, reward

    def _packed(self, tensors: dict[str, Tensor]) -> TensorDictBase:
        if self._batch.core.signature.turns:
            tensors = self._dealt_out(tensors)
        shaped = {name: self._shaped(rows) for name, rows in tensors.items()}

        def made(entries: dict[str, Any], shape: tuple[int, ...]) -> TensorDictBase:
            return TensorDict(entries, shape, self.device)

        return self._grouped(made, self.batch_size, shaped)  # type: ignore[no-any-return]

    def _grouped(self, kind: Any, shape: tuple[int, ...], entries: dict[str, Any]) -> Any:
        """Specs or tensors, each in its place."""
        signature, inner = self._batch.core.signature, (*shape, self.n_agents)
        own = [*self._observations.keys, "action_mask", "mask", "action", "reward"]
        agents = {name: entries.pop(name) for name in own if name in entries}
        if "global_state" in entries:
            entries["state"] = entries.pop("global_state")
        infos = (
            [] if signature.turns else [it for it in self._batch.reader.info_names if it in entries]
        )
        if infos:
            agents["info"] = kind({name: entries.pop(name) for name in infos}, shape=inner)
        return kind(entries | {GROUP: kind(agents, shape=inner)}, shape=shape)

    def _is_movers(self, name: str) -> bool:
        """Whether the batch has that only for the player to move, where each agent needs one."""
        signature = self._batch.core.signature
        is_obs = name in self._observations.keys
        return signature.turns and (signature.observers == 1 if is_obs else name == "action_mask")

    def _dealt_out(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """Those who wait may take only the last action, and unless they observe, get zeros."""
        self._player.copy_(tensors["player"])  # in place, for a CUDA graph
        moves = self._player.unsqueeze(1) == self._seats
        for name in filter(self._is_movers, [*tensors]):
            rows = tensors[name].to(moves.device).unsqueeze(1)
            waiting = torch.zeros_like(rows[:1])
            if name == "action_mask":
                waiting[..., -1] = True
            is_movers = expand_as_right(moves, rows.expand(*moves.shape, *rows.shape[2:]))
            tensors[name] = torch.where(is_movers, rows, waiting)
        return tensors | {"mask": moves}

    def _action_rows(self, tensordict: TensorDictBase) -> Any:
        rows = super()._action_rows(tensordict)
        if not self._batch.core.signature.turns:
            return rows
        require_shape("action", rows, (self._batch.num_envs, self.n_agents, *rows.shape[2:]))
        player = self._player.to(rows.device)
        return rows[torch.arange(len(player), device=rows.device), player]


class ResidentTeamEnv(TeamEnv, ResidentEnv):
    pass
