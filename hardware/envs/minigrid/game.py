"""What every family shares: the design around a generator, and the env's keywords."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import (
    Bits,
    Bool,
    Design,
    DesignError,
    Discrete,
    EnvCore,
    Fixed,
    Layout,
    Legend,
    StateAttribute,
    Struct,
    UInt,
    View,
    checks,
)
from fpga_gym_hardware.envs.legends import words
from fpga_gym_hardware.envs.minigrid import building, forms, rules, sight
from fpga_gym_hardware.envs.minigrid.picture import picture
from fpga_gym_hardware.envs.minigrid.things import (
    Action,
    Colour,
    Direction,
    Kind,
    Status,
    Task,
    Where,
)

LEVELS = 2**32
MOST_SIDE, MOST_THINGS = 32, 64
SHARED = ("first_level", "levels", "surveys")  # options
NAMES = {"direction": Direction, "task": Task, "things.where": Where}
NAMES |= {"things.kind": Kind, "things.colour": Colour, "things.status": Status}


def design(
    name: str,
    generate: Callable[[Any, Any, Any], None],
    *,
    side: int,
    things: int,
    options: Mapping[str, Layout] | None = None,
    has_lava: bool = True,
    tick: Callable[..., tuple[float, bool]] = rules.tick,
    actions: int = len(Action),
) -> Design:
    """MiniGrid's rules on levels of up to `side` by `side` cells, and up to that many things.

    `generate(level, options, random)` starts from nothing but wall. Its draws follow from the
    level's number.
    """
    if not (3 <= side <= MOST_SIDE and 0 <= things <= MOST_THINGS):
        raise DesignError(
            f"{name}: side must be 3 to {MOST_SIDE} and things at most {MOST_THINGS}, not {side} "
            f"and {things}"
        )

    def reset(state: Any, options: Any, random: Any) -> None:
        state.level = (options.first_level + random.below(options.levels)) % LEVELS
        building.clear(state)
        generate(state, options, random.seeded(state.level))

    module, place = ModuleType(generate.__module__), Discrete(side)
    vars(module).update(reset=reset, tick=tick, observe=sight.observe)
    thing = Struct(
        where=Discrete(len(Where)),
        kind=Discrete(int(Kind.AGENT)),
        colour=Discrete(len(Colour)),
        status=Discrete(len(Status)),
        x=place,
        y=place,
    )
    return Design(
        name=name,
        rules=module,
        state=Struct(
            level=UInt(32),
            task=Discrete(len(Task)),
            sees_through_walls=Bool(),
            x=place,
            y=place,
            direction=Discrete(len(Direction)),
            things=thing[max(things, 2)],  # tasks look at the first two
            terrain=Bits(16 if side <= 16 else 32)[1 + has_lava, side],
        ),
        options=Struct(
            first_level=UInt(32), levels=Discrete(LEVELS + 1), surveys=Bool(), **options or {}
        ),
        action=Discrete(actions),
        obs=forms.with_direction(forms.IMAGE),
        reward=Fixed(26, frac=24),
    )


@dataclass(frozen=True)
class MiniGrid(EnvCore):
    """A subclass adds its `variants`, and a `design` that `minigrid.design` has made."""

    obs_type: str = "partial"
    image_only: bool = False
    levels: int | None = None
    first_level: int = 0

    mission: ClassVar[str] = "get to the green goal square"
    """It may name the `{colour}` and the `{kind}` of thing 0."""
    listed_under = "MiniGrid"
    render_fps = 10

    def __post_init__(self) -> None:
        checks.choice("obs_type", self.obs_type, ("partial", "one_hot", "full"))
        checks.integer("first_level", self.first_level, 0, LEVELS - 1)
        if self.levels is not None:
            checks.integer("levels", self.levels, 1, LEVELS - self.first_level)

    def grid(self) -> tuple[int, int]:
        """The width and the height, for the picture and the full grid."""
        (side,) = (it.shape[1] for it in self.design.state.fields() if it.name == "terrain")
        return side, side

    def level_options(self) -> dict[str, Any]:
        """Those of the generator."""
        return {it: getattr(self, it) for it in self.design.options.members if it not in SHARED}

    def option_values(self) -> dict[str, Any]:
        levels = self.levels or LEVELS - self.first_level
        shared = self.first_level, levels, self.obs_type == "full"
        unused = dict.fromkeys(self.design.options.members, 0)  # they are other families'
        return unused | dict(zip(SHARED, shared, strict=True)) | self.level_options()

    def view(self) -> View | None:
        return forms.view(self.design, self.obs_type, self.image_only, *self.grid())

    def state_conditions(self, state: Mapping[str, Any]) -> dict[str, Any]:
        x, y, where = (state[f"things.{name}"] for name in ("x", "y", "where"))
        places = np.where(where == Where.GRID, x * MOST_SIDE + y, -1 - np.arange(x.shape[1]))
        is_plain = (state["things.kind"] == Kind.DOOR) | (state["things.status"] == Status.OPEN)
        return {
            "two things must not share a cell": np.diff(np.sort(places)).all(axis=1),
            "the agent can hold only one thing": (where == Where.HELD).sum(axis=1) <= 1,
            "only a door can have a status": is_plain.all(axis=1),
        }

    def hidden_state(self) -> Sequence[str]:
        return () if self.obs_type == "full" else ("level", "terrain", "things")

    def attributes(self) -> dict[str, Any]:
        width, height = self.grid()
        return {
            "width": width,
            "height": height,
            "mission": StateAttribute(self._missions),
            "agent_pos": StateAttribute(lambda state: np.stack([state["x"], state["y"]])),
            "agent_dir": StateAttribute(lambda state: state["direction"]),
        }

    def legend(self) -> Legend:
        return Legend(
            actions=words(Action)[: int(self.design.action_field.scalar.limits[1]) + 1],
            unpack=lambda state: {name: state[name] for name in state if name != "terrain"},
            values={name: words(members) for name, members in NAMES.items()},
        )

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return picture(state, *self.grid())

    def _missions(self, state: Mapping[str, Any]) -> NDArray[np.str_]:
        texts = [
            [self.mission.format(kind=k, colour=c) for c in words(Colour)] for k in words(Kind)
        ]
        return np.asarray(np.array(texts)[state["things.kind"][0], state["things.colour"][0]])
