"""The text of each kernel: an env's modules and sizes, ahead of the headers in kernel/."""

import itertools
import math
from collections.abc import Mapping, Sequence
from enum import IntEnum
from pathlib import Path

from fpga_gym_compiler.cuda import PRELUDE, cuda_function, cuda_routine
from fpga_gym_compiler.words import Listing, Routine, listed
from fpga_gym_core import Cause, Design, Field, Launcher, View, network, records
from fpga_gym_cuda import structs
from fpga_gym_cuda.driver import BLOCK
from fpga_gym_cuda.planes import planes_program
from fpga_gym_cuda.stamps import UNSIGNED, stamping_struct
from fpga_gym_hardware.programs import element_bits, find_programs
from fpga_gym_hardware.sources import OPS
from fpga_gym_hardware.translated import faults_of

_SLICE_BITS = 2048  # of a row at a time, which leaves shared memory for 26 warps or more
_INPUTS = {
    "lane_seed": "enable seed lane",
    "lane_reset": "enable settings lane",
    "lane_tick": "enable settings action lane tally",
    "lane_report": "tally",
    "lane_fault": "settings lane",
    "lane_observe": "settings lane",
}
_COMMON = f"""{PRELUDE}
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

constexpr int BLOCK = {BLOCK};

struct alignas(16) Chunk {{ word words[4]; }};  /* the most that one instruction moves */
"""


class Form(IntEnum):
    """Of an `Element`'s bits."""

    UNSIGNED = 0
    SIGNED = 1
    FLOAT = 2
    FLAGS = 3  # several elements, each of which feeds the next input


def run_source(design: Design, view: View | None = None, stirring: Listing | None = None) -> str:
    """`view` has a `compiled_form`. With `stirring` it is for JAX, whose words lie apart."""
    shown, programs = view or design, find_programs(design)
    lane_arrays = design.register_words if stirring else 1
    constants = {
        **OPS,
        **{cause.name: cause.value for cause in Cause},
        **{f"DTYPE_{name.upper()}": i for i, name in enumerate(Launcher.ACTION_DTYPES)},
        "SHOWN_PLAYERS": shown.players,
        "SHOWN_ACTION_SIZE": shown.action_field.offsets.size,
        "COLUMNS": len(shown.columns),
        "LANE_ARRAYS": lane_arrays,
        "SLICE_BITS": _SLICE_BITS,
    }
    stores, functions, staged_bits = _stores(design, view)
    constants["STAGE_WORDS"] = staged_bits + staged_bits // 32 + 1
    parts = [
        _lane(design, programs, constants),
        structs.COMPLAINT.declaration(),
        structs.desk(shown.action_field.offsets.size).declaration(),
        structs.command(len(shown.columns), lane_arrays).declaration(),
        cuda_function("stir", stirring or Listing([], {"rng": []}), ["key", "rng"]),
        _header("rows"),
        _header("stamps"),
        *functions,
        "INLINE void show(const Warp &warp, const Lane &lane, void **to, void **also)",
        "{",
        "    word seen[SEEN_WORDS];",
        "    observe(lane, seen);",
        *(f"    {store}" for store in stores),
        "}\n",
        _header("run"),
    ]
    return "\n".join(parts)


def play_source(design: Design, widest: int) -> str:
    """For networks with no layer wider than that."""
    elements = sum(field.offsets.size for field in design.obs.fields())
    constants = {
        **{each.name: each.value for each in (*Form, *network.Activation)},
        **{name: getattr(network, name) for name in ("MOST", "ONE", "TANH_STEP")},
        "MOVERS": design.movers,
        "WIDEST": widest,
        "MOST_INPUTS": max(widest, elements),
    }
    described = structs.ELEMENT, structs.LAYER, structs.SEAT, structs.PROGRESS, structs.TRIAL
    parts = [
        _lane(design, find_programs(design), constants),
        *(f"#define {name} {value}" for name, value in network.LUCK_MACROS.items()),
        f"__device__ const int TANH_KNOTS[] = {{{', '.join(map(str, network.TANH_KNOTS))}}};\n",
        *(struct.declaration() for struct in described),
        _header("network"),
        _header("play"),
    ]
    return "\n".join(parts)


