"""Capture the Flag in words."""

from typing import Any

from fpga_gym_core import Legend
from fpga_gym_hardware.envs.capture_the_flag.rules import SCRIPT, TEAM, Action, Duty
from fpga_gym_hardware.envs.legends import State, words

HOLDERS = "blue", "red", "nobody"


def legend_against(red: str) -> Legend:
    return Legend(
        actions=words(Action),
        values={
            "athletes.duty": words(Duty),
            "flag.holder": HOLDERS,
            "flag.assailant": (*map(str, range(TEAM)), "nobody"),
            "script.holder": HOLDERS,
        },
        sides=lambda _: ("blue", red),
        reply=_standing_orders,
        tally="scores",
    )


def _standing_orders(before: State | None, action: Any, after: State) -> str:
    orders = (order for order in SCRIPT[after["script.holder"]] if order != Action.NONE)
    return ", ".join(words(orders)) if before else ""
