"""What is to be learned: an env under its options, as one of its players meets it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from gymnasium import spaces

from fpga_gym_core import NO_LIMIT, Batch, Configuration, InvalidValueError, Preset
from fpga_gym_core.registry import registry
from fpga_gym_kit import players
from fpga_gym_learners.tables import Opponent, Pooled, Solo, Table, Together, Turns
from fpga_gym_pool import Pool


class Task(ABC):
    """The spaces are one player's."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    preset: Preset | None = None
    threshold: float | None = None
    has_winner = False
    is_endless = False  # it has no time limit, so `table` sets one
    players = movers = 1
    has_mask = False
    masked = False  # it has a mask, with a flag for each of the player's actions

    def __init__(self, env: str, options: Mapping[str, Any], runs_on: str | None) -> None:
        self.env, self.env_id = env, env  # the first is perhaps a path
        self.options, self.runs_on = dict(options), runs_on

    @abstractmethod
    def table(self, lanes: int, opponent: Opponent, ticks: int, **keywords: Any) -> Table:
        """`keywords` are `seed` and `threads`. `ticks` limits episodes that have no limit."""

    def scored(self) -> "Task":
        """The same without any aids to learning, so that a return is the game's own score."""
        return self

    def pool(self, groups: int, size: int, **keywords: Any) -> Pool:
        return Pool(self.env, groups * size, size, runs_on=self.runs_on, **keywords | self.options)

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.action_space, spaces.Discrete)

    def outputs(self) -> int:
        """A network has one for each choice, or for each number of a continuous action."""
        space = self.action_space
        if not isinstance(space, spaces.Discrete | spaces.Box):
            raise InvalidValueError(
                f"the learners need actions that are a Discrete or a Box, and {self.env_id} has "
                f"{space}"
            )
        return spaces.flatdim(space)


class CoreTask(Task):
    def __init__(self, env: str, options: Mapping[str, Any], runs_on: str | None) -> None:
        kind, variant = registry().envs[env]
        configuration = Configuration(kind, variant, options)
        super().__init__(env, configuration.options, runs_on)
        core, signature = configuration.core, configuration.core.signature
        self.env_id, self.has_winner = variant.id, core.has_winner
        self.preset, self.threshold = variant.preset, variant.reward_threshold
        self.players, self.movers = signature.players, signature.movers
        if self.players > 1:
            players.require_several("a learner", configuration)
        if signature.observers > self.movers:
            raise InvalidValueError(
                f"the learners see only what the player to move does, so {variant.id} must not "
                f"have everyone_observes=True"
            )
        self.observation_space, self.action_space = players.spaces_of(core, 0)
        if (column := signature.mask_column) is not None:
            flags = signature.columns[column].shape[self.movers > 1 :]
            self.has_mask, self.masked = True, self.is_discrete and flags == (self.outputs(),)
        self.is_endless = self.options["max_episode_steps"] == NO_LIMIT
        self._kind = Solo if self.players == 1 else Turns if signature.turns else Together
        Batch(env, 1, runs_on=runs_on, **self.options).close()  # a missing device shows now

    def limited(self, ticks: int) -> dict[str, Any]:
        """The options, with that time limit if they have none: a poor policy might never end."""
        return self.options | {"max_episode_steps": ticks} if self.is_endless else self.options

    def table(self, lanes: int, opponent: Opponent, ticks: int, **keywords: Any) -> Table:
        batch = Batch(self.env, lanes, runs_on=self.runs_on, **keywords, **self.limited(ticks))
        return self._kind(batch, self.masked, opponent)


class EngineTask(Task):
    """Of an emulator or the like, whose envs only a pool can have."""

    def __init__(self, env: str, options: Mapping[str, Any], runs_on: str | None) -> None:
        super().__init__(env, options, runs_on)
        with self.pool(1, 1) as pool:
            self.observation_space = pool.single_observation_space
            self.action_space = pool.single_action_space

    def table(self, lanes: int, opponent: Opponent, ticks: int, **keywords: Any) -> Table:
        return Pooled(self.pool(1, lanes, **keywords))

    def scored(self) -> Task:
        task, engine = copy.copy(self), registry().envs.engine_of(self.env)
        assert engine is not None
        task.options = self.options | engine.scoring
        return task


def task_for(env: str, options: Mapping[str, Any], runs_on: str | None) -> Task:
    return (EngineTask if registry().envs.engine_of(env) else CoreTask)(env, options, runs_on)
