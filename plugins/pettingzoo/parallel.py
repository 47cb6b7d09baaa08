"""The parallel env. All agents act at every step, and their episode ends together."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo

from fpga_gym_core import InvalidTypeError, InvalidValueError, Results, Snapshot, checks
from fpga_gym_pettingzoo.agents import Agents, ByAgent


class ParallelEnv(Agents, pettingzoo.ParallelEnv):  # type: ignore[misc]
    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        results = self._reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._seen(results)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents and self._batch.running and isinstance(actions, Mapping) and not actions:
            return {}, {}, {}, {}, {}  # as PettingZoo's own games do, which wrappers rely on
        self._require_agents()
        results = self._batch.step(self._joint(actions))
        rewards = dict(zip(self.agents, results.reward[0].tolist(), strict=True))
        terminations = dict.fromkeys(self.agents, results.terminated.item())
        truncations = dict.fromkeys(self.agents, results.truncated.item())
        if results.terminated.item() or results.truncated.item():
            self.agents = []
        self._screen.refresh()
        observations, infos = self._seen(results)
        return observations, rewards, terminations, truncations, infos

    def restore(self, saved: Snapshot) -> tuple[ByAgent, ByAgent] | None:
        """Goes back to a snapshot, options too, and returns its observations and infos."""
        results = self._batch.restore(saved)
        playing = saved.started and not saved.lanes["ended"][0]
        self.agents = self.possible_agents.copy() if playing else []
        return results and self._seen(results)

    def _joint(self, actions: Mapping[str, Any]) -> np.ndarray[Any, Any]:
        if not isinstance(actions, Mapping):
            raise InvalidTypeError(f"actions must be a dict by agent, not {reprlib.repr(actions)}")
        for agent in actions:
            self._known(agent)
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise InvalidValueError(f"actions has none for {', '.join(missing)}")
        shape = self._batch.core.signature.action_field.shape[1:]
        each = [checks.array(f"actions[{agent!r}]", actions[agent], shape) for agent in self.agents]
        return np.array([each])

    def _seen(self, results: Results) -> tuple[ByAgent, ByAgent]:
        observations, infos = {}, {}
        for player, agent in enumerate(self.possible_agents):
            observations[agent], infos[agent] = self._own(player, results)
        return observations, infos
