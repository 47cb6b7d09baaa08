"""What PettingZoo's two kinds of env share: one lane, whose players are named agents."""

import copy
import inspect
import reprlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from fpga_gym_core import Batch, CallOrderError, Results, UnknownNameError, checks, layout_spaces
from fpga_gym_kit import players
from fpga_gym_kit.attributes import Attributes
from fpga_gym_kit.window import OneLane, Screen

ByAgent = dict[str, Any]


class Agents(OneLane, Attributes):
    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        signature, self._screen = batch.core.signature, Screen(batch)
        self.possible_agents = players.names(signature)
        self.agents: list[str] = []
        facts = {"name": batch.env_id, "is_parallelizable": not signature.turns}
        self.metadata = self._screen.metadata() | facts
        self.observation_spaces: dict[str, Space[Any]] = {}
        self.action_spaces: dict[str, Space[Any]] = {}
        for player, agent in enumerate(self.possible_agents):
            self.observation_spaces[agent], self.action_spaces[agent] = self._spaces(player)

    @property
    def state_space(self) -> Space[Any]:
        signature = self._batch.core.signature
        if signature.state_column is not None:
            return layout_spaces.for_field(signature.columns[signature.state_column])
        return spaces.flatten_space(self._all_seen())

    def state(self) -> NDArray[Any]:
        """The env's `global_state` or, if it has none, every agent's observation end to end."""
        results = self._batch.observe()
        if (column := self._batch.core.signature.state_column) is not None:
            return np.asarray(results.columns[column][0])
        seen = tuple(self._own(player, results)[0] for player in range(len(self.possible_agents)))
        return np.asarray(spaces.flatten(self._all_seen(), seen))

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[self._known(agent)]

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[self._known(agent)]

    def _spaces(self, player: int) -> tuple[Space[Any], Space[Any]]:
        """Those of that player's observations and actions."""
        return copy.deepcopy(players.spaces_of(self._batch.core, player))  # to be seeded apart

    def _all_seen(self) -> Space[Any]:
        core = self._batch.core
        return spaces.Tuple(players.spaces_of(core, it)[0] for it in range(core.signature.players))

    def _own(self, player: int, results: Results) -> tuple[Any, dict[str, Any]]:
        """That player's observation and info."""
        batch = self._batch
        columns = players.shown_to(player, batch, 0, results.columns)
        rows = players.rows_of(batch.core.signature, columns, 0, player)
        info = batch.reader.info(rows)
        info.pop("global_state", None)
        return batch.reader.observation(rows), info

    def _known(self, agent: str) -> str:
        if agent not in self.possible_agents:
            known = ", ".join(self.possible_agents)
            raise UnknownNameError(f"there is no agent {reprlib.repr(agent)}. Known: {known}.")
        return agent

    def _require_agents(self) -> None:
        if not self.agents:
            raise CallOrderError("no agent is playing: call reset first")

    def _reset(self, seed: int | None, options: Mapping[str, Any] | None) -> Results:
        seeds = None if seed is None else [seed]
        results = self._batch.reset(seed=seeds, options=self._reset_options(options))
        self._screen.refresh()
        return results

    def _reset_options(self, options: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
        """PettingZoo's API test demands that unknown options be taken, so they only warn."""
        if not isinstance(options, Mapping):
            return options
        known = inspect.signature(self._batch.core.option_values).parameters
        for name in options:
            if name not in known:
                message = f"{self} ignores the reset option {name!r}.{checks.hint(name, known)}"
                warnings.warn(message, stacklevel=4)
        return {name: value for name, value in options.items() if name in known}
