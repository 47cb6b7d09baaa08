"""A game in C. Try it with `fpga-gym check examples/catch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gymnasium import spaces

from fpga_gym_core import Design, EnvCore, Float32, Float64, Int, Struct, UInt, Variant, checks

ROWS, COLUMNS = 10, 5


@dataclass(frozen=True)
class Catch(EnvCore):
    """Move a paddle under a falling ball."""

    wind: float = 0.0

    variants = (Variant("Catch-v0"),)
    design = Design(
        name="catch",
        interface=1,
        sources=[Path(__file__).with_name("catch.c")],
        state=Struct(ball_row=Int(8), ball_column=Int(8), paddle=Int(8)),
        options=Struct(wind=Float64()),
        action=UInt(2),
        obs=Float32()[ROWS, COLUMNS],
        reward=Float32(),
    )

    def __post_init__(self) -> None:
        checks.number("wind", self.wind, 0, 1)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(3)

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, 1, (ROWS, COLUMNS))

    # The C indexes by these, so an edited snapshot must not take them off the board.
    def state_limits(self) -> dict[str, tuple[float, float]]:
        return self.ended_state_limits() | {"ball_row": (0, ROWS - 2)}

    def ended_state_limits(self) -> dict[str, tuple[float, float]]:
        on_board = (0, COLUMNS - 1)
        return {"ball_row": (0, ROWS - 1), "ball_column": on_board, "paddle": on_board}
