"""What goes into a lane and what comes out of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.env.fields import Bool, Field, Layout, Struct
from fpga_gym_core.errors import DesignError

Columns = tuple[NDArray[Any], ...]
"""One array for each of `Signature.columns`, with a leading axis of lanes."""

GLOBAL_STATE = "info.global_state"


@dataclass(frozen=True, eq=False, kw_only=True)
class Signature:
    """A `Design` is that of the core. A `View` is another, which the host makes from it.

    Several players act at once, and the action, obs and info lead with an axis for them. With
    `turns` there is no such axis: all three belong to the player to move, whom info's `player`
    names, and its `action_mask` flags the legal moves. With `everyone_observes` too, obs has the
    axis all the same. Info's `global_state`, for a central critic, never has it.

    Each player has a reward. With `shared_reward` the rules give one, which they all get.
    """

    action: Layout
    obs: Layout
    info: Struct = field(default_factory=Struct)
    players: int = 1
    turns: bool = False
    everyone_observes: bool = False
    shared_reward: bool = False

    def __post_init__(self) -> None:
        for name in ("turns", "everyone_observes", "shared_reward"):
            if not isinstance(value := getattr(self, name), bool):
                raise DesignError(f"{name} must be True or False, not {value!r}")
        if self.turns and (need := self._unmet_by_turns()):
            raise DesignError(f"a game with turns=True needs {need}")

    def _unmet_by_turns(self) -> str | None:
        infos = {field.name: field for field in self.info.fields()}
        player, mask = infos.get("player"), infos.get("action_mask")
        if self.players < 2:
            return f"players=2 or more, not {self.players}. For one, action_mask alone will do"
        if not _is_one_integer(self.action_field):
            return f"one integer as its action, that of the player to move, not {self.action!r}"
        if not (player and _is_one_integer(player) and player.scalar.limits[1] >= self.players - 1):
            return f"an integer `player` in its info, which holds 0 to {self.players - 1}"
        if not (mask and isinstance(mask.scalar, Bool) and len(mask.shape) == 1):
            return "`action_mask=Bool()[N]` in its info, with a flag for each of its N actions"
        if self.everyone_observes and {it.shape[:1] for it in self.obs.fields()} != {
            (self.players,)
        }:
            return f"a first axis of {self.players} players on obs, since everyone_observes=True"
        return None

    @cached_property
    def action_field(self) -> Field:
        return self.action.fields("action")[0]

    @property
    def action_dtype(self) -> np.dtype[Any]:
        """Of the actions that a device is given."""
        return np.dtype(np.float32 if self.action_field.dtype.kind == "f" else np.int64)

    @cached_property
    def columns(self) -> tuple[Field, ...]:
        """The fields of `obs` and then of `info`. Each reaches the host as one array."""
        return self.obs.fields("obs") + self.info.fields("info")

    @property
    def reward_shape(self) -> tuple[int, ...]:
        return () if self.players == 1 else (self.players,)

    @property
    def movers(self) -> int:
        """How many players act in one step. With more than one, there is an axis of players."""
        return 1 if self.turns else self.players

    @property
    def observers(self) -> int:
        """How many players observe after a step. With more than one, obs has an axis of them."""
        return self.players if self.everyone_observes else self.movers

    def sharers(self, column: Field) -> int:
        """The length of the axis of players that leads one of `columns`, or 1 if none does."""
        if column.name.partition(".")[0] == "obs":
            return self.observers
        return 1 if column.name == GLOBAL_STATE else self.movers

    @cached_property
    def state_column(self) -> int | None:
        """Which of `columns` is info's `global_state`, if there is one."""
        return self.column_named(GLOBAL_STATE)

    @cached_property
    def mask_column(self) -> int | None:
        """Which of `columns` is info's `action_mask`, if there is one."""
        return self.column_named("info.action_mask")

    def column_named(self, name: str) -> int | None:
        """The place among `columns` of one such as "info.player", if there is one."""
        return next((i for i, column in enumerate(self.columns) if column.name == name), None)


def _is_one_integer(field: Field) -> bool:
    return field.shape == () and field.dtype.kind in "iu"
