"""MiniRTS in words."""

from typing import Any

import numpy as np

from fpga_gym_core import Legend
from fpga_gym_hardware.envs.legends import State, words
from fpga_gym_hardware.envs.mini_rts.layout import Action, Duty, Kind
from fpga_gym_hardware.rts import EDGE


def legend_against(red: str) -> Legend:
    kinds = dict.fromkeys(("units.kind", "training", "orders.troop"), words(Kind))
    duties = dict.fromkeys(("units.duty", "orders.duty"), words(Duty))
    return Legend(
        actions=words(Action),
        unpack=_as_pictured,
        values={f"sides.{name}": names for name, names in (kinds | duties).items()},
        sides=lambda _: ("blue", red),
        ignored_ticks="opening",
        reply=_standing_orders,
    )


def _as_pictured(state: State) -> State:
    """The rules keep red's places as red sees them, turned half round. Empty slots stay zero."""
    kind, x, y = (state[f"sides.units.{name}"][1] for name in ("kind", "at.x", "at.y"))
    fields = dict(state)
    for place, exists in ("resource", True), ("units.at", np.any([kind, x, y], axis=0)):
        for name in (f"sides.{place}.{axis}" for axis in "xy"):
            blue, red = state[name]
            fields[name] = np.stack([blue, np.where(exists, EDGE - red, red)])
    return fields


def _standing_orders(before: State | None, action: Any, after: State) -> str:
    """Unlike a player, a script may give several at once."""
    names = ("worker", "barracks", "troop", "duty")
    worker, barracks, troop, duty = (after[f"sides.orders.{name}"][1] for name in names)
    builds = ["worker"] * int(worker) + ["barracks"] * int(barracks)
    builds += [words(Kind)[troop]] * bool(troop)
    orders = [f"build {kind}" for kind in builds] + [words(Duty)[duty]] * bool(duty)
    return (", ".join(orders) or "idle") if before else ""
