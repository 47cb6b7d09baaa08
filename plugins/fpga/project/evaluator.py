"""Estimates what a network adds to a card, from the shape of hardware/template/network.

A search for the best fold tries hundreds, and Yosys takes minutes over each.
"""

import math

from fpga_gym_core import Design, Layout
from fpga_gym_fpga.network import verilog
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, Group, Kind, Plan, stride
from fpga_gym_fpga.project.parts import Parts
from fpga_gym_fpga.protocol import Region
from fpga_gym_fpga.rtl import Build, plan_of

# As Yosys counts them at 200 MHz.
_DEALER = {"lut": 1_000, "lut_memory": 100, "ff": 1_500, "dsp": 15}
_ACTIVATION = {"lut": 260, "ff": 250, "dsp": 1}
_INPUT = {"lut": 320, "ff": 280}  # an integer's, which is the larger
_TABLE = {"lut": 30, "ff": 20}  # a `weight_table`, without its RAMs
_CONVERTER_CLOCKS = 9
_TICKET_BITS = 67  # `ticket_t`, without its action and its score
_SHIFT_LUT_CLOCKS = 32  # what one LUT holds as a shift register
_ROW_SUM_BITS = 24  # that a row of weights can change


def estimate(design: Design, build: Build) -> dict[str, float]:
    """How much of each resource `evaluator` needs, without `agent_single`."""
    plan, units = plan_of(design, build.network), build.units
    whole, ring, mover = (Parts(build.bus_bits) for _ in range(3))
    whole.add(**_DEALER)
    for region, layout in {
        Region.JOBS: JOB,
        Region.SCORES: plan.score,
        Region.BRIEFS: plan.brief,
    }.items():
        whole.column(region, layout.bits, stride(layout), units * JOB_ROWS, units)
    _add_ring(ring, plan, build.fold)
    _add_network(mover, plan, build.fold, build.members * plan.seats)
    for part, copies in (ring, units), (mover, units * design.movers):
        whole.add(**{resource: copies * amount for resource, amount in part.used.items()})
    return dict(whole.used)


def _add_ring(parts: Parts, plan: Plan, fold: int) -> None:
    design = plan.design
    ticket = _TICKET_BITS + design.action.bits + plan.score.bits
    news = design.players * (32 + design.reward_sum.bits) + design.info.bits
    depth = 1 << verilog.latency(plan, fold, _CONVERTER_CLOCKS).bit_length()
    for bits in (ticket + news, design.lane.bits):
        parts.ram(depth, bits)
    parts.add(lut=3 * ticket, lut_memory=2 * ticket, ff=ticket + 2 * design.obs.bits)


def _add_network(parts: Parts, plan: Plan, fold: int, owners: int) -> None:
    _add_table(parts, plan.choice, owners, copies=1)
    for layer in plan.layers:
        place = 0
        for group in layer:
            taps = group.taps(fold)
            _add_taps(parts, group, len(taps), len(taps[0]), owners)
            for _ in taps:  # each waits for the sums, with its input and its cue
                place += 1
                waiting = 16 if group.kind.multiplies else group.bits
                luts = waiting * math.ceil(place / _SHIFT_LUT_CLOCKS)
                parts.add(lut=luts, lut_memory=luts)
        parts.add(lut=32 * layer[0].outputs, ff=32 * layer[0].outputs)  # `totals`


def _add_taps(parts: Parts, group: Group, taps: int, turns: int, owners: int) -> None:
    held, outputs = group.inputs * group.bits, taps * group.outputs
    parts.add(lut=held * (turns > 1), ff=held)  # `serialiser`
    _add_table(parts, group.row, owners * turns * group.entries, copies=taps)
    if group.kind.multiplies:
        _add_table(parts, group.scale, owners * turns, copies=taps)
        converter = _ACTIVATION if group.kind is Kind.ACTIVATION else _INPUT
        parts.add(**{resource: taps * amount for resource, amount in converter.items()})
        parts.add(dsp=outputs)
    else:
        parts.add(lut=outputs * _ROW_SUM_BITS, ff=outputs * (_ROW_SUM_BITS + group.weight_bits))


def _add_table(parts: Parts, entry: Layout, depth: int, copies: int) -> None:
    parts.add(**{resource: copies * amount for resource, amount in _TABLE.items()})
    beats, rest = divmod(entry.bits, parts.bus_bits)
    for bits, count in (parts.bus_bits, beats), (rest, 1):
        parts.ram(depth, bits, copies=copies * count, by_bytes=True)
