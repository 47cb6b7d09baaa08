"""The description of an env: ids, keywords, spaces, options and rendering."""

import re
from abc import ABC
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core.env import layout_spaces
from fpga_gym_core.env.design import Design
from fpga_gym_core.env.legend import Legend
from fpga_gym_core.env.preset import Preset
from fpga_gym_core.env.signature import Signature
from fpga_gym_core.env.view import View
from fpga_gym_core.errors import DesignError

Fields = dict[str, NDArray[Any]]
"""State fields by name, each with a row for each lane."""


@dataclass(frozen=True)
class Variant:
    """An id under which an env is registered, and the keywords that the id stands for."""

    id: str
    max_episode_steps: int | None = None
    reward_threshold: float | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    preset: Preset | None = None

    def __post_init__(self) -> None:
        # Gymnasium takes no others, and an id becomes part of files' names.
        if not (isinstance(self.id, str) and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", self.id)):
            raise DesignError(
                f"an env's id is letters, digits, '_', '.' and '-', perhaps after a namespace and "
                f"a '/', such as 'MinAtar/Seaquest-v0'; not {self.id!r}"
            )
        if not isinstance(self.preset, Preset | None):
            raise DesignError(f"{self.id}'s preset must be a Preset, not {self.preset!r}")


@dataclass(frozen=True)
class StateAttribute:
    """An attribute that stands for state fields. In fields and values, the lanes' axis is last.

    `read` makes the value from the fields, and `write` the fields to change from a value, which
    has `shape` in one lane; a length of -1 is any. Without one of them, that use is refused.
    """

    read: Callable[[Mapping[str, NDArray[Any]]], Any] | None
    write: Callable[[NDArray[Any]], Mapping[str, Any]] | None = None
    shape: tuple[int, ...] = ()


@dataclass(frozen=True)
class EnvCore(ABC):
    """The Python side of an env. Subclass it as a frozen dataclass, beside the rules.

    The dataclass's fields are the env's keywords. Snapshots store them as JSON, so they are
    numbers, strings, booleans, None, or sequences of those. The rules do not belong here.
    """

    variants: ClassVar[Sequence[Variant]]
    design: ClassVar[Design]
    other_designs: ClassVar[Sequence[Design]] = ()
    """Those that `__post_init__` may set as an instance's `design`, to suit its keywords."""
    ranges: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """The least and greatest value of real keywords that only `option_values` acts on.

    They may then be arrays with a value for each lane, so it must get by with arithmetic on them,
    and make no table of them.
    """
    listed_under: ClassVar[str] = "Others"
    """Its family in `fpga-gym envs`."""
    render_fps: ClassVar[int] = 30
    has_winner: ClassVar[bool] = False
    """Whether an episode that terminates with a positive reward is a win, and a negative a loss."""
    reference: ClassVar[Any] = None
    """For `fpga-gym check`, Verilog or C again in Python: a module with reset, tick and observe."""

    @classmethod
    def skips_frames(cls) -> bool:
        """False if a repeated move could be another player's, or be illegal and lose the game."""
        return not cls.design.turns

    def action_space(self) -> spaces.Space[Any]:
        """One lane's actions: Discrete, MultiDiscrete, MultiBinary, or a Box of float32."""
        return layout_spaces.for_action(self.design.name, self.signature.action)

    def observation_space(self) -> spaces.Space[Any]:
        """One lane's observation. A Tuple or Dict has one entry for each field of `obs`."""
        return layout_spaces.for_observation(self.design.name, self.signature.obs)

    def view(self) -> View | None:
        """What the host makes of the design's actions and results. The spaces describe that."""
        return None

    @cached_property
    def signature(self) -> Signature:
        """What users give and get."""
        return self.view() or self.design

    def option_values(self) -> dict[str, Any]:
        """A value for each field of the design's `options`, in natural units.

        Parameters with defaults that an override adds are the env's reset options.
        """
        for name in self.design.options.members:
            if not hasattr(self, name):
                raise DesignError(
                    f"{self.design.name}: options has {name!r}, which is no keyword of "
                    f"{type(self).__name__}. Add that field, or override option_values."
                )
        return {name: getattr(self, name) for name in self.design.options.members}

    def action_limit(self) -> float:
        """The greatest magnitude of a continuous action. The core clips to the Box itself."""
        return np.inf

    def state_limits(self) -> dict[str, tuple[float, float]]:
        """For fields whose width allows more: the range in which an episode may be resumed."""
        return {}

    def ended_state_limits(self) -> dict[str, tuple[float, float]]:
        """The same for a lane that has ended: it is still observed. They must allow all zeros."""
        return {}

    def state_conditions(self, state: Fields) -> dict[str, NDArray[np.bool_]]:
        """How fields must agree for an episode to be resumed: each in words, and by lane if so."""
        return {}

    def derived_state(self, state: Fields) -> Fields:
        """Fields that the rules keep only to save work, made anew from others that may be edited.

        For a state that play has reached, they must come out as they are.
        """
        return {}

    def hidden_state(self) -> Sequence[str]:
        """The fields that the player to move cannot see, and could not have deduced from play."""
        return ()

    def redraw(self, state: Fields, deal: Callable[[], Fields]) -> Fields:
        """New values of the hidden fields, each as likely as it is to the player to move.

        All luck comes from `deal`, which gives the state of a new episode in each lane. The result
        must not tell what those fields held. Without an override, `search` refuses the env.
        """
        raise NotImplementedError

    def turned_to(self, state: Mapping[str, Any], player: int) -> dict[str, Any]:
        """With turns: the fields to change in one lane, for the rules to show a waiting player.

        The result is only observed. Without an override, PettingZoo refuses the env.
        """
        raise NotImplementedError

    def attributes(self) -> dict[str, Any]:
        """What users find on the env besides its options: constants, functions, StateAttributes."""
        return {}

    def legend(self) -> Legend:
        """Names for the actions and for the values of fields, and how to show packed fields."""
        return Legend()

    def text(self, state: Mapping[str, Any], action: Any) -> str:
        """One lane for the "ansi" render mode. `action` is the last one, or None after a reset."""
        raise NotImplementedError

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        """One lane's state fields as an RGB image. Without an override the env has no render."""
        raise NotImplementedError
