"""The env for a game with turns. One agent acts at each step, and all of them end together."""

import contextlib
import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces

from fpga_gym_core import (
    Batch,
    Columns,
    DesignError,
    InvalidValueError,
    Op,
    Request,
    Results,
    Snapshot,
    checks,
    lane_fields,
    open_lanes,
)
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
        core = self._batch.core
        moves = core.action_space()
        mask = spaces.Box(0, 1, (spaces.flatdim(moves),), np.int8)
        seen = spaces.Dict(observation=core.observation_space(), action_mask=mask)
        return copy.deepcopy((seen, moves))  # each agent's are seeded by themselves

    def _begin(self, results: Results, *, playing: bool) -> None:
        self.agents = self.possible_agents.copy() if playing else []
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None  # `_was_dead_step` keeps this
        self._pass_turn(results)

    def _pass_turn(self, results: Results) -> None:
        info = self._unpacked(results.columns)[1]
        self.agent_selection = self.possible_agents[info["player"]]
        has_more = info.keys() - {"player", "action_mask"}
        self.infos = {one: self._seen(one, results)[1] if has_more else {} for one in self.agents}

    def _seen(self, agent: str, results: Results) -> tuple[dict[str, Any], dict[str, Any]]:
        """An agent's observation, with the mask in it, and the rest of its info."""
        player = self.possible_agents.index(agent)
        observation, info = self._unpacked(results.columns)
        if waits := info["player"] != player:
            observation, info = self._unpacked(_shown_to(player, self._batch))
        if info.pop("player") != player:
            raise DesignError(f"{self._batch.env_id}: turned_to must make it {agent}'s turn")
        mask = info.pop("action_mask").astype(np.int8) * (not waits)
        return {"observation": observation, "action_mask": mask}, info

    def _unpacked(self, columns: Columns) -> tuple[Any, dict[str, Any]]:
        rows = [column[0] for column in columns]
        return self._batch.reader.observation(rows), self._batch.reader.info(rows)


def _shown_to(player: int, batch: Batch) -> Columns:
    """What the rules make of a copy of the lane that is turned to that player."""
    core, copied = batch.core, batch.read()
    state, _ = lane_fields.from_records(core.design, copied)
    changes = core.turned_to({name: rows[0] for name, rows in state.items()}, player)
    lane_fields.overwrite(core.design, {name: [one] for name, one in changes.items()}, copied)
    with contextlib.closing(open_lanes("cpu", Request(core.design, 1, threads=1))) as lane:
        lane.write(copied)
        columns = lane.run(Op.HOLD, batch.configuration.settings, None, None).columns
    return view.show(columns) if (view := core.view()) else columns
