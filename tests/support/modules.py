"""Runs any combinational module through the C back end, on many inputs at once."""

import ctypes
import itertools

import numpy as np

from fpga_gym_compiler.c import INTRINSICS, c_function, word_slots
from fpga_gym_compiler.frontend import elaborate
from fpga_gym_cpu.device import supported_isas
from fpga_gym_cpu.toolchain import ISAS, compile_c
from fpga_gym_hardware.sources import library_files

MOST_LANES = 16
_serial = itertools.count()

_DRIVER = """
void run{number}(const int32_t *in, int32_t *out, size_t count)
{{
    for (size_t lane = 0; lane < count; lane += LANES) {{
        vec a[{in_words} + 1], y[{out_words}];
        for (int i = 0; i < {in_words}; i++)
            memcpy(&a[i], in + i * count + lane, sizeof(vec));
        f{number}({arguments});
        for (int i = 0; i < {out_words}; i++)
            memcpy(out + i * count + lane, &y[i], sizeof(vec));
    }}
}}
"""


def _words(width):
    return (width + 31) // 32


class CompiledModule:
    """Call it with a sequence of integers for each input; negative ones are two's complement.

    It returns a list of unsigned integers for each output.
    """

    def __init__(self, netlist, function):
        self.netlist, self._function = netlist, function

    def __call__(self, **inputs):
        count = len(next(iter(inputs.values())))
        rows = [
            [int(value) % 2**node.width >> 32 * word & 0xFFFFFFFF for value in inputs[name]]
            for name, node in self.netlist.inputs.items()
            for word in range(_words(node.width))
        ]
        given = np.pad(np.array(rows, np.uint32), ((0, 0), (0, -count % MOST_LANES)))
        sizes = [_words(signal.width) for signal in self.netlist.outputs.values()]
        found = np.zeros((sum(sizes), given.shape[1]), np.uint32)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (given, found))
        self._function(*pointers, ctypes.c_size_t(given.shape[1]))
        parts = np.split(found[:, :count], np.cumsum(sizes)[:-1])
        return {
            name: [int.from_bytes(lane.tobytes(), "little") for lane in part.T]
            for name, part in zip(self.netlist.outputs, parts, strict=True)
        }


def compile_netlists(netlists, folder, flags=None):
    """A CompiledModule for each netlist, from one run of the C compiler."""
    text = ['#include "vector.h"', "#pragma GCC visibility push(default)"]
    for number, netlist in enumerate(netlists):
        inputs = {name: word_slots(node.width) for name, node in netlist.inputs.items()}
        outputs = [s[i : i + 32] for s in netlist.outputs.values() for i in range(0, s.width, 32)]
        *starts, in_words = itertools.accumulate(map(len, inputs.values()), initial=0)
        arguments = ", ".join([*(f"a + {start}" for start in starts), "y"])
        text.append(c_function(f"f{number}", netlist, inputs, {"y": outputs}).text)
        text.append(
            _DRIVER.format(
                number=number, in_words=in_words, out_words=len(outputs), arguments=arguments
            )
        )
    path = folder / f"modules{next(_serial)}.so"
    compile_c("\n".join(text), ISAS[supported_isas()[-1]] if flags is None else flags, path)
    library = ctypes.CDLL(str(path))
    return [CompiledModule(netlist, library[f"run{i}"]) for i, netlist in enumerate(netlists)]


def compile_module(verilog, folder, *, intrinsics=True, flags=None):
    """The module `top` of that text, which may use hardware/lib.

    Without `intrinsics`, library modules are compiled from their Verilog like any other.
    """
    source = folder / "top.sv"
    source.write_text(verilog)
    netlists = elaborate([*library_files(), source], ["top"], keep=INTRINSICS if intrinsics else ())
    return compile_netlists([netlists["top"]], folder, flags)[0]
