"""Runs any netlists through the C back end, on many inputs at once."""

import ctypes
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.netlist import Netlist
from fpga_gym_compiler.words import cut, lowered
from fpga_gym_core import Records, records
from fpga_gym_cpu.toolchain import compile_c

_MOST_LANES = 32  # in a pair of the widest vectors
_serial = itertools.count()

_DRIVER = """
void run{number}(const int32_t *in, int32_t *out, size_t count)
{{
    for (size_t lane = 0; lane < count; lane += {span} * LANES) {{
        vec a[2][{in_words} + 1], y[2][{out_words}];
        for (int v = 0; v < {span}; v++)
            for (int i = 0; i < {in_words}; i++)
                memcpy(&a[v][i], in + i * count + lane + v * LANES, sizeof(vec));
        f{number}({arguments});
        for (int v = 0; v < {span}; v++)
            for (int i = 0; i < {out_words}; i++)
                memcpy(out + i * count + lane + v * LANES, &y[v][i], sizeof(vec));
    }}
}}
"""


class Function:
    """Takes records for each of a netlist's inputs, and gives records for each output."""

    def __init__(self, netlist: Netlist, compiled: Any) -> None:
        self.netlist, self._compiled = netlist, compiled

    def __call__(self, inputs: Mapping[str, Records]) -> dict[str, Records]:
        rows = np.hstack([inputs[name] for name in self.netlist.inputs])
        given = np.ascontiguousarray(np.pad(rows, ((0, -len(rows) % _MOST_LANES), (0, 0))).T)
        sizes = [records.word_count(signal.width) for signal in self.netlist.outputs.values()]
        found = np.zeros((sum(sizes), given.shape[1]), np.uint32)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (given, found))
        self._compiled(*pointers, ctypes.c_size_t(given.shape[1]))
        parts = np.split(found.T[: len(rows)], np.cumsum(sizes)[:-1], axis=1)
        return dict(zip(self.netlist.outputs, parts, strict=True))


def compile_functions(
    netlists: Sequence[Netlist], flags: Sequence[str], folder: Path
) -> list[Function]:
    """One for each netlist, from one run of the C compiler in a scratch `folder`."""
    text = ['#include "vector.h"', "#pragma GCC visibility push(default)"]
    for number, netlist in enumerate(netlists):
        outputs = [word for signal in netlist.outputs.values() for word in cut(signal)]
        lengths = (records.word_count(node.width) for node in netlist.inputs.values())
        *starts, in_words = itertools.accumulate(lengths, initial=0)
        arrays = [*(f"a[{{0}}] + {start}" for start in starts), "y[{0}]"]
        arguments = ", ".join(array.format(vector) for vector in (0, 1) for array in arrays)
        function = c_function(f"f{number}", lowered(netlist, None, {"y": outputs}), pairs=True)
        sizes = {"span": function.span, "in_words": in_words, "out_words": len(outputs)}
        text += [function.text, _DRIVER.format(number=number, arguments=arguments, **sizes)]
    path = folder / f"functions{next(_serial)}.so"
    compile_c("\n".join(text), flags, path)
    library = ctypes.CDLL(str(path))
    return [Function(netlist, library[f"run{i}"]) for i, netlist in enumerate(netlists)]
