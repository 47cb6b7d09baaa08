"""The env for a game with turns. One agent acts at each step, and all of them end together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces

from fpga_gym_core import Batch, InvalidValueError, Results, Snapshot, checks
from fpga_gym_pettingzoo.agents import Agents, ByAgent


class AECEnv(Agents, pettingzoo.AECEnv):  # type: ignore[misc]
    terminations: ByAgent
    truncations: ByAgent
    _cumulative_rewards: ByAgent

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.agent_selection = self.possible_agents[0]

    def observe(self, agent: str) -> dict[str, Any]:
        """The present position from that agent's side. While it waits, no action is legal."""
        return self._seen(self._known(agent), self._batch.observe())[0]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._begin(self._reset(seed, options), playing=True)

    def step(self, action: Any) -> None:
        self._require_agents()
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            if action is not None:
                raise InvalidValueError(f"the game is over, so {mover}'s action must be None")
            self._was_dead_step(None)
            return
        actions = checks.array("action", action, ())[None]
        results = self._batch.step(actions)
        self.rewards = dict(zip(self.agents, results.reward[0].tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, results.terminated.item())
        self.truncations = dict.fromkeys(self.agents, results.truncated.item())
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        self._pass_turn(results)
        self._screen.refresh(actions)

    def restore(self, saved: Snapshot) -> None:
        """Goes back to a snapshot, options too."""
        if results := self._batch.restore(saved):
            self._begin(results, playing=not saved.lanes["ended"][0])
        else:
            self.agents = []

    def _spaces(self, player: int) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        seen, moves = super()._spaces(player)
        mask = spaces.Box(0, 1, (spaces.flatdim(moves),), np.int8)
        return spaces.Dict(observation=seen, action_mask=mask), moves

    def _begin(self, results: Results, *, playing: bool) -> None:
        self.agents = self.possible_agents.copy() if playing else []
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None  # `_was_dead_step` keeps this
        self._pass_turn(results)

    def _pass_turn(self, results: Results) -> None:
        info = self._batch.reader.info(results.columns)
        self.agent_selection = self.possible_agents[info["player"][0]]
        has_more = info.keys() - {"player", "action_mask", "global_state"}
        self.infos = {one: self._seen(one, results)[1] if has_more else {} for one in self.agents}

    def _seen(self, agent: str, results: Results) -> tuple[dict[str, Any], dict[str, Any]]:
        """An agent's observation, with the mask in it, and the rest of its info."""
        player = self.possible_agents.index(agent)
        observation, info = self._own(player, results)
        moves = self._batch.reader.info(results.columns)["player"][0] == player
        mask = info.pop("action_mask").astype(np.int8) * moves
        del info["player"]
        return {"observation": observation, "action_mask": mask}, info
