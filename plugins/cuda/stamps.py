"""A `Stamping` as the tables that `store_stamped` reads."""

from collections.abc import Iterable

import numpy as np

from fpga_gym_core import Field, Stamping
from fpga_gym_hardware.programs import element_bits

UNSIGNED = {1: "unsigned char", 2: "unsigned short", 4: "word", 8: "uint64"}


def stamping_struct(name: str, stamping: Stamping, codes: Field) -> str:
    """Each element of a row has a mark of its own, since any thread may store any."""
    size, overlays = stamping.dtype.itemsize, stamping.overlays
    marks = [run._replace(first=run.first + i) for run in stamping.runs for i in range(run.width)]
    height, width = stamping.grid
    constants = {"ROW": len(marks), "OVERLAYS": len(overlays), "HEIGHT": height, "WIDTH": width}
    constants |= {"CODES": codes.offsets.size, "CODE_BITS": element_bits(codes)}
    places = [(it.i, it.j) for it in overlays] or [(0, 0)]  # C++ has no empty arrays
    ink = np.frombuffer(stamping.ink, f"u{size}").tolist()
    return f"""
__device__ const {UNSIGNED[size]} {name}_ink[] = {_braced(f"{number}u" for number in ink)};
__device__ const Mark {name}_marks[] = {_braced(_braced(it[:4]) for it in (*marks, *overlays))};
__device__ const word {name}_places[][2] = {_braced(map(_braced, places))};

struct {name} {{
    using Stored = {UNSIGNED[size]};
    static constexpr int {", ".join(f"{key} = {value}" for key, value in constants.items())};
    INLINE Stored ink(word i) {{ return {name}_ink[i]; }}
    INLINE Mark mark(word i) {{ return {name}_marks[i]; }}
    INLINE word place(word i, int axis) {{ return {name}_places[i][axis]; }}
}};
"""


def _braced(items: Iterable[object]) -> str:
    return f"{{{','.join(map(str, items))}}}"
