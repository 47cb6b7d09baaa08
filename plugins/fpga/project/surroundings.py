"""Estimates all of a card but its units, from the shape of hardware/template/card.

That part is nearly all memories, with registers and multiplexers as wide as their records. Yosys
takes minutes over each size of it, to find what can be added up here.
"""

import math
from collections import defaultdict

from fpga_gym_core import Design
from fpga_gym_fpga.network.plan import JOB, JOB_ROWS, Plan, stride
from fpga_gym_fpga.protocol import READABLE, WRITABLE, Region, tile_count
from fpga_gym_fpga.rtl import Build
from fpga_gym_fpga.segments import held_bits
from fpga_gym_fpga.wire import Wire
from fpga_gym_hardware.translated import Staging, staging_of

# Registers, slots, the sequencer and both halves of the bus, as Yosys counts them.
_CONTROL = {"lut": 1_400, "ff": 600}
_WORD_MEMORY = {"lut": 600, "ff": 900}  # without its queues and its column
_MUX_INPUTS = 3  # that a LUT takes, on average over a tree of them
_BRAM_HALF_BITS = 16 * 1024  # without the parity bits
_LUTS_WORTH_A_HALF = 64  # Yosys keeps a memory in LUTs if it takes no more
_TICKET_BITS = 67  # `ticket_t`, without its action and its score
_UNIT_LANES = 64  # as in `staged_pkg`
_PROGRESS_BITS = 60  # of `progress_t` and its ticket, those that no part of the design decides


def estimate(design: Design, build: Build) -> dict[str, float]:
    """How much of each resource `pipeline` needs, without `compute_single` and `agent_single`."""
    parts, wire, units = _Parts(build), Wire(design), build.units
    sight, lane = design.obs.bits + design.info.bits, _register_bits(design)
    parts.add(**_CONTROL)
    parts.add(lut=build.bus_bits, ff=2 * build.bus_bits)
    parts.ram(32, build.bus_bits)  # the reader's queue
    parts.ram(tile_count(build.lanes), 50)  # the slots' statuses and their queue

    descriptors = wire.strides[Region.DESCRIPTORS], tile_count(build.lanes)
    parts.column(Region.DESCRIPTORS, 32 + design.settings.bits, *descriptors, ports=1)
    for region, bits in {
        Region.ACTIONS: design.action.bits,
        Region.MASK: 1,
        Region.SEEDS: 64,
        Region.LANES: lane,
        Region.FINALS: sight,
        **({Region.OWN: 32 * len(design.own_words)} if build.per_lane else {}),
    }.items():
        parts.column(region, bits, wire.strides[region], build.lanes, units)
    for size in wire.result_widths:
        parts.column(Region.RESULTS, 8 * size, size, build.lanes, units)

    parts.add(lut=units * lane, ff=units * (lane + 64))  # compute
    # In final_memory, any unit's sight may go to any port.
    parts.add(lut=units * sight * math.ceil((units - 1) / 2), ff=2 * units * sight)
    if build.network:
        _add_evaluator(parts, Plan(design, build.network), build.units)
    if staging := staging_of(design):
        for _ in range(units):
            _add_way_back(parts, design, staging, build.lanes // units)
    return dict(parts.used)


def _register_bits(design: Design) -> int:
    return design.lane.bits - design.state.bits + design.registers.bits


def _add_way_back(parts: "_Parts", design: Design, staging: Staging, lanes: int) -> None:
    """One unit's part of `staged_compute`, with its `word_memory`."""
    address = design.memory_words.bit_length()
    loaded, tally = 32 * staging.loads, design.players * design.reward_sum.bits
    errand = staging.loads * (1 + address) + staging.stores * (65 + address)
    carried = sum(held_bits(staging)) + staging.loads * (1 + address) + loaded
    progress = _PROGRESS_BITS + design.action.bits + _register_bits(design) + tally + carried
    for bits in (progress, errand, loaded):
        parts.ram(_UNIT_LANES, bits)
    parts.add(lut=_WORD_MEMORY["lut"] + errand // _MUX_INPUTS, ff=_WORD_MEMORY["ff"])
    if design.memory_words:
        beat = parts.bus_bits // 32
        words = math.ceil(design.memory_words / beat) * beat
        parts.column(Region.MEMORY, 32, 4, lanes * words, ports=1)


def _add_evaluator(parts: "_Parts", plan: Plan, units: int) -> None:
    design, jobs = plan.design, units * JOB_ROWS
    parts.column(Region.JOBS, JOB.bits, stride(JOB), jobs, units)
    parts.column(Region.SCORES, plan.score.bits, stride(plan.score), jobs, units)
    ticket = _TICKET_BITS + design.action.bits + plan.score.bits
    delayed = 3 * ticket + 2 * design.lane.bits + design.obs.bits + design.info.bits
    parts.add(lut=units * (delayed + ticket), lut_memory=units * delayed)
    for table in (table for own in plan.tables for table in own):
        for low in range(0, table.layout.bits, parts.bus_bits):
            width = min(table.layout.bits - low, parts.bus_bits)
            parts.ram(plan.members << table.index_bits, width, copies=units)


class _Parts:
    """A running total. `column` and `ram` each add one of the template's modules of that name."""

    def __init__(self, build: Build) -> None:
        self.bus_bits = build.bus_bits
        self.used: dict[str, float] = defaultdict(int)

    def add(self, **amounts: float) -> None:
        for resource, amount in amounts.items():
            self.used[resource] += amount

    def column(self, region: Region, bits: int, stride: int, records: int, ports: int) -> None:
        banks = max(ports, self.bus_bits // 8 // stride)
        line, row = banks * bits, ports * bits
        self.ram(records // banks, bits, copies=banks, by_bytes=region in WRITABLE)
        if region in WRITABLE:  # and so the units read it
            enables = banks * math.ceil(bits / 8)
            self.add(lut=enables + _choice(line, row), ff=enables + row)
        if region in READABLE:  # and so the units write it
            beat = min(line, self.bus_bits)
            self.add(lut=_choice(line, beat) + beat // _MUX_INPUTS, ff=beat)
        if region in WRITABLE & READABLE:
            self.add(lut=line, ff=line)
        else:  # banks that take the same bits share their registers
            self.add(ff=min(line, self.bus_bits) if region in WRITABLE else row)

    def ram(self, depth: int, bits: int, *, copies: int = 1, by_bytes: bool = False) -> None:
        luts = 4 * (math.ceil(bits / 6) if depth <= 32 else math.ceil(depth / 64) * -(-bits // 3))
        halves = min(_halves(depth, bits, 1 << power, by_bytes) for power in range(6))
        if luts <= _LUTS_WORTH_A_HALF * halves:
            self.add(lut=copies * luts, lut_memory=copies * luts, ff=2 * copies * bits)
        else:
            self.add(bram=copies * halves / 2, ff=copies * bits)


def _halves(depth: int, bits: int, width: int, by_bytes: bool) -> int:
    """Of block RAMs, each set to that width. A byte that is written alone wastes its parity bit."""
    parity = 0 if by_bytes else width // 8
    return math.ceil(depth * width / _BRAM_HALF_BITS) * math.ceil(bits / (width + parity))


def _choice(among: int, bits: int) -> int:
    """The LUTs that choose some bits from among more."""
    return among // _MUX_INPUTS if among > bits else 0
