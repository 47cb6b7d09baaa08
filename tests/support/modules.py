"""Runs any combinational module through the C back end, on Python integers."""

import numpy as np

from fpga_gym_compiler.front import elaborate
from fpga_gym_compiler.words import INTRINSICS
from fpga_gym_core.env.records import word_count
from fpga_gym_cpu.device import supported_isas
from fpga_gym_cpu.functions import compile_functions
from fpga_gym_cpu.toolchain import ISAS
from fpga_gym_hardware.sources import library_files


def _records(values, width):
    words = [
        [int(value) % 2**width >> 32 * word & 0xFFFFFFFF for value in values]
        for word in range(word_count(width))
    ]
    return np.array(words, np.uint32).T


class CompiledModule:
    """Call it with a sequence of integers for each input; negative ones are two's complement.

    It returns a list of unsigned integers for each output.
    """

    def __init__(self, function):
        self.netlist, self._function = function.netlist, function

    def __call__(self, **inputs):
        ports = self.netlist.inputs.items()
        found = self._function({name: _records(inputs[name], node.width) for name, node in ports})
        return {
            name: [int.from_bytes(row.tobytes(), "little") for row in rows]
            for name, rows in found.items()
        }


def compile_netlists(netlists, folder, flags=None):
    """A CompiledModule for each netlist, from one run of the C compiler."""
    flags = ISAS[supported_isas()[-1]] if flags is None else flags
    return list(map(CompiledModule, compile_functions(netlists, flags, folder)))


def compile_module(verilog, folder, *, intrinsics=True, flags=None):
    """The module `top` of that text, which may use hardware/lib.

    Without `intrinsics`, library modules are compiled from their Verilog like any other.
    """
    source = folder / "top.sv"
    source.write_text(verilog)
    netlists = elaborate([*library_files(), source], ["top"], keep=INTRINSICS if intrinsics else ())
    return compile_netlists([netlists["top"]], folder, flags)[0]


def instances_source(module, cases):
    """A module topN for each case: parameters, the widths of the inputs, and that of `result`."""
    text = ""
    for number, (parameters, inputs, width) in enumerate(cases):
        ports = "".join(f"input logic [{bits - 1}:0] {name}, " for name, bits in inputs.items())
        values = ", ".join(f".{name}({value})" for name, value in parameters.items())
        text += f"module top{number} ({ports}output logic [{width - 1}:0] result);\n"
        text += f"  {module} #({values}) it (.*);\nendmodule\n"
    return text


def compile_instances(module, cases, folder, *, intrinsics=True, flags=None):
    """For each of those cases of a library module, a function from its inputs to its `result`."""
    source, tops = folder / "tops.sv", [f"top{number}" for number in range(len(cases))]
    source.write_text(instances_source(module, cases))
    netlists = elaborate([*library_files(), source], tops, keep=INTRINSICS if intrinsics else ())
    compiled = compile_netlists(list(netlists.values()), folder, flags)
    return [lambda call=call, **inputs: call(**inputs)["result"] for call in compiled]
