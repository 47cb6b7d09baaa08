"""The hardware back end: a netlist as a Verilog module that takes new inputs on every clock."""

from collections.abc import Collection
from typing import NamedTuple

from fpga_gym_compiler.netlist import Netlist
from fpga_gym_compiler.verilog.emit import emit
from fpga_gym_compiler.verilog.lower import lower
from fpga_gym_compiler.verilog.schedule import schedule
from fpga_gym_compiler.verilog.targets import timing_for


class Pipelined(NamedTuple):
    text: str
    latency: int


def pipeline(
    netlist: Netlist, *, name: str, target: str, clock_mhz: float, static: Collection[str] = ()
) -> Pipelined:
    """The module `name`, with the netlist's ports and `clock`. It has no reset and never stalls.

    Every output comes `latency` clocks after its inputs. The `static` inputs are not delayed,
    so they must hold from when the first item enters until the last one has left.
    """
    timing = timing_for(target, clock_mhz)
    plan = schedule(lower(netlist, timing), timing, static)
    return Pipelined(emit(plan, name, f"{target} at {clock_mhz:g} MHz"), plan.latency)
