"""Registers the library, and gives every env an id in Gymnasium's own registry."""

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs import registration
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from fpga_gym_core import (
    NO_LIMIT,
    Batch,
    InvalidTypeError,
    InvalidValueError,
    Library,
    Variant,
    checks,
    hookimpl,
)
from fpga_gym_gymnasium import callers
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
    return make_vec(env_id, num_envs, **callers.without_backend(keywords))


def make(env_id: str, **keywords: Any) -> Env:
    batch = Batch(env_id, 1, **keywords)
    callers.note_single(batch)
    env = Env(batch) if batch.core.signature.mask_column is None else MaskedEnv(batch)
    env.spec = _spec_of(batch, keywords)
    return env


def make_without_limit(env_id: str, **keywords: Any) -> Env | callers.UnderGymEnv:
    """For `gymnasium.make`, which keeps the time limit to itself and adds a wrapper for it."""
    keywords = callers.without_backend(keywords)
    limit = _limit_of_wrapper()
    if (skip := keywords.pop("frameskip", None)) is not None:
        return callers.UnderGymEnv(make(env_id, **keywords | {"max_episode_steps": limit}), skip)
    env = make(env_id, **{"max_episode_steps": NO_LIMIT} | keywords)
    env._wrapper_limit = limit or NO_LIMIT
    if (skip := env._batch.configuration.frame_skip) > 1:
        env.configure(frame_skip=skip)  # which hands it the limit, in ticks
    return env


def _limit_of_wrapper() -> int | None:
    """The limit of the `gymnasium.make` that is calling, if one is. It passes it to no env."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not registration.make.__code__:
        frame = frame.f_back
    names = frame.f_locals if frame else {}
    if (spec := names.get("env_spec")) is None:
        return None
    return int(names.get("max_episode_steps") or spec.max_episode_steps or NO_LIMIT)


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
