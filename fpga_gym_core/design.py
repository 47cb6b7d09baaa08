"""What a device needs to know of an env: its Verilog, and the layout of each bus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fpga_gym_core.errors import DesignError
from fpga_gym_core.fields import Bool, Field, Fixed, Int, Layout, Struct, UInt
from fpga_gym_core.records import word_count

INTERFACE_VERSION = 1
"""Of the authors' interface: the classes here, the Verilog ports, the library and the hooks."""

MAX_COLUMNS = 32
MAX_FRAME_SKIP = 1024
MAX_EPISODE_STEPS = 2**31 - 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """The hardware of an env: the modules `NAME_reset`, `NAME_tick` and `NAME_observe`.

    Each layout describes the port of the same name, and the compiler checks its width. `reward`
    is one player's; the port holds one for each of `players`, player 0 lowest.
    """

    name: str
    sources: Sequence[Path]
    state: Struct
    action: Layout
    obs: Layout
    reward: Int | Fixed
    options: Struct = field(default_factory=Struct)
    info: Struct = field(default_factory=Struct)
    reset_random_bits: int = 0
    tick_random_bits: int = 0
    players: int = 1

    def __post_init__(self) -> None:
        # The name becomes part of module names, file names and tools' arguments.
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", self.name):
            raise DesignError(
                f"a design's name is a letter and up to 31 more letters, digits or underscores, "
                f"not {self.name!r}"
            )
        if not isinstance(self.reward, Int | Fixed) or self.reward.bits > 43:
            raise DesignError(f"{self.name}: reward must be an Int or Fixed of at most 43 bits")
        if len(self.action.fields()) != 1 or self.action_field.scalar.bits > 32:
            raise DesignError(f"{self.name}: action must be numbers of one kind, of up to 32 bits")
        if not 1 <= len(self.columns) <= MAX_COLUMNS:
            raise DesignError(f"{self.name}: obs and info must have 1 to {MAX_COLUMNS} fields")
        for edge in (self.action_field, *self.columns):
            if isinstance(edge.scalar, Fixed):
                raise DesignError(
                    f"{self.name}: {edge.name} is Fixed, but real numbers enter and leave a core "
                    f"as Float32. Convert them in the Verilog."
                )

    @cached_property
    def lane(self) -> Struct:
        """`lane_t` of the template: all that a lane remembers."""
        return Struct(state=self.state, ended=Bool(), elapsed=UInt(31), rng=UInt(32, "u4")[4])

    @cached_property
    def settings(self) -> Struct:
        """`settings_t` of the template: what all lanes of a command share."""
        options = self.options if self.options.bits else Struct(unused=Bool())
        return Struct(options=options, frame_skip=UInt(32), time_limit=UInt(32))

    @cached_property
    def reward_sum(self) -> Fixed:
        """A format that no frame skip can overflow."""
        return Fixed(self.reward.bits + (MAX_FRAME_SKIP - 1).bit_length(), self.reward.frac)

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
    def lane_words(self) -> int:
        return word_count(self.lane.bits)

    def layouts(self) -> tuple[Layout, ...]:
        """Every layout. Their reprs say all there is to say of them."""
        return self.state, self.options, self.action, self.obs, self.info, self.reward
