"""Estimates all of a card but its units and its network, from the shape of hardware/template/card.

That part is nearly all memories, with registers and multiplexers as wide as their records. Yosys
takes minutes over each size of it, to find what can be added up here.
"""

import math

from fpga_gym_core import Design
from fpga_gym_fpga.project.parts import MUX_INPUTS, Parts
from fpga_gym_fpga.protocol import Region, tile_count
from fpga_gym_fpga.rtl import Build
from fpga_gym_fpga.segments import held_bits
from fpga_gym_fpga.wire import Wire
from fpga_gym_hardware.translated import Staging, staging_of

# Registers, slots, the sequencer and both halves of the bus, as Yosys counts them.
_CONTROL = {"lut": 1_400, "ff": 600}
_WORD_MEMORY = {"lut": 600, "ff": 900}  # without its queues and its column
_UNIT_LANES = 64  # as in `staged_pkg`
_PROGRESS_BITS = 60  # of `progress_t` and its ticket, those that no part of the design decides


def estimate(design: Design, build: Build) -> dict[str, float]:
    """How much of each resource `pipeline` needs, without `compute_single` and `evaluator`."""
    parts, wire, units = Parts(build.bus_bits), Wire(design), build.units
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
    if staging := staging_of(design):
        for _ in range(units):
            _add_way_back(parts, design, staging, build.lanes // units)
    return dict(parts.used)


def _register_bits(design: Design) -> int:
    return design.lane.bits - design.state.bits + design.registers.bits


def _add_way_back(parts: Parts, design: Design, staging: Staging, lanes: int) -> None:
    """One unit's part of `staged_compute`, with its `word_memory`."""
    address = design.memory_words.bit_length()
    loaded, tally = 32 * staging.loads, design.players * design.reward_sum.bits
    errand = staging.loads * (1 + address) + staging.stores * (65 + address)
    carried = sum(held_bits(staging)) + staging.loads * (1 + address) + loaded
    progress = _PROGRESS_BITS + design.action.bits + _register_bits(design) + tally + carried
    for bits in (progress, errand, loaded):
        parts.ram(_UNIT_LANES, bits)
    parts.add(lut=_WORD_MEMORY["lut"] + errand // MUX_INPUTS, ff=_WORD_MEMORY["ff"])
    if design.memory_words:
        beat = parts.bus_bits // 32
        words = math.ceil(design.memory_words / beat) * beat
        parts.column(Region.MEMORY, 32, 4, lanes * words, ports=1)
