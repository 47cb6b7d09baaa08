"""The axis of players, which leads an env's action and each field of its observation and info.

A game with turns has no such axis: all of those belong to the player to move, unless everyone
observes.
"""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from gymnasium import spaces

from fpga_gym_core import (
    Batch,
    Columns,
    Configuration,
    DesignError,
    EnvCore,
    InvalidValueError,
    Op,
    Request,
    Signature,
    lane_fields,
    open_lanes,
)
from fpga_gym_core.registry import EnvName, registry

__all__ = ["require_one", "require_several", "share"]


def require_one(who: str, configuration: Configuration) -> None:
    """Refuses an env that gives a reward to each of several players."""
    if (players := configuration.core.signature.players) > 1:
        alone = "Give players=1, or use" if "players" in configuration.options else "Use"
        raise InvalidValueError(
            f"{configuration.variant.id} has {players} players, but {who} takes envs with one. "
            f"{alone} TorchRL, a multi-agent config in RLlib, or fpga_gym_pettingzoo."
        )


def require_several(who: str, configuration: Configuration) -> None:
    """Refuses an env that cannot be split among players. One with turns always can."""
    signature, env_id = configuration.core.signature, configuration.variant.id
    if signature.players == 1:
        raise InvalidValueError(
            f"{env_id} has one player, and {who} is for several. Use fpga_gym.make."
        )
    shared = [it for it in signature.columns if signature.sharers(it) > 1]
    for field in () if signature.turns else (signature.action_field, *shared):
        if field.shape[:1] != (signature.players,):
            raise InvalidValueError(
                f"{who} needs a leading axis of {signature.players} players on the action and "
                f"on each field of obs and info, but {env_id}'s {field.name} has shape "
                f"{field.shape}"
            )


def require_all_shown(why: str, configuration: Configuration) -> None:
    """Refuses a game with turns for which `shown_to` cannot work."""
    signature, env = configuration.core.signature, type(configuration.core)
    if signature.observers < signature.players and env.turned_to is EnvCore.turned_to:
        raise InvalidValueError(
            f"{why}, and {configuration.variant.id} shows only the player to move. Give "
            f"{env.__name__} a turned_to method, or its design everyone_observes=True."
        )


def with_defaults(env_id: EnvName, keywords: Mapping[str, Any], **defaults: Any) -> dict[str, Any]:
    """A library's own defaults, for those of the keywords that the env has and its id leaves."""
    env, variant = registry().envs[env_id]
    free = set(Configuration.option_names(env)) - variant.keywords.keys()
    return {name: value for name, value in defaults.items() if name in free} | dict(keywords)


def for_several(env_id: EnvName, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """With two players, where the default is one."""
    env, variant = registry().envs[env_id]
    is_alone = variant.keywords.get("players", getattr(env, "players", None)) == 1
    return ({"players": 2} if is_alone else {}) | dict(keywords)


def names(signature: Signature) -> list[str]:
    return [f"player_{player}" for player in range(signature.players)]


def spaces_of(core: EnvCore, player: int) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """Those of one player's observations and actions."""
    signature, seen, acted = core.signature, core.observation_space(), core.action_space()
    return (
        share(seen, player) if signature.observers > 1 else seen,
        share(acted, player) if signature.movers > 1 else acted,
    )


def rows_of(signature: Signature, columns: Columns, lanes: Any, seats: Any) -> list[Any]:
    """What those players have of each column in those lanes. The two are indices."""
    pairs = zip(signature.columns, columns, strict=True)
    return [rows[lanes, seats] if signature.sharers(it) > 1 else rows[lanes] for it, rows in pairs]


def shown_to(player: int, batch: Batch, lane: int, columns: Columns) -> Columns:
    """One lane's columns, with what that player observes whether or not it is their turn."""
    core, own = batch.core, tuple(rows[lane : lane + 1] for rows in columns)
    if core.signature.observers > 1 or batch.reader.info(own)["player"][0] == player:
        return own
    copied = batch.read()[lane : lane + 1]
    state, _ = lane_fields.from_records(core.design, copied)
    changes = core.turned_to({name: rows[0] for name, rows in state.items()}, player)
    lane_fields.overwrite(core.design, {name: [one] for name, one in changes.items()}, copied)
    with contextlib.closing(open_lanes("cpu", Request(core.design, 1, threads=1))) as lanes:
        lanes.write(copied)
        own = lanes.run(Op.HOLD, batch.configuration.lane(lane).settings, None, None).columns
    own = view.show(own) if (view := core.view()) else own
    if batch.reader.info(own)["player"][0] != player:
        raise DesignError(f"{batch.env_id}: turned_to must make it player_{player}'s turn")
    return own


def mapped(function: Callable[[Any], Any], obs: Any) -> Any:
    """Applied to each array of an observation."""
    if isinstance(obs, Mapping):
        return {key: function(part) for key, part in obs.items()}
    return tuple(map(function, obs)) if isinstance(obs, tuple) else function(obs)


def share(space: spaces.Space[Any], player: int) -> spaces.Space[Any]:
    """One player's part of a space."""
    match space:
        case spaces.Box():
            dtype = space.low.dtype.type
            return spaces.Box(space.low[player, ...], space.high[player, ...], dtype=dtype)
        case spaces.MultiDiscrete():
            part: spaces.Space[Any] = space[player]
            return part
        case spaces.MultiBinary():
            return spaces.MultiBinary(space.shape[1:]) if space.shape[1:] else spaces.Discrete(2)
        case spaces.Tuple():
            return spaces.Tuple(share(part, player) for part in space)
        case spaces.Dict():
            return spaces.Dict([(name, share(part, player)) for name, part in space.items()])
    raise InvalidValueError(f"{space} cannot be split among players")
