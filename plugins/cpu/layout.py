"""The core's numbers and layouts as C, for the loader and for both kinds of kernel."""

import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from fpga_gym_core import MAX_COLUMNS, Design, Field, Stamping, Struct, records
from fpga_gym_hardware.sources import OPS

SHARED_MACROS = OPS | {"MAX_COLUMNS": MAX_COLUMNS}
"""What kernel.h needs."""


def declarations(design: Design, sizes: Mapping[str, int]) -> list[str]:
    """The lines that a sequencer expects above it, given the `sizes` that are its own."""
    offsets = {field.name: field.offsets for field in design.lane.fields()}
    word = "int32_t" if design.action_field.scalar.signed else "uint32_t"
    macros = SHARED_MACROS | {
        "ACTION_COUNT": design.action_field.offsets.size,
        "PLAYERS": design.players,
        "REWARDS": design.rewards,
        "ENDED_WORD": offsets["ended"] // 32,
        **sizes,
    }
    return [
        "#include <stdint.h>",
        *(f"#define {name} {value}" for name, value in macros.items()),
        f"typedef {'float' if design.action_dtype.kind == 'f' else word} action_t;",
        f"struct lane {{ {' '.join(_members(design.lane))} }};",
        f"struct settings {{ {' '.join(_members(design.settings))} }};",
    ]


def action_word(design: Design) -> type[np.generic]:
    """What a kernel takes for each element of an action. An unsigned one wraps."""
    return np.float32 if design.action_dtype.kind == "f" else np.int32


def packed_stamping(stamping: Stamping, design: Design, column: int, isa: str) -> bytes:
    """As stamps.h has it."""
    size, codes = stamping.dtype.itemsize, design.columns[0]
    runs, overlays = stamping.runs, stamping.overlays
    head = [column, math.prod(stamping.shape) * size, codes.dtype.itemsize, codes.offsets.size]
    head += [len(runs), len(overlays), *stamping.grid, isa == "avx512"]
    marks = (it._replace(first=it.first * size, width=it.width * size) for it in (*runs, *overlays))
    return np.array([*head, *itertools.chain(*marks)], np.uint32).tobytes() + stamping.ink


def _members(struct: Struct) -> Iterator[str]:
    """Least significant first. A struct among them starts a word, and is an array of words."""
    for name, member in reversed(struct.members.items()):
        if isinstance(member, Struct) or member.bits > 32:
            yield f"uint32_t {name}[{-(-member.bits // 32)}];"
        elif member.bits:
            yield f"uint32_t {name}{f' : {member.bits}' if member.bits < 32 else ''};"


def element_bits(column: Field) -> int:
    """In the words that `lane_observe` gives. Long rows of flags stay bits, which saves work."""
    is_flag = column.scalar.bits == 1 and not column.scalar.signed
    is_packed = is_flag and column.dtype.itemsize == 1 and column.offsets.size > 16
    return 1 if is_packed else 8 * column.dtype.itemsize


def column_starts(design: Design) -> list[int]:
    """Which of those words each column begins at, and then how many there are."""
    bits = (column.offsets.size * element_bits(column) for column in design.columns)
    return list(itertools.accumulate(map(records.word_count, bits), initial=0))
