"""What the `backend` key of `env_config` means."""

import re
from collections.abc import Mapping
from typing import Any

import gymnasium
from ray.tune.registry import ENV_CREATOR, _global_registry

from fpga_gym_core import (
    NO_LIMIT,
    Configuration,
    InvalidTypeError,
    InvalidValueError,
    checks,
    seeds,
)
from fpga_gym_core.registry import registry
from fpga_gym_kit import players

KEY, FPGA, GYMNASIUM = "backend", "fpga", "gymnasium"
MASK, ENCODE = "action_mask", "encode"
OWN_KEYS = (KEY, MASK, ENCODE)
"""These are for the runner, and no env gets them."""

_PLACEMENT = ("runs_on", "threads")
_NOT_OPTIONS = (*OWN_KEYS, *_PLACEMENT, "seed", "render_mode")


def is_fpga(env_config: Mapping[str, Any]) -> bool:
    backend = env_config.get(KEY, GYMNASIUM)
    if backend not in (FPGA, GYMNASIUM):
        raise InvalidValueError(f"{KEY} must be {FPGA!r} or {GYMNASIUM!r}, not {backend!r}")
    return bool(backend == FPGA)


def wants_masks(env_config: Mapping[str, Any]) -> bool:
    wanted = KEY in env_config and env_config.get(MASK, False)
    if not isinstance(wanted, bool):
        raise InvalidTypeError(f"{MASK} must be True or False, not {wanted!r}")
    return wanted


def stock_keywords(env_config: Mapping[str, Any]) -> dict[str, Any]:
    """For the `gymnasium` backend, so that a grid's trials can share one `runs_on`."""
    return {key: value for key, value in env_config.items() if key not in (*OWN_KEYS, *_PLACEMENT)}


def checked_id(env: object, env_config: Mapping[str, Any], *, several: bool) -> str:
    """Ours, for a config with one agent or several. It opens no device, so a driver can call it."""
    found = registry().envs[_own_id(env)]
    known = [*Configuration.option_names(found.env), *_NOT_OPTIONS]
    checks.keywords(found.variant.id, "env_config key", env_config, known)
    options = {key: value for key, value in env_config.items() if key not in _NOT_OPTIONS}
    options = players.for_several(found.variant.id, options) if several else options
    configuration = Configuration(*found, options)
    if several:
        players.require_several("a multi-agent config", configuration)
    else:
        players.require_one("a single-agent config", configuration)
    if configuration.max_episode_steps != NO_LIMIT:
        players.require_all_shown("at a time limit every agent must observe", configuration)
    if ENCODE in env_config and not (several and callable(env_config[ENCODE])):
        raise InvalidTypeError(f"{ENCODE} must be a function, and is for multi-agent configs")
    if wants_masks(env_config) and configuration.core.signature.mask_column is None:
        raise InvalidValueError(f"env_config has {MASK}=True, but {found.variant.id} has no masks")
    if env_config.get("seed") is not None:
        checks.integer("seed", env_config["seed"], 0, seeds.MAX_SEED)
    return found.variant.id


def _own_id(env: object) -> str:
    if not isinstance(env, str) or _global_registry.contains(ENV_CREATOR, env):
        raise InvalidTypeError(
            f"{KEY}={FPGA!r} needs an id from fpga_gym.list_envs(), but {env!r} stands for an env "
            "creator of your own, which would be ignored"
        )
    name = env.rpartition(":")[2]  # Gymnasium's "module:id"
    if name.startswith("FPGA/") and name in gymnasium.registry:
        return str(gymnasium.spec(name).kwargs["env_id"])
    _refuse_atari(name)
    if registry().envs.resolve(env)[1] != env:
        raise InvalidValueError(
            f"RLlib's workers take only installed envs. Run: pip install -e {env}"
        )
    return env


def _refuse_atari(name: str) -> None:
    """To RLlib, even our own "Seaquest-v0" names the Atari game."""
    parts = re.fullmatch(r"(?:ALE/)?(\w+?)(?:NoFrameskip|Deterministic)?-v\d+", name)
    miniature = f"MinAtar/{parts[1]}-v0" if parts else None
    has_miniature = miniature in registry().envs.names()
    if has_miniature or name.startswith("ALE/"):
        advice = f" For MinAtar's miniature of it, ask for {miniature!r}." * has_miniature
        raise InvalidValueError(
            f"{name!r} is an Atari game of ALE, which {KEY}={FPGA!r} cannot run.{advice}"
        )
