"""Where a plan's weights lie in the region `WEIGHTS`. That is the same for every fold."""

from typing import NamedTuple

from fpga_gym_core import Struct
from fpga_gym_fpga.network.plan import Group, Plan, stride


class Table(NamedTuple):
    """Entries that follow each other in an owner's bytes."""

    start: int
    stride: int
    entries: int
    layout: Struct

    def at(self, entry: int) -> int:
        return self.start + entry * self.stride


class Placed(NamedTuple):
    group: Group
    rows: Table
    scales: Table  # with no entries unless it multiplies


class Tables:
    """An owner is one seat of one member. It has each mover's choice, then each one's layers."""

    def __init__(self, plan: Plan, bus_bits: int) -> None:
        self.plan, self._beat_bytes, self.used_bytes = plan, bus_bits // 8, 0
        movers = range(plan.design.movers)
        self.choices = [self._next(plan.choice, 1) for _ in movers]
        self.choice_bytes = self.used_bytes
        self.layers = [[[*map(self._place, layer)] for layer in plan.layers] for _ in movers]
        self.owner_bytes = 1 << (self.used_bytes - 1).bit_length()
        self.member_bytes = plan.seats * self.owner_bytes

    def _place(self, group: Group) -> Placed:
        rows = self._next(group.row, group.inputs * group.entries)
        return Placed(group, rows, self._next(group.scale, group.inputs * group.kind.multiplies))

    def _next(self, layout: Struct, entries: int) -> Table:
        table = Table(self.used_bytes, max(stride(layout), self._beat_bytes), entries, layout)
        self.used_bytes = table.at(entries)
        return table
