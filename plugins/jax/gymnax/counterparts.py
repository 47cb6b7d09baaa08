"""The envs that gymnax has too: our id for each, and their names for its options and its state."""

import functools
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import gymnax
import jax.numpy as jnp

from fpga_gym_jax.gymnax import minatar, seaquest
from fpga_gym_jax.gymnax.names import Fields, shown_as, taken_as


@dataclass(frozen=True)
class Counterpart:
    """`shown` turns one lane's fields into gymnax's, and `taken` turns those and `time` back."""

    env_id: str
    shown: Callable[[Fields], Fields]
    taken: Callable[[Fields], Fields]
    loose: tuple[str, ...] = ()  # fields that may read back as another value that means the same
    keywords: Mapping[str, Any] = field(default_factory=dict)
    params: Mapping[str, str] = field(default_factory=dict)  # ours, where the names differ
    derived: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)  # from other params
    infos: Mapping[str, str] | None = None  # all of theirs, with our names


class Classes(NamedTuple):
    env: Any
    state: Any
    params: Any


@functools.cache
def their_classes(env_id: str | None) -> Classes | None:
    """If we both have the env. Before 1.0, gymnax lacked Seaquest and FrozenLake."""
    if env_id not in COUNTERPARTS or env_id not in gymnax.registered_envs:
        return None
    kind = type(gymnax.make(env_id)[0])
    module = sys.modules[kind.__module__]
    return Classes(kind, module.EnvState, module.EnvParams)


def renaming(env_id: str, names: Mapping[str, str], **others: Any) -> Counterpart:
    """`names` has ours for each of theirs. An angle is in turns for us, and radians for them."""
    angles = tuple(name for name, ours in names.items() if ours.endswith("_turns") and ours != name)
    shown, taken = partial(_shown, names, angles), partial(_taken, names, angles)
    return Counterpart(env_id, shown, taken, angles, **others)


def _shown(names: Mapping[str, str], angles: tuple[str, ...], ours: Fields) -> Fields:
    theirs = shown_as(names, ours)
    return theirs | {name: theirs[name] * math.tau for name in angles}


def _taken(names: Mapping[str, str], angles: tuple[str, ...], theirs: Fields) -> Fields:
    turns = {names[name]: theirs[name] / math.tau for name in angles}
    return taken_as(names, theirs) | {
        name: each - jnp.floor(each + 0.5) for name, each in turns.items()
    }


def _alike(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _minatar(name: str, game: Any, limit: int = 1000, loose: tuple[str, ...] = ()) -> Counterpart:
    """gymnax's have no sticky actions, and published scores on them rely on that."""
    keywords = {"max_episode_steps": limit, "sticky_action_prob": 0.0}
    params = {"ramping": "difficulty_ramping"}
    return Counterpart(f"{name}-v1", game.shown, game.taken, loose, keywords, params)


_LINKS = [f"link_{part}_{n}" for part in ("length", "mass", "com_pos") for n in (1, 2)]

COUNTERPARTS = {
    "CartPole-v1": renaming(
        "CartPole-v1",
        _alike("x", "x_dot", "theta", "theta_dot"),
        derived={
            "total_mass": lambda params: params.masscart + params.masspole,
            "polemass_length": lambda params: params.masspole * params.length,
        },
    ),
    "Pendulum-v1": renaming(
        "Pendulum-v1", {"theta": "theta_turns", "theta_dot": "theta_dot", "last_u": "last_torque"}
    ),
    "Acrobot-v1": renaming(
        "Acrobot-v1",
        {f"joint_angle{n}": f"theta{n}_turns" for n in (1, 2)}
        | {f"velocity_{n}": f"theta{n}_dot" for n in (1, 2)},
        params={name: name.upper() for name in [*_LINKS, "link_moi"]},
    ),
    "MountainCar-v0": renaming("MountainCar-v0", _alike("position", "velocity")),
    "MountainCarContinuous-v0": renaming(
        "MountainCarContinuous-v0", _alike("position", "velocity")
    ),
    "Asterix-MinAtar": _minatar("Asterix", minatar.Asterix),
    "Breakout-MinAtar": _minatar("Breakout", minatar.Breakout),
    "Freeway-MinAtar": _minatar("Freeway", minatar.Freeway, limit=2500),
    "Seaquest-MinAtar": _minatar("Seaquest", seaquest, loose=("oxygen",)),
    "SpaceInvaders-MinAtar": _minatar("SpaceInvaders", minatar.SpaceInvaders),
    "FrozenLake-misc": renaming("FrozenLake-v1", _alike("position"), infos={"p": "prob"}),
}