def move_source() -> str:
    return "\n".join([_COMMON, structs.MOVE.declaration(), _header("move")])


def find_faults(design: Design) -> Sequence[str]:
    """The program says whether there are any, which spares the built-in envs their translation."""
    (program,) = find_programs(design)["lane_fault"].segments
    return faults_of(design) if len(program.steps) > 1 else ()


def column_starts(design: Design) -> list[int]:
    """Which word of `observe` each column begins at, and then how many there are."""
    sizes = (records.word_count(_row_bits(column)) for column in design.columns)
    return list(itertools.accumulate(sizes, initial=0))


def _row_bits(column: Field) -> int:
    return column.offsets.size * element_bits(column)


def _header(name: str) -> str:
    return (Path(__file__).with_name("kernel") / f"{name}.cuh").read_text()


def _lane(design: Design, programs: Mapping[str, Routine], more: Mapping[str, int]) -> str:
    """What both of an env's kernels begin with."""
    action, starts = design.action_field, column_starts(design)
    constants = {
        "LANE_WORDS": design.register_words,
        "MEMORY_WORDS": design.memory_words,
        "ENDED_BIT": design.lane.starts()["ended"],
        "FRAME_SKIP_WORD": design.settings.starts()["frame_skip"] // 32,
        "TALLY_WORDS": len(programs["lane_tick"].outputs["tally_next"]),
        "PLAYERS": design.players,
        "ACTION_SIZE": action.offsets.size,
        "ACTION_BITS": action.scalar.bits,
        "IS_CONTINUOUS": int(action.scalar.is_float),
        "SEEN_WORDS": starts[-1],
        **more,
    }
    columns = ", ".join(f"seen + {start}" for start in starts[:-1])
    parts = [
        _COMMON,
        *(f"constexpr int {name} = {value};" for name, value in constants.items()),
        *(cuda_routine(name, programs[name], ports.split()) for name, ports in _INPUTS.items()),
        _header("lane"),
        "INLINE void observe(const Lane &lane, word *seen)",
        f"{{\n    lane_observe(lane.memory, lane.settings, lane.words, {columns});\n}}\n",
    ]
    return "\n".join(parts)


def _stores(design: Design, view: View | None) -> tuple[list[str], list[str], int]:
    """The statements of `show`, the functions that they call, and the most bits staged of a row."""
    selection, drawing = (view and view.compiled_form) or (design, None)
    origins = view.origins if view else range(len(design.columns))
    stores, functions, rows = [], [], []
    for i, (origin, column) in enumerate(zip(origins, selection.columns, strict=True)):
        if isinstance(origin, int):
            stores.append(_plain_store(design, origin, column, i))
            rows.append(min(_row_bits(column), _SLICE_BITS))
        else:
            functions.append(stamping_struct(f"Stamping{i}", origin, design.columns[0]))
            stores.append(f"store_stamped<Stamping{i}>(warp, seen, to[{i}], also[{i}]);")
            rows.append(_row_bits(design.columns[0]))
    if view and drawing:
        *planes, height, width = view.columns[0].shape
        shape = (planes[-1], height, width)
        program = planes_program(selection.columns[0], view.observers, shape, drawing)
        arrays, marks = ", ".join(program.outputs), len(program.outputs["at"])
        functions.append(cuda_function("draw", listed(program), ["row"]))
        stores[:1] = [
            *(f"word {name}[{len(words)}];" for name, words in program.outputs.items()),
            f"draw(seen, {arrays});",
            f"store_planes<{math.prod(planes)}, {height * width}, {marks}>"
            f"(warp, {arrays}, to[0], also[0]);",
        ]
        rows[0] = 8 * math.prod(planes)
    return stores, functions, max(rows)


def _plain_store(design: Design, origin: int, column: Field, i: int) -> str:
    """The row of the column `i` is the beginning of the design's."""
    held, start = design.columns[origin], column_starts(design)[origin]
    form = UNSIGNED[column.dtype.itemsize], element_bits(held), int(held.scalar.signed)
    arguments = ", ".join(map(str, (*form, column.offsets.size)))
    return f"store<{arguments}>(warp, seen + {start}, to[{i}], also[{i}]);"
