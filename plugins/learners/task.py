"""What is to be learned: an env under its options, as one of its players meets it."""

import contextlib
import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from fpga_gym_core import (
    NO_LIMIT,
    Batch,
    Configuration,
    InvalidValueError,
    Preset,
    layout_spaces,
    seeds,
)
from fpga_gym_core.registry import registry
from fpga_gym_evaluation.stepping import Played
from fpga_gym_kit import players
from fpga_gym_kit.sampling import RandomPlay, masks_of
from fpga_gym_learners.players import Player, play_batch, play_pool
from fpga_gym_pool import Pool

MakePlayer = Callable[[int, np.random.Generator], Player]
"""For one seat in that many lanes."""

_PROBED_LANES, _PROBED_STEPS = 8, 48


class Task(ABC):
    """The spaces are one player's."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    preset: Preset | None = None
    threshold: float | None = None
    has_winner = False
    is_endless = False  # it has no time limit, so training and `play` set one
    players = movers = 1
    has_rivals = False  # several players, who do not share a reward
    info_names: tuple[str, ...] = ()
    has_mask = False
    masked = False  # it has a mask, with a flag for each of the player's actions

    def __init__(self, env: str, options: Mapping[str, Any], runs_on: str | None) -> None:
        self.env, self.env_id = env, env  # the first is perhaps a path
        self.options, self.runs_on = dict(options), runs_on

    @abstractmethod
    def play(
        self, episodes: int, ours: MakePlayer, theirs: MakePlayer, ticks: int, **keywords: Any
    ) -> Played:
        """Our results. `keywords` are `seed` and `threads`, and `ticks` limits endless episodes."""

    def probes(self) -> Iterator[Any]:
        """Some batches of observations from random play, always the same, if they are cheap."""
        yield from ()

    def state_space(self) -> spaces.Space[Any]:
        """What a central critic sees."""
        raise InvalidValueError(
            f"central_critic needs a team that acts at once or has a global_state, unlike "
            f"{self.env_id}"
        )

    def require_rival(self, other: "Task") -> None:
        """Refuses an agent of that task as our opponent."""
        if not self.has_rivals:
            raise InvalidValueError(f"with these options, {self.env_id} has no seat for a rival")
        ours, theirs = ((it.env_id, it.observation_space, it.action_space) for it in (self, other))
        if ours != theirs:
            raise InvalidValueError(f"the agent plays {ours}, and its rival {theirs}")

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
        self.has_rivals = self.players > 1 and not signature.shared_reward
        self.state_options = {"global_state": True} if "global_state" in self.options else {}
        with contextlib.closing(self.batch(1, 1)) as batch:  # a missing device shows now
            self.info_names = tuple(batch.reader.info_names)

    def limited(self, ticks: int) -> dict[str, Any]:
        """The options, with that time limit if they have none: a poor policy might never end."""
        return self.options | {"max_episode_steps": ticks} if self.is_endless else self.options

    def batch(self, lanes: int, ticks: int, **keywords: Any) -> Batch:
        keywords = {"runs_on": self.runs_on} | self.limited(ticks) | keywords
        return Batch(self.env, lanes, **keywords)

    def play(
        self, episodes: int, ours: MakePlayer, theirs: MakePlayer, ticks: int, **keywords: Any
    ) -> Played:
        """We take each seat among rivals in turn, and all the seats of a team."""
        lane_seeds = seeds.initial(seed := keywords.pop("seed"), episodes)
        sides, rng = self.players if self.has_rivals else 1, np.random.default_rng(seed)
        whole: Any = [np.zeros(episodes, kind) for kind in (float, int, float, bool)]
        for side in range(min(sides, episodes)):
            own = lane_seeds[side::sides]
            makers = (ours if seat % sides == side else theirs for seat in range(self.players))
            with contextlib.closing(self.batch(len(own), ticks, seed=own, **keywords)) as batch:
                played = play_batch(batch, [make(len(own), rng) for make in makers], self.masked)
            for to, part in zip(whole, played, strict=True):
                to[side::sides] = part[:, side] if part.ndim > 1 else part
        return Played(*whole)

    def probes(self) -> Iterator[Any]:
        keywords: dict[str, Any] = {"seed": 0, "threads": 1, "runs_on": "cpu"}
        with contextlib.closing(self.batch(_PROBED_LANES, _PROBED_STEPS, **keywords)) as batch:
            sample = RandomPlay(batch_space(batch.core.action_space(), _PROBED_LANES), 0)
            batch.reset()
            for _ in range(_PROBED_STEPS):
                results = batch.step_then_reset(sample(masks_of(batch)))
                yield batch.reader.observation(results.columns)

    def state_space(self) -> spaces.Space[Any]:
        kind, variant = registry().envs[self.env]
        signature = Configuration(kind, variant, self.options | self.state_options).core.signature
        if signature.shared_reward and signature.state_column is not None:
            return layout_spaces.for_field(signature.columns[signature.state_column])
        if signature.shared_reward and self.movers > 1:
            return spaces.Tuple([self.observation_space] * self.movers)
        return super().state_space()


class EngineTask(Task):
    """Of an emulator or the like, whose envs only a pool can have."""

    def __init__(self, env: str, options: Mapping[str, Any], runs_on: str | None) -> None:
        super().__init__(env, options, runs_on)
        with self.pool(1, 1) as pool:
            self.observation_space = pool.single_observation_space
            self.action_space = pool.single_action_space

    def play(
        self, episodes: int, ours: MakePlayer, theirs: MakePlayer, ticks: int, **keywords: Any
    ) -> Played:
        with self.pool(1, episodes, **keywords) as pool:
            return play_pool(pool, ours(episodes, np.random.default_rng(keywords["seed"])))

    def scored(self) -> Task:
        task, engine = copy.copy(self), registry().envs.engine_of(self.env)
        assert engine is not None
        task.options = self.options | engine.scoring
        return task


def task_for(env: str, options: Mapping[str, Any], runs_on: str | None) -> Task:
    return (EngineTask if registry().envs.engine_of(env) else CoreTask)(env, options, runs_on)
