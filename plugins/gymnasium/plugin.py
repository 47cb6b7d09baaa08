"""Registers the library, and gives every env an id in Gymnasium's own registry."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from fpga_gym_core import (
    NO_LIMIT,
    Batch,
    Configuration,
    InvalidTypeError,
    InvalidValueError,
    Library,
    Variant,
    checks,
    hookimpl,
)
from fpga_gym_core.registry import registry
from fpga_gym_gymnasium.base import with_limit
from fpga_gym_gymnasium.single import Env, MaskedEnv
from fpga_gym_gymnasium.vector import VectorEnv, known_mode
from fpga_gym_kit.libraries import one_player_batch


class Gymnasium(Library):
    name = "gymnasium"

    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> VectorEnv:
        return make_vec(env_id, num_envs, **keywords)

    def announce(self, variants: Sequence[Variant]) -> None:
        for spec in map(_spec, variants):
            gymnasium.registry.setdefault(spec.id, spec)


class CleanRL(Library):
    name = "cleanrl"

    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> Any:
        """With `gamma`, observations are normalised, and rewards by the returns' spread."""
        from fpga_gym_gymnasium.cleanrl import EpisodeInfos, Normalized

        if "autoreset_mode" in keywords:
            raise InvalidTypeError("library='cleanrl' takes no autoreset_mode: it is SameStep")
        if (gamma := keywords.pop("gamma", None)) is not None:
            gamma = checks.number("gamma", gamma, 0, 1)
        batch = one_player_batch(self.name, env_id, num_envs, **keywords)
        if gamma is not None and not isinstance(batch.core.observation_space(), spaces.Box):
            batch.close()
            raise InvalidValueError(f"gamma needs observations in a Box, unlike those of {env_id}")
        envs = EpisodeInfos(VectorEnv(batch, AutoresetMode.SAME_STEP))
        return envs if gamma is None else Normalized(envs, gamma)


@hookimpl
def fpga_gym_libraries() -> list[Library]:
    return [Gymnasium(), CleanRL()]


def make_vec(env_id: str, num_envs: int, **keywords: Any) -> VectorEnv:
    mode = known_mode(keywords.pop("autoreset_mode", AutoresetMode.NEXT_STEP))
    batch = Batch(env_id, num_envs, np.float64, **keywords)
    envs = VectorEnv(batch, mode)
    envs.spec = _spec_of(batch, keywords | {"num_envs": num_envs, "autoreset_mode": mode.value})
    return envs


def make_vec_by_id(env_id: str, num_envs: int, **keywords: Any) -> VectorEnv:
    """For `gymnasium.make_vec`."""
    return make_vec(env_id, num_envs, **_without_backend(keywords))


def make(env_id: str, **keywords: Any) -> Env:
    batch = Batch(env_id, 1, **keywords)
    env = Env(batch) if batch.core.signature.mask_column is None else MaskedEnv(batch)
    env.spec = _spec_of(batch, keywords)
    return env


def make_without_limit(env_id: str, **keywords: Any) -> Env:
    """For `gymnasium.make`, which keeps the time limit to itself and adds a wrapper for it."""
    if "frameskip" in keywords:
        Configuration(*registry().envs[env_id], {"frame_skip": keywords["frameskip"]})  # may refuse
        # In Python's own words, which tell a caller that tries it on every env to skip by itself.
        raise InvalidTypeError("got an unexpected keyword argument 'frameskip': use frame_skip")
    env = make(env_id, **{"max_episode_steps": NO_LIMIT} | _without_backend(keywords))
    env._wrapper_limit, env._repeats_end = _limit_of_wrapper(sys._getframe(1).f_locals), True
    if (skip := env._batch.configuration.frame_skip) > 1 or env._batch.core.design.reads_time_limit:
        env.configure(frame_skip=skip)  # which hands it the limit, in ticks
    return env


def _limit_of_wrapper(names: dict[str, Any]) -> int:
    """From `gymnasium.make`'s own variables, since it tells an env nothing of its limit.

    The limit counts ticks, so an env that skips frames has to know it. An `additional_wrappers`
    could pass it on, but `gymnasium.make_vec` refuses an id that has those.
    """
    if "env_spec" not in names:  # some other caller of the entry point, which adds no wrapper
        return NO_LIMIT
    return int(names["max_episode_steps"] or names["env_spec"].max_episode_steps or NO_LIMIT)


def _without_backend(keywords: dict[str, Any]) -> dict[str, Any]:
    """RLlib's stock runner passes `env_config` on as it is, the same to every env."""
    if "backend" not in keywords:
        return keywords
    if keywords["backend"] != "fpga" or keywords.get("seed") is not None:
        raise InvalidValueError(
            'a backend other than "fpga", or one with a seed, needs fpga_gym_rllib.adapt(config)'
        )
    return {name: value for name, value in keywords.items() if name != "backend"}


def _spec(variant: Variant) -> EnvSpec:
    return EnvSpec(
        id=f"FPGA/{variant.id.replace('/', '-')}",  # Gymnasium allows one namespace
        entry_point=f"{__name__}:{make_without_limit.__name__}",
        vector_entry_point=f"{__name__}:{make_vec_by_id.__name__}",
        reward_threshold=variant.reward_threshold,
        max_episode_steps=variant.max_episode_steps,
        kwargs={"env_id": variant.id},
    )


def _spec_of(batch: Batch, keywords: dict[str, Any]) -> EnvSpec:
    """A spec from which Gymnasium makes the same env again."""
    spec, kwargs = _spec(batch.configuration.variant), {"env_id": batch.address} | keywords
    return with_limit(dataclasses.replace(spec, kwargs=kwargs), batch.configuration)
