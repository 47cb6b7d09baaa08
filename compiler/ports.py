"""Checks a module's ports against what its caller will connect."""

from collections.abc import Mapping

from fpga_gym_compiler.netlist import Netlist
from fpga_gym_core import DesignError, checks


def check_ports(netlist: Netlist, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
    """The module may declare any of `inputs` and must declare all of `outputs`, at those widths."""
    sides = (
        ("input", {name: node.width for name, node in netlist.inputs.items()}, inputs),
        ("output", {name: signal.width for name, signal in netlist.outputs.items()}, outputs),
    )
    for side, declared, expected in sides:
        for name, width in declared.items():
            if name not in expected:
                raise DesignError(
                    f"{netlist.name} has an {side} {name!r} that its description does not."
                    f"{checks.hint(name, expected)} It may have: {', '.join(expected)}."
                )
            if width != expected[name]:
                raise DesignError(
                    f"{netlist.name}: {side} {name!r} is {width} bits wide in the Verilog "
                    f"but {expected[name]} in its description"
                )
    for name, width in outputs.items():
        if name not in netlist.outputs:
            raise DesignError(f"{netlist.name} needs an output {name!r} of {width} bits")
