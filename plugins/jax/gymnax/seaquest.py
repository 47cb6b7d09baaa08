"""Between our state of Seaquest and gymnax's, which has a list of each kind, oldest first."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from fpga_gym_hardware.envs.seaquest.crowd import SLOTS
from fpga_gym_jax.gymnax.names import Fields, shown_as, table, taken_as

_LIST_ROWS = 100
_ENEMY_GAP, _MOVES = 20, 10  # ticks between arrivals at level 0, and an enemy's moves in all
_NEVER = 15  # a reload that outlasts any torpedo
_SLOTS, _BITS = np.arange(SLOTS, dtype=np.uint32), np.arange(4, dtype=np.uint32)

_NAMES = {"sub_x": "player.at.x", "sub_y": "player.at.y", "sub_or": "player.rightward"}
_NAMES |= {"e_spawn_timer": "enemy_due", "d_spawn_timer": "diver_due", "shot_timer": "reload"}
_NAMES |= {"oxygen": "oxygen", "diver_count": "aboard", "ramp_index": "level"}
_POSE = ("pose.at.x", "pose.at.y", "pose.rightward")
# For each of their lists: the name of its length, ours for it, and ours for its columns.
_PAIRS = {
    "f_bullets": ("f_bullet_count", "shots", _POSE),
    "divers": ("divers_count", "divers", (*_POSE, "pause")),
}
_CROWD = {
    "e_bullets": ("e_bullet_count", "torpedoes", ("torpedo_x", "y", "rightward")),
    "e_subs": ("e_subs_count", "subs", ("x", "y", "rightward", "pause", "reload")),
    "e_fish": ("e_fish_count", "fish", ("x", "y", "rightward", "pause")),
}


def shown(ours: Fields) -> Fields:
    theirs, level = shown_as(_NAMES, ours), ours["level"]
    for name, (count, own, columns) in _PAIRS.items():
        present, *values = (ours[f"{own}.{part}"][::-1] for part in ("present", *columns))
        theirs[name], theirs[count] = _listed(present, values)
    for name, (count, own, columns) in _CROWD.items():
        present, *values = (_by_slot(ours[f"enemies.{part}"]) for part in (own, *columns))
        theirs[name], theirs[count] = _listed(present != 0, values)
    speeds = {"e_spawn_speed": _ENEMY_GAP - level, "move_speed": _pause(level)}
    return theirs | speeds | {"surface": ours["player.at.y"] == 0}


def taken(theirs: Fields) -> Fields:
    ours = taken_as(_NAMES, theirs) | {"oxygen": jnp.maximum(theirs["oxygen"], 0)}
    for name, (count, own, columns) in _PAIRS.items():
        rows = theirs[count] - 1 - np.arange(2)
        values = theirs[name][jnp.maximum(rows, 0)].T
        ours |= {f"{own}.{part}": one for part, one in zip(columns, values, strict=True)}
        ours[f"{own}.present"] = rows >= 0
    return ours | {f"enemies.{name}": _by_bit(name, it) for name, it in _crowd(theirs).items()}


def _crowd(theirs: Fields) -> dict[str, Any]:
    """Each gets a slot of its own. Any that newcomers could push out too soon is left out."""
    level = theirs["ramp_index"]
    arrivals = -(-_MOVES * (_pause(level) + 1) // (_ENEMY_GAP - level))
    first = SLOTS - sum(theirs[count] for count, _, _ in _CROWD.values())
    crowd: dict[str, Any] = {"reload": _NEVER}
    for name, (count, own, columns) in _CROWD.items():
        rows = np.arange(SLOTS) - first
        crowd[own] = (rows >= 0) & (rows < theirs[count]) & (np.arange(SLOTS) >= arrivals)
        for part, values in zip(columns, theirs[name][jnp.maximum(rows, 0)].T, strict=True):
            crowd[part] = jnp.where(crowd[own], values, crowd.get(part, 0))
        first += theirs[count]
    return crowd


def _pause(level: Any) -> Any:
    return jnp.maximum(5 - level // 2, 2)


def _listed(present: Any, columns: Sequence[Any]) -> tuple[Any, Any]:
    rows = (table(*columns) * present[:, None])[jnp.argsort(~present)]
    return jnp.pad(rows, ((0, _LIST_ROWS - len(rows)), (0, 0))), present.sum(dtype=np.int32)


def _by_slot(words: Any) -> Any:
    planes = jnp.atleast_1d(words)[:, None] >> _SLOTS & 1
    return (planes << _BITS[: len(planes), None]).sum(0, dtype=np.int32)


def _by_bit(name: str, values: Any) -> Any:
    words = ((values.astype(np.uint32) >> _BITS[:, None] & 1) << _SLOTS).sum(1, dtype=np.uint32)
    return words[0] if name in ("fish", "subs", "torpedoes", "rightward") else words
