"""What a device needs to know of an env: its sources, and the layout of each bus."""

import inspect
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from fpga_gym_core.env.c_layout import CStruct
from fpga_gym_core.env.fields import (
    Bool,
    Fixed,
    Float32,
    Int,
    Layout,
    Raw,
    Struct,
    UInt,
    WordState,
    WordStruct,
)
from fpga_gym_core.env.records import word_count
from fpga_gym_core.env.signature import Signature
from fpga_gym_core.errors import DesignError, DeviceUnavailableError

INTERFACE_VERSION = 1
"""Of the authors' interface: the classes here, the Verilog ports, the library, the C header
and the hooks."""

MAX_COLUMNS = 32
MAX_FRAME_SKIP = 1024
MAX_EPISODE_STEPS = 2**31 - 1
MAX_BUS_BITS = {"verilog": 2**18, "c": 2**23}
MAX_RANDOM_BITS = 4096

C_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")

LIMITS = Struct(frame_skip=UInt(32), time_limit=UInt(32))
"""The settings that every env has, both in ticks. A time limit of 0 is none."""


class Ports(NamedTuple):
    """The inputs that a module may declare, and the outputs that it must."""

    inputs: Mapping[str, Layout]
    outputs: Mapping[str, Layout]


@dataclass(frozen=True, eq=False, kw_only=True)
class Design(Signature):
    """An env's rules: the modules, or C functions, `NAME_reset`, `NAME_tick` and `NAME_observe`.

    In place of `sources`, `rules` is a Python module with `reset`, `tick` and `observe`. It is
    translated to Verilog when a device first needs it, and its random bits are counted then.

    Each layout describes the port of the same name, and the compiler checks that they agree.
    `reward` is one player's; the port holds one for each of `players`, player 0 lowest, unless
    they share it. `interface` is the INTERFACE_VERSION that the env was written for.
    """

    name: str
    sources: Sequence[Path] = ()
    rules: Any = None
    state: Struct
    reward: Int | Fixed | Float32
    options: Struct = field(default_factory=Struct)
    reset_random_bits: int = 0
    tick_random_bits: int = 0
    include_dirs: Sequence[Path] = ()
    interface: int = 1

    def __post_init__(self) -> None:
        # The name becomes part of module names, file names and tools' arguments.
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", self.name):
            raise DesignError(
                f"a design's name is a letter and up to 31 more letters, digits or underscores, "
                f"not {self.name!r}"
            )
        if self.interface != INTERFACE_VERSION:
            raise DesignError(
                f"{self.name} is written for interface {self.interface!r}, and this fpga-gym has "
                f"{INTERFACE_VERSION}. Upgrade fpga-gym."
            )
        self._take_paths()
        self._check_sizes()
        self._check_edges()
        super().__post_init__()
        for name, in_words in ("state", WordState), ("options", WordStruct):
            if self.language == "c":
                object.__setattr__(self, name, CStruct(name, getattr(self, name)))
            elif self.rules is not None:
                object.__setattr__(self, name, in_words(getattr(self, name)))

    def _take_paths(self) -> None:
        for name in ("sources", "include_dirs"):
            given = getattr(self, name)
            paths = tuple(map(Path, [given] if isinstance(given, str | os.PathLike) else given))
            if relative := [path for path in paths if not path.is_absolute()]:
                raise DesignError(
                    f"{self.name}: {name} must not depend on the working folder. "
                    f"Write Path(__file__).parent / {str(relative[0])!r}."
                )
            object.__setattr__(self, name, paths)
        if self.rules is not None:
            if self.sources or self.include_dirs or self.reset_random_bits or self.tick_random_bits:
                raise DesignError(
                    f"{self.name}: rules take the place of sources, and their random bits are "
                    f"counted for you. Leave those out."
                )
        elif len({path.suffix in C_SUFFIXES for path in self.sources}) != 1:
            raise DesignError(
                f"{self.name}: sources must be Verilog files, or C and C++ files. For a module in "
                f"Python, pass rules."
            )

    def _check_sizes(self) -> None:
        counts = {"players": (self.players, 1, 256)}
        for name in ("reset_random_bits", "tick_random_bits"):
            counts[name] = (getattr(self, name), 0, MAX_RANDOM_BITS)
        for name in ("state", "options", "info", "action", "obs"):
            layout, kind = getattr(self, name), Layout if name in ("action", "obs") else Struct
            if not isinstance(layout, kind):
                raise DesignError(f"{self.name}: {name} must be a {kind.__name__}, not {layout!r}")
            least = int(name not in ("options", "info"))
            counts[f"the bits of {name}"] = (layout.bits, least, MAX_BUS_BITS[self.language])
        for name, (count, least, most) in counts.items():
            if not isinstance(count, int) or not least <= count <= most:
                raise DesignError(f"{self.name}: {name} must be {least} to {most:,}, not {count!r}")

    def _check_edges(self) -> None:
        if self.language == "c":
            if not isinstance(self.reward, Float32):
                raise DesignError(f"{self.name}: the reward of a game in C must be Float32()")
        elif not isinstance(self.reward, Int | Fixed) or self.reward.bits > 43:
            raise DesignError(f"{self.name}: reward must be an Int or Fixed of at most 43 bits")
        if len(self.action.fields()) != 1 or self.action_field.scalar.bits > 32:
            raise DesignError(f"{self.name}: action must be numbers of one kind, of up to 32 bits")
        if not 1 <= len(self.columns) <= MAX_COLUMNS:
            raise DesignError(f"{self.name}: obs and info must have 1 to {MAX_COLUMNS} fields")
        row_bytes = sum(column.offsets.size * column.dtype.itemsize for column in self.columns)
        if row_bytes > (most := MAX_BUS_BITS[self.language] // 2):
            raise DesignError(
                f"{self.name}: obs and info take {row_bytes:,} bytes a lane on the host, and the "
                f"limit is {most:,}. Give them smaller dtypes."
            )
        for edge in (self.action_field, *self.columns):
            if isinstance(edge.scalar, Fixed):
                raise DesignError(
                    f"{self.name}: {edge.name} is Fixed, but real numbers enter and leave a core "
                    f"as Float32. Make it that, and in Verilog use to_float or from_float."
                )

    @property
    def language(self) -> str:
        """Either "verilog", which rules in Python become, or "c", which takes in C++."""
        return "c" if self.sources and self.sources[0].suffix in C_SUFFIXES else "verilog"

    def require_language(self, languages: Collection[str], device: str) -> None:
        if self.language not in languages:
            why = "C runs only on a processor, while a card's logic is made from Verilog"
            raise DeviceUnavailableError(
                f"{self.name} is written in {self.language.title()}, which {device} cannot run"
                f'{f": {why}" if self.language == "c" else ""}. Use runs_on="cpu".'
            )

    @cached_property
    def lane(self) -> Struct:
        """All that a lane remembers. The Verilog's and the C's types are generated from this.

        `ended` is also set before the first episode. `elapsed` counts ticks, and saturates.
        """
        gap = Raw(32 if self.language == "c" else 0)  # aligns the state for any type of C
        return Struct(
            state=self.state, gap=gap, ended=Bool(), elapsed=UInt(31), rng=UInt(32, "u4")[4]
        )

    @cached_property
    def settings(self) -> Struct:
        """What all lanes of a command share, unless they have been given their own."""
        options = self.options if self.options.bits else Struct(unused=Bool())
        return Struct(options=options, **LIMITS.members)

    @cached_property
    def own_words(self) -> tuple[int, ...]:
        """The words of `settings` that a device may keep for each lane.

        Lanes that run together share the rest: the frame skip, and tables among the options.
        """
        shared: set[int] = set()
        for one in self.settings.fields():
            if one.shape or one.name == "frame_skip":
                end = int(one.offsets.max()) + one.scalar.bits
                shared.update(range(int(one.offsets.min()) // 32, word_count(end)))
        return tuple(word for word in range(word_count(self.settings.bits)) if word not in shared)

    @cached_property
    def reward_sum(self) -> Fixed:
        """A format that no frame skip can overflow."""
        return Fixed(self.reward.bits + (MAX_FRAME_SKIP - 1).bit_length(), self.reward.frac)

    @property
    def rewards(self) -> int:
        """How many a tick gives."""
        return 1 if self.shared_reward else self.players

    @property
    def lane_words(self) -> int:
        return word_count(self.lane.bits)

    @property
    def memory_words(self) -> int:
        """The last of a lane's words, which hold the large arrays of rules in Python."""
        return self.state.memory_words if isinstance(self.state, WordState) else 0

    @property
    def register_words(self) -> int:
        """The others."""
        return self.lane_words - self.memory_words

    @property
    def registers(self) -> Struct:
        """The state without its large arrays."""
        return self.state.registers if isinstance(self.state, WordState) else self.state

    def layouts(self) -> tuple[Layout, ...]:
        """Every layout. Their reprs say all there is to say of them."""
        return self.state, self.options, self.action, self.obs, self.info, self.reward

    @cached_property
    def reads_time_limit(self) -> bool:
        """Whether `tick` or `observe` has that port, so that no wrapper can keep it from them."""
        if self.rules is not None:
            functions = (getattr(self.rules, role) for role in ("tick", "observe"))
            return any("time_limit" in inspect.signature(it).parameters for it in functions)
        texts = (path.read_bytes().replace(b"\0", b"") for path in self.sources)  # may be UTF-16
        code = (re.sub(rb"//[^\n]*|/\*.*?\*/", b" ", text, flags=re.S) for text in texts)
        declared = re.compile(rb"\binput\b[^;]*\btime_limit\b")
        return self.language == "verilog" and any(map(declared.search, code))

    def ports(self) -> dict[str, Ports]:
        """Those of each of the three modules, by its name. An empty bus is no port.

        `elapsed` is the ticks that led to `state` in this episode. A `time_limit` of 0 is none.
        """

        def present(**layouts: Layout) -> dict[str, Layout]:
            return {name: layout for name, layout in layouts.items() if layout.bits}

        def inputs(random_bits: int, **others: Layout) -> dict[str, Layout]:
            random = Raw(random_bits)
            return present(state=self.state, options=self.options, **others, random=random)

        clock = {"elapsed": UInt(31), "time_limit": UInt(31)}
        reward = self.reward[self.rewards] if self.rewards > 1 else self.reward
        return {
            f"{self.name}_reset": Ports(inputs(self.reset_random_bits), {"next": self.state}),
            f"{self.name}_tick": Ports(
                inputs(self.tick_random_bits, action=self.action) | clock,
                {"next": self.state, "reward": reward, "terminated": Bool()},
            ),
            f"{self.name}_observe": Ports(inputs(0) | clock, present(obs=self.obs, info=self.info)),
        }
