"""One batch of games, as the vector env that RLlib's multi-agent runner steps."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.env.vector.vector_multi_agent_env import VectorMultiAgentEnv

from fpga_gym_core import Batch, Columns, Mask
from fpga_gym_kit import players
from fpga_gym_rllib.backend import MASK

ByAgent = list[dict[str, Any]]  # for each game
Encode = Callable[[Any], NDArray[np.float32]]


class Games(VectorMultiAgentEnv):
    """Whoever is given an observation acts next. An ended game is reset by its next step.

    `encode` makes a network's input from many observations, and `counted` tells which of the
    episodes that have ended RLlib is to know of.
    """

    def __init__(
        self, batch: Batch, encode: Encode, masked: bool, counted: Callable[[Mask], Mask]
    ) -> None:
        self.batch, self.num_envs, self._signature = batch, batch.num_envs, batch.core.signature
        self._encode, self._masked, self._counted = encode, masked, counted
        self._agents = players.names(self._signature)
        seen, acted = players.spaces_of(batch.core, 0)
        example = players.mapped(lambda part: np.asarray(part)[None], copy.deepcopy(seen).sample())
        seen = spaces.Box(-np.inf, np.inf, encode(example).shape[1:])
        if masked:
            seen = spaces.Dict(
                {"observations": seen, MASK: spaces.Box(0, 1, (spaces.flatdim(acted),))}
            )
        self._idle = (
            np.zeros(self._signature.action_field.shape, acted.dtype) + batch.check_actions.lows
        )

        game: Any = (
            MultiAgentEnv()
        )  # RLlib asks each game for its agents and spaces, and nothing else
        game.agents = game.possible_agents = [*self._agents]
        game.observation_spaces = self.single_observation_spaces = dict.fromkeys(self._agents, seen)
        game.action_spaces = self.single_action_spaces = {
            agent: players.spaces_of(batch.core, player)[1]
            for player, agent in enumerate(self._agents)
        }
        self.single_observation_space = spaces.Dict(self.single_observation_spaces)
        self.single_action_space = spaces.Dict(self.single_action_spaces)
        self.envs = [game] * self.num_envs

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        return self._shown(self.batch.reset(seed=seed, options=options).columns)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        results = self.batch.step_or_reset([self._joint(chosen) for chosen in actions])
        counted = self._counted(results.terminated | results.truncated)
        terminated, truncated = results.terminated & counted, results.truncated & counted
        seen, infos = self._shown(results.columns)
        if self._signature.turns:
            for game in np.flatnonzero(truncated & ~terminated).tolist():
                self._show_all(game, results.columns, seen[game], infos[game])
        rewards = [dict(zip(self._agents, row, strict=True)) for row in results.reward.tolist()]
        return seen, rewards, _flags(terminated), _flags(truncated & ~terminated), infos

    def close_extras(self, **keywords: Any) -> None:
        self.batch.close()

    def _joint(self, chosen: dict[str, Any]) -> Any:
        """A game that has ended gets no actions."""
        if not chosen:
            return self._idle
        return (
            next(iter(chosen.values()))
            if self._signature.turns
            else [chosen[it] for it in self._agents]
        )

    def _shown(self, columns: Columns) -> tuple[ByAgent, ByAgent]:
        signature = self._signature
        games = np.arange(self.num_envs).repeat(signature.movers)
        seats = np.tile(np.arange(signature.movers), self.num_envs)
        if signature.turns:
            seats = self.batch.reader.info(columns)["player"]
        seen: ByAgent = [{} for _ in range(self.num_envs)]
        infos: ByAgent = [{} for _ in range(self.num_envs)]
        for game, seat, (obs, info) in zip(
            games.tolist(), seats.tolist(), self._rows(columns, games, seats), strict=True
        ):
            seen[game][self._agents[seat]], infos[game][self._agents[seat]] = obs, info
        return seen, infos

    def _show_all(
        self, game: int, columns: Columns, seen: dict[str, Any], infos: dict[str, Any]
    ) -> None:
        """RLlib needs a last observation from every agent of an episode that is cut short."""
        for seat, agent in enumerate(self._agents):
            own = players.shown_to(seat, self.batch, game, columns)
            ((seen[agent], infos[agent]),) = self._rows(own, np.array([0]), np.array([seat]))

    def _rows(self, columns: Columns, games: Any, seats: Any) -> list[tuple[Any, dict[str, Any]]]:
        rows, reader = players.rows_of(self._signature, columns, games, seats), self.batch.reader
        seen: Any = self._encode(reader.observation(rows))
        infos = reader.info(rows)
        if self._masked:
            pairs = zip(seen, infos[MASK].astype(np.float32), strict=True)
            seen = [{MASK: mask, "observations": obs} for obs, mask in pairs]
        return [
            (obs, {name: values[i] for name, values in infos.items()}) for i, obs in enumerate(seen)
        ]


def _flags(ended: Mask) -> ByAgent:
    return [{"__all__": flag} for flag in ended.tolist()]
