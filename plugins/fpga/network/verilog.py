"""The Verilog that is generated for a plan: constants, layouts, and the wiring of the taps."""

import itertools
from collections.abc import Iterator, Sequence

from fpga_gym_core import network
from fpga_gym_fpga.network import plan as plans
from fpga_gym_fpga.network.plan import Group, Kind, Plan
from fpga_gym_fpga.network.tables import Placed, Tables
from fpga_gym_hardware import sources

_TAP_CLOCKS = 6  # from a cue to a tap's product, beside its converter's latency


def package(plan: Plan) -> str:
    """The text of `network_pkg.sv`."""
    design = plan.design
    turns = (field for field in design.info.fields() if design.turns and field.name == "player")
    numbers = {
        "JOB_ROWS": plans.JOB_ROWS,
        "MOST_MEMBERS": plans.MOST_MEMBERS,
        "MOVERS": design.movers,
        "OUTPUTS": plan.shape[-1],
        "SEATS": plan.seats,
        "SEAT_AT": next((int(field.offsets) for field in turns), 0),
        "RETURN_BITS": plan.return_bits,
        "BRIEF_RETURN_BITS": plan.brief_bits,
        "TANH_STEP": network.TANH_STEP,
    }
    layouts = {"round": plans.ROUND, "job": plans.JOB, "range": plans.RANGE, "curve": plans.CURVE}
    layouts |= {"score": plan.score, "brief": plan.brief, "choice": plan.choice}
    knots, unmasked = network.TANH_KNOTS, [0] * design.movers * plan.shape[-1]
    lines = [
        *(f"localparam int {name} = {value};" for name, value in numbers.items()),
        *(f"localparam logic [1:0] {kind.name} = {kind.value};" for kind in network.Activation),
        f"localparam bit IS_CONTINUOUS = {plan.is_continuous:d}, HAS_MASK = {bool(plan.mask):d};",
        f"localparam logic [31:0] LUCK_PER_STEP = 32'h{network.LUCK_PER_STEP:x};",
        f"localparam logic [31:0] LUCK_PER_DRAW = 32'h{network.LUCK_PER_DRAW:x};",
        _constants("MASK_AT", 32, plan.mask.offsets.ravel().tolist() if plan.mask else unmasked),
        _constants("LUCK_MIXERS", 32, network.LUCK_MIXERS),
        _constants("TANH_KNOTS", 15, knots[:-1]),
        _constants("TANH_RISES", 12, [b - a for a, b in itertools.pairwise(knots)]),
        *(f"typedef struct packed {{{sources.members(v)}}} {k}_t;" for k, v in layouts.items()),
    ]
    template = (sources.NETWORK / "network_pkg.sv").read_text("utf-8")
    return template.replace("  `NETWORK\n", "".join(f"  {line}\n" for line in lines))


def _constants(name: str, bits: int, values: Sequence[int]) -> str:
    items = ", ".join(f"{bits}'d{value}" for value in values)
    return f"localparam logic [{bits - 1}:0] {name}[{len(values)}] = '{{{items}}};"


def latency(plan: Plan, fold: int, converter_latency: int) -> int:
    """Of the module `network`, given that of its slowest converter."""
    taps = sum(len(group.taps(fold)) for group in plan.groups)
    turns = sum(_turns(layer, fold) for layer in plan.layers)
    return len(plan.layers) * (_TAP_CLOCKS + converter_latency) + taps + turns


def module(tables: Tables, fold: int, converter_latency: int) -> str:
    """The text of `network.sv`."""
    lines = []
    for mover, layers in enumerate(tables.layers):
        body = ["wire cue_t cue0 = cue;"]
        for number, layer in enumerate(layers):
            body += _layer(tables.plan, mover, number, layer, fold, _TAP_CLOCKS + converter_latency)
        body.append(f"assign sums[{mover}] = x{len(layers)};")
        lines += [f"if (1) begin : g_mover{mover}", *(f"  {line}" for line in body), "end"]
    text = "".join(f"  {line}\n" for line in lines)
    return f"""\
// Generated: each mover's network, whose outputs come NETWORK_LATENCY clocks after its observation.
/* verilator lint_off UNUSEDSIGNAL */
module network import card_pkg::*, fold_pkg::*, lane_pkg::*, network_pkg::*; (
    input logic clock,
    input bus_write_t bus_write,
    input cue_t cue,
    input logic [OBS_BITS-1:0] obs,
    output logic [MOVERS-1:0][OUTPUTS-1:0][31:0] sums
);
{text}endmodule
/* verilator lint_on UNUSEDSIGNAL */
"""


def _turns(layer: Sequence[Group], fold: int) -> int:
    return max(len(group.taps(fold)[0]) for group in layer)


def _layer(
    plan: Plan, mover: int, number: int, layer: Sequence[Placed], fold: int, first_due: int
) -> Iterator[str]:
    """From `x0` and `cue0` to `x1` and `cue1`, and so on. `s0_2` is the sums after two taps."""
    outputs, cue = plan.shape[number], f"cue{number}"
    taps = [(placed, inputs) for placed in layer for inputs in placed.group.taps(fold)]
    sums = [f"s{number}_{place}" for place in range(len(taps) + 1)]
    yield f"wire [{outputs - 1}:0][31:0] {sums[0]} = '0, {', '.join(sums[1:])}, x{number + 1};"
    yield f"wire cue_t cue{number + 1};"
    for place, (placed, inputs) in enumerate(taps):
        values = _values(placed.group, inputs, number, mover, plan.design.movers)
        ports = f"clock, bus_write, {cue}, {values}, {sums[place]}, {sums[place + 1]}"
        yield f"{_tap(placed, inputs, first_due + place)} tap{number}_{place} ({ports});"
    sizes = f"{outputs}, {_turns(plan.layers[number], fold)}, {first_due + len(taps)}"
    ports = f"clock, {cue}, {sums[-1]}, cue{number + 1}, x{number + 1}"
    yield f"totals #({sizes}) layer{number} ({ports});"


def _tap(placed: Placed, inputs: range, due: int) -> str:
    """Its module and parameters."""
    group, rows, scales = placed
    rows_at = rows.at(inputs.start * group.entries)
    shared = f"{group.outputs}, {len(inputs)}, {due}, {group.bits}, {rows_at}"
    if group.kind.multiplies:
        return f"product_tap #({shared}, {scales.at(inputs.start)}, {group.kind.name})"
    shift = 0 if group.kind is Kind.BIAS else network.ONE.bit_length() - 1
    return f"row_tap #({shared}, {group.weight_bits}, {shift})"


def _values(group: Group, inputs: range, layer: int, mover: int, movers: int) -> str:
    """Those inputs side by side, the first lowest."""
    if group.kind is Kind.BIAS:
        return "1'b0"
    if group.kind is Kind.ACTIVATION:
        return f"x{layer}[{inputs[-1]}:{inputs[0]}]"
    each, bits = (group.bits, 1) if group.kind is Kind.FLAGS else (1, group.bits)
    chosen = group.sources[inputs.start * each : inputs.stop * each]
    parts = [f"obs[{source.offset(mover, movers)}+:{bits}]" for source in chosen]
    parts += ["1'b0"] * (len(inputs) * each - len(parts))
    return f"{{{', '.join(reversed(parts))}}}"
