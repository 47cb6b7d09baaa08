"""An env's kernel as C: the template's lane modules, compiled, ahead of `range.h`."""

from collections.abc import Mapping

from fpga_gym_compiler.c import Function, c_function
from fpga_gym_compiler.c.routines import c_routine
from fpga_gym_compiler.netlist import Netlist, Signal
from fpga_gym_compiler.words import Fill, Routine, Slot, cut, word_slots
from fpga_gym_core import Design
from fpga_gym_cpu.layout import column_starts, declarations, element_bits
from fpga_gym_hardware.netlists import routines_of, stage_netlists
from fpga_gym_hardware.rows import row_of
from fpga_gym_hardware.translated import faults_of, staging_of

_MASK = Slot(1, Fill.SIGN)
_SHARED = ("settings",)
_SIGNATURES = {
    "lane_seed": ("enable seed lane", "lane_next"),
    "lane_reset": ("enable settings lane", "lane_next"),
    "lane_tick": ("enable settings action lane tally", "lane_next tally_next"),
    "lane_report": ("tally", "reward terminated truncated"),
    "lane_fault": ("settings lane", "alarm"),
}
_SHORT_TICK = 400  # operations. Beside a longer tick, the stages around it cost little


def kernel_source(design: Design, netlists: Mapping[str, Netlist] | None = None) -> str:
    """`netlists` are those of `stage_netlists`, if the caller has them already."""
    functions, stores = _functions(design, netlists or stage_netlists(design))
    tick, staging = functions["lane_tick"], staging_of(design)
    cost = {name: function.operations for name, function in functions.items()}
    rows_cost = sum(column.offsets.size for column in design.columns) * 4
    row_bytes = [column.offsets.size * column.dtype.itemsize for column in design.columns]
    sizes = {
        "LANE_WORDS": design.lane_words,
        "MEMORY_WORDS": design.memory_words,
        "OWN_WORDS": len(design.own_words),
        "TALLY_WORDS": len(_tally_slots(design)),
        "FAULTS": len(faults_of(design)),
        "COLUMNS": len(design.columns),
        "LONGEST_ROW": max(row_bytes),
        "ALL_ROWS": sum(row_bytes),
        "SEEN_WORDS": column_starts(design)[-1],
        "TICK_COST": tick.operations,
        "TICK_PIECES": tick.pieces,
        "TICK_KEPT": tick.kept,
        "TICK_LOOPS": int(bool(staging and any(it.loops for it in staging.plans["tick"]))),
        "TICK_SPAN": tick.span,
        "PLAIN_SPAN": functions["plain_tick"].span if "plain_tick" in functions else 0,
        "OBSERVE_SPAN": functions["lane_observe"].span,
        "RESET_SPAN": functions["lane_reset"].span,
        "RESET_COST": cost["lane_reset"],
        "OTHER_COST": cost["lane_observe"] + cost["lane_report"] + rows_cost,
        "SPILLED": sum(function.stack for function in functions.values()) + rows_cost,
    }
    return "\n".join(
        [
            _scheduling(tick),
            '#include "rows.h"\n',
            *declarations(design, sizes),
            f"static const size_t ROW_BYTES[] = {{{', '.join(map(str, row_bytes))}}};\n",
            f"static const int OWN_PLACES[] = {{{', '.join(map(str, design.own_words))}}};\n",
            *(function.text for function in functions.values()),
            "INLINE void store_columns(char **to, size_t row, vec *words, int count, char *stage)",
            "{",
            *stores,
            "}\n",
            '#include "range.h"',
            '#include "offer_vectors.h"\n',
        ]
    )


def _scheduling(tick: Function) -> str:
    """gcc's scheduler overlaps the chains that a short tick, or one of products, waits on. Other
    code only spills more for it, and is best left in our order. Before version 12, gcc forgets the
    command line's options at the pragma, so the two that matter are repeated."""
    waits = tick.operations < 300 or tick.products > tick.operations / 8
    order = "schedule-insns,sched-pressure" if waits else "no-tree-ter"
    return f'#pragma GCC optimize("{order},wrapv,no-strict-aliasing")'


def _functions(
    design: Design, netlists: Mapping[str, Netlist]
) -> tuple[dict[str, Function], list[str]]:
    action = design.action_field
    slots = {
        "enable": [_MASK],
        "seed": word_slots(64),
        "settings": word_slots(design.settings.bits),
        "action": [Slot(action.scalar.bits)] * action.offsets.size,
        "lane": word_slots(netlists["lane_seed"].inputs["lane"].width),
        "tally": _tally_slots(design),
        "reward": word_slots(32 * design.players),
        "alarm": word_slots(32),
        "terminated": [_MASK],
        "truncated": [_MASK],
    }
    slots |= {"lane_next": slots["lane"], "tally_next": slots["tally"]}
    always = [_MASK._replace(bounds=(-1, -1))]
    empty = [slot._replace(bounds=(0, 0)) for slot in slots["tally"]]

    routine, memory = routines_of(design, netlists), range(design.register_words, design.lane_words)

    def printed(name: str, top: str, lowered: Routine) -> Function:
        if lowered.plan:
            return c_routine(name, lowered, memory, packed=top == "lane_tick")
        pairs = top in ("lane_tick", "lane_observe", "lane_reset")
        return c_function(name, lowered.segments[0], pairs=pairs, halves=top != "lane_reset")

    def function(name: str, top: str, **known: list[Slot]) -> Function:
        netlist, (inputs, outputs) = netlists[top], _SIGNATURES[top]
        given = {port: known.get(port, slots[port]) for port in inputs.split()}
        wanted = {port: cut(netlist.outputs[port], slots[port]) for port in outputs.split()}
        lowered = routine(top, given, wanted, _SHARED, design.own_words)
        return printed(name, top, lowered)

    functions = {top: function(top, top) for top in _SIGNATURES if top != "lane_reset"}
    functions["lane_reset"] = function("lane_reset", "lane_reset", enable=always)
    if functions["lane_tick"].operations < _SHORT_TICK and not staging_of(design):
        functions["plain_tick"] = function("plain_tick", "lane_tick", enable=always, tally=empty)
    observe = netlists["lane_observe"]
    words, stores = _columns(design, observe)
    inputs = {port: slots[port] for port in ("settings", "lane")}
    lowered = routine("lane_observe", inputs, {"seen": words}, _SHARED, design.own_words)
    functions["lane_observe"] = printed("lane_observe", "lane_observe", lowered)
    return functions, stores


def _tally_slots(design: Design) -> list[Slot]:
    """A word for each field, so that a frame skip's loop never packs and unpacks them."""
    return [*word_slots(design.reward_sum.bits, Fill.SIGN) * design.players, _MASK, _MASK]


def _columns(design: Design, observe: Netlist) -> tuple[list[Signal], list[str]]:
    """The words of every column's row, and the statements that store them."""
    words: list[Signal] = []
    stores = []
    for number, column in enumerate(design.columns):
        width = element_bits(column)
        size = f"ROW_BYTES[{number}]"
        arguments = f"words + {len(words)}, {size}, {int(width == 1)}, count, stage"
        stores.append(f"    store_rows(to[{number}] + row * {size}, {arguments});")
        words += cut(row_of(observe, column, width))
    return words, stores
